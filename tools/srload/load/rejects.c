#include "load/rejects.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/message.h"
#include "load/kept.h"

static exit_code open_part(rejects *self)
{
    if (++self->part == 1) {
        self->part_path = check_alloc(strdup(self->path));
    } else if (asprintf(&self->part_path, "%s.%u", self->path, self->part) < 0) {
        check_alloc(NULL);
    }
    struct stat status;
    if (stat(self->part_path, &status) == 0 && status.st_size > 0) {
        return fail(EXIT_FILE, "%s is not empty; remove it, or give --rejects another name",
                    self->part_path);
    }
    int file = open(self->part_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) {
        return fail(EXIT_FILE, "cannot write %s: %s", self->part_path, strerror(errno));
    }
    self->file = check_alloc(fdopen(file, "a"));
    return EXIT_OK;
}

exit_code rejects_open(rejects *self, const char *path)
{
    *self = (rejects){.path = path};
    return open_part(self);
}

static void put_preamble(rejects *self, const reader *from)
{
    span preamble = from->preamble;
    self->preamble = memcpy(check_alloc(malloc(preamble.size + 1)), preamble.data, preamble.size);
    self->preamble_size = preamble.size;
    self->kind = from->append;
    if (from->rules->encoding != NULL) {
        fputs(UTF8_BOM, self->file);
    }
    fwrite(preamble.data, 1, preamble.size, self->file);
}

exit_code rejects_add(rejects *self, const reader *from)
{
    if (self->count > 0 &&
        (self->kind != from->append ||
         !span_equals(from->preamble, (span){self->preamble, self->preamble_size}))) {
        rejects_close(self);
        TRY(open_part(self));
    }
    if (self->count == 0) {
        put_preamble(self, from);
    }
    for (size_t i = 0; i < from->row.size; i++) {
        char byte = from->row.data[i];
        fputc(from->ignores_line_ends && is_line_end(byte) ? ' ' : byte, self->file);
    }
    fputc('\n', self->file);
    if (fflush(self->file) != 0 || ferror(self->file)) {
        return fail(EXIT_FILE, "cannot write %s: %s", self->part_path, strerror(errno));
    }
    self->count++;
    return EXIT_OK;
}

void rejects_close(rejects *self)
{
    kept_announce(KEPT_REJECTS, self->part_path, self->count);
    if (self->file != NULL) {
        fclose(self->file);
    }
    free(self->part_path);
    free(self->preamble);
    *self = (rejects){.path = self->path, .part = self->part};
}

#include "load/rejects.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/message.h"
#include "load/checksum.h"
#include "load/kept.h"

static char *path_of_part(const char *path, uint64_t part)
{
    char *name = NULL;
    int size = part == 1 ? asprintf(&name, "%s", path) : asprintf(&name, "%s.%" PRIu64, path, part);
    return check_alloc(size >= 0 ? name : NULL);
}

static rejects_mark empty_part(uint64_t part)
{
    return (rejects_mark){.part = part, .checksum = CHECKSUM_START};
}

static exit_code open_part(rejects *self, rejects_mark mark)
{
    self->mark = mark.size > 0 ? mark : empty_part(mark.part);
    self->part_path = path_of_part(self->path, mark.part);
    if (file_size(self->part_path) != mark.size) {
        self->mark.row_count = 0;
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

exit_code rejects_open(rejects *self, const char *path, journal *kept)
{
    *self = (rejects){.path = path, .journal = kept};
    const state_progress *earlier = kept != NULL ? &kept->state.progress : NULL;
    char *whole_path = absolute_path(path);
    bool goes_on = earlier != NULL && earlier->rejects.part > 0 && earlier->rejects_path != NULL &&
                   strcmp(earlier->rejects_path, whole_path) == 0;
    free(whole_path);
    return open_part(self, goes_on ? earlier->rejects : empty_part(1));
}

/* With no file, this only works out what the mark will be. */
static void put(FILE *file, rejects_mark *mark, span text)
{
    if (file != NULL) {
        fwrite_unlocked(text.data, 1, text.size, file);
    }
    mark->checksum = checksum_add(mark->checksum, text);
    mark->checked_size = mark->size += text.size;
}

static void put_row(FILE *file, rejects_mark *mark, const reader *from)
{
    if (mark->row_count++ == 0) {
        put(file, mark, span_of(from->rules->encoding != NULL ? UTF8_BOM : ""));
        put(file, mark, from->preamble);
    }
    for (size_t i = 0; i < from->row.size; i++) {
        const char *byte = &from->row.data[i];
        put(file, mark, (span){from->ignores_line_ends && is_line_end(*byte) ? " " : byte, 1});
    }
    put(file, mark, span_of("\n"));
}

/* The state knows a part by its first row before that is written, and so cuts no other's file. */
static bool tell_journal(rejects *self, const reader *from)
{
    rejects_mark mark = self->mark;
    if (mark.size == 0) {
        put_row(NULL, &mark, from);
        mark.row_count = mark.size = 0;
    }
    char *whole_path = absolute_path(self->path);
    self->is_in_journal =
        journal_begin_rejects(self->journal, whole_path, &mark, fileno(self->file));
    free(whole_path);
    return self->is_in_journal;
}

exit_code rejects_add(rejects *self, const reader *from)
{
    uint64_t layout = checksum_add(CHECKSUM_START + from->ignores_line_ends, from->preamble);
    if (self->mark.row_count > 0 && self->mark.layout != layout) {
        uint64_t part = self->mark.part;
        rejects_close(self);
        TRY(open_part(self, empty_part(part + 1)));
    }
    self->mark.layout = layout;
    if (self->journal != NULL && !self->is_in_journal && !tell_journal(self, from)) {
        return EXIT_FILE;
    }
    rejects_mark after = self->mark;
    put_row(self->file, &after, from);
    if (fflush(self->file) != 0 || ferror(self->file)) {
        return fail(EXIT_FILE, "cannot write %s: %s", self->part_path, strerror(errno));
    }
    self->mark = after;
    return EXIT_OK;
}

void rejects_close(rejects *self)
{
    kept_announce(KEPT_REJECTS, self->part_path, self->mark.row_count);
    if (self->file != NULL) {
        fclose(self->file);
    }
    free(self->part_path);
    *self = (rejects){.path = self->path, .journal = self->journal};
}

exit_code rejects_rewind(const char *path, rejects_mark *mark)
{
    if (path == NULL || mark->part == 0) {
        return EXIT_OK;
    }
    char *part_path = path_of_part(path, mark->part);
    exit_code code = EXIT_OK;
    if (file_size(part_path) == 0 ||
        !checksum_is_in_file(part_path, 0, mark->checked_size, mark->checksum)) {
        /* The user has removed it, and perhaps the earlier parts too, or has begun to mend it. */
        *mark = (rejects_mark){.part = file_size(path) == 0 ? 1 : mark->part};
    } else if (file_size(part_path) > mark->size && truncate(part_path, (off_t)mark->size) != 0) {
        code = fail(EXIT_FILE, "cannot write %s: %s", part_path, strerror(errno));
    }
    free(part_path);
    return code;
}

#include "readers/zip.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/notes.h"
#include "readers/file_kind.h"
#include "readers/folder_names.h"
#include "readers/libarchive.h"

enum {
    END_RECORD_BYTES = 22
};

struct zip_layer {
    byte_layer base;
    const libarchive *call;
    struct archive *archive;
    struct archive_entry *entry;
    int file;
    locale_t utf8;
};

/* Only the list at a zip file's end shows that no member is missing, so it is not streamed. */
static bool rewind_zip(zip_layer *self)
{
    const libarchive *call = self->call;
    call->read_free(self->archive);
    self->archive = check_alloc(call->read_new());
    call->read_support_format_zip_seekable(self->archive);
    if (lseek(self->file, 0, SEEK_SET) != 0 ||
        call->read_open_fd(self->archive, self->file, INPUT_CHUNK_BYTES) != ARCHIVE_OK) {
        input_bytes_fail(self->base.bytes, EXIT_BAD_INPUT,
                         "the zip file is cut short or damaged: it ends in no list of members");
    }
    return self->base.bytes->error_code == EXIT_OK;
}

/* Returns the path of the next entry of any type. libarchive converts it to the locale's text. */
static const char *next_entry(zip_layer *self)
{
    if (self->base.bytes->error_code != EXIT_OK) {
        return NULL;
    }
    locale_t before = uselocale(self->utf8);
    int status = self->call->read_next_header(self->archive, &self->entry);
    const char *path = status == ARCHIVE_OK ? self->call->entry_pathname(self->entry) : NULL;
    uselocale(before);
    if (path == NULL && status != ARCHIVE_EOF) {
        libarchive_fail(self->base.bytes, "zip", self->archive);
    }
    return path;
}

/* Returns whether a member is to be read. If it is not, `*reason` says why, or is NULL. */
static bool is_wanted(const zip_layer *self, const char *path, const char **reason)
{
    *reason = NULL;
    bool is_passed = self->call->entry_filetype(self->entry) == AE_IFDIR;
    char *steps = check_alloc(strdup(path));
    for (char *rest = steps, *step; !is_passed && (step = strsep(&rest, "/")) != NULL;) {
        is_passed =
            strcmp(step, ".") != 0 && strcmp(step, "..") != 0 && is_passed_over(step, reason);
    }
    free(steps);
    return !is_passed;
}

/*
 * Of zip files that were joined, libarchive would read only the last. So the first entry that it
 * finds must be the one that begins the file. It has then read just that entry's header.
 */
static void check_first_entry(zip_layer *self)
{
    unsigned char header[30] = {0};
    bool has_header = pread(self->file, header, sizeof header, 0) == sizeof header;
    int name_size = header[26] | header[27] << 8, extra_size = header[28] | header[29] << 8;
    la_int64_t end = (la_int64_t)sizeof header + name_size + extra_size;
    if (!has_header || (self->call->entry_filetype(self->entry) != AE_IFLNK &&
                        self->call->filter_bytes(self->archive, 0) != end)) {
        input_bytes_fail(self->base.bytes, EXIT_BAD_INPUT,
                         "the zip file has more than its list of members shows; were several "
                         "joined?");
    }
}

static void check_entry(zip_layer *self, const char *path, const char *name)
{
    input_bytes *bytes = self->base.bytes;
    const char *document = describe_zipped_document(path), *table = table_format_of_member(path);
    const char *reason;
    if (document != NULL) {
        input_bytes_fail(bytes, EXIT_BAD_INPUT, "%s", document);
    } else if (table != NULL) {
        input_bytes_fail(bytes, EXIT_BAD_INPUT, "this holds %s, " TABLE_FORMAT_ADVICE, table);
    } else if (!is_wanted(self, path, &reason)) {
        if (reason != NULL && name != NULL) {
            print_note("passing over %s in %s: %s", path, name, reason);
        }
    } else if (self->call->entry_is_encrypted(self->entry)) {
        input_bytes_fail(bytes, EXIT_BAD_INPUT, "%s is encrypted; unpack the zip file first", path);
    } else if (self->call->entry_filetype(self->entry) != AE_IFREG) {
        input_bytes_fail(bytes, EXIT_BAD_INPUT, "%s is a link; unpack the zip file first", path);
    }
}

static size_t read_member(byte_layer *base, char *out, size_t capacity)
{
    zip_layer *self = (zip_layer *)base;
    la_ssize_t size = self->call->read_data(self->archive, out, capacity);
    if (size < 0) {
        libarchive_fail(base->bytes, "zip", self->archive);
        return 0;
    }
    if (base->below->below == NULL) {
        base->bytes->stored_offset = (uint64_t)self->call->filter_bytes(self->archive, 0);
    }
    return (size_t)size;
}

static void clear(byte_layer *base)
{
    zip_layer *self = (zip_layer *)base;
    self->call->read_free(self->archive);
    close(self->file);
    if (self->utf8 != NULL) {
        freelocale(self->utf8);
    }
}

zip_layer *zip_push(input_bytes *bytes, const char *name)
{
    /* A zip file without members is only the record that ends the list, which libarchive refuses.
     */
    span start = input_bytes_peek(bytes, END_RECORD_BYTES + 1);
    if (start.size == END_RECORD_BYTES && span_skip_prefix(&start, "PK\5\6")) {
        byte_layer_take(bytes->top);
        return NULL;
    }
    const libarchive *call = libarchive_load(bytes, "zip");
    int file = call != NULL ? input_bytes_as_file(bytes) : -1;
    if (file < 0) {
        return NULL;
    }
    zip_layer *self = byte_layer_push(bytes, sizeof *self);
    self->base.read = read_member;
    self->base.clear = clear;
    self->base.has_ended = true;
    self->call = call;
    self->file = file;
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    const char *path = rewind_zip(self) ? next_entry(self) : NULL;
    if (path != NULL) {
        check_first_entry(self);
    } else {
        input_bytes_fail(bytes, EXIT_BAD_INPUT, "the zip file's list of members is damaged");
    }
    for (; path != NULL; path = next_entry(self)) {
        check_entry(self, path, name);
    }
    return rewind_zip(self) ? self : NULL;
}

const char *zip_next(zip_layer *self)
{
    while (self->base.bytes->top != &self->base) {
        byte_layer_pop(self->base.bytes);
    }
    const char *path, *reason;
    while ((path = next_entry(self)) != NULL && !is_wanted(self, path, &reason)) {
    }
    self->base.ahead = (span){self->base.buffer, 0};
    self->base.has_ended = path == NULL;
    return path;
}

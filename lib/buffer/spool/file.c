#include "buffer/spool/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/file.h"

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22 /* Kernels before Linux 5.14 answer it with EINVAL. */
#endif

enum {
    /* A file counts as at least max_bytes / FILES_MAX, because each one costs memory too. */
    FILES_MAX = 16384,
    SALVAGE_BYTES = 4096,
};

srl_path srl_spool_file_path(const srl_spool_file *file)
{
    return srl_path_of(file->spool->path, file->name.text, "");
}

int srl_spool_file_open(const srl_spool_file *file, int flags)
{
    return openat(file->spool->directory.file, file->name.text, flags | O_CLOEXEC);
}

static bool is_deleted(const srl_spool_file *file)
{
    return faccessat(file->spool->directory.file, file->name.text, F_OK, 0) != 0 && errno == ENOENT;
}

bool srl_spool_file_is_findable(const srl_spool_file *file)
{
    return !file->is_lost && !is_deleted(file) && srl_spool_is_in_place(file->spool);
}

srload_error *srl_spool_file_describe_damage(const srl_spool_file *file)
{
    return srl_spool_file_is_findable(file)
               ? srl_error_new("spool_damaged", "a spool file is damaged, and will be kept as %s",
                               srl_spool_damaged_path(file->spool, &file->name).text)
               : srl_error_new("spool_damaged",
                               "rows are lost, since %s was removed from the spool",
                               srl_spool_file_path(file).text);
}

bool srl_spool_file_is_readable(const srl_spool_file *file)
{
    return file->retaining_page != NULL || !is_deleted(file);
}

/* A deleted file lives on while a page of it is mapped, and mremap() can map the rest from that. */
static bool read_deleted_file(const srl_spool_file *file, char *out)
{
    size_t size = file->records_offset + file->record_bytes;
    char *all = file->retaining_page != NULL ? mremap(file->retaining_page, 0, size, MREMAP_MAYMOVE)
                                             : MAP_FAILED;
    if (all == MAP_FAILED) {
        return false;
    }
    /* This fails where touching a page would raise SIGBUS. */
    bool is_whole = madvise(all, size, MADV_POPULATE_READ) == 0;
    if (is_whole) {
        memcpy(out, all + file->records_offset, file->record_bytes);
    }
    munmap(all, size);
    return is_whole;
}

static void unmap_retaining_page(srl_spool_file *file)
{
    if (file->retaining_page != NULL) {
        munmap(file->retaining_page, 1);
        file->retaining_page = NULL;
    }
}

/* After an I/O error this reads page by page, so that a bad sector costs only its own rows. */
static bool read_what_is_left(int descriptor, char *out, size_t size, uint64_t offset)
{
    if (srl_file_read(descriptor, out, size, offset)) {
        return true;
    }
    for (size_t done = 0; errno == EIO && done < size; done += SALVAGE_BYTES) {
        size_t part = SRL_MIN(size - done, SALVAGE_BYTES);
        if (!srl_file_read(descriptor, out + done, part, offset + done)) {
            memset(out + done, 0, part);
        }
    }
    return errno == EIO;
}

srload_status srl_spool_file_read(const srl_spool_file *file, char *out, srload_error **err)
{
    int descriptor = srl_spool_file_open(file, O_RDONLY);
    if (descriptor < 0 && errno == ENOENT) {
        if (!read_deleted_file(file, out)) {
            memset(out, 0, file->record_bytes);
        }
        return SRLOAD_OK;
    }
    return srl_file_close(descriptor,
                          descriptor >= 0 && read_what_is_left(descriptor, out, file->record_bytes,
                                                               file->records_offset))
               ? SRLOAD_OK
               : srl_spool_fail(srl_spool_file_path(file).text, err);
}

/* Counts the rows of a file whose state has no count, because it was filling or is damaged. */
static srload_status count_rows(srl_spool_contents *found, srload_error **err)
{
    srl_spool_file *file = found->file;
    char *records = srl_alloc(file->record_bytes, 1);
    srload_status status =
        records != NULL ? srl_spool_file_read(file, records, err) : srl_fail_nomem(err);
    if (status == SRLOAD_OK) {
        srl_record_reader reader = {.rest = {records, file->record_bytes}, .salt = file->salt};
        for (srl_record record; srl_record_next(&reader, &record);) {
        }
        for (size_t i = 0; i < reader.rest.size; i++) {
            found->is_torn |= reader.rest.data[i] != 0;
        }
        file->record_bytes -= reader.rest.size;
        file->row_count = reader.index;
        found->state = (srl_spool_state){.end = file->row_count};
    }
    srl_free(records);
    return status;
}

static srload_status read_header(int descriptor, const char *path, srl_spool_header *header,
                                 srl_spool_state *state, srload_error **err)
{
    if (!read_what_is_left(descriptor, (char *)header, sizeof *header, 0) ||
        !read_what_is_left(descriptor, (char *)state, sizeof *state, SRL_SPOOL_STATE_OFFSET)) {
        return srl_spool_fail(path, err);
    }
    uint32_t version = srl_spool_header_version(header);
    return version <= SRL_SPOOL_NEWEST_VERSION
               ? SRLOAD_OK
               : srl_fail(err, SRLOAD_ERR_IO, "spool_version",
                          "spool_dir: %s has format version %" PRIu32
                          ", which only a later release of libsrload reads",
                          path, version);
}

srload_status srl_spool_peek(const char *path, srl_spool_state *state, bool *is_valid,
                             srload_error **err)
{
    srl_spool_header header = {0};
    *state = (srl_spool_state){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    srload_status status = descriptor >= 0 ? read_header(descriptor, path, &header, state, err)
                                           : srl_spool_fail(path, err);
    srl_file_close(descriptor, true);
    *is_valid = status == SRLOAD_OK && srl_spool_header_version(&header) != 0 &&
                srl_spool_state_is_valid(state, header.salt);
    if (!*is_valid) {
        *state = (srl_spool_state){0};
    }
    return status;
}

static srload_status read_start(int descriptor, srl_spool_contents *found, srload_error **err)
{
    srl_spool_file *file = found->file;
    srl_spool_header header = {0};
    struct stat info;
    if (fstat(descriptor, &info) != 0) {
        return srl_spool_fail(srl_spool_file_path(file).text, err);
    }
    SRL_TRY(read_header(descriptor, srl_spool_file_path(file).text, &header, &found->state, err));
    srl_spool_file_resize(file, (uint64_t)info.st_size);
    found->changed_unix_ms = (info.st_mtim.tv_sec + 1) * 1000;
    file->salt = header.salt;
    file->records_offset = SRL_SPOOL_MANIFEST_OFFSET + (uint64_t)header.manifest_size;
    if (srl_spool_header_version(&header) == 0 || file->records_offset > file->size) {
        found->is_unreadable = true;
        return SRLOAD_OK;
    }
    if ((found->manifest = srl_alloc((size_t)header.manifest_size + 1, 1)) == NULL) {
        return srl_fail_nomem(err);
    }
    if (!read_what_is_left(descriptor, found->manifest, header.manifest_size,
                           SRL_SPOOL_MANIFEST_OFFSET)) {
        return srl_spool_fail(srl_spool_file_path(file).text, err);
    }
    found->is_unreadable =
        srl_crc32c(header.salt, (srl_span){found->manifest, header.manifest_size}) !=
        header.manifest_checksum;
    return SRLOAD_OK;
}

static srload_status find_rows(srl_spool_contents *found, srload_error **err)
{
    srl_spool_file *file = found->file;
    file->record_bytes = file->size - file->records_offset;
    found->has_damaged_state = !srl_spool_state_is_valid(&found->state, file->salt);
    if (found->has_damaged_state || found->state.row_count == 0) {
        return count_rows(found, err);
    }
    file->record_bytes = SRL_MIN(file->record_bytes, found->state.record_bytes);
    file->row_count = found->state.row_count;
    return SRLOAD_OK;
}

srload_status srl_spool_file_inspect(srl_spool *spool, const srl_spool_name *name,
                                     srl_spool_contents *found, srload_error **err)
{
    srl_spool_file *file = srl_alloc(1, sizeof *file);
    *found = (srl_spool_contents){.file = file};
    if (file == NULL) {
        return srl_fail_nomem(err);
    }
    *file = (srl_spool_file){
        .spool = spool, .name = *name, .reference_count = 1, .is_kept = true, .is_adopted = true};
    spool->last_number = SRL_MAX(spool->last_number, srl_spool_name_number(name));

    int descriptor = srl_spool_file_open(file, O_RDONLY | O_NONBLOCK);
    srload_status status = descriptor >= 0 ? read_start(descriptor, found, err)
                                           : srl_spool_fail(srl_spool_file_path(file).text, err);
    srl_file_close(descriptor, true);
    SRL_TRY(status);
    if (!found->is_unreadable) {
        SRL_TRY(find_rows(found, err));
    }
    file->is_damaged = found->is_unreadable || found->has_damaged_state;
    return SRLOAD_OK;
}

srload_status srl_spool_file_write_state(const srl_spool_file *file, srl_spool_state *state,
                                         bool is_durable, srload_error **err)
{
    if (file->is_lost) {
        return SRLOAD_OK;
    }
    state->row_count = file->row_count;

    /* The state of a file that was cut short must still pass as valid. */
    state->record_bytes = SRL_MAX(file->record_bytes, file->row_count * SRL_SMALLEST_RECORD);
    srl_spool_state_set_checksum(state, file->salt);
    int descriptor = srl_spool_file_open(file, O_WRONLY);
    bool is_written =
        descriptor >= 0 && srl_file_write(descriptor, (srl_span){(char *)state, sizeof *state},
                                          SRL_SPOOL_STATE_OFFSET, is_durable);

    /* No later sink will send a file that someone has deleted, so it needs no record. */
    return srl_file_close(descriptor, is_written) || errno == ENOENT
               ? SRLOAD_OK
               : srl_spool_fail(srl_spool_file_path(file).text, err);
}

srload_status srl_spool_file_write_outcomes(const srl_spool_file *file,
                                            uint8_t (*next)(void *, uint64_t *offset),
                                            void *context, srload_error **err)
{
    int descriptor = srl_spool_file_open(file, O_WRONLY);
    bool is_written = descriptor >= 0;
    uint64_t offset;
    for (char outcome; is_written && (outcome = (char)next(context, &offset)) != 0;) {
        is_written = srl_file_write(
            descriptor, (srl_span){&outcome, 1},
            file->records_offset + offset + offsetof(srl_record_head, outcome), false);
    }
    return srl_file_close(descriptor, is_written && fdatasync(descriptor) == 0) || errno == ENOENT
               ? SRLOAD_OK
               : srl_spool_fail(srl_spool_file_path(file).text, err);
}

srl_path srl_spool_damaged_path(const srl_spool *spool, const srl_spool_name *name)
{
    return srl_path_of(spool->table_path, name->text, ".damaged");
}

void srl_spool_file_remove(srl_spool_file *file)
{
    /* The flag is set first, so that a sync does not report the file as missing. */
    file->is_removed = true;
    unmap_retaining_page(file);
    if (file->is_lost) {
        return; /* The file may be in a directory that was moved, with the only copy of its rows. */
    }
    int directory = file->spool->directory.file;
    if (file->is_damaged) {
        renameat(directory, file->name.text, AT_FDCWD,
                 srl_spool_damaged_path(file->spool, &file->name).text);
    } else {
        unlinkat(directory, file->name.text, 0);
    }
}

uint64_t srl_spool_cost(const srl_spool *spool, uint64_t size)
{
    return size == 0 ? 0 : SRL_MAX(size, spool->max_bytes / FILES_MAX);
}

void srl_spool_file_resize(srl_spool_file *file, uint64_t size)
{
    srl_spool *spool = file->spool;
    uint64_t growth = srl_spool_cost(spool, size) - srl_spool_cost(spool, file->size);
    spool->used_bytes += growth;
    spool->pinned_bytes += file->is_pinned ? growth : 0;
    file->size = size;
}

srl_spool_file *srl_spool_file_pin(srl_spool_file *file)
{
    file->spool->pinned_bytes += file->is_pinned ? 0 : srl_spool_cost(file->spool, file->size);
    file->is_pinned = true;
    file->reference_count++;
    return file;
}

void srl_spool_file_release(srl_spool_file *file)
{
    if (file == NULL || --file->reference_count > 0) {
        return;
    }
    if (!file->is_removed && !file->is_kept && !file->spool->keeps_files) {
        srl_spool_file_remove(file);
    }
    unmap_retaining_page(file);
    file->spool->retained_file_count -= file->counts_as_retained;
    srl_spool_file_resize(file, 0);
    srl_free(file);
}

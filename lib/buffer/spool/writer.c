#include "buffer/spool/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/file.h"

enum {
    /* A process may have many sinks, and the number of its mappings is limited. */
    RETAINED_FILES_MAX = 16,
    LARGE_WINDOW_BYTES = 64 << 10,
};

static uint64_t round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static void unmap(srl_spool *spool)
{
    if (spool->window != NULL) {
        munmap(spool->window, spool->window_size);
    }
    spool->window = spool->at = NULL;
    spool->window_size = 0;
}

/*
 * The blocks are allocated before they are mapped, or a full disk would raise SIGBUS later. The
 * file has nothing from `unused` on.
 */
static char *map_allocated(int descriptor, uint64_t start, size_t size, uint64_t unused)
{
    if (!srl_file_may_reach(start + size) ||
        (errno = posix_fallocate(descriptor, (off_t)start, (off_t)size)) != 0) {
        return NULL;
    }
    /* A write brings the pages into the cache several times faster than faults do. It may fail. */
    if (size >= LARGE_WINDOW_BYTES) {
        srl_file_write_zeros(descriptor, start + size - unused, unused);
    }
    char *window = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)start);
    if (window == MAP_FAILED) {
        return NULL;
    }
    /* This reports a full disk as an error, even where copy-on-write has allocated nothing. */
    if (madvise(window, size, MADV_POPULATE_WRITE) != 0 && errno == EFAULT) {
        munmap(window, size);
        errno = ENOSPC;
        return NULL;
    }
    madvise(window, size, MADV_DONTFORK);
    return window;
}

/* The window doubles as the file grows, so that a batch of one row costs little. */
static srload_status move_window(srl_spool_file *file, int descriptor, size_t row_size,
                                 srload_error **err)
{
    srl_spool *spool = file->spool;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t used = file->records_offset + file->record_bytes;
    uint64_t start = used / page * page;
    uint64_t wanted = SRL_MAX(sizeof(srl_record_head) + row_size,
                              SRL_MIN(file->record_bytes, spool->window_max_bytes));

    /* The kernel caches a file in larger pieces if its windows end at round offsets. */
    bool is_full_size = wanted == spool->window_max_bytes && wanted % page == 0;
    uint64_t end = is_full_size && sizeof(srl_record_head) + row_size <= wanted / 2
                       ? round_up(used + wanted / 2, wanted)
                       : round_up(used + wanted, page);
    if (spool->used_bytes - srl_spool_cost(spool, file->size) + srl_spool_cost(spool, end) >
        spool->max_bytes) {
        return SRLOAD_ERR_FULL;
    }
    char *window = map_allocated(descriptor, start, end - start, used);
    if (window == NULL) {
        return srl_spool_fail(srl_path_of(spool->path, file->name.text, "").text, err);
    }
    unmap(spool);
    spool->window = window;
    spool->window_size = end - start;
    spool->at = window + (used - start);
    srl_spool_file_resize(file, end);
    return SRLOAD_OK;
}

static bool write_start(const srl_spool_file *file, int descriptor, const srl_shape *shape)
{
    srl_span manifest = srl_span_of(shape->description);
    uint32_t version = shape->format.ops->is_in_spool_version_1 ? 1 : SRL_SPOOL_NEWEST_VERSION;
    srl_spool_header header = srl_spool_header_for(version, file->salt, manifest);
    srl_spool_state state = {0};
    srl_spool_state_set_checksum(&state, file->salt);
    char start[SRL_SPOOL_MANIFEST_OFFSET] = {0};
    memcpy(start, &header, sizeof header);
    memcpy(start + SRL_SPOOL_STATE_OFFSET, &state, sizeof state);
    return srl_file_write(descriptor, (srl_span){start, sizeof start}, 0, false) &&
           srl_file_write(descriptor, manifest, sizeof start, false);
}

/* A mapping keeps a deleted file alive as a descriptor would, and descriptors are scarcer. */
static void map_retaining_page(srl_spool_file *file, int descriptor)
{
    void *page = file->spool->retained_file_count < RETAINED_FILES_MAX
                     ? mmap(NULL, 1, PROT_READ, MAP_SHARED, descriptor, 0)
                     : MAP_FAILED;
    if (page != MAP_FAILED) {
        madvise(page, 1, MADV_DONTFORK);
        file->retaining_page = page;
        file->counts_as_retained = true;
        file->spool->retained_file_count++;
    }
}

/* The file has a temporary name until its start is whole, so that a crash leaves no damage. */
static srload_status make_file(srl_spool_file *file, const srl_shape *shape, size_t row_size,
                               srload_error **err)
{
    srl_spool *spool = file->spool;
    SRL_TRY(srl_spool_check_place(spool, err));
    srl_path temporary = srl_path_of(spool->path, SRL_SPOOL_TEMPORARY_FILE, "");
    int descriptor = open(temporary.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    srload_status status = descriptor >= 0 && write_start(file, descriptor, shape)
                               ? move_window(file, descriptor, row_size, err)
                               : srl_spool_fail(temporary.text, err);
    if (status == SRLOAD_OK &&
        rename(temporary.text, srl_path_of(spool->path, file->name.text, "").text) != 0) {
        status = srl_spool_fail(temporary.text, err);
    }
    if (status != SRLOAD_OK) {
        unmap(spool);
        unlink(temporary.text);
    } else {
        map_retaining_page(file, descriptor);
    }
    srl_file_close(descriptor, true);
    return status;
}

srload_status srl_spool_writer_create(srl_spool *spool, const srl_shape *shape, size_t row_size,
                                      srl_spool_file **out, srload_error **err)
{
    srl_spool_file *file = srl_alloc(1, sizeof *file);
    if (file == NULL) {
        return srl_fail_nomem(err);
    }
    /* The time orders the files of different sinks, but a clock set back must not reorder ours. */
    spool->last_number = SRL_MAX(spool->last_number + 1, (uint64_t)srl_unix_ms() * 1000);
    *file =
        (srl_spool_file){.spool = spool,
                         .salt = spool->id ^ (uint32_t)spool->last_number,
                         .records_offset = SRL_SPOOL_MANIFEST_OFFSET + strlen(shape->description),
                         .reference_count = 1};
    snprintf(file->name.text, sizeof file->name.text, "%016" PRIx64 "-%08" PRIx32 ".rows",
             spool->last_number, spool->id);
    srload_status status = make_file(file, shape, row_size, err);
    if (status != SRLOAD_OK) {
        srl_spool_file_release(file);
        return status;
    }
    *out = file;
    return SRLOAD_OK;
}

srload_status srl_spool_writer_extend(srl_spool_file *file, size_t row_size, srload_error **err)
{
    SRL_TRY(srl_spool_check_place(file->spool, err));
    int descriptor = srl_spool_file_open(file, O_RDWR);
    if (descriptor < 0) {
        return srl_spool_fail(srl_path_of(file->spool->path, file->name.text, "").text, err);
    }
    srload_status status = move_window(file, descriptor, row_size, err);
    close(descriptor);
    return status;
}

/* Both steps may fail without harm, since the next sink counts the rows of a file with no count. */
void srl_spool_writer_finish(srl_spool_file *file)
{
    unmap(file->spool);
    srl_spool_file_write_state(file, &(srl_spool_state){.end = file->row_count}, false, NULL);
    uint64_t size = file->records_offset + file->record_bytes;
    int descriptor = srl_spool_file_open(file, O_WRONLY);
    if (srl_file_close(descriptor, descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0)) {
        srl_spool_file_resize(file, size);
    }
}

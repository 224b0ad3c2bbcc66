/*
 * The spool file of one batch, once it has all its rows: reading it, writing its state, and letting
 * it go. It knows bytes (format.h), and not what they mean to the sender.
 *
 * Resizing, pinning and releasing need the sink's lock. The rest is for whoever has the batch.
 */
#ifndef SRL_SPOOL_FILE_H
#define SRL_SPOOL_FILE_H

#include <stdatomic.h>

#include "buffer/spool/directory.h"
#include "buffer/spool/format.h"

typedef struct srl_spool_file {
    srl_spool *spool;
    srl_spool_name name;
    uint32_t salt;
    uint64_t records_offset;
    uint64_t record_bytes;
    uint64_t row_count;
    uint64_t size;
    uint8_t *saved_outcomes; /* What this sink has written for each row; NULL if that is unknown. */

    /* While one page is mapped, the file can be read even after someone has deleted it. */
    void *retaining_page;
    bool counts_as_retained;

    int reference_count; /* The file is deleted with the last reference, unless it is kept. */
    bool is_kept;
    bool is_pinned; /* It has undelivered rows that the host has not collected. */
    bool is_damaged;
    bool is_adopted;
    bool is_lost; /* It has left the spool, and its rows could not be read. */
    atomic_bool is_removed;
} srl_spool_file;

/* What srl_spool_file_inspect() finds in a file that another sink wrote. */
typedef struct srl_spool_contents {
    srl_spool_file *file; /* It is kept until the caller says otherwise, and may have no row. */
    char *manifest;
    srl_spool_state state;
    int64_t changed_unix_ms;
    bool is_torn;       /* Its last record was not written whole. */
    bool is_unreadable; /* Its header or its manifest is damaged. */
    bool has_damaged_state;
} srl_spool_contents;

/* The caller frees the manifest and releases the file, even after a failure. */
srload_status srl_spool_file_inspect(srl_spool *spool, const srl_spool_name *name,
                                     srl_spool_contents *found, srload_error **err);

/* Reads the state of any sink's file. After damage it is zeroed, and `*is_valid` is false. */
srload_status srl_spool_peek(const char *path, srl_spool_state *state, bool *is_valid,
                             srload_error **err);

srl_path srl_spool_file_path(const srl_spool_file *file);

/* The place where a damaged file is kept for good. */
srl_path srl_spool_damaged_path(const srl_spool *spool, const srl_spool_name *name);

/* Whether the next sink would find the file. */
bool srl_spool_file_is_findable(const srl_spool_file *file);

/* Whether there is anything left to read, if only for this sink. */
bool srl_spool_file_is_readable(const srl_spool_file *file);

/* The warning that a file is damaged, or that it has been removed from the spool. */
srload_error *srl_spool_file_describe_damage(const srl_spool_file *file);

/* This is open(), except that it still finds the file if its directory has been moved. */
int srl_spool_file_open(const srl_spool_file *file, int flags);

/* Reads `record_bytes` of records. What the disk cannot give back is left as zeros. */
srload_status srl_spool_file_read(const srl_spool_file *file, char *records, srload_error **err);

static inline srl_record_reader srl_spool_file_records(const srl_spool_file *file,
                                                       const char *records)
{
    return (srl_record_reader){
        .rest = {records, file->record_bytes}, .salt = file->salt, .count = file->row_count};
}

/* Fills in the state's counts and checksum, and writes it. */
srload_status srl_spool_file_write_state(const srl_spool_file *file, srl_spool_state *state,
                                         bool is_durable, srload_error **err);

/* Writes rows' outcomes durably. `next` gives each with its record's offset, and 0 at the end. */
srload_status srl_spool_file_write_outcomes(const srl_spool_file *file,
                                            uint8_t (*next)(void *context, uint64_t *offset),
                                            void *context, srload_error **err);

/* What a file of this size counts against max_bytes. */
uint64_t srl_spool_cost(const srl_spool *spool, uint64_t size);
void srl_spool_file_resize(srl_spool_file *file, uint64_t size);

/* Adds a reference on behalf of undelivered rows. */
srl_spool_file *srl_spool_file_pin(srl_spool_file *file);

/* Deletes the file. That is the slow part of the last release, and this needs no lock. */
void srl_spool_file_remove(srl_spool_file *file);

/* Drops a reference. It accepts NULL. */
void srl_spool_file_release(srl_spool_file *file);

#endif

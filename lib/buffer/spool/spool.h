/*
 * A sink's directory of files, one for each batch. It knows bytes, not what they mean to a sender.
 * Calls that change the spool need the sink's lock; those that take a const one do not.
 */
#ifndef SRL_SPOOL_H
#define SRL_SPOOL_H

#include <limits.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/os/fork.h"
#include "buffer/spool/format.h"

/* A small file counts as this share of the limit, since each costs memory too. */
#define SRL_SPOOL_FILES_MAX 16384

/* Names of files sort in the order in which they were made. */
typedef struct srl_spool_name {
    char text[32];
} srl_spool_name;

typedef struct srl_spool_names {
    srl_spool_name *items;
    size_t count;
} srl_spool_names;

typedef struct srl_spool {
    uint64_t max_bytes;
    size_t window_max_bytes;
    uint32_t terms; /* A checksum, or 0. Only the files of sinks with the same are taken up. */

    /* These checksums keep the files about different clusters apart. */
    uint32_t addresses;
    uint32_t label_owner; /* Of the cluster's id, or else of the addresses. */

    char *table_path; /* Absolute. Shared with other sinks. */
    char *path;       /* This sink's own; NULL without a spool. */
    srl_own_directory directory;
    uint32_t id;
    uint64_t last_number;
    size_t anchor_count;

    uint64_t used_bytes;
    uint64_t pinned_bytes;
    bool keeps_files; /* For the next sink. */

    /* The mapped end of the file that is filling. */
    char *window;
    size_t window_size;
    char *at;
} srl_spool;

typedef struct srl_spool_file {
    srl_spool *spool;
    srl_spool_name name;
    uint32_t salt;
    uint64_t records_offset;
    uint64_t record_bytes;
    uint64_t row_count;
    uint64_t size;
    uint64_t first_lost; /* As in the state that it was adopted with. */

    void *anchor; /* A mapped page, by which the file can be read if someone deletes it; or NULL. */
    bool has_anchor_slot;

    int holders; /* The file goes with the last of them, unless it is kept. */
    bool is_kept;
    bool is_pinned; /* By undelivered rows that the host has not collected. */
    bool is_damaged;
    bool is_adopted;
    bool is_lost; /* It has left the spool, and its rows could not be read. */
    atomic_bool is_removed;
} srl_spool_file;

/* directory.c */

/*
 * Makes the directories, and records which cluster the rows are meant for. Close the spool even
 * after a failure.
 */
srload_status srl_spool_open(srl_spool *spool, const char *root, const char *table,
                             srl_span cluster, srload_error **err);

/* Lets other sinks have the files. The spool is freed later, once no file points at it. */
void srl_spool_close(srl_spool *spool);
void srl_spool_free(srl_spool *spool);

/* False once its directory has been removed, moved or replaced: no other sink would find it. */
bool srl_spool_is_in_place(const srl_spool *spool);
srload_status srl_spool_check_place(const srl_spool *spool, srload_error **err);

/* The files of rows in a sink's directory, oldest first. Free the items even after a failure. */
srload_status srl_spool_list(const char *path, srl_spool_names *names, srload_error **err);
void srl_spool_names_sort(srl_spool_names *names);
bool srl_spool_names_have(const srl_spool_names *sorted, const srl_spool_name *name);

static inline bool srl_spool_name_precedes(const srl_spool_name *a, const srl_spool_name *b)
{
    return strcmp(a->text, b->text) < 0;
}

uint64_t srl_spool_name_number(const srl_spool_name *name);

/* Removes a sink's directory, unless it holds rows. */
void srl_spool_remove_if_empty(const char *path);

/* Makes the files from this name on survive a power cut. It lists all, as srl_spool_list() does. */
srload_status srl_spool_sync(const srl_spool *spool, const srl_spool_name *from,
                             srl_spool_names *names, srload_error **err);

/* The files beside the rows in a sink's directory. */
#define SRL_SPOOL_CLUSTER_FILE "cluster"
#define SRL_SPOOL_NOTICE_FILE "newer-sink"
#define SRL_SPOOL_DRAFT_FILE "draft.new"
#define SRL_SPOOL_CLUSTER_DRAFT_FILE "cluster.new"
#define SRL_SPOOL_SINK_PREFIX "sink-"
#define SRL_SPOOL_SINK_TEMPLATE "XXXXXX"

typedef struct srl_path {
    char text[PATH_MAX];
} srl_path;

srl_path srl_path_of(const char *directory, const char *name, const char *suffix);

/* From errno: SRLOAD_ERR_FULL where room may come, else SRLOAD_ERR_IO. */
srload_status srl_spool_fail(const char *path, srload_error **err);

/* cluster.c: what the spool knows of a cluster. To the spool, its description is just text. */

/* The last label that any sink saw committed on this table of this cluster, or "". */
void srl_spool_write_last_label(const srl_spool *spool, const char *label);
void srl_spool_read_last_label(const srl_spool *spool, char *label, size_t capacity);

/* Replaces the description in the sink's own directory. */
srload_status srl_spool_write_cluster(const srl_spool *spool, srl_span cluster, srload_error **err);

/* The description that was last had from these addresses, for sinks that cannot reach them. */
void srl_spool_write_last_cluster(const srl_spool *spool, srl_span cluster);
void srl_spool_read_last_cluster(const srl_spool *spool, srl_buf *cluster);

/* Leaves `cluster` empty where the file is damaged. */
srload_status srl_spool_read_cluster(const char *path, srl_buf *cluster, bool *is_recorded,
                                     srload_error **err);

/* writer.c. SRLOAD_ERR_FULL has an error only where it is the disk that is full. */

srload_status srl_spool_create(srl_spool *spool, const char *manifest, size_t row_size,
                               srl_spool_file **out, srload_error **err);
srload_status srl_spool_extend(srl_spool_file *file, size_t row_size, srload_error **err);

static inline bool srl_spool_has_room(const srl_spool *spool, size_t row_size)
{
    return (size_t)(spool->window + spool->window_size - spool->at) >=
           sizeof(srl_record_head) + row_size;
}

/* There must be room. Once it returns, the row is the kernel's. */
static inline void srl_spool_add(srl_spool_file *file, srl_record record, srl_span row_end)
{
    char *head = file->spool->at;
    char *row = head + sizeof(srl_record_head);
    file->spool->at =
        mempcpy(mempcpy(row, record.row.data, record.row.size), row_end.data, row_end.size);
    record.row.size += row_end.size;
    record.index = (uint32_t)file->row_count++;
    file->record_bytes += sizeof(srl_record_head) + record.row.size;
    srl_record_sign(head, &record, file->salt);
}

void srl_spool_seal(srl_spool_file *file);

/* file.c */

/* What a file that another sink wrote holds. */
typedef struct srl_spool_find {
    srl_spool_file *file; /* Kept, until the caller says otherwise. It may have no row. */
    char *manifest;
    srl_spool_state state;
    int64_t changed_unix_ms;
    bool is_torn;
    bool is_unreadable;
    bool has_lost_state;
} srl_spool_find;

/* The caller frees the manifest and releases the file, even after a failure. */
srload_status srl_spool_inspect(srl_spool *spool, const srl_spool_name *name, srl_spool_find *find,
                                srload_error **err);

/* Reads the start of any sink's file. The state is zeroed, and `*is_sound` false, after damage. */
srload_status srl_spool_peek(const char *path, srl_spool_state *state, bool *is_sound,
                             srload_error **err);

/* Whether the next sink would find the file. */
bool srl_spool_is_safe(const srl_spool_file *file);

/* For rows that could not be read from a file that is not safe. */
srload_error *srl_spool_describe_loss(const srl_spool_file *file);

/* Whether there is anything left to read, if only for this sink. */
bool srl_spool_is_readable(const srl_spool_file *file);

/* As open(), and it still finds the file if its directory has been moved. */
int srl_spool_open_file(const srl_spool_file *file, int flags);

/* Reads `record_bytes`. What the disk cannot give back is left as zeros. */
srload_status srl_spool_read(const srl_spool_file *file, char *out, srload_error **err);

/* Fills in the counts and the checksum. */
srload_status srl_spool_write_state(const srl_spool_file *file, srl_spool_state *state,
                                    bool is_durable, srload_error **err);

/* Records that a load in doubt can no longer commit, so that other sinks need not wait for it. */
void srl_spool_end_doubt(const srl_spool_file *file);

/* Marks rows, durably. `next` gives each mark and its row's offset among the records, and then 0.
 */
srload_status srl_spool_mark(const srl_spool_file *file, uint8_t (*next)(void *, uint64_t *offset),
                             void *context, srload_error **err);

/* Where a damaged file is kept for good. */
srl_path srl_spool_damaged_path(const srl_spool *spool, const srl_spool_name *name);

/* The slow part of the last release, for a holder who can do it without the lock. */
void srl_spool_remove(srl_spool_file *file);

/* What a file of this size counts against max_bytes. */
uint64_t srl_spool_cost(const srl_spool *spool, uint64_t size);
void srl_spool_resize(srl_spool_file *file, uint64_t size);
srl_spool_file *srl_spool_pin(srl_spool_file *file);
void srl_spool_release(srl_spool_file *file);

#endif

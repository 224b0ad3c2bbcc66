/*
 * The inside of the buffer, for the files of lib/buffer/ only: its struct, and the interface of the
 * place where it keeps rows. There are two such storages, in_memory.c and spool/storage.c.
 * srl_buffer_new() chooses one, and no other code asks which it is.
 */
#ifndef SRL_BUFFER_STORAGE_H
#define SRL_BUFFER_STORAGE_H

#include <stdatomic.h>

#include "base/keymap.h"
#include "base/label.h"
#include "buffer/buffer.h"

/* No storage adds more than this to filled_bytes for a row, besides the row's own size. */
#define SRL_ROW_OVERHEAD_MAX_BYTES 32

/*
 * A function without a comment does what the one of its name in buffer.h does, under the same rule
 * for the lock. Reading back and surveying are not here, since only the spool ever asks for them.
 */
typedef struct srl_storage {
    srload_status (*open)(srl_buffer *buffer, srl_shape *shape, const srl_cluster_probe *probe,
                          srl_buffer_findings *findings, srload_error **err);
    void (*hand_over)(srl_buffer *buffer);
    void (*abandon)(srl_buffer *buffer);
    void (*free)(srl_buffer *buffer);

    /* Makes room for a row of this size, with its row_end, and sets the buffer's room_bytes. */
    srload_status (*reserve)(srl_buffer *buffer, srl_batch *batch, size_t row_size,
                             srload_error **err);

    /*
     * Copies a row into the room of the filling batch, and updates room_bytes and filled_bytes.
     * `supersedes` is 1 + the index of an earlier row that need no longer be sent, or 0.
     */
    void (*put)(srl_buffer *buffer, const srl_row *row, uint32_t supersedes);

    /* Does the same for rows that supersede none, and that are not raw. */
    void (*put_run)(srl_buffer *buffer, const srl_run *run);

    /* The batch takes no more rows. */
    void (*seal)(srl_batch *batch);

    /* The batch is about to be freed. */
    void (*release)(srl_batch *batch);

    /* Sees that the batch outlasts its release, and returns whether it can. */
    bool (*keep)(srl_batch *batch);

    /* A reference to the batch's file for its undelivered rows, or NULL. */
    struct srl_spool_file *(*pin)(const srl_batch *batch);

    srload_status (*save)(srl_batch *batch, const srl_saved_load *load, srload_error **err);
    void (*save_doubt_ended)(srl_batch *fence);
    void (*save_last_label)(srl_buffer *buffer, const char *label);
    bool (*outlives_sink)(const srl_batch *batch, srload_error **loss);
    void (*erase)(srl_batch *batch);
    srload_status (*sync)(srl_buffer *buffer, srload_error **err);

    /* It may change `*held_bytes` to the part of its own limit that undelivered rows hold. */
    srload_error *(*describe_full)(const srl_buffer *buffer, uint64_t *held_bytes);
    uint64_t (*bytes_on_disk)(const srl_buffer *buffer);

    int64_t (*survey_due_ms)(const srl_buffer *buffer);
    bool (*holds_back)(const srl_buffer *buffer, const srl_batch *batch);
    bool (*explain_wait)(const srl_buffer *buffer, srload_error **err);
} srl_storage;

extern const srl_storage srl_memory_storage;
extern const srl_storage srl_spool_storage;

struct srl_buffer {
    /* These are fixed once the buffer is open. */
    srl_buffer_settings settings;
    srl_monitor *monitor;
    srl_attach_job *attach;
    void *attach_context;
    const srl_storage *storage;
    void *storage_state;
    size_t batch_max_bytes;
    size_t row_max_bytes;
    srl_label last_label;

    srl_memory memory;

    srl_batch *filling;
    size_t filled_bytes; /* What the filling batch counts against batch_max_bytes. */
    size_t room_bytes;   /* The largest row that it can take at once; 0 if there is no batch. */

    /* These track the rows of the filling batch that a later change to their key supersedes. */
    srl_keymap replaceable; /* It maps a key to 1 + the index of its row, or to 0. */
    size_t replaceable_count;
    bool has_keyless_replaceable;
    atomic_bool wants_key[2]; /* The index is whether the row is a delete. */

    srl_batch *queue; /* The sealed batches that have no outcome yet, oldest first. */
    srl_batch **queue_end;
    uint64_t last_sequence;
    uint64_t last_mark;
    uint64_t rows_queued;  /* This counts every row that has ever been in the queue. */
    uint64_t bytes_sealed; /* The sum of filled_bytes over the batches that have been sealed. */
    uint64_t rows_sealed;  /* Those batches had this many rows. */
    uint64_t rows_parked;
    srl_mark_limit parked_limit;

    /* The sender reports these. */
    bool keeps_order;
    int64_t in_flight_max;
    uint64_t load_count;
    bool is_closing;
    bool is_stopped;

    /* The storage reports these. */
    bool is_surveying;
    size_t undecided_file_count;
};

static inline void srl_buffer_update_wants_key(srl_buffer *buffer)
{
    bool wants_all = buffer->replaceable_count > 0 || buffer->settings.needs_one_row_per_key;
    atomic_store_explicit(&buffer->wants_key[false], wants_all, memory_order_relaxed);
    atomic_store_explicit(&buffer->wants_key[true],
                          wants_all || !buffer->settings.keeps_every_change, memory_order_relaxed);
}

#endif

/*
 * The state of a buffer whose storage is the spool, for the files of this folder only. With the
 * spool, each batch is a file from its first row on, and is in memory only while it is being sent.
 */
#ifndef SRL_SPOOL_SPOOLING_H
#define SRL_SPOOL_SPOOLING_H

#include "buffer/spool/file.h"
#include "buffer/spool/scan.h"
#include "buffer/storage.h"

/* What the sink knows of the other sinks in the spool. See siblings.h. */
typedef struct srl_siblings {
    /* These two belong to the worker that is surveying. */
    srl_cluster cluster;
    srl_spool_names moved; /* Files that have been moved in, and are not yet batches. */

    srl_spool_scan last;   /* The last scan that succeeded. */
    srload_error *problem; /* Why the latest survey failed, if it did. */
    int64_t surveyed_ms;
    int64_t retry_pause_ms;     /* The wait after a survey that failed; otherwise 0. */
    uint64_t surveyed_sequence; /* Batches up to this one were sealed before a survey began. */

    uint64_t number_at_open; /* Files up to this number were there when this sink opened. */
    uint64_t number_seen;    /* A newer sink may have seen this one's files up to this number. */
    uint64_t adopted_count;
    size_t unqueued_count; /* How many of the moved files an error has kept out of the queue. */
    int64_t unknown_load_until_ms; /* A load from a damaged file may commit until then. */

    int64_t identify_failures; /* They are counted since the last success. */
    srload_error *identify_problem;
    int64_t identify_after_ms;
    uint64_t load_count_at_identify;
} srl_siblings;

typedef struct srl_spooling {
    srl_spool spool;
    srl_siblings siblings;
    srl_shape *first_shape;

    srl_spool_name newest_file;
    srl_spool_name first_unsynced_file;
    uint64_t failed_sync_sequence; /* The last batch that a failed sync may have left unwritten. */
} srl_spooling;

static inline srl_spooling *srl_spooling_of(const srl_buffer *buffer)
{
    return buffer->storage_state;
}

#endif

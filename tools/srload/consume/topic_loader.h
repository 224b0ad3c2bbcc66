/*
 * Appends one topic's messages to its sink, and tracks which offset of each partition may be
 * committed. It owns the sink and the topic's dead letters. Only the main thread uses it.
 */
#ifndef CONSUME_TOPIC_LOADER_H
#define CONSUME_TOPIC_LOADER_H

#include "consume/dead_letters.h"

/*
 * This code does not end the run. It means: drop what is pending, and read again from the committed
 * offsets once no load of ours can commit. That is what kill -9 and a restart would do.
 */
#define START_OVER EXIT_IN_DOUBT

typedef struct totals {
    uint64_t messages, rows_loaded, tombstones_skipped, dead_letters;
} totals;

typedef struct topic_loader {
    const route *route;
    totals *totals;
    srload_sink *sink;
    dead_letters dead_letters;
    /* These list the messages whose offsets cannot be committed yet. */
    struct offset_range *oldest, *newest;
    uint64_t last_mark; /* Each message gets the next mark. */
    bool has_failed;    /* After a failure the sink sends no more. */
} topic_loader;

/* Call loader_close() afterwards, even on failure. */
exit_code loader_open(topic_loader *out, const route *topic_route, totals *run_totals);
/* Abandons the rows that are pending, and adds to the totals. */
void loader_close(topic_loader *self);

/* Appends a message. If the sink has no room, `is_taken` is false; offer the same message later. */
exit_code loader_append(topic_loader *self, const record *message, bool *is_taken);

/*
 * Records that each message before the offset `end` has been taken. Because of a transaction's
 * marker or a reset, that need not be the offset just after the last message.
 */
exit_code loader_advance(topic_loader *self, int32_t partition, int64_t end);

/* Handles the sink's events and syncs the dead letters. Call it before loader_next_offset(). */
exit_code loader_poll(topic_loader *self);

/*
 * Gives a partition and its offset that may now be committed. Returns false if no other has moved.
 */
bool loader_next_offset(topic_loader *self, int32_t *partition, int64_t *offset);

/* Starts to send what has been taken. */
void loader_start_flush(topic_loader *self);
/* Whether the sink may still load a row. */
bool loader_is_busy(const topic_loader *self);

#endif

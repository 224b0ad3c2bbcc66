/*
 * Appends one topic's messages to its sink, and tracks which offset of each partition may be
 * committed. It owns the sink, the topic's journal and its dead letters. Only the main thread uses
 * it.
 */
#ifndef CONSUME_TOPIC_LOADER_H
#define CONSUME_TOPIC_LOADER_H

#include "consume/dead_letters.h"
#include "consume/journal.h"

/* This is what a run keeps of a topic when it starts over. */
typedef struct topic_history {
    uint64_t messages, rows_loaded, tombstones_skipped, dead_letters;
    /* The next rows go in this many small loads, one at a time, so that the journal has room. */
    uint64_t small_loads_left, small_load_rows;
} topic_history;

typedef struct topic_loader {
    const route *route;
    topic_history *history;
    srload_sink *sink;
    dead_letters dead_letters;
    journal journal;
    pending pending;
    uint64_t small_load_start; /* This many rows came before the small load. */
    bool has_failed;           /* After a failure the sink sends no more. */
    bool must_start_over;      /* No load is under way, and the journal has no room for the next. */
} topic_loader;

/* Call loader_close() afterwards, even on failure. */
exit_code loader_open(topic_loader *out, const route *topic_route, topic_history *history);
/* Abandons the rows that are pending, and adds to the history. */
void loader_close(topic_loader *self);

/* Appends a message. If the sink has no room, `is_taken` is false; offer the same message later. */
exit_code loader_append(topic_loader *self, const record *message, bool *is_taken);

/*
 * Records that each message before the offset `end` has been taken. Because of a transaction's
 * marker or a reset, that need not be the offset just after the last message.
 */
exit_code loader_advance(topic_loader *self, int32_t partition, int64_t end);

/*
 * Handles the sink's events, syncs the dead letters, and enters new loads in the journal. Call it
 * before loader_next_offset().
 */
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

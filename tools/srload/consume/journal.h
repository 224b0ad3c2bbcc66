/*
 * Keeps a topic's journal (docs/resume.md) in the metadata of its committed offsets, where any
 * consumer that takes a partition finds it. A partition's entry says which messages past the offset
 * are loaded, and has the ticket and the messages of each load that may be under way:
 *
 *     srload/1 OFFSET LOADED [TICKET MESSAGES]...
 *
 * A load is permitted only once Kafka has taken its entry. Only the main thread uses this.
 */
#ifndef CONSUME_JOURNAL_H
#define CONSUME_JOURNAL_H

#include "cli/text.h"
#include "consume/pending.h"
#include "consume/plan.h"

/* Start with all members zero but `route` and `sink`. */
typedef struct journal {
    const route *route;
    srload_sink *sink;
    struct partition_entry *partitions; /* A partition's number is its index. */
    size_t partition_count;
    struct open_load *loads; /* They are in the order of their announcement. */
} journal;

/* Starts a partition at its committed offset, and finds out what its last owner has loaded. */
exit_code journal_take_over(journal *self, int32_t partition, int64_t offset, span metadata,
                            int32_t timeout_ms);

/* Whether an earlier owner has loaded this message. Ask for each, in the order of reading. */
bool journal_has_loaded(journal *self, int32_t partition, int64_t offset);

/* These take the events SRLOAD_EVENT_SENDING and SRLOAD_EVENT_ENDED. */
void journal_announce(journal *self, const srload_event *event, const pending *messages);
void journal_end(journal *self, const srload_event *event, const pending *messages);

/* Forgets what lies before a partition's new offset. */
void journal_advance(journal *self, int32_t partition, int64_t offset);

/*
 * Enters the announced loads for which the metadata has room. Returns 0, unless no room will ever
 * come for the next one. It then returns how many rows a load like that one can have.
 */
uint64_t journal_enter_loads(journal *self);

/* Whether a load waits for a commit. */
bool journal_needs_commit(const journal *self);

/* Returns a partition's metadata for the caller to free, or NULL if there is nothing to say. */
char *journal_metadata(const journal *self, int32_t partition);

/* Call the first when a commit leaves with that metadata, and the second if Kafka takes it. */
void journal_begin_commit(journal *self);
void journal_permit_loads(journal *self);

/* Forgets all partitions and loads. */
void journal_clear(journal *self);

#endif

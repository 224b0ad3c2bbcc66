/*
 * Lists a topic's messages from their append until their offsets may be committed. The sink knows
 * them by marks and by the numbers of their rows, and this list turns both into offsets.
 */
#ifndef CONSUME_PENDING_H
#define CONSUME_PENDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <srload.h>

/* A zeroed list is empty. */
typedef struct pending {
    struct message_run *oldest, *newest;
    uint64_t last_mark;
    uint64_t row_count; /* This is also the number of the last row. */
    /* For each partition, this is the offset after the last message that had a row. */
    int64_t *rows_end;
    size_t partition_count;
} pending;

/* Adds a message, after which the sink has taken `row_count` rows in all. Returns its mark. */
uint64_t pending_add(pending *self, int32_t partition, int64_t offset, uint64_t row_count);

/*
 * Removes some messages of one partition whose marks are settled, and gives the offset after them.
 * Returns false if there are none.
 */
bool pending_settle(pending *self, uint64_t settled_mark, int32_t *partition, int64_t *offset);

void pending_clear(pending *self);

/* These are consecutive messages of one partition, from `first` to just before `end`. */
typedef struct stretch {
    int32_t partition;
    int64_t first, end;
    /*
     * No message from here to `first` has a row. To count those in keeps a set of offsets short,
     * whatever lies between the rows: tombstones, refused messages or transactions' markers.
     */
    int64_t reach;
    uint64_t row_count; /* Each message has one of these rows, unless there is only one message. */
} stretch;

/* Walks through the messages that an event's rows came from. Start it with pending_walk(). */
typedef struct row_walk {
    const srload_event *event;
    const struct message_run *run;
    size_t range;
    uint64_t row;
} row_walk;

row_walk pending_walk(const pending *self, const srload_event *event);
/* Gives the next messages in the order of their rows. Returns false after the last. */
bool pending_next(row_walk *walk, stretch *out);

#endif

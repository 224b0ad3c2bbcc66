/*
 * Collects a topic's dead letters in memory, so that one sync covers many. The library formats them
 * and writes the file; docs/command.md describes their members. Only the main thread uses this.
 */
#ifndef CONSUME_DEAD_LETTERS_H
#define CONSUME_DEAD_LETTERS_H

#include <stdio.h>

#include "consume/pending.h"
#include "consume/plan.h"

/* This is a Kafka message. If it has no key or no value, that pointer is NULL. */
typedef struct record {
    int32_t partition;
    int64_t offset;
    const char *key, *value;
    size_t key_size, value_size;
} record;

/* Start with all members zero but `route`, and set `sink` before adding to it. */
typedef struct dead_letters {
    const route *route;
    srload_sink *sink;
    FILE *unsynced; /* This stream writes to `text`. */
    char *text;
    size_t size;
    uint64_t unsynced_count, synced_count;
    uint64_t failure_count; /* This many events have been added. */
    /* These are the sorted hashes of the letters that an earlier reading has left in the file. */
    uint64_t *written;
    size_t written_count;
} dead_letters;

/* Finds out at the start whether the file can be written. */
exit_code dead_letters_check(const dead_letters *self);

/* Gives the offset at which a partition will be read, or INT64_MAX if it will not. */
typedef int64_t start_offset(void *context, const char *topic, int32_t partition);

/* Looks in the file for letters of the messages that will be read, so as not to repeat them. */
exit_code dead_letters_find_written(dead_letters *self, start_offset *start_of, void *context);

/* These add a message that the library refused, and the rows of an event that holds all of them. */
void dead_letters_add_message(dead_letters *self, const record *message,
                              const srload_error *reason);
void dead_letters_add_rows(dead_letters *self, const srload_event *failure,
                           const pending *messages);

/* Writes the dead letters that were added and syncs the file, either all of them or none. */
exit_code dead_letters_sync(dead_letters *self);

/* Discards the dead letters that have not been written. */
void dead_letters_clear(dead_letters *self);

#endif

/*
 * The event queue holds what the host has yet to hear: events until it polls, and failures until it
 * acknowledges them. It owns the undelivered rows of those events. The sink's monitor guards it.
 */
#ifndef SRL_EVENT_QUEUE_H
#define SRL_EVENT_QUEUE_H

#include "base/label.h"
#include "base/ranges.h"
#include "buffer/buffer.h"

/* Each list of events without rows keeps this many, and then drops its oldest. */
#define SRL_EVENT_LIST_MAX 1024

/* This is an event as the sink keeps it, with its rows still encoded. */
typedef struct srl_event {
    struct srl_event *next;
    uint64_t serial;
    srload_error *detail;
    srl_label label;
    bool is_shown;
    bool is_given_up;  /* The host does not need the rows, so they go when their room is wanted. */
    bool is_discarded; /* The rows have gone for that reason. */
    srload_event_type kind;
    uint64_t row_count;
    uint64_t first_row_number; /* See srload_event_first_row_number(). */
    srl_held_rows held;
    srl_mark_limit limit;

    /* Only a sink with the option `journal` sets these. */
    srl_ranges ranges;
    char *ticket;
} srl_event;

/* This sums up failures. Each array has the failed rows first, and then those in doubt. */
typedef struct srl_failure_summary {
    uint64_t rows[2];
    srload_error *first[2];
    uint64_t serial[2]; /* This is the serial of the first event. */
    srl_mark_limit limit;
} srl_failure_summary;

/* The lists are separate, so that a flood of one kind of event pushes out only that kind. */
typedef enum srl_event_list {
    SRL_EVENTS_ROUTINE,
    SRL_EVENTS_WARNINGS,
    SRL_EVENTS_JOURNAL, /* None is dropped. Loads wait for the host, so they stay few. */
    SRL_EVENTS_FAILURES,
    SRL_EVENTS_WITH_ROWS, /* Only the buffer's and the spool's limits bound these failures. */
    SRL_EVENT_LIST_COUNT
} srl_event_list;

typedef struct srl_event_queue {
    srl_memory *memory;
    struct {
        srl_event *first, *last;
        size_t count;
    } lists[SRL_EVENT_LIST_COUNT];
    uint64_t last_serial;
    size_t held_bytes;
    bool discards_rows; /* The host has given up all undelivered rows in advance. */
    bool can_free_room; /* srl_event_queue_free_room() may find something to do. */

    /* An unacknowledged failure is in one of these summaries, or else in a list and not shown. */
    srl_failure_summary shown;
    srl_failure_summary dropped_unshown;
    uint64_t unshown_count;

    uint64_t events_dropped;
    uint64_t rows_discarded;
} srl_event_queue;

/* Queues an event, which it takes over. */
void srl_event_queue_post(srl_event_queue *queue, srl_event *event);

/*
 * Discards the rows that the host has given up, and lets go of the memory of those that can be
 * read back from the spool. Returns whether there were any.
 */
bool srl_event_queue_free_room(srl_event_queue *queue);

/* Returns whether there are undelivered rows, and a later sink would find them all. */
bool srl_event_queue_is_in_spool(const srl_event_queue *queue);

/* Counts an event for which there is no memory. If it is a failure, flush still reports it. */
void srl_event_queue_drop(srl_event_queue *queue, srl_event *event);

/* Returns the oldest event, which counts as shown from now on, or NULL. */
srl_event *srl_event_queue_take(srl_event_queue *queue);
void srl_event_queue_put_back(srl_event_queue *queue, srl_event *event);
void srl_event_queue_release(srl_event_queue *queue, srl_event *event);

static inline bool srl_event_queue_has_failure(const srl_event_queue *queue)
{
    return queue->unshown_count > 0 || queue->shown.first[0] != NULL ||
           queue->shown.first[1] != NULL;
}

/* Reports all unacknowledged failures, which then count as shown. Without any, it succeeds. */
srload_status srl_event_queue_show_failures(srl_event_queue *queue, srload_error **err);

/* Clears the failures that were shown, and gives up their rows. */
void srl_event_queue_acknowledge(srl_event_queue *queue);

/* Returns the earliest of `limit` and the limits of the unacknowledged failures. */
srl_mark_limit srl_event_queue_mark_limit(const srl_event_queue *queue, srl_mark_limit limit);

void srl_event_queue_free(srl_event_queue *queue);

#endif

/* What the host has yet to hear: events until it polls, and failures until it acknowledges. */
#ifndef SRL_NOTES_H
#define SRL_NOTES_H

#include "buffer/rows.h"
#include "buffer/spool/spool.h"
#include "delivery/labels.h"
#include "format/shape.h"

/* How many notes without rows each queue keeps. */
#define SRL_NOTES_MAX 1024

/* The last mark before a batch, which is as far as mark_settled goes while the batch is open. */
typedef struct srl_mark_limit {
    uint64_t batch; /* Its sequence number; 0 for no limit. */
    uint64_t position;
} srl_mark_limit;

/* A batch that is adopted late shares the sequence number of another. */
static inline srl_mark_limit srl_mark_limit_earlier(srl_mark_limit a, srl_mark_limit b)
{
    bool is_earlier = a.batch < b.batch || (a.batch == b.batch && a.position < b.position);
    return a.batch != 0 && (b.batch == 0 || is_earlier) ? a : b;
}

/* An event as the sink keeps it, its rows still encoded. */
typedef struct srl_note {
    struct srl_note *next;
    uint64_t serial;
    srload_event_type kind;
    srload_error *detail;
    srl_label label;
    uint64_t row_count;
    srl_rows rows;
    srl_shape *shape;
    srl_spool_file *file; /* It has the rows too. Where `rows` is empty, all its rows are meant. */
    srl_mark_limit limit;
    bool is_shown;
    bool is_given_up;  /* The host does not need the rows, so they go when their room is wanted. */
    bool is_discarded; /* That has happened. */
} srl_note;

/* Failures, summed up. Each array has the failed, then those in doubt. */
typedef struct srl_tally {
    uint64_t rows[2];
    srload_error *first[2];
    uint64_t serial[2]; /* Of the first. */
    srl_mark_limit limit;
} srl_tally;

/* Apart, so that a flood of one kind pushes out only its own. */
typedef enum srl_note_queue {
    SRL_QUEUE_ROUTINE,
    SRL_QUEUE_WARNINGS,
    SRL_QUEUE_FAILURES,
    SRL_QUEUE_HELD, /* Failures with rows. The buffer and the spool bound it. */
    SRL_QUEUE_COUNT
} srl_note_queue;

typedef struct srl_notes {
    srl_memory *memory;
    struct {
        srl_note *first, *last;
        size_t count;
    } queues[SRL_QUEUE_COUNT];
    uint64_t last_serial;
    size_t held_bytes;
    bool discards_rows; /* The host has given up all undelivered rows in advance. */
    bool can_free_room; /* srl_notes_free_room() may find something to do. */

    /* A failure that is not acknowledged is in a tally, or else in a queue and not shown. */
    srl_tally shown;
    srl_tally dropped_unshown;
    uint64_t unshown_count;

    uint64_t events_dropped;
    uint64_t rows_discarded;
} srl_notes;

/* Takes the note over. */
void srl_notes_post(srl_notes *notes, srl_note *note);

/*
 * Discards the rows that the host has given up, and lets go of the memory of those that can be
 * read back from the spool. Returns whether there were any.
 */
bool srl_notes_free_room(srl_notes *notes);

/* Whether there are undelivered rows, and a later sink would find them all. */
bool srl_notes_are_in_spool(const srl_notes *notes);

/* In place of a post, where there is no memory to keep the note. A failure still sticks. */
void srl_notes_drop(srl_notes *notes, srl_note *note);

/* The oldest note, which counts as shown from now on; or NULL. */
srl_note *srl_notes_take(srl_notes *notes);
void srl_notes_put_back(srl_notes *notes, srl_note *note);
void srl_notes_release(srl_notes *notes, srl_note *note);

static inline bool srl_notes_have_failure(const srl_notes *notes)
{
    return notes->unshown_count > 0 || notes->shown.first[0] != NULL ||
           notes->shown.first[1] != NULL;
}

/* Reports all failures that are not acknowledged, which then count as shown. OK without any. */
srload_status srl_notes_show_failures(srl_notes *notes, srload_error **err);

/* Clears the failures that were shown, and gives up their rows. */
void srl_notes_acknowledge(srl_notes *notes);

/* The earliest of `limit` and the limits of failures that are not acknowledged. */
srl_mark_limit srl_notes_mark_limit(const srl_notes *notes, srl_mark_limit limit);

void srl_notes_free(srl_notes *notes);

#endif

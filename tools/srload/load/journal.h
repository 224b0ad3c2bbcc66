/*
 * Keeps the state up to date while a run goes on. It records each load before that may go, and
 * each row that is done. The main thread tells it what it reads, and the monitor what the sink
 * reports; `lock` guards it all between journal_start() and journal_finish().
 */
#ifndef LOAD_JOURNAL_H
#define LOAD_JOURNAL_H

#include <pthread.h>
#include <stdio.h>

#include "load/state_file.h"
#include "load/undelivered.h"

/* Dead letters that are not in their file yet. */
typedef struct letters {
    FILE *stream; /* It is NULL while there are none. */
    char *text;
    size_t size;
    uint64_t row_count;
} letters;

typedef struct journal {
    /* resume.c sets these up. */
    state state;
    state_file file;
    bool is_named; /* The user has named the file, and so relies on it. */

    srload_sink *sink;
    undelivered *undelivered;
    pthread_mutex_t lock;
    bool has_failed; /* The state cannot be written, so no load may go. */

    /* These tell which row of which file the sink knows by a number. */
    struct stretch *stretches;
    size_t stretch_count, stretch_capacity;

    row_set passed; /* The main thread is done with these, and the state does not have them yet. */
    int rejects_file;
    bool has_unsynced_rejects;
    int stamp_tries;

    letters bad; /* The server has rejected their rows, which are in `bad_rows`. */
    row_set bad_rows;
    uint64_t rejected_count;
    letters failed; /* Their rows were not at fault. They are written last, to be taken back. */
    row_set failed_rows;
} journal;

/* Without `letters_path`, dead letters go on in the file that an earlier run has made, if any. */
void journal_start(journal *self, srload_sink *sink, undelivered *keeper, const char *letters_path);

/* Writes what is left, once the sink's last event has been handled. */
void journal_finish(journal *self);

/* Saves the state, for a caller that has it to itself. After a failure it has said why. */
bool journal_save(journal *self, bool is_durable);

/* ---- For the main thread -------------------------------------------------------------------- */

/* The next row that the sink takes is this one, and those after it follow in order. */
void journal_go_to(journal *self, row_id row);

/* The row has been refused and reported. `mark` is NULL without --rejects. */
void journal_refuse(journal *self, row_id row, const rejects_mark *mark);

/* The file ends before this row. */
void journal_end_file(journal *self, row_id end);

/* Call this before a part of the rejects is written to. It keeps a copy of the descriptor. */
bool journal_begin_rejects(journal *self, const char *path, const rejects_mark *mark, int file);

/* ---- For the monitor. Each returns false if the run must stop at once ----------------------- */

/* It also keeps the rows of a failure. */
bool journal_handle(journal *self, const srload_event *event);

/* Writes the dead letters of rejected rows. Call it before their failure is acknowledged. */
bool journal_flush(journal *self);

#endif

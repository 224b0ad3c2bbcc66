/*
 * All that one run of `srload load` leaves for the next, as it is in memory. state_text.h turns it
 * into text and back, and state_file.h keeps that on disk. Every text here is owned, and may be
 * NULL.
 */
#ifndef LOAD_STATE_H
#define LOAD_STATE_H

#include <time.h>

#include "load/row_set.h"

static inline uint64_t nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

typedef struct known_file {
    char *path; /* It is absolute, and has no links. */
    uint64_t size, modified_ns;
    uint64_t identity; /* It stays the same when the file is renamed, and is 0 if unknown. */
} known_file;

/* A load that may have been sent, and whose end is not known. */
typedef struct open_load {
    char *label, *ticket;
    row_set rows;
} open_load;

/* How far the file of --rejects had been written. */
typedef struct rejects_mark {
    uint64_t part;   /* It is 0 if no row has been refused. */
    uint64_t layout; /* A checksum of the format and the header of that part. */
    uint64_t row_count, size;
    uint64_t checked_size, checksum; /* This covers `size`, and at least the part's first row. */
} rejects_mark;

/* Dead letters of rows that were not at fault, which the next run takes back and loads. */
typedef struct failed_letters {
    row_set rows;
    uint64_t offset, size;
    uint64_t first_size, first_checksum; /* These are of the first line. */
    uint64_t changed_ns; /* The file's ctime after the write, or 0 while it is being changed. */
} failed_letters;

/* This part is written once by each run. */
typedef struct state_setup {
    uint64_t table, address; /* Checksums of the options that name the table, and of its url. */
    char *layout_flags;      /* These decide where a row begins and ends. */
    char *value_flags;
    uint64_t skip_end; /* With --skip, 1 + the first row that it left to load; otherwise 0. */
    known_file *files;
    size_t file_count;
} state_setup;

/* This part is written before and after each load. */
typedef struct state_progress {
    char *table_stamp;
    row_set done; /* These rows are loaded, or were bad and have been reported. */
    open_load *loads;
    size_t load_count;
    uint64_t loaded_count, bad_count; /* These count from the last run that finished. */

    row_id stop; /* A bad row has stopped the run here, and the checksum covers its file so far. */
    uint64_t stop_checksum;

    char *rejects_path;
    rejects_mark rejects;

    char *letters_path;
    uint64_t has_own_letters; /* It is 1 if a run has made that file, and 0 if the user named it. */
    char *letters_text;       /* These lines are about to be added, at `letters_offset` or later. */
    uint64_t letters_offset;
    failed_letters failed;
} state_progress;

typedef struct state {
    state_setup setup;
    state_progress progress;
} state;

/* Replaces an owned text with a copy of another, which may be NULL. */
void state_set_text(char **slot, const char *text);

/* Adds a zeroed file, and returns it. */
known_file *state_add_file(state_setup *setup);

/* Takes `rows` over, and replaces any load of that label. */
void state_open_load(state_progress *progress, const char *label, const char *ticket, row_set rows);
void state_end_load(state_progress *progress, const char *label);

/* Whether any of the rows is done, or may be. */
bool state_has_begun_rows(const state_progress *progress, row_range rows);

static inline bool state_has_begun(const state_progress *progress, size_t file)
{
    return state_has_begun_rows(progress, rows_of_file(file));
}

static inline bool state_has_finished(const state_progress *progress, size_t file)
{
    return row_set_has_all(&progress->done, rows_of_file(file));
}

/* Whether a new run would be wrong to begin from the first row. */
bool state_has_progress(const state_progress *progress);

/* Whether the stamp can show that a table at another address is the same one. */
bool state_tells_table(const state_progress *progress);

/* Forgets all but the rows that are done, the table's stamp, and where the rejects go on. */
void state_end_run(state_progress *progress);

void state_clear_progress(state_progress *progress);
void state_clear(state *self);

#endif

/* The program that uses the sink, by its public header, and holds each answer against the truth. */
#ifndef SIM_HOST_H
#define SIM_HOST_H

#include "srload.h"
#include "stress/sim/history.h"

/* One sink's life. A history with a spool or checkpoints may have several. */
typedef struct host_state {
    srload_sink *sink;
    bool is_closing;
    bool has_unpolled_failures; /* That a call has shown. */
    bool is_told_to_poll;       /* By the error of an append. */
    bool has_made_room;         /* With nothing pending, so that the next append must find some. */
    int first_row;              /* The first that this sink took. */
    uint64_t given_up_max;  /* How many rows were undelivered when it last acknowledged unpolled. */
    uint64_t missing_count; /* The undelivered rows that its events did not hold. */
    uint64_t event_rows[IN_DOUBT + 1];
    uint64_t mark, settled_mark;
    int first_marked_row; /* A mark does not cover rows that the sink adopts after it. */
} host_state;

extern host_state host;

/* host.c */
extern char spool_path[];
void *run_host(void *unused);
int draw_timeout_ms(void);
void acknowledge(void);

/* checkpoints.c */
void forget_checkpoints(void);
void resume_from_checkpoint(void);

/* False where the host dies before the commit has ended. */
bool take_checkpoint(void);

/* The rows that are in no checkpoint must never be stored. */
void give_up_unlisted_rows(void);

/* judge.c */
typedef struct call {
    const char *name;
    int64_t deadline_ms;
    srload_error *error;
    char cause[32];
} call;

call begin_call(const char *name, int timeout_ms);
srload_status end_call(call *self, srload_status status);

uint64_t counter(const char *name);

/* Collects events: it waits for the first, and takes the others that are there. */
void poll_events(int timeout_ms);

/* Gives an outcome to the rows of a range that have none. */
void conclude_rows(int first, int end, outcome result);

/* Tells the judge that the host has seen every event of this sink. */
void note_all_polled(void);

void forget_warnings(void);
void judge_flush(srload_status status, bool had_failure);
bool has_unacknowledged_failure(void);
void judge_mark(void);
void judge_closed_counters(void);
void judge_history(void);

#endif

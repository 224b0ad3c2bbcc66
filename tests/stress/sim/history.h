/* What all parts of one history share: its dice, its plan, its rows, its trace and the tallies. */
#ifndef SIM_HISTORY_H
#define SIM_HISTORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define NEVER INT64_MAX

enum {
    ROWS_MAX = 64,
    KEY_COUNT = 4,
    SEEDS_PER_CONFIG = 8, /* Setting the options costs as much as a history. */
    EXIT_BROKEN_PROMISE = 3,
};

/* Every choice comes from these, so a seed decides the whole history. */
uint64_t roll(void);
int between(int low, int high);
bool chance(int percent);
#define ONE_OF(...) ((int[]){__VA_ARGS__})[between(0, COUNT(((int[]){__VA_ARGS__})) - 1)]

typedef struct history_plan {
    enum {
        STARROCKS,
        RECEIVER, /* It has no labels. */
    } store;

    /* The sink's options. max_in_flight, label_window_ms and isolate_max_loads are unset at 0. */
    bool has_keys, has_spool, is_transactional, waits_visible, stops_on_failure, isolates;
    int batch_max_rows, batch_interval_ms, buffer_max_bytes, append_timeout_ms, max_in_flight;
    int max_retries, retry_backoff_ms, load_timeout_ms, label_window_ms, isolate_max_loads;
    const char *body; /* Only for the receiver. */

    /* The host. */
    int step_count, bad_row_percent;
    bool polls; /* Otherwise only once its sink is closed or out of room, and not always then. */
    bool acknowledges;

    /* The server, and the scheduler. */
    int fault_percent, eviction_percent, late_percent, preemption_percent;
    int change_count, change_percent;
    enum {
        STORES_REPEATS,
        DROPS_REPEATS,
        REJECTS_REPEATS,
    } on_repeat; /* What the receiver does with a request whose key it has seen. */
    int post_max_rows;
    bool drops_questions;
    bool passes_statements, passes_transactions; /* A proxy may pass only some paths. */
    int64_t calm_from_ms; /* No fault begins later, so that every patient call must return. */
} history_plan;

extern history_plan plan;

/* Seeds the dice from current_seed. */
void draw_plan(void);

typedef enum outcome {
    UNREPORTED,
    LOADED,
    FAILED,
    IN_DOUBT
} outcome;

/* A value is given as text. Only a fraction is changed by a column that has become an INT. */
typedef enum value_kind {
    NO_VALUE,
    INTEGER,
    FRACTION
} value_kind;

extern const char *const value_texts[];

/* A row's number is its place in the order of appends. */
typedef struct row {
    /* As it was appended. */
    int key;
    bool is_delete, is_bad;
    bool is_anonymous; /* A typed delete carries only its key, so a key has at most one. */
    value_kind value;
    char value_column;

    /* What the server did. */
    bool has_left_whole, is_stored, is_stored_twice, is_visible;
    bool is_in_present_table; /* And not in one that has been swapped away. */
    bool is_altered;          /* What is stored is not what was given. */

    /* The last sink that sent it to the receiver, and the last that was answered with a 2xx. */
    int last_sender, confirmed_to_sink;

    /* What the host was told. */
    outcome outcome;
    int reporting_sink;
    bool is_acknowledged;
    bool may_be_given_up; /* The host has acknowledged a failure without collecting its rows. */
} row;

extern row rows[ROWS_MAX];
extern int row_count;

/* Counts the sinks of a history, from 1. */
extern int sink_number;

int number_of(const row *self);

/* The number of the row that a JSON object is. It must have the value that was given. */
int identify_row(const char *object, size_t size);

/* The next change to this row's key, or NULL. */
const row *successor_of(const row *earlier);

extern uint64_t current_seed;
extern bool is_tracing;
#define trace(...) (is_tracing ? write_trace(__VA_ARGS__) : (void)0)
__attribute__((format(printf, 1, 2))) void write_trace(const char *format, ...);

#define promise(condition, ...) ((condition) ? (void)0 : break_promise(__VA_ARGS__))
__attribute__((format(printf, 1, 2))) _Noreturn void break_promise(const char *format, ...);

/* Counts one of the kinds that tallies.c lists. */
extern bool is_tallying;
void tally(const char *kind);

/* Prints them. False where a kind never happened. */
bool report_tallies(void);

#endif

/* Sets a scene on the stand-in, waits for it to play, and reads what the cluster saw. */
#ifndef TEST_SCENE_H
#define TEST_SCENE_H

#include "support/sinks.h"

/* Options that keep a timer or a backoff from ending while a test runs. */
#define NO_TIMER "batch_interval_ms=3600000"
#define ENDLESS_BACKOFF "retry_backoff_ms=3600000", "max_retry_backoff_ms=3600000"
#define ENDLESS_WAITS "load_timeout_ms=36000000", "connect_timeout_ms=3600000"

/* The columns of the tables `events` and `keyed`. */
#define SCHEMA_AS_TEXT "schema=k INT NOT NULL, v VARCHAR(16)"

/* A case whose tests each get the stand-in as it started. */
TCase *standin_case(Suite *suite);

#define run_sql(...) control_post("/sql", "USE " TEST_DATABASE "; " __VA_ARGS__)
#define set_cluster(...) control_post("/settings", __VA_ARGS__)
#define set_nodes(...) control_post("/nodes", __VA_ARGS__)
#define script(...) control_post("/faults", __VA_ARGS__)

/* In `body`, ' stands for ". A `times` of -1 is for ever. */
void script_reply(const char *point, int status, const char *body, int times);
void script_failure(const char *point, const char *message, int times);

/* Loads that fail for good at their first attempt, with the cause bad_request. */
#define REFUSAL "unknown data format"
void refuse_loads(int times);

/* A load that commits and yet ends in doubt, with the cause row_count_mismatch. */
void miscount_a_load(void);

/* Loads that hang before they begin; once they are released, the sink sends them again. */
void hold_loads(int times);
void release_loads(void);

/* "host:port" on loopback, where nothing listens while the test runs. */
const char *closed_address(void);

/*
 * Requests of one kind to the nodes whose name starts so. "" matches all. A load without a label,
 * by which open finds a BE, is of the kind "probe".
 */
json_t *requests_to(const char *node, const char *kind);
int count_requests(const char *node, const char *kind);
int count_faults_played(void);
int cluster_stat(const char *name);

/* A member of one of an array's objects; "" or 0 where it is missing. */
const char *text_at(const json_t *objects, int index, const char *key);
int number_at(const json_t *objects, int index, const char *key);
const char *header_at(const json_t *requests, int index, const char *name);

/* Pauses a moment, and fails the test once it has waited too long for `what`. */
void keep_waiting(int round, const char *what);

#define await(condition)                                                                           \
    for (int round_ = 0; !(condition); round_++) {                                                 \
        keep_waiting(round_, #condition);                                                          \
    }

/* Gives the sink time to do what it must not. A slow machine can only make such a test pass. */
void linger(void);

/* The rows (k, "v") for k from `first`, and the check that a table has each of 0 to count-1 once.
 */
void append_keys(srload_sink *sink, int first, int count);
void assert_keys(const char *table, int count);

/* Each appends and ends the batch: without a wait, with success, and with a refused load. */
void send_keys(srload_sink *sink, int first, int count);
void load_keys(srload_sink *sink, int first, int count);
void fail_keys(srload_sink *sink, int first, int count);

/* Loads a few rows into the empty table `events`, reads them back, and frees the sink. */
void assert_it_loads(srload_sink *sink);

/* These counters, and that all of them add up. */
#define assert_outcomes(sink, loaded, failed, in_doubt)                                            \
    ck_assert_str_eq(outcomes_of(sink),                                                            \
                     text_of("%d loaded, %d failed, %d in doubt", loaded, failed, in_doubt))
const char *outcomes_of(srload_sink *sink);

/* Awaits an event of this kind, checks its cause, and gives its message. */
const char *await_message(srload_sink *sink, srload_event_type kind, const char *cause);
int count_held_rows(const srload_event *event);

/* A path in a directory of the test's own, which goes when the test ends. */
const char *scratch_path(const char *name);
const char *read_file(const char *path);

/* Until end_capture(), which returns it, standard output and error go to a file. */
void begin_capture(void);
const char *end_capture(void);

#endif

/* What the live tests share. They may meet a real cluster, so none injects a fault. */
#ifndef TEST_LIVE_H
#define TEST_LIVE_H

#include <stdbool.h>

#include "support/sinks.h"

/* Tags this test's rows, so that no table need be emptied. */
extern long long run_id;
#define RUN srload_int(run_id)

extern bool is_csv;     /* The option `format` is csv. */
extern bool is_default; /* It is not set, and a test must then find all as with json. */

/* A test runs in the wire format of each case that it is added to. */
typedef struct live_suite {
    Suite *suite;
    TCase *json;
    TCase *csv;
    TCase *chosen;
} live_suite;

live_suite live_suite_create(const char *name);

#define add_in_json(live, test) tcase_add_test((live).json, test)
#define add_in_csv(live, test) tcase_add_test((live).csv, test)
#define add_in_default(live, test) tcase_add_test((live).chosen, test)
#define add_in_both(live, test) (add_in_json(live, test), add_in_csv(live, test))
#define add_in_all(live, test) (add_in_both(live, test), add_in_default(live, test))

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* As open_with(), in the test's format. Rows can be read once they are flushed. */
srload_status try_live(const char *table, const char *const *options, srload_sink **out);
srload_sink *must_open_live(const char *table, const char *const *options);
#define open_live(table, ...) must_open_live((table), OPTIONS(__VA_ARGS__))

/* Opening fails with this cause, and blames this column unless that is NULL. */
void assert_open_refused(const char *table, const char *const *options, const char *cause,
                         const char *column);

/* Turns each ' into ", which keeps JSON in C strings legible. */
const char *requote(const char *text);

/* Appends an object of run_id and these fields, requoted: "'k':1,'a':'x'". */
srload_status append_fields(srload_sink *sink, const char *fields);

/* The same as a raw row, or in CSV one of run_id and the comma-separated `values`. */
srload_status append_raw_fields(srload_sink *sink, const char *fields, const char *values);

void assert_blames(const char *column);

#define assert_refused(call, cause, column)                                                        \
    do {                                                                                           \
        assert_error(call, SRLOAD_ERR_ROW, cause);                                                 \
        assert_blames(column);                                                                     \
    } while (0)

/* The value of one SQL expression, as plain text. */
const char *value_of(const char *expression);

bool is_before_release(int major, int minor);

/* Runs statements in the test database, by the client in SRLOAD_MYSQL or on the stand-in. */
void run_statements(const char *statements);

/* Waits until what DESC says of the table has this text. */
void await_description(const char *table, const char *part);

/* Starts a MODIFY COLUMN, and returns once loads fill the old column and the new one. */
void begin_change(const char *table, const char *column_definition);

/* This run's rows in the order of k. */
json_t *select_run(const char *table, const char *expressions);

/* One result as text, the same whether the server sends 1, "1" or true. */
const char *plain_text(const json_t *cell);

/* This run's rows as plain text, such as "1,a; 2,NULL". */
const char *stored_rows(const char *table, const char *expressions);

#define assert_stored(table, expressions, expected)                                                \
    assert_same_rows(stored_rows((table), (expressions)), (expected))
void assert_same_rows(const char *stored, const char *expected);

#endif

/*
 * Tries values on one column, a row for each, all in one load. probe_end() reads them back and
 * fails the test with every difference, so that one wrong value does not hide the next.
 *
 * `stored` is NULL for SQL NULL. Otherwise it is the text of a string, the hex of VARBINARY, any
 * exact spelling of a FLOAT or DOUBLE, JSON for JSON and nested types, or else the result of a
 * cast to VARCHAR. All JSON is written for requote().
 */
#ifndef TEST_PROBE_H
#define TEST_PROBE_H

#include "live/live.h"

void probe_table(const char *table, const char *column, const char *const *options);
#define probe(column) probe_table("all_types", (column), OPTIONS(NULL))
#define probe_with(column, ...) probe_table("all_types", (column), OPTIONS(__VA_ARGS__))
void probe_end(void);

/* By append_row. A refusal has this cause and names the column. */
#define arrives(value, stored) probe_value(#value, (value), (stored), NULL)
#define is_refused(value, cause) probe_value(#value, (value), NULL, (cause))

/* Either outcome keeps the promise; only a changed value or a failed load breaks it. */
#define arrives_or_is_refused(value, stored, cause) probe_either(#value, (value), (stored), (cause))

void probe_value(const char *source, srload_value value, const char *stored, const char *cause);
void probe_either(const char *source, srload_value value, const char *stored, const char *cause);

/* By append_json, given the column's field. */
void field_arrives(const char *json, const char *stored);
void field_is_refused(const char *json, const char *cause);

/* By both calls: JSON for a JSON or nested column. */
void json_arrives(const char *json, const char *stored);
void json_is_refused(const char *json, const char *cause);
void arrives_unchanged(const char *json);

/* The same in JSON. CSV cannot carry it, and must refuse it. */
void arrives_unless_csv(const char *json);

/* By both calls: a string, which may hold NUL, that must arrive as it is. */
void text_arrives(const char *text, size_t size);
#define LITERAL(text) (text), sizeof(text) - 1

/* By append_raw, past the sink's checks. For CSV, a string loses its quotes. */
void server_stores(const char *json, const char *stored);

srload_value decimal(const char *digits);
srload_value document(const char *json);
const char *hex_of(const void *data, size_t size);
const char *repeated(char byte, size_t count);

#endif

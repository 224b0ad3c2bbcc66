#include "live/probe.h"

#include <math.h>
#include <stdlib.h>

/* How a column is read back, so that little hangs on how the server renders it. */
typedef enum reading {
    AS_CAST,
    AS_TRUTH,
    AS_FLOAT,
    AS_DOUBLE,
    AS_TEXT,
    AS_BYTES,
    AS_DOCUMENT,
    AS_NESTED
} reading;

static struct {
    srload_sink *sink;
    const char *table;
    const char *column;
    reading how;
    struct {
        const char *source;
        const char *stored;
    } rows[128];
    int count;
    const char *complaints;
} state;

srload_value decimal(const char *digits)
{
    return srload_decimal(digits, strlen(digits));
}

srload_value document(const char *json)
{
    return srload_json(requote(json), strlen(json));
}

const char *repeated(char byte, size_t count)
{
    char *text = calloc(count + 1, 1);
    ck_assert_ptr_nonnull(text);
    memset(text, byte, count);
    const char *kept = text_of("%s", text);
    free(text);
    return kept;
}

const char *hex_of(const void *data, size_t size)
{
    const unsigned char *bytes = data;
    char *hex = calloc(2 * size + 1, 1);
    ck_assert_ptr_nonnull(hex);
    for (size_t i = 0; i < size; i++) {
        hex[2 * i] = "0123456789ABCDEF"[bytes[i] >> 4];
        hex[2 * i + 1] = "0123456789ABCDEF"[bytes[i] & 15];
    }
    const char *kept = text_of("%s", hex);
    free(hex);
    return kept;
}

static reading reading_for(const char *type)
{
    static const struct {
        const char *start;
        reading how;
    } types[] = {{"BOOLEAN", AS_TRUTH}, {"FLOAT", AS_FLOAT},  {"DOUBLE", AS_DOUBLE},
                 {"CHAR", AS_TEXT},     {"VARCHAR", AS_TEXT}, {"VARBINARY", AS_BYTES},
                 {"JSON", AS_DOCUMENT}, {"ARRAY", AS_NESTED}, {"MAP", AS_NESTED},
                 {"STRUCT", AS_NESTED}};
    for (int i = 0; i < COUNT(types); i++) {
        if (strncmp(type, types[i].start, strlen(types[i].start)) == 0) {
            return types[i].how;
        }
    }
    return AS_CAST;
}

void probe_table(const char *table, const char *column, const char *const *options)
{
    const char *all[8] = {text_of("columns=run_id,k,%s", column)};
    for (int i = 0; options[i] != NULL; i++) {
        ck_assert_int_lt(i + 2, COUNT(all));
        all[i + 1] = options[i];
    }
    ck_assert_msg(state.sink == NULL, "the last probe has not ended");
    run_id++;
    state.sink = must_open_live(table, all);
    state.table = table;
    state.column = column;
    state.how = reading_for(srload_sink_column_type(state.sink, 2));
    state.count = 0;
    state.complaints = "";
}

static void complain(const char *source, const char *complaint)
{
    state.complaints = text_of("%s%s%.80s %s", state.complaints,
                               state.complaints[0] != '\0' ? "; " : "", source, complaint);
}

static void judge(const char *source, srload_status status, const char *stored, const char *cause)
{
    if (status == SRLOAD_OK) {
        ck_assert_int_lt(state.count, COUNT(state.rows));
        state.rows[state.count].source = cause == NULL ? source : NULL;
        state.rows[state.count++].stored = stored;
        if (cause != NULL) {
            complain(source, text_of("was taken, not refused as %s", cause));
        }
        return;
    }
    const char *blamed = srload_error_column(last_error);
    if (status != SRLOAD_ERR_ROW || cause == NULL ||
        strcmp(cause, srload_error_cause(last_error)) != 0) {
        complain(source, text_of("was refused as %s (%s)", srload_error_cause(last_error),
                                 srload_error_message(last_error)));
    } else if (blamed == NULL || strcmp(blamed, state.column) != 0) {
        complain(source, "was refused without naming the column");
    }
}

static const char *as_read(const char *stored)
{
    return stored != NULL && state.how == AS_TEXT ? hex_of(stored, strlen(stored)) : stored;
}

static srload_status send_value(srload_value value)
{
    return append_row(state.sink, RUN, srload_int(state.count), value);
}

static const char *object_with(const char *json)
{
    return text_of("{\"run_id\":%lld,\"k\":%d,\"%s\":%s}", run_id, state.count, state.column, json);
}

void probe_value(const char *source, srload_value value, const char *stored, const char *cause)
{
    judge(source, send_value(value), as_read(stored), cause);
}

void probe_either(const char *source, srload_value value, const char *stored, const char *cause)
{
    srload_status status = send_value(value);
    judge(source, status, as_read(stored), status == SRLOAD_OK ? NULL : cause);
}

static void probe_field(const char *json, const char *stored, const char *cause)
{
    judge(text_of("the field %s", json), append_json(state.sink, object_with(requote(json))),
          as_read(stored), cause);
}

void field_arrives(const char *json, const char *stored)
{
    probe_field(json, stored, NULL);
}

void field_is_refused(const char *json, const char *cause)
{
    probe_field(json, NULL, cause);
}

void json_arrives(const char *json, const char *stored)
{
    probe_value(json, document(json), stored, NULL);
    probe_field(json, stored, NULL);
}

void json_is_refused(const char *json, const char *cause)
{
    probe_value(json, document(json), NULL, cause);
    probe_field(json, NULL, cause);
}

void arrives_unchanged(const char *json)
{
    json_arrives(json, json);
}

void arrives_unless_csv(const char *json)
{
    if (is_csv) {
        json_is_refused(json, "not_representable");
    } else {
        arrives_unchanged(json);
    }
}

void text_arrives(const char *text, size_t size)
{
    json_t *string = json_stringn(text, size);
    char *escaped = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    ck_assert_ptr_nonnull(escaped);
    const char *source = text_of("%s", escaped);
    free(escaped);
    json_decref(string);

    const char *hex = hex_of(text, size);
    judge(source, send_value(srload_text(text, size)), hex, NULL);
    judge(text_of("the field %s", source), append_json(state.sink, object_with(source)), hex, NULL);
}

void server_stores(const char *json, const char *stored)
{
    int quotes = json[0] == '\'';
    const char *row = is_csv ? text_of("%lld\x01%d\x01%.*s", run_id, state.count,
                                       (int)strlen(json) - 2 * quotes, requote(json) + quotes)
                             : object_with(requote(json));
    judge(text_of("the raw %s", json), append_raw(state.sink, row), as_read(stored), NULL);
}

static bool is_same_real(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* Spacing and key order are not kept. Outside a JSON column, nor is the spelling of a number. */
static bool is_same_tree(json_t *stored, json_t *expected)
{
    if (json_is_array(expected)) {
        bool is_same =
            json_is_array(stored) && json_array_size(stored) == json_array_size(expected);
        for (size_t i = 0; is_same && i < json_array_size(expected); i++) {
            is_same = is_same_tree(json_array_get(stored, i), json_array_get(expected, i));
        }
        return is_same;
    }
    if (json_is_object(expected)) {
        bool is_same =
            json_is_object(stored) && json_object_size(stored) == json_object_size(expected);
        for (void *at = json_object_iter(expected); is_same && at != NULL;
             at = json_object_iter_next(expected, at)) {
            is_same = is_same_tree(json_object_get(stored, json_object_iter_key(at)),
                                   json_object_iter_value(at));
        }
        return is_same;
    }
    if (json_is_real(expected) && json_is_number(stored)) {
        return json_number_value(stored) == json_real_value(expected);
    }
    if (stored == NULL || state.how == AS_DOCUMENT || json_is_null(stored) ||
        json_is_null(expected) || (json_is_string(stored) && json_is_string(expected))) {
        return json_equal(stored, expected);
    }
    return strcmp(plain_text(stored), plain_text(expected)) == 0;
}

static bool is_same_json(json_t *stored, const char *expected)
{
    json_t *tree = json_loads(requote(expected), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    ck_assert_msg(tree != NULL, "the test expects %s, which is not JSON", expected);
    bool is_same = is_same_tree(stored, tree);
    json_decref(tree);
    return is_same;
}

static bool is_as_expected(json_t *stored, const char *expected)
{
    const char *text = plain_text(stored);
    switch (state.how) {
    case AS_FLOAT:
        return is_same_real(strtof(text, NULL), strtof(expected, NULL));
    case AS_DOUBLE:
        return is_same_real(strtod(text, NULL), strtod(expected, NULL));
    case AS_DOCUMENT:
    case AS_NESTED:
        return is_same_json(stored, expected);
    default:
        return strcmp(text, expected) == 0;
    }
}

static const char *reading_sql(const char *column)
{
    switch (state.how) {
    case AS_TRUTH:
        return text_of("CAST(%s AS INT)", column);
    case AS_TEXT:
    case AS_BYTES:
        return text_of("hex(%s)", column);
    case AS_DOCUMENT:
    case AS_NESTED:
        return column;
    default:
        return text_of("CAST(%s AS VARCHAR)", column);
    }
}

static void compare_row(const json_t *row, const char *source, const char *expected)
{
    json_t *stored = json_array_get(row, 1);
    bool is_null = strcmp(plain_text(json_array_get(row, 0)), "1") == 0;
    if (is_null ? expected != NULL : expected == NULL || !is_as_expected(stored, expected)) {
        complain(source,
                 text_of("is stored as %.120s, not %.120s", is_null ? "NULL" : json_text(stored),
                         expected != NULL ? expected : "NULL"));
    }
}

void probe_end(void)
{
    srload_status status = flush(state.sink);
    ck_assert_msg(status == SRLOAD_OK, "%s: the load failed: %.1000s", state.column,
                  srload_error_message(last_error));
    finish(state.sink);
    state.sink = NULL;

    const json_t *rows =
        select_run(state.table, text_of("%s IS NULL, %s", state.column, reading_sql(state.column)));
    ck_assert_msg(json_array_size(rows) == (size_t)state.count, "%s: %zu rows are stored, not %d",
                  state.column, json_array_size(rows), state.count);
    for (int i = 0; i < state.count; i++) {
        if (state.rows[i].source != NULL) {
            compare_row(json_array_get(rows, (size_t)i), state.rows[i].source,
                        state.rows[i].stored);
        }
    }
    ck_assert_msg(state.complaints[0] == '\0', "%s: %.1800s", state.column, state.complaints);
}

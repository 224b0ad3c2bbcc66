/* Random rows of every type come back equal. SRLOAD_SEED chooses other rows, or replays them. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "live/draw.h"
#include "live/probe.h"

#define ZONE "+05:30"

enum {
    ROW_COUNT = 400,
    ZONE_SECONDS = 19800
};

#define SHAPE(...) (&(const shape){.kind = __VA_ARGS__})
#define INTEGER(bits) SHAPE(SHAPE_INTEGER, .size = (bits))
#define DECIMAL(precision, places) SHAPE(SHAPE_DECIMAL, .size = (precision), .scale = (places))
#define VARCHAR(bytes) SHAPE(SHAPE_VARCHAR, .size = (bytes))
#define ARRAY(element) SHAPE(SHAPE_ARRAY, .parts = {element})
#define MAP(key, value) SHAPE(SHAPE_MAP, .parts = {key, value})

static const struct {
    const char *name;
    const shape *type;
} columns[] = {
    {"c_boolean", SHAPE(SHAPE_BOOLEAN)},
    {"c_tinyint", INTEGER(8)},
    {"c_smallint", INTEGER(16)},
    {"c_int", INTEGER(32)},
    {"c_bigint", INTEGER(64)},
    {"c_largeint", SHAPE(SHAPE_LARGEINT)},
    {"c_float", SHAPE(SHAPE_FLOAT)},
    {"c_double", SHAPE(SHAPE_DOUBLE)},
    {"c_money", DECIMAL(9, 2)},
    {"c_whole", DECIMAL(18, 0)},
    {"c_fraction", DECIMAL(38, 38)},
    {"c_decimal", DECIMAL(38, 9)},
    {"c_char", SHAPE(SHAPE_CHAR, .size = 8)},
    {"c_text", VARCHAR(300)},
    {"c_binary", SHAPE(SHAPE_BINARY, .size = 40)},
    {"c_date", SHAPE(SHAPE_DATE)},
    {"c_datetime", SHAPE(SHAPE_DATETIME)},
    {"c_json", SHAPE(SHAPE_JSON)},
    {"a_boolean", ARRAY(SHAPE(SHAPE_BOOLEAN))},
    {"a_bigint", ARRAY(INTEGER(64))},
    {"a_largeint", ARRAY(SHAPE(SHAPE_LARGEINT))},
    {"a_float", ARRAY(SHAPE(SHAPE_FLOAT))},
    {"a_decimal", ARRAY(DECIMAL(38, 9))},
    {"a_datetime", ARRAY(SHAPE(SHAPE_DATETIME))},
    {"a_json", ARRAY(SHAPE(SHAPE_JSON))},
    {"a_arrays", ARRAY(ARRAY(VARCHAR(16)))},
    {"a_maps", ARRAY(MAP(VARCHAR(16), SHAPE(SHAPE_DOUBLE)))},
    {"m_text", MAP(INTEGER(32), VARCHAR(16))},
    {"m_arrays", MAP(SHAPE(SHAPE_DATE), ARRAY(VARCHAR(16)))},
    {"s_deep", SHAPE(SHAPE_STRUCT, .part_names = {"id", "Tags", "part"},
                     .parts = {INTEGER(32), ARRAY(VARCHAR(16)),
                               SHAPE(SHAPE_STRUCT, .part_names = {"price", "due"},
                                     .parts = {DECIMAL(9, 2), SHAPE(SHAPE_DATE)})})},
};

/* CSV cannot carry the STRUCT, which is last. */
static int column_count(void)
{
    return COUNT(columns) - is_csv;
}

static int64_t micros_of(const char *text)
{
    struct tm clock = {0};
    const char *rest = strptime(text, strlen(text) > 10 ? "%Y-%m-%d %T" : "%Y-%m-%d", &clock);
    ck_assert_ptr_nonnull(rest);
    return timegm(&clock) * 1000000 + (*rest == '.' ? strtol(rest + 1, NULL, 10) : 0);
}

static srload_value typed(const shape *type, const json_t *value)
{
    if (json_is_null(value)) {
        return draw_below(2) ? srload_null() : srload_absent();
    }
    const char *text = json_string_value(value);
    switch (type->kind) {
    case SHAPE_BOOLEAN:
        return srload_bool(json_is_true(value));
    case SHAPE_INTEGER:
        return srload_int(json_integer_value(value));
    case SHAPE_LARGEINT:
    case SHAPE_DECIMAL:
        return decimal(text);
    case SHAPE_FLOAT:
    case SHAPE_DOUBLE:
        return srload_double(text != NULL ? strtod(text, NULL) : json_real_value(value));
    case SHAPE_CHAR:
    case SHAPE_VARCHAR:
        return srload_text(text, json_string_length(value));
    case SHAPE_BINARY:
        return srload_bytes(text, json_string_length(value));
    case SHAPE_DATE:
        return srload_date((int32_t)(micros_of(text) / 1000000 / 86400));
    case SHAPE_DATETIME:
        return draw_below(2) ? srload_datetime(micros_of(text))
                             : srload_instant(micros_of(text) - ZONE_SECONDS * INT64_C(1000000));
    default:
        text = json_text(value);
        return srload_json(text, strlen(text));
    }
}

static srload_status append_typed(srload_sink *sink, int k, const json_t *row)
{
    srload_value values[2 + COUNT(columns)] = {RUN, srload_int(k)};
    for (int i = 0; i < column_count(); i++) {
        values[2 + i] = typed(columns[i].type, json_array_get(row, (size_t)i));
    }
    return srload_sink_append_row(sink, values, 2 + (size_t)column_count(), ERR);
}

static json_t *base64_of(const json_t *bytes)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *data = (const unsigned char *)json_string_value(bytes);
    size_t bit_count = 8 * json_string_length(bytes);
    char text[128];
    size_t size = 0;
    for (size_t bit = 0; bit < bit_count || size % 4 != 0; bit += 6) {
        unsigned pair = bit < bit_count ? data[bit / 8] << 8 | data[bit / 8 + 1] : 0;
        text[size++] = (char)(bit < bit_count ? letters[pair >> (10 - bit % 8) & 63] : '=');
    }
    return json_stringn(text, size);
}

static srload_status append_as_json(srload_sink *sink, int k, const json_t *row)
{
    json_t *object = json_pack("{s:I,s:i}", "run_id", run_id, "k", k);
    for (int i = 0; i < column_count(); i++) {
        json_t *value = json_array_get(row, (size_t)i);
        bool is_binary = columns[i].type->kind == SHAPE_BINARY && !json_is_null(value);
        json_object_set_new(object, columns[i].name,
                            is_binary ? base64_of(value) : json_incref(value));
    }
    char *text = json_dumps(object, draw_below(2) ? JSON_ENSURE_ASCII | JSON_SORT_KEYS : 0);
    ck_assert_ptr_nonnull(text);
    srload_status status = append_json(sink, text);
    free(text);
    json_decref(object);
    return status;
}

static bool is_same_real(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static bool is_same(const shape *type, json_t *given, json_t *stored);

static const shape *shape_of_member(const shape *type, const char *key)
{
    for (int i = 0; type->kind == SHAPE_STRUCT; i++) {
        if (strcmp(type->part_names[i], key) == 0) {
            return type->parts[i];
        }
    }
    return type->kind == SHAPE_MAP ? type->parts[1] : type;
}

static bool has_same_parts(const shape *type, json_t *given, json_t *stored)
{
    bool is_equal = json_typeof(given) == json_typeof(stored) &&
                    json_array_size(given) == json_array_size(stored) &&
                    json_object_size(given) == json_object_size(stored);
    for (size_t i = 0; is_equal && i < json_array_size(given); i++) {
        is_equal = is_same(type->kind == SHAPE_ARRAY ? type->parts[0] : type,
                           json_array_get(given, i), json_array_get(stored, i));
    }
    for (void *at = json_object_iter(given); is_equal && at != NULL;
         at = json_object_iter_next(given, at)) {
        const char *key = json_object_iter_key(at);
        is_equal = is_same(shape_of_member(type, key), json_object_iter_value(at),
                           json_object_get(stored, key));
    }
    return is_equal;
}

static bool is_same(const shape *type, json_t *given, json_t *stored)
{
    if (stored == NULL || json_is_null(given) || json_is_null(stored)) {
        return given == stored;
    }
    if (json_is_array(given) || json_is_object(given)) {
        return has_same_parts(type, given, stored);
    }
    double real = strtod(plain_text(given), NULL);
    if (json_is_real(given) && real == 0 && json_is_integer(stored)) {
        return json_integer_value(stored) == 0; /* jansson reads a result's -0 as 0. */
    }
    switch (type->kind) {
    case SHAPE_FLOAT:
        return is_same_real(real, strtof(plain_text(stored), NULL));
    case SHAPE_DOUBLE:
        return is_same_real(real, strtod(plain_text(stored), NULL));
    case SHAPE_JSON:
        return json_is_real(given) ? json_is_number(stored) && json_number_value(stored) == real
                                   : json_equal(given, stored);
    case SHAPE_VARCHAR:
        return json_equal(given, stored);
    default:
        return strcmp(plain_text(given), plain_text(stored)) == 0;
    }
}

static bool is_read_as_hex(const shape *type)
{
    return type->kind >= SHAPE_CHAR && type->kind <= SHAPE_BINARY;
}

/* So that little hangs on how the server renders a result. */
static const char *reading_sql(const char *name, const shape *type)
{
    return is_read_as_hex(type) ? text_of("hex(%s)", name)
           : type->kind == SHAPE_BOOLEAN || type->kind >= SHAPE_JSON
               ? name
               : text_of("CAST(%s AS VARCHAR)", name);
}

static void assert_column(unsigned long long seed, int column, const json_t *rows)
{
    const char *name = columns[column].name;
    const shape *type = columns[column].type;
    const json_t *results = select_run("random_values", reading_sql(name, type));
    ck_assert_uint_eq(json_array_size(results), ROW_COUNT);
    for (size_t k = 0; k < ROW_COUNT; k++) {
        json_t *given = json_array_get(json_array_get(rows, k), (size_t)column);
        json_t *stored = json_array_get(json_array_get(results, k), 0);
        if (is_read_as_hex(type) && json_is_string(given)) {
            json_string_set(given, hex_of(json_string_value(given), json_string_length(given)));
        }
        ck_assert_msg(is_same(type, given, stored),
                      "SRLOAD_SEED=%llu, row %zu: %s is stored as %.700s, not %.700s", seed, k,
                      name, json_text(stored), json_text(given));
    }
}

/*
 * A format or a release may be unable to carry a JSON or nested value. The sink's refusal keeps the
 * promise, so the row goes again without that value. Returns how many were refused.
 */
static int append_what_is_taken(srload_sink *sink, int k, json_t *row)
{
    int refused_count = 0;
    while ((k % 2 ? append_as_json : append_typed)(sink, k, row) != SRLOAD_OK) {
        int i = 0;
        const char *blamed = srload_error_column(last_error);
        while (i < column_count() - 1 && (blamed == NULL || strcmp(columns[i].name, blamed) != 0)) {
            i++;
        }
        const char *cause = srload_error_cause(last_error);
        ck_assert_msg(columns[i].type->kind >= SHAPE_JSON &&
                          !json_is_null(json_array_get(row, (size_t)i)) &&
                          (strcmp(cause, "too_precise") == 0
                               ? strstr(columns[i].name, "json") != NULL
                               : is_csv && strcmp(cause, "not_representable") == 0),
                      "row %d was refused: %s", k, srload_error_message(last_error));
        json_array_set_new(row, (size_t)i, json_null());
        refused_count++;
    }
    return refused_count;
}

START_TEST(random_values_of_every_type_arrive)
{
    const char *chosen = getenv("SRLOAD_SEED");
    unsigned long long seed = chosen != NULL ? strtoull(chosen, NULL, 10) : 1;
    draw_from_seed(seed);
    const char *names = "columns=run_id,k";
    for (int i = 0; i < column_count(); i++) {
        names = text_of("%s,%s", names, columns[i].name);
    }
    srload_sink *sink = open_live("random_values", names, "timezone=" ZONE);
    json_t *rows = json_array();
    int refused_count = 0;

    for (int k = 0; k < ROW_COUNT; k++) {
        json_t *row = json_array();
        for (int i = 0; i < column_count(); i++) {
            json_array_append_new(row, draw_column(columns[i].type));
        }
        json_array_append_new(rows, row);
        refused_count += append_what_is_taken(sink, k, row);
    }
    ck_assert_int_lt(refused_count, 2 * ROW_COUNT);
    ck_assert_msg(flush(sink) == SRLOAD_OK, "SRLOAD_SEED=%llu, the load failed: %.1500s", seed,
                  srload_error_message(last_error));
    finish(sink);

    for (int i = 0; i < column_count(); i++) {
        assert_column(seed, i, rows);
    }
    json_decref(rows);
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("Random values");
    add_in_both(live, random_values_of_every_type_arrive);
    return live.suite;
}

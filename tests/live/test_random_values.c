/* Random rows of every type come back equal. SRLOAD_SEED chooses other rows, or replays them. */
#include <math.h>
#include <stdlib.h>

#include "live/probe.h"
#include "live/random_rows.h"

enum {
    ROW_COUNT = 400
};

/* CSV cannot carry the STRUCT, which is last. */
static int column_count(void)
{
    return RANDOM_COLUMN_COUNT - is_csv;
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

static void assert_column(unsigned long long seed, int column, const json_t *rows)
{
    const char *name = random_columns[column].name;
    const shape *type = random_columns[column].type;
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
    while (append_random_row(sink, k, row) != SRLOAD_OK) {
        int i = 0;
        const char *blamed = srload_error_column(last_error);
        while (i < column_count() - 1 &&
               (blamed == NULL || strcmp(random_columns[i].name, blamed) != 0)) {
            i++;
        }
        const char *cause = srload_error_cause(last_error);
        ck_assert_msg(random_columns[i].type->kind >= SHAPE_JSON &&
                          !json_is_null(json_array_get(row, (size_t)i)) &&
                          (strcmp(cause, "too_precise") == 0
                               ? strstr(random_columns[i].name, "json") != NULL
                               : is_csv && strcmp(cause, "not_representable") == 0),
                      "row %d was refused: %s", k, srload_error_message(last_error));
        json_array_set_new(row, (size_t)i, json_null());
        refused_count++;
    }
    return refused_count;
}

START_TEST(random_values_of_every_type_arrive)
{
    unsigned long long seed = draw_from_chosen_seed();
    srload_sink *sink = open_random_table(column_count(), NULL);
    json_t *rows = json_array();
    int refused_count = 0;

    for (int k = 0; k < ROW_COUNT; k++) {
        json_t *row = draw_row(column_count());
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

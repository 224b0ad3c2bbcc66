#include "live/random_rows.h"

#include <stdlib.h>
#include <time.h>

#include "live/probe.h"

#define ZONE "+05:30"

enum {
    ZONE_SECONDS = 19800
};

#define SHAPE(...) (&(const shape){.kind = __VA_ARGS__})
#define INTEGER(bits) SHAPE(SHAPE_INTEGER, .size = (bits))
#define DECIMAL(precision, places) SHAPE(SHAPE_DECIMAL, .size = (precision), .scale = (places))
#define VARCHAR(bytes) SHAPE(SHAPE_VARCHAR, .size = (bytes))
#define ARRAY(element) SHAPE(SHAPE_ARRAY, .parts = {element})
#define MAP(key, value) SHAPE(SHAPE_MAP, .parts = {key, value})

const random_column random_columns[RANDOM_COLUMN_COUNT] = {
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
    {"a_boolean", ARRAY(SHAPE(SHAPE_BOOLEAN))},
    {"a_bigint", ARRAY(INTEGER(64))},
    {"a_largeint", ARRAY(SHAPE(SHAPE_LARGEINT))},
    {"a_float", ARRAY(SHAPE(SHAPE_FLOAT))},
    {"a_decimal", ARRAY(DECIMAL(38, 9))},
    {"a_datetime", ARRAY(SHAPE(SHAPE_DATETIME))},
    {"a_arrays", ARRAY(ARRAY(VARCHAR(16)))},
    {"m_text", MAP(INTEGER(32), VARCHAR(16))},
    {"a_maps", ARRAY(MAP(VARCHAR(16), SHAPE(SHAPE_DOUBLE)))},
    {"m_arrays", MAP(SHAPE(SHAPE_DATE), ARRAY(VARCHAR(16)))},
    {"c_json", SHAPE(SHAPE_JSON)},
    {"a_json", ARRAY(SHAPE(SHAPE_JSON))},
    {"s_deep", SHAPE(SHAPE_STRUCT, .part_names = {"id", "Tags", "part"},
                     .parts = {INTEGER(32), ARRAY(VARCHAR(16)),
                               SHAPE(SHAPE_STRUCT, .part_names = {"price", "due"},
                                     .parts = {DECIMAL(9, 2), SHAPE(SHAPE_DATE)})})},
};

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
    srload_value values[2 + RANDOM_COLUMN_COUNT] = {RUN, srload_int(k)};
    for (size_t i = 0; i < json_array_size(row); i++) {
        values[2 + i] = typed(random_columns[i].type, json_array_get(row, i));
    }
    return srload_sink_append_row(sink, values, 2 + json_array_size(row), ERR);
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
    for (size_t i = 0; i < json_array_size(row); i++) {
        json_t *value = json_array_get(row, i);
        bool is_binary = random_columns[i].type->kind == SHAPE_BINARY && !json_is_null(value);
        json_object_set_new(object, random_columns[i].name,
                            is_binary ? base64_of(value) : json_incref(value));
    }
    char *text = json_dumps(object, draw_below(2) ? JSON_ENSURE_ASCII | JSON_SORT_KEYS : 0);
    ck_assert_ptr_nonnull(text);
    srload_status status = append_json(sink, text);
    free(text);
    json_decref(object);
    return status;
}

srload_status append_random_row(srload_sink *sink, int k, const json_t *row)
{
    return (k % 2 ? append_as_json : append_typed)(sink, k, row);
}

unsigned long long draw_from_chosen_seed(void)
{
    const char *chosen = getenv("SRLOAD_SEED");
    unsigned long long seed = chosen != NULL ? strtoull(chosen, NULL, 10) : 1;
    draw_from_seed(seed);
    return seed;
}

json_t *draw_row(int column_count)
{
    json_t *row = json_array();
    for (int i = 0; i < column_count; i++) {
        json_array_append_new(row, draw_column(random_columns[i].type));
    }
    return row;
}

srload_sink *open_random_table(int column_count, const char *option)
{
    const char *names = "columns=run_id,k";
    for (int i = 0; i < column_count; i++) {
        names = text_of("%s,%s", names, random_columns[i].name);
    }
    return open_live("random_values", names, "timezone=" ZONE, option);
}

bool is_read_as_hex(const shape *type)
{
    return type->kind >= SHAPE_CHAR && type->kind <= SHAPE_BINARY;
}

const char *reading_sql(const char *name, const shape *type)
{
    return is_read_as_hex(type) ? text_of("hex(%s)", name)
           : type->kind == SHAPE_BOOLEAN || type->kind >= SHAPE_JSON
               ? name
               : text_of("CAST(%s AS VARCHAR)", name);
}

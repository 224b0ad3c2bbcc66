#include <inttypes.h>

#include "base/text/text.h"
#include "unit/table.h"

static const char *const formats[] = {"format=json", "format=csv",
                                      "format=csv;column_separator=||;row_delimiter=\\r\\n"};

static void check_round_trip(void)
{
    srl_span first = {exact_copy(encoded()), encoded().size};
    const char *object = handed_back();
    require(encode_json(srl_span_of(object)) == SRLOAD_OK, "%s: %.1000s",
            srload_error_message(last_error), object);
    require(srl_span_equals(first, encoded()), "%.*s came back as %s", (int)first.size, first.data,
            object);
    free((char *)first.data);
}

static void put_random_string(srl_buf *out)
{
    static const srl_span parts[] = {SPAN("a"),  SPAN("null"), SPAN("\""), SPAN("\\"), SPAN("\\N"),
                                     SPAN(","),  SPAN(":"),    SPAN("]"),  SPAN("}"),  SPAN(" "),
                                     SPAN("\n"), SPAN("|"),    SPAN("\0"), SPAN("😀"),  SPAN("1")};
    char text[32];
    char *end = text;
    for (size_t count = random_below(5); count > 0; count--) {
        srl_span part = parts[random_below(COUNT(parts))];
        end = mempcpy(end, part.data, part.size);
    }
    srl_json_put_string(out, (srl_span){text, (size_t)(end - text)});
}

static void put_random(srl_buf *out, const srl_type *type);

static void put_random_nested(srl_buf *out, const srl_type *type)
{
    size_t count = random_below(type->kind == SRL_STRUCT ? type->child_count + 1 : 4);
    srl_buf_put_char(out, type->kind == SRL_ARRAY ? '[' : '{');
    for (size_t i = 0; i < count; i++) {
        const srl_type *child =
            &type->children[type->kind == SRL_STRUCT ? i : type->child_count - 1];
        srl_buf_put_text(out, i > 0 ? ", " : "");
        if (type->kind == SRL_STRUCT) {
            srl_buf_printf(out, "\"%s\":", child->field_name);
        } else if (type->kind == SRL_MAP) {
            put_random(out, &type->children[0]);
            srl_buf_put_char(out, ':');
        }
        if (random_below(5) == 0) {
            srl_buf_put_text(out, "null");
        } else {
            put_random(out, child);
        }
    }
    srl_buf_put_char(out, type->kind == SRL_ARRAY ? ']' : '}');
}

/* As JSON. Scalars are strings, so that they can be keys too. */
static void put_random(srl_buf *out, const srl_type *type)
{
    static const char *const documents[] = {
        "{\"a\": [1.50, \"\\\"]\"]}", "\"null\"", "\"\"", "true", "-0.0", "[null]"};
    static const char *const reals[] = {"nan", "inf", "-inf", "-0.0", "3.4028235e38"};
    int64_t number = (int64_t)random_bits() >> random_below(64);
    int small = (int)random_below(28);

    switch (type->kind) {
    case SRL_BOOLEAN:
    case SRL_TINYINT:
        srl_buf_printf(out, "\"%d\"", small % 2);
        break;
    case SRL_BIGINT:
    case SRL_LARGEINT:
    case SRL_DECIMAL:
        srl_buf_printf(out, "\"%" PRId64 "e%d\"", number,
                       type->kind == SRL_LARGEINT ? small / 2 : -type->scale);
        break;
    case SRL_FLOAT:
    case SRL_DOUBLE:
        if (small < COUNT(reals)) {
            srl_buf_printf(out, "\"%s\"", reals[small]);
        } else {
            srl_buf_printf(out, "\"%" PRId64 "e%d\"", number, small - 20);
        }
        break;
    case SRL_DATE:
        srl_buf_printf(out, "\"%04zu-02-%02d\"", random_below(10000), small + 1);
        break;
    case SRL_DATETIME:
        srl_buf_printf(out, "\"%04zu-12-31T23:59:%02d.%zuZ\"", random_below(9999), small,
                       random_below(1000000));
        break;
    case SRL_VARBINARY:
        srl_buf_printf(out, "\"%s\"", &"AAEC/1xOIg=="[small % 4 * 4]);
        break;
    case SRL_JSON:
        srl_buf_put_text(out, documents[small % COUNT(documents)]);
        break;
    default:
        srl_type_is_nested(type) ? put_random_nested(out, type) : put_random_string(out);
    }
}

/* Each field is there, null or absent, and some rows are deletes. */
static void put_random_row(srl_buf *out)
{
    srl_buf_printf(out, "{\"__op\":%d", random_below(8) == 0);
    for (size_t i = 0; i < table.layout.count; i++) {
        const srl_field *field = &table.layout.fields[i];
        size_t choice = field->is_key ? 2 : random_below(8);
        if (choice > 0) {
            srl_buf_printf(out, ",\"%s\":%s", field->name.data, choice == 1 ? "null" : "");
        }
        if (choice > 1) {
            put_random(out, field->type);
        }
    }
    srl_buf_put_char(out, '}');
}

static const char *const columns[] = {
    "BOOLEAN, w TINYINT DEFAULT '1'",
    "LARGEINT, w DECIMAL(38,20)",
    "FLOAT, w DOUBLE",
    "CHAR(20), w STRING DEFAULT ''",
    "VARBINARY, w VARBINARY",
    "DATE, w DATETIME DEFAULT CURRENT_TIMESTAMP",
    "JSON, w ANY",
    "ARRAY<STRING>, w ARRAY<ARRAY<DOUBLE>>",
    "ARRAY<JSON>, w ARRAY<DATETIME>",
    "MAP<STRING,ARRAY<STRING>>, w MAP<BIGINT,DECIMAL(38,9)>",
    "MAP<DATE,MAP<DOUBLE,JSON>>, w MAP<BOOLEAN,LARGEINT>",
    "ARRAY<MAP<LARGEINT,BOOLEAN>>",
    "STRUCT<a STRING, b ARRAY<STRUCT<c JSON, d FLOAT>>>",
};

START_TEST(a_row_that_is_handed_back_encodes_to_the_same_bytes)
{
    srl_buf object = {0};
    int format_count = strstr(columns[_i], "STRUCT") != NULL ? 1 : COUNT(formats);
    for (int format = 0; format < format_count; format++) {
        config_with("primary_key=k;enable_upsert_delete=true;timezone=+05:45");
        open_column(repeated("", columns[_i], 1, ", k BIGINT"), formats[format]);
        int taken = 0;
        for (int i = 0; i < 1000; i++) {
            object.size = 0;
            put_random_row(&object);
            if (encode_json(srl_buf_span(&object)) == SRLOAD_OK) {
                check_round_trip();
                taken++;
            }
        }
        ck_assert_int_gt(taken, 300);
        close_table();
    }
    srl_buf_free(&object);
}
END_TEST

START_TEST(a_row_comes_back_as_plain_json_whatever_the_format)
{
    static const srload_value values[] = {INT(1),  TEXT("a\"\t"), BYTES("foo"),
                                          DATE(0), SQL_NULL,      ABSENT};
    config_with(formats[_i]);
    open_table("schema=k INT, s STRING NOT NULL, b VARBINARY, d DATE, n INT, t DATETIME DEFAULT "
               "CURRENT_TIMESTAMP;primary_key=k;enable_upsert_delete=true");
    assert_ok(encode(values));
    ck_assert_str_eq(handed_back(),
                     "{\"k\":1,\"s\":\"a\\\"\\t\",\"b\":\"Zm9v\",\"d\":\"1970-01-01\",\"n\":null}");
    assert_ok(srl_encode_row(&table.encoder, values, true, ERR));
    ck_assert_str_eq(handed_back(), "{\"k\":1,\"__op\":1}");
}
END_TEST

START_TEST(the_null_of_json_stays_apart_from_sql_null)
{
    open_table("schema=a JSON, b JSON, c JSON;format=csv");

    /* The encoder refuses such a row, but a spool of version 1 can hold one. */
    srl_buf_put_text(&table.encoder.row, "null\x01\\N\x01null");

    ck_assert_str_eq(handed_back(), "{\"b\":null,\"__json_null\":[\"a\",\"c\"]}");
}
END_TEST

START_TEST(the_deepest_value_that_is_taken_comes_back)
{
    open_column("JSON, k INT", formats[_i]);
    size_t depth = SRL_JSON_DEPTH_MAX + 2;
    while (
        encode((srload_value[]){srload_cstr(repeated(repeated("", "[", depth, ""), "]", depth, "")),
                                INT(1)}) != SRLOAD_OK) {
        ck_assert_uint_gt(--depth, 100);
    }
    check_round_trip();
}
END_TEST

static const struct {
    const char *format, *row;
    bool is_known, is_same, is_delete;
} raw_keys[] = {
    {"format=json", "{\"v\":[],\"b\":\"\\u0032x\",\"a\":\"01\"}", true, true, false},
    {"format=json", "{\"a\":1,\"a\":2,\"b\":\"2x\",\"__op\":1}", true, true, true},
    {"format=json", "{\"a\":12,\"b\":\"x\",\"__op\":\"1\"}", true, false, true},
    {"format=json", "{\"A\":1,\"b\":\"2x\"}", false, false, false},
    {"format=json", "{\"a\":1,\"b\":\"2x\",\"__op\":2}", false, false, true},
    {"format=csv;column_separator=,", "1,2x,\\N,0", true, true, false},
    {"format=csv;column_separator=,", "+1,2x,,1", true, true, true},
    {"format=csv;column_separator=,", "1", false, false, false},
};

START_TEST(the_key_of_a_raw_row_is_read_as_the_server_reads_it)
{
    config_with(raw_keys[_i].format);
    open_table("schema=a INT, b STRING, v INT;primary_key=a,b;enable_upsert_delete=true");
    srl_buf typed = {0};
    srl_buf raw = {0};
    bool is_delete;
    ck_assert(
        srl_spell_key(&table.layout, (srload_value[]){DOUBLE(1), TEXT("2x"), INT(9)}, &typed));

    bool is_known = srl_decode_key(&table.decoder, srl_span_of(raw_keys[_i].row), &is_delete, &raw);

    ck_assert_int_eq(is_known, raw_keys[_i].is_known);
    ck_assert_int_eq(is_known && srl_span_equals(srl_buf_span(&raw), srl_buf_span(&typed)),
                     raw_keys[_i].is_same);
    ck_assert_int_eq(is_delete, raw_keys[_i].is_delete);
    srl_buf_free(&typed);
    srl_buf_free(&raw);
}
END_TEST

/* As a spool file could hold under a good checksum. ASan sees a read past either end. */
START_TEST(a_row_that_no_encoder_wrote_is_read_within_its_bounds)
{
    static const char *const rows[][2] = {
        {"", "{\"n\":\"\"}"},
        {"1\1{", "{\"n\":1,\"m\":{\"\"}"},
        {"1\1{\"a", "{\"n\":1,\"m\":{\"a\"}"},
        {"1\1{1:[,2", "{\"n\":1,\"m\":{\"1\":[\"\",2}"},
    };
    open_table("schema=n INT, m MAP<STRING,ARRAY<INT>>;format=csv");
    for (int i = 0; i < COUNT(rows); i++) {
        srl_buf object = {0};
        char *row = exact_copy(srl_span_of(rows[i][0]));
        srl_decode_to_json(&table.decoder, (srl_span){row, strlen(rows[i][0])}, &object);
        ck_assert_str_eq(srl_buf_text(&object), rows[i][1]);
        srl_buf_free(&object);
        free(row);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_row_that_is_handed_back_encodes_to_the_same_bytes, columns);
    add_for_each(tests, a_row_comes_back_as_plain_json_whatever_the_format, formats);
    tcase_add_test(tests, the_null_of_json_stays_apart_from_sql_null);
    tcase_add_test(tests, a_row_that_no_encoder_wrote_is_read_within_its_bounds);
    add_for_each(tests, the_deepest_value_that_is_taken_comes_back, formats);
    add_for_each(tests, the_key_of_a_raw_row_is_read_as_the_server_reads_it, raw_keys);
}

Suite *test_suite(void)
{
    return suite_of("decoder", add_tests, close_table);
}

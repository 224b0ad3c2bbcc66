/*
 * The row formats of the SQL and Kafka drivers, held against standard JSON. A row must read back as
 * the same JSON, and the store must get what converting that JSON on the sender would give it.
 */
#include <math.h>

#include "base/text/text.h"
#include "drivers/common/rows.h"
#include "drivers/kafka/message.h"
#include "drivers/sql/db.h"
#include "drivers/sql/row_format.h"
#include "unit/table.h"

/* `table` writes standard JSON, and this writes the same layout in the format under test. */
static struct {
    srl_format format;
    srl_encoder encoder;
    srl_decoder decoder;
    srl_buf json, scratch, expected;
} own;

static srl_db db;
static srl_kafka kafka;

static void close_both(void)
{
    srl_decoder_free(&own.decoder);
    srl_encoder_free(&own.encoder);
    srl_format_close(&own.format);
    srl_buf_free(&own.json);
    srl_buf_free(&own.scratch);
    srl_buf_free(&own.expected);
    memset(&own, 0, sizeof own);
    close_table();
}

/* NULL stands for columns without a type. */
static const char *const types[] = {NULL,           "BOOLEAN",         "INT",
                                    "LARGEINT",     "FLOAT",           "DOUBLE",
                                    "DECIMAL(9,2)", "STRING",          "VARBINARY",
                                    "DATE",         "DATETIME",        "JSON",
                                    "ARRAY<INT>",   "ARRAY<STRING>",   "ARRAY<DATETIME>",
                                    "ARRAY<JSON>",  "MAP<STRING,INT>", "STRUCT<a INT>"};

static void open_both(const srl_row_format *ops, const void *destination, const char *type,
                      const char *options)
{
    char all[256];
    if (type != NULL) {
        snprintf(all, sizeof all, "schema=v %s, id INT, w %s;%s", type, type, options);
    } else {
        snprintf(all, sizeof all, "columns=v,id,w;%s", options);
    }
    table.row_format = &srl_standard_json_format;
    open_table(all);
    assert_ok(srl_format_open(&own.format, ops, config_with(""), ERR));
    own.format.destination = destination;
    assert_ok(srl_format_plan(&own.format, &table.layout, SRL_ROW_MAX_BYTES, ERR));
    assert_ok(srl_encoder_init(&own.encoder, &own.format, ERR));
    assert_ok(srl_decoder_init(&own.decoder, &own.format, ERR));
}

static void require_same(srl_span got, srl_span expected)
{
    require(srl_span_equals(got, expected), "%.*s, where JSON gives %.*s", (int)got.size, got.data,
            (int)expected.size, expected.data);
}

/* It also reads each tail of the row, for a sanitizer to see that the reader stays within it. */
static void require_same_json(void)
{
    srl_span row = srl_buf_span(&own.encoder.row);
    for (size_t skipped = row.size; skipped-- > 0;) {
        srl_span part = {row.data + skipped, row.size - skipped};
        char *copy = exact_copy(part);
        own.json.size = 0;
        srl_decode_to_json(&own.decoder, (srl_span){copy, part.size}, &own.json);
        free(copy);
    }
    require_same(srl_buf_span(&own.json), encoded());

    ck_assert(srl_decode_texts(&own.decoder, row) && srl_decode_texts(&table.decoder, encoded()));
    ck_assert(own.decoder.is_delete == table.decoder.is_delete);
    for (size_t i = 0; i < table.layout.count; i++) {
        srl_span expected = table.decoder.texts[i];
        ck_assert((own.decoder.texts[i].data == NULL) == (expected.data == NULL));
        if (expected.data != NULL) {
            require_same(own.decoder.texts[i], expected);
        }
    }
}

typedef void comparison(const srload_value *values, bool is_delete);

static void compare_in_each_place(comparison *compare, srload_value value)
{
    const srload_value rows[][3] = {{value, srload_int(1), value},
                                    {srload_null(), srload_int(1), value},
                                    {value, srload_int(1), srload_absent()}};
    for (int i = 0; i < (table.layout.options.enable_upsert_delete ? 2 : 1) * COUNT(rows); i++) {
        bool is_delete = i >= COUNT(rows);
        srload_status status = srl_encode_row(&table.encoder, rows[i % 3], is_delete, ERR);
        if (status == SRLOAD_OK) {
            compare(rows[i % 3], is_delete);
        } else {
            ck_assert_int_eq(srl_encode_row(&own.encoder, rows[i % 3], is_delete, ERR), status);
        }
    }
}

static void compare_all_values(comparison *compare)
{
    static const char *const texts[] = {"",
                                        "a",
                                        "7",
                                        "-1.50",
                                        "1e3",
                                        "true",
                                        "null",
                                        "nan",
                                        "\\",
                                        "\\N",
                                        "\\D",
                                        "\\X",
                                        "\\J1",
                                        "\\\\D",
                                        "a\tb\r\n",
                                        "é\"/\x7F",
                                        ",",
                                        "a|",
                                        "|",
                                        "{}",
                                        "[]",
                                        "[1, null]",
                                        "\"a\"",
                                        "\"\\u00e9\\t\"",
                                        "\"\\u0000\"",
                                        "\"\\\\N\"",
                                        "{\"a\": 1}",
                                        "2024-02-29",
                                        "2024-02-29 01:02:03.5",
                                        "2024-02-29T01:02:03+01:00",
                                        "[\"a\\\\\\\"\\r\", \"\"]",
                                        "[\"2024-02-29 01:02:03Z\"]"};
    static const srload_kind kinds[] = {SRLOAD_KIND_TEXT, SRLOAD_KIND_BYTES, SRLOAD_KIND_DECIMAL,
                                        SRLOAD_KIND_JSON};
    const srload_value others[] = {
        srload_null(),      srload_absent(),          srload_bool(true),     srload_bool(false),
        srload_int(-7),     srload_uint(UINT64_MAX),  srload_double(0.1),    srload_double(-0.0),
        srload_double(NAN), srload_double(-INFINITY), srload_double(1e30),   srload_date(1),
        srload_datetime(1), srload_instant(1),        srload_text("a\0b", 3)};
    for (int i = 0; i < COUNT(texts) * COUNT(kinds); i++) {
        const char *text = texts[i / COUNT(kinds)];
        compare_in_each_place(compare, srload_span(kinds[i % COUNT(kinds)], text, strlen(text)));
    }
    for (int i = 0; i < COUNT(others); i++) {
        compare_in_each_place(compare, others[i]);
    }
}

static void compare_sql(const srload_value *values, bool is_delete)
{
    srl_json_token tokens[3];
    srl_span fields[3];
    srload_status status = srl_encode_row(&own.encoder, values, is_delete, ERR);
    assert_ok(srl_row_values(&table.layout, encoded(), tokens, &(bool){false}, ERR));
    if (status == SRLOAD_OK) {
        require_same_json();
        ck_assert(srl_db_split_line(srl_buf_span(&own.encoder.row), fields, 3) == is_delete);
    }
    bool is_refused = false;
    for (size_t i = 0; i < 3; i++) {
        const srl_type *type = table.layout.fields[i].type;
        srl_db_value expected;
        own.expected.size = own.scratch.size = 0;
        is_refused |= srl_db_convert(&(srl_db_target){type, db.family, NULL}, &tokens[i],
                                     &own.expected, &expected, ERR) != SRLOAD_OK;
        if (status == SRLOAD_OK) {
            srl_db_value got = srl_db_read_field(type, fields[i], &own.scratch);
            ck_assert_int_eq(got.kind, expected.kind);
            require_same(got.text, got.kind != SRL_DB_NULL ? expected.text : got.text);
        }
    }
    ck_assert(is_refused == (status != SRLOAD_OK));
}

#define KEYED "primary_key=id;enable_upsert_delete=true"

START_TEST(a_sql_row_has_the_values_of_its_json)
{
    db = (srl_db){.family = _i % 2 == 0 ? SRL_DB_POSTGRESQL : SRL_DB_MARIADB, .is_keyed = true};
    open_both(&srl_db_row_format, &db, types[_i / 2], KEYED);
    compare_all_values(compare_sql);
}
END_TEST

START_TEST(only_a_line_without_marks_is_plain)
{
    ck_assert(srl_db_is_plain_line(srl_span_of("\n")));
    ck_assert(srl_db_is_plain_line(srl_span_of("\\\\D\t\\N\tX\\\\\n")));
    ck_assert(!srl_db_is_plain_line(srl_span_of("\\X1\n")));
    ck_assert(!srl_db_is_plain_line(srl_span_of("\\\\\t\\D\n")));
    ck_assert(!srl_db_is_plain_line(srl_span_of("\\N\t\\J1\n")));
}
END_TEST

static srload_status write_message(srl_kafka_writer *writer, srl_span row,
                                   srl_kafka_message *message)
{
    srl_template topic = {.text = srl_span_of("t")};
    return srl_kafka_write(writer, &topic, &(srl_row_ref){row.data, (uint32_t)row.size, 0}, message,
                           &(uint32_t){0}, ERR);
}

static void compare_kafka(const srload_value *values, bool is_delete)
{
    srl_load load = {.layout = &table.layout};
    srl_kafka_writer from_json = {&kafka, &load, .text = NULL};
    srl_kafka_writer from_text = {&kafka, &load, .text = srl_kafka_text_of(&own.format)};
    srl_kafka_message expected;
    srl_kafka_message got;
    srload_status status = write_message(&from_json, encoded(), &expected);
    ck_assert_int_eq(srl_encode_row(&own.encoder, values, is_delete, ERR), status);
    if (status == SRLOAD_OK) {
        require_same_json();
        assert_ok(write_message(&from_text, srl_buf_span(&own.encoder.row), &got));
        require_same(got.key, expected.key);
        ck_assert((got.value.data == NULL) == is_delete);
        if (!is_delete) {
            require_same(got.value, expected.value);
        }
    }
    srl_kafka_writer_free(&from_json);
    srl_kafka_writer_free(&from_text);
}

static const char *const separators[] = {",", "||", "-", "N", "\""};

START_TEST(a_kafka_row_gives_the_message_of_its_json)
{
    static char *key_fields[] = {"W", "id"};
    const char *separator = separators[_i % COUNT(separators)];
    bool is_keyed = _i / COUNT(separators) % 2 == 0;
    kafka = (srl_kafka){.separator = srl_span_of(separator),
                        .key_fields = {key_fields + is_keyed, 2 - is_keyed}};
    char options[128];
    snprintf(options, sizeof options, "format=csv;column_separator=%s;%s", separator,
             is_keyed ? KEYED : "");
    open_both(&srl_kafka_row_format, &kafka, types[_i / COUNT(separators) / 2], options);
    compare_all_values(compare_kafka);
}
END_TEST

static void assert_stored(const srload_value *values, bool is_delete, srl_span expected)
{
    assert_ok(srl_encode_row(&own.encoder, values, is_delete, ERR));
    require_same(srl_buf_span(&own.encoder.row), expected);
}

/* Spool files hold these bytes. A format that writes others needs a new name. */
START_TEST(the_stored_form_of_a_sql_row_stays_the_same)
{
    db = (srl_db){.family = SRL_DB_POSTGRESQL, .is_keyed = true};
    open_both(&srl_db_row_format, &db, "ARRAY<STRING>", KEYED);
    const srload_value values[] = {srload_cstr("[\"\\t\"]"), srload_int(7), srload_absent()};
    assert_stored(values, false, srl_span_of("\\J[\"\\t\"]\r{\"\\t\"}\t7\t\\D\n"));
    assert_stored(values, true, srl_span_of("\\X\\D\t7\t\\D\n"));
    ck_assert_str_eq(own.format.ops->name, "sql_text");
}
END_TEST

START_TEST(the_stored_form_of_a_kafka_row_stays_the_same)
{
    kafka = (srl_kafka){.separator = srl_span_of(",")};
    open_both(&srl_kafka_row_format, &kafka, NULL, "format=csv;column_separator=,");
    assert_stored((srload_value[]){srload_cstr("a"), srload_cstr("7"), srload_null()}, false,
                  srl_span_of("a,7,\\N\n"));
    assert_stored((srload_value[]){srload_date(0), srload_int(7), srload_absent()}, false,
                  (srl_span){"1970-01-01,7,\\Nsja", 19});
    ck_assert_str_eq(own.format.ops->name, "kafka_text");
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sql_row_has_the_values_of_its_json, 0, 2 * COUNT(types));
    tcase_add_test(tests, the_stored_form_of_a_sql_row_stays_the_same);
    tcase_add_test(tests, the_stored_form_of_a_kafka_row_stays_the_same);
    tcase_add_test(tests, only_a_line_without_marks_is_plain);
    tcase_add_loop_test(tests, a_kafka_row_gives_the_message_of_its_json, 0,
                        2 * COUNT(separators) * COUNT(types));
}

Suite *test_suite(void)
{
    return suite_of("text_rows", add_tests, close_both);
}

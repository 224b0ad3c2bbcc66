/* The row formats of Hive and HBase, held against standard JSON for the same values. */
#include <math.h>

#include "base/text/text.h"
#include "drivers/driver.h"
#include "drivers/hbase/row_format.h"
#include "drivers/hbase/stored_row.h"
#include "drivers/hive/row_format.h"
#include "format/shape.h"
#include "format/standard_json.h"
#include "unit/unit.h"

extern const srl_driver srl_hive_driver, srl_hbase_driver;

#define SCALARS                                                                                    \
    "id INT, `t\"é` STRING, c CHAR(3), b BOOLEAN, tiny TINYINT, big BIGINT, f FLOAT, d DOUBLE, "  \
    "price DECIMAL(9,2), day DATE, at DATETIME, data VARBINARY, kind STRING, n INT DEFAULT 7"
#define NESTED                                                                                     \
    SCALARS ", a ARRAY<STRING>, s STRUCT<x:DOUBLE,y:DATETIME,z:BOOLEAN>, m MAP<BOOLEAN,DATE>"
#define HIVE "url", "webhdfs://127.0.0.1:1/t", "table", "t"
#define HBASE "url", "127.0.0.1:1", "table", "t", "family", "d"
#define ESCAPED "serde.escape.delim", "\\", "serde.serialization.escape.crlf", "true"

/* Nothing here connects to the address. */
static const struct sink {
    const srl_driver *driver;
    const char *schema;
    const char *options[24];
} sinks[] = {
    {&srl_hive_driver, SCALARS, {HIVE}},
    {&srl_hive_driver, NESTED, {HIVE, ESCAPED, "timezone", "+02:00"}},
    {&srl_hive_driver, NESTED, {HIVE, "partition_by", "kind,id,b,day", "column_separator", ","}},
    {&srl_hive_driver,
     SCALARS,
     {HIVE, "serde.escape.delim", "|", "serde.serialization.null.format", ""}},
    {&srl_hive_driver, SCALARS, {HIVE, "serde.serialization.null.format", "1"}},
    {&srl_hive_driver, SCALARS, {HIVE, "column_separator", ".", ESCAPED}},
    {&srl_hive_driver, NESTED, {HIVE, "columns", "s,kind,n,a,id", "partition_by", "kind"}},
    {&srl_hbase_driver, NESTED ", j JSON, l LARGEINT, u ANY", {HBASE, "primary_key", "id"}},
    {&srl_hbase_driver,
     NESTED ", u ANY",
     {HBASE, "primary_key", "day,at,price,kind", "key_delimiter", "|", "family.kind", "e",
      "null_mode", "empty", "encoding", "gbk", "enable_upsert_delete", "true"}},
    {&srl_hbase_driver,
     "u ANY, v ANY",
     {HBASE, "primary_key", "u", "enable_upsert_delete", "true"}},
};

static srload_config config;
static srl_store store;
static srl_shape *shape;

static void open_sink(const struct sink *sink)
{
    const srl_driver *driver = sink->driver;
    config = (srload_config){0};
    assert_ok(srl_config_put(&config, "schema", sink->schema, ERR));
    for (const char *const *options = sink->options; *options != NULL; options += 2) {
        assert_ok(srl_config_put(&config, options[0], options[1], ERR));
    }
    assert_ok(driver->open(&config, &(srl_driver_settings){0}, &store, ERR));
    assert_ok(srl_shape_new(driver->row_format, &config, &shape, ERR));
    shape->format.destination = store.destination;
    if (driver->fit_columns != NULL) {
        assert_ok(driver->fit_columns(store.destination, &shape->layout, ERR));
    }
    srload_error *warnings = NULL;
    assert_ok(srl_shape_build(shape, SRL_ROW_MAX_BYTES, &warnings, ERR));
    srload_error_free(warnings);
}

static void close_sink(const struct sink *sink)
{
    srl_shape_release(shape);
    sink->driver->close(store.destination);
    srl_config_clear(&config);
}

#define ONE_OF(type, ...) ((type[]){__VA_ARGS__})[random_below(COUNT(((type[]){__VA_ARGS__})))]

static srload_value json_of(const char *text)
{
    return srload_json(text, strlen(text));
}

static srload_value draw_value(const srl_type *type)
{
    if (random_below(8) == 0) {
        return random_below(2) == 0 ? srload_null() : srload_absent();
    }
    srl_type_kind kind = type->kind != SRL_ANY
                             ? type->kind
                             : ONE_OF(srl_type_kind, SRL_BOOLEAN, SRL_INT, SRL_DOUBLE, SRL_VARCHAR,
                                      SRL_DATETIME, SRL_JSON);
    switch (kind) {
    case SRL_BOOLEAN:
        return srload_bool(random_below(2) != 0);
    case SRL_FLOAT:
    case SRL_DOUBLE:
        return srload_double(ONE_OF(double, 0.1, -0.0, 1e-40, 3e30, 2, NAN, INFINITY, -INFINITY));
    case SRL_DECIMAL:
        return srload_cstr(ONE_OF(const char *, "4.50", "-0.01", "0", "1e3"));
    case SRL_CHAR:
        return srload_cstr(ONE_OF(const char *, "a", "订单", "abc"));
    case SRL_VARCHAR:
        return srload_cstr(ONE_OF(const char *, "tea", "tea", "N", "1", "", "\\N", "n\\n", "a\nb\r",
                                  "a\1,|-", "é\"/=%41", "订", "\xEF\xBB\xBF!",
                                  "\t and then enough text for a vector\\"));
    case SRL_VARBINARY:
        return srload_bytes("\0\xFF\xFE\n", random_below(5));
    case SRL_DATE:
        return srload_date((int32_t)random_below(30000) - 5000);
    case SRL_DATETIME:
        return ONE_OF(srload_value, srload_datetime(1700000000123456), srload_datetime(0),
                      srload_cstr("2024-01-02T03:04:05"), srload_instant(1000000));
    case SRL_JSON:
        return json_of(ONE_OF(const char *, "\"\\u00e9\"", "{\"a\": [1.50]}", "12", "null"));
    case SRL_ARRAY:
        return json_of(ONE_OF(const char *, "[]", "[\"a\\\\\", null]", "[\"订\", 1]"));
    case SRL_STRUCT:
        return json_of(ONE_OF(const char *, "{}", "{\"z\":1,\"X\":\"-inf\"}",
                              "{\"y\":\"2024-01-02 03:04:05.5\",\"x\":2}"));
    case SRL_MAP:
        return json_of(ONE_OF(const char *, "{}", "{\"true\":\"2024-01-02\",\"0\":null}"));
    default:
        return srload_int(kind == SRL_BIGINT ? ONE_OF(int64_t, INT64_MIN, INT64_MAX, 1)
                                             : (int64_t)random_below(256) - 128);
    }
}

static void assert_same(srl_span got, srl_span expected)
{
    if (!srl_span_equals(got, expected)) {
        ck_abort_msg("%.*s is not %.*s", (int)got.size, got.data, (int)expected.size,
                     expected.data);
    }
}

/* Adds what a sender would take from a stored row. */
static void put_sent_bytes(srl_span stored, srl_buf *out)
{
    out->size = 0;
    if (shape->format.ops == &srl_hive_row_format) {
        srl_buf_put_span(out, srl_hive_split_row(stored).line);
        srl_buf_put_span(out, srl_hive_split_row(stored).partition);
        return;
    }
    srl_hbase_row row = srl_hbase_split_row(stored);
    srl_hbase_store_head(out, row.kind, row.key, srl_span_of(""));
    for (size_t field = 0; field < shape->layout.count; field++) {
        srl_span values = row.values;
        for (srl_hbase_value value; srl_hbase_take_value(&values, shape->layout.count, &value);) {
            value.flags &= SRL_HBASE_HAS_CELL;
            if (value.field == field && value.flags != 0) {
                srl_hbase_store_value(out, &value);
            }
        }
    }
}

static srl_span read_back(srl_decoder *decoder, srl_span stored, srl_buf *out)
{
    out->size = 0;
    srl_decode_to_json(decoder, stored, out);
    return srl_buf_span(out);
}

/* A spool file may hold any bytes, which must be safe to read. A sanitizer judges that. */
static void read_damaged(srl_decoder *decoder, srl_span stored, srl_buf *out)
{
    size_t size = 1 + random_below(stored.size);
    char *copy = exact_copy((srl_span){stored.data, size});
    copy[random_below(size)] = ONE_OF(char, '\n', '\1', '\\', '%', '=', 'V', '\xFF', '\x7F');
    ck_assert_uint_gt(read_back(decoder, (srl_span){copy, size}, out).size, 0);
    free(copy);
}

START_TEST(a_row_reads_back_as_its_json_and_that_json_gives_the_same_row)
{
    open_sink(&sinks[_i]);
    const srl_layout *layout = &shape->layout;
    srl_format standard = {0};
    srl_encoder encoder;
    srl_encoder json_encoder;
    srl_decoder decoder;
    srl_shape *spooled;
    assert_ok(srl_format_open(&standard, &srl_standard_json_format, &config, ERR));
    assert_ok(srl_format_plan(&standard, layout, SRL_ROW_MAX_BYTES, ERR));
    assert_ok(srl_encoder_init(&json_encoder, &standard, ERR));
    assert_ok(srl_encoder_init(&encoder, &shape->format, ERR));
    assert_ok(srl_shape_from_description(shape->row_format, shape->description, &spooled, ERR));
    assert_ok(srl_decoder_init(&decoder, &spooled->format, ERR));

    /* The second of these has no fast path, which holds that path equal to the general one. */
    srl_encoder raw_encoders[2];
    srl_format general = shape->format;
    general.fast_path.room_bytes = SIZE_MAX;
    assert_ok(srl_encoder_init(&raw_encoders[0], &shape->format, ERR));
    assert_ok(srl_encoder_init(&raw_encoders[1], &general, ERR));

    srl_buf text = {0};
    srl_buf sent = {0};
    size_t accepted_count = 0;
    for (int turn = 0; turn < 3000; turn++) {
        srload_value values[32];
        for (size_t i = 0; i < layout->count; i++) {
            values[i] = draw_value(layout->fields[i].type);
        }
        bool is_delete = layout->options.enable_upsert_delete && random_below(4) == 0;
        srload_status status = srl_encode_row(&encoder, values, is_delete, NULL);
        if (srl_encode_row(&json_encoder, values, is_delete, NULL) != SRLOAD_OK) {
            ck_assert_int_eq(status, SRLOAD_ERR_ROW);
            continue;
        }
        srl_span json = srl_buf_span(&json_encoder.row);
        if (status == SRLOAD_OK) {
            accepted_count++;
            assert_same(read_back(&decoder, srl_buf_span(&encoder.row), &text), json);
            read_damaged(&decoder, srl_buf_span(&encoder.row), &text);
            put_sent_bytes(srl_buf_span(&encoder.row), &sent);
        }
        for (size_t i = 0; i < COUNT(raw_encoders); i++) {
            srl_span raw;
            ck_assert_int_eq(srl_encode_raw(&raw_encoders[i], json, &raw, NULL), status);
            if (status == SRLOAD_OK) {
                assert_same(read_back(&decoder, raw, &text), json);
                put_sent_bytes(raw, &text);
                assert_same(srl_buf_span(&text), srl_buf_span(&sent));
            }
        }
    }
    ck_assert_uint_gt(accepted_count, 200);

    srl_buf_free(&text);
    srl_buf_free(&sent);
    srl_decoder_free(&decoder);
    srl_encoder_free(&encoder);
    srl_encoder_free(&raw_encoders[0]);
    srl_encoder_free(&raw_encoders[1]);
    srl_encoder_free(&json_encoder);
    srl_format_close(&standard);
    srl_shape_release(spooled);
    close_sink(&sinks[_i]);
}
END_TEST

START_TEST(a_spooled_row_is_converted_whole_or_fails_for_memory)
{
    const struct sink *sink = &sinks[_i == 0 ? 2 : 8];
    open_sink(sink);
    srl_format standard = {0};
    assert_ok(srl_format_open(&standard, &srl_standard_json_format, &config, ERR));
    assert_ok(srl_format_plan(&standard, &shape->layout, SRL_ROW_MAX_BYTES, ERR));
    srl_load load = {.layout = &shape->layout, .format = &standard};
    srl_converter_target target =
        _i == 0 ? (srl_converter_target){&srl_hive_conversion_format, srl_hive_convert_json,
                                         &config, &shape->layout.schema}
                : (srl_converter_target){shape->row_format, srl_hbase_convert_json, &config,
                                         store.destination};
    static const char json[] =
        "{\"id\":1,\"b\":true,\"price\":1.5,\"day\":\"2024-01-02\",\"at\":\"2024-01-02T03:04:05\","
        "\"data\":\"AP8=\",\"k\\u0069nd\":\"\\u8ba2\",\"n\":1,\"m\":{\"1\":null},\"s\":{\"x\":1}}";
    srl_buf expected = {0};
    size_t failure_count = 0;
    for (size_t n = 0; n < 100; n++) {
        srl_converter converter = {0};
        srl_span row = {0};
        fail_allocation(n);
        srload_status status = srl_converter_init(&converter, &load, target, NULL);
        if (status == SRLOAD_OK) {
            status =
                srl_converter_get(&converter, &(srl_row_ref){json, sizeof json - 1, 0}, &row, NULL);
        }
        fail_allocation(0);
        if (status != SRLOAD_OK) {
            ck_assert_int_eq(status, SRLOAD_ERR_NOMEM);
            failure_count++;
        } else if (n == 0) {
            srl_buf_put_span(&expected, row);
        } else {
            assert_same(row, srl_buf_span(&expected));
        }
        srl_converter_free(&converter);
    }
    ck_assert(failure_count > 10 && failure_count < 99);
    srl_buf_free(&expected);
    srl_format_close(&standard);
    close_sink(sink);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_row_reads_back_as_its_json_and_that_json_gives_the_same_row, sinks);
    tcase_add_loop_test(tests, a_spooled_row_is_converted_whole_or_fails_for_memory, 0, 2);
}

Suite *test_suite(void)
{
    return suite_of("converted_rows", add_tests, NULL);
}

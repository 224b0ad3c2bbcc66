/* What a driver can rely on when it supplies a row format, and how a stored format is found. */
#include <pthread.h>

#include "base/text/text.h"
#include "drivers/clickhouse/clickhouse.h"
#include "format/shape.h"
#include "format/table_diff.h"
#include "unit/table.h"

/* This format has no framing, and writes each field as a byte for its size and then its JSON. */

static srload_status open_sized(srl_format *format, const srload_config *config, srload_error **err)
{
    (void)format, (void)config, (void)err;
    return SRLOAD_OK;
}

static srload_status write_sized_field(srl_encoder *encoder, const srl_input_row *row, size_t index,
                                       srload_error **err)
{
    srl_buf *json = &encoder->spare[0];
    srl_checked value;
    srl_buf_reset(json);
    SRL_TRY(srl_check_field(encoder, row, index, &value, err));
    if (value.presence != SRL_LEFT_OUT) {
        SRL_TRY(srl_put_standard_value(json, encoder->format,
                                       encoder->format->layout->fields[index].type, &value, err));
    }
    srl_buf_put_char(&encoder->row, (char)json->size);
    srl_buf_put_span(&encoder->row, srl_buf_span(json));
    return json->size < 20 ? SRLOAD_OK : srl_refuse(err, "too_long", "it is too long");
}

static srload_status write_sized(srl_encoder *encoder, const srl_input_row *row, srload_error **err)
{
    srl_buf_put_char(&encoder->row, row->is_delete ? 'D' : 'U');
    return srl_encode_fields(encoder, row, write_sized_field, err);
}

static void read_sized(srl_decoder *decoder, srl_span row, srl_buf *out)
{
    const srl_layout *layout = decoder->format->layout;
    const char *at = row.data + 1;
    for (size_t i = 0; i < layout->count; i++, at += 1 + *at) {
        if (*at > 0) {
            srl_buf_printf(out, "%c\"%s\":%.*s", i == 0 ? '{' : ',', layout->fields[i].name.data,
                           *at, at + 1);
        }
    }
    srl_buf_put_text(out, row.data[0] == 'D' ? ",\"__op\":1}" : "}");
}

static const srl_row_format sized_format = {
    .name = "sized",
    .dialect = &srl_standard_dialect,
    .open = open_sized,
    .write_row = write_sized,
    .write_delete = write_sized,
    .take_raw = srl_check_standard_raw_row,
    .read_json = read_sized,
};

static void open_sized_table(void)
{
    table.row_format = &sized_format;
    open_table("schema=k INT, s STRING, a ARRAY<BOOLEAN>, d INT DEFAULT '7';primary_key=k;"
               "enable_upsert_delete=true");
}

START_TEST(a_format_gets_checked_values_and_is_read_back_through_its_json)
{
    open_sized_table();
    assert_ok(encode_json(srl_span_of("{\"a\":[1, 0],\"s\":\"a\\nb\",\"k\":\"12\"}")));
    ck_assert_str_eq(handed_back(), "{\"k\":12,\"s\":\"a\\nb\",\"a\":[true,false],\"d\":7}");
    ck_assert_uint_eq(table.encoder.traits, SRL_ROW_HAS_ABSENT);

    ck_assert(srl_decode_texts(&table.decoder, encoded()) && !table.decoder.is_delete);
    assert_span(table.decoder.texts[1], "a\nb");
}
END_TEST

START_TEST(a_stored_delete_has_the_key_that_it_was_given)
{
    const srload_value values[] = {srload_int(12), srload_cstr("x"), srload_null(),
                                   srload_absent()};
    open_sized_table();
    assert_ok(srl_encode_row(&table.encoder, values, true, ERR));
    ck_assert_str_eq(handed_back(), "{\"k\":12,\"__op\":1}");

    srl_buf given = {0};
    srl_buf stored = {0};
    bool is_delete = false;
    ck_assert(srl_spell_key(&table.layout, values, &given));
    ck_assert(srl_decode_key(&table.decoder, encoded(), &is_delete, &stored) && is_delete);
    ck_assert(srl_span_equals(srl_buf_span(&given), srl_buf_span(&stored)));
    srl_buf_free(&given);
    srl_buf_free(&stored);
}
END_TEST

START_TEST(a_formats_own_refusal_names_the_column)
{
    open_sized_table();
    assert_encoding(encode_json(srl_span_of("{\"k\":1,\"s\":\"more than twenty bytes\"}")),
                    "!too_long");
    ck_assert_str_eq(srload_error_column(last_error), "s");
}
END_TEST

START_TEST(stored_bytes_are_measured_in_their_formats_own_encoding)
{
    table.row_format = _i == 0 ? &srl_stream_load_format : &srl_standard_json_format;
    open_column("VARBINARY(16)", "");
    srl_schema now = {0};
    assert_ok(srl_schema_parse("v VARBINARY(7)", &now, ERR));
    srl_table_diff diff;
    ck_assert(srl_table_diff_init(&diff, &table.format, 0, &now, NULL));
    for (size_t size = 0; size <= 16; size++) {
        bool fits = false;
        assert_ok(encode((srload_value[]){srload_bytes("0123456789abcdef", size)}));
        ck_assert(srl_table_diff_check_row(&diff, encoded(), &fits));
        ck_assert(fits == (size <= 7));
    }
    srl_table_diff_free(&diff);
    srl_schema_free(&now);
}
END_TEST

typedef struct day_writer {
    int64_t day;
    const char *expected;
    bool is_right;
} day_writer;

static void *write_one_day(void *argument)
{
    day_writer *self = argument;
    srl_encoder encoder;
    self->is_right = srl_encoder_init(&encoder, &table.format, NULL) == SRLOAD_OK;
    for (int i = 0; i < 20000 && self->is_right; i++) {
        srload_value value = srload_scalar(SRLOAD_KIND_DATE, self->day);
        self->is_right = srl_encode_row(&encoder, &value, false, NULL) == SRLOAD_OK &&
                         srl_span_equals(srl_buf_span(&encoder.row), srl_span_of(self->expected));
    }
    srl_encoder_free(&encoder);
    return NULL;
}

START_TEST(threads_share_a_plan_without_changing_it)
{
    open_column("DATE", "");
    unsigned char before[sizeof(srl_fast_field)];
    memcpy(before, table.format.fast_path.fields, sizeof before);

    day_writer writers[] = {{.day = 1, .expected = "{\"v\":\"1970-01-02\"}"},
                            {.day = 365, .expected = "{\"v\":\"1971-01-01\"}"}};
    pthread_t other;
    ck_assert_int_eq(pthread_create(&other, NULL, write_one_day, &writers[0]), 0);
    write_one_day(&writers[1]);
    pthread_join(other, NULL);

    ck_assert(writers[0].is_right && writers[1].is_right);
    ck_assert_mem_eq(before, table.format.fast_path.fields, sizeof before);
}
END_TEST

#define VERSION_1_STANDARD "\"options\":{\"standard_json\":\"true\",\"long_reals\":\"true\"}"

static const struct {
    const srl_row_format *drivers;
    const char *members;
    const char *found; /* It is NULL if the description is refused. */
} descriptions[] = {
    {&srl_stream_load_format, "\"options\":{\"format\":\"csv\"}", "stream_load"},
    {&srl_stream_load_format, "\"format\":\"stream_load\",\"options\":{}", "stream_load"},
    {&srl_standard_json_format, VERSION_1_STANDARD, "standard_json"},
    {&srl_clickhouse_row_format, VERSION_1_STANDARD, "standard_json"},
    {&sized_format, VERSION_1_STANDARD, "standard_json"},
    {&sized_format, "\"format\":\"sized\",\"options\":{}", "sized"},
    {&sized_format, "\"options\":{}", NULL},
    {&sized_format, "\"format\":\"stream_load\",\"options\":{}", NULL},
    {&srl_stream_load_format, "\"format\":\"standard_json\"," VERSION_1_STANDARD, NULL},
};

START_TEST(a_description_gives_the_format_that_wrote_its_rows_or_is_refused)
{
    char text[256];
    snprintf(text, sizeof text, "{%s,\"table\":{\"columns\":[{\"name\":\"v\",\"type\":\"INT\"}]}}",
             descriptions[_i].members);
    srl_shape *shape;
    srload_status status = srl_shape_from_description(descriptions[_i].drivers, text, &shape, ERR);
    if (descriptions[_i].found == NULL) {
        assert_error(status, SRLOAD_ERR_USAGE, "bad_option");
    } else {
        assert_ok(status);
        ck_assert_str_eq(shape->format.ops->name, descriptions[_i].found);
    }
    srl_shape_release(shape);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_format_gets_checked_values_and_is_read_back_through_its_json);
    tcase_add_test(tests, a_stored_delete_has_the_key_that_it_was_given);
    tcase_add_test(tests, a_formats_own_refusal_names_the_column);
    tcase_add_loop_test(tests, stored_bytes_are_measured_in_their_formats_own_encoding, 0, 2);
    tcase_add_test(tests, threads_share_a_plan_without_changing_it);
    add_for_each(tests, a_description_gives_the_format_that_wrote_its_rows_or_is_refused,
                 descriptions);
}

Suite *test_suite(void)
{
    return suite_of("row_format", add_tests, close_table);
}

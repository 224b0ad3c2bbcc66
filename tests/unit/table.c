#include "unit/table.h"

test_table table;
static srl_buf object_text;

srload_status try_table(const char *options)
{
    const srload_config *config = config_with(options);
    table.row_format = table.row_format != NULL ? table.row_format : &srl_stream_load_format;
    SRL_TRY(srl_format_open(&table.format, table.row_format, config, ERR));
    SRL_TRY(srl_layout_init(&table.layout, table.format.ops->dialect, config, ERR));
    SRL_TRY(srl_layout_build(&table.layout, config, &table.warnings, ERR));
    SRL_TRY(srl_format_plan(&table.format, &table.layout, SRL_ROW_MAX_BYTES, ERR));
    SRL_TRY(srl_encoder_init(&table.encoder, &table.format, ERR));
    SRL_TRY(srl_decoder_init(&table.decoder, &table.format, ERR));
    return srl_json_row_init(&table.json, &table.layout, ERR);
}

void open_table(const char *options)
{
    assert_ok(try_table(options));
}

void open_column(const char *definition, const char *options)
{
    char all[512];
    snprintf(all, sizeof all, "schema=v %s;%s", definition, options);
    open_table(all);
}

void close_table(void)
{
    srl_json_row_free(&table.json);
    srl_decoder_free(&table.decoder);
    srl_encoder_free(&table.encoder);
    srl_format_close(&table.format);
    srl_layout_free(&table.layout);
    srload_error_free(table.warnings);
    srl_buf_free(&object_text);
    table = (test_table){0};
}

srload_status encode(const srload_value *values)
{
    return srl_encode_row(&table.encoder, values, false, ERR);
}

srload_status encode_json(srl_span object)
{
    SRL_TRY(srl_json_row_read(&table.json, object, ERR));
    return srl_encode_row(&table.encoder, table.json.values, table.json.is_delete, ERR);
}

srl_span encoded(void)
{
    return srl_buf_span(&table.encoder.row);
}

const char *handed_back(void)
{
    srl_buf_reset(&object_text);
    srl_decode_to_json(&table.decoder, encoded(), &object_text);
    return srl_buf_text(&object_text);
}

void assert_encoding(srload_status status, const char *expected)
{
    if (expected[0] == '!') {
        assert_error(status, SRLOAD_ERR_ROW, expected + 1);
    } else {
        assert_ok(status);
        assert_span(encoded(), expected);
    }
}

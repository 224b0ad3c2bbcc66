#include "format/standard_json.h"

#include "base/text/json.h"
#include "base/text/text.h"
#include "format/decoder.h"

static srload_status open_format(srl_format *format, const srload_config *config,
                                 srload_error **err)
{
    (void)config, (void)err;
    format->row_end = format->closing = srl_span_of("\n");
    return SRLOAD_OK;
}

static srload_status plan(srl_format *format, srload_error **err)
{
    srl_fast_path *fast = &format->fast_path;
    srl_fast_syntax syntax = {
        .is_json = true, .has_boolean_words = true, .ending = srl_span_of("}")};
    SRL_TRY(srl_fast_path_init(fast, format->layout, &syntax, err));
    for (size_t i = 0; format->write_real != NULL && i < fast->count; i++) {
        srl_fast_field *field = &fast->fields[i];
        if (field->type->kind == SRL_FLOAT || field->type->kind == SRL_DOUBLE) {
            field->kind = SRL_FAST_NONE;
        }
    }
    return SRLOAD_OK;
}

static srload_status write_field(srl_encoder *encoder, const srl_input_row *row, size_t index,
                                 srload_error **err)
{
    const srl_layout *layout = encoder->format->layout;
    if (row->is_delete && !srl_delete_reads(layout, &layout->fields[index])) {
        return SRLOAD_OK;
    }
    const srl_fast_field *field = &encoder->format->fast_path.fields[index];
    srl_checked value;
    SRL_TRY(srl_check_field(encoder, row, index, &value, err));
    if (value.presence == SRL_LEFT_OUT) {
        return SRLOAD_OK;
    }
    srl_buf_put_span(&encoder->row, field->prefix.text);
    return srl_put_standard_value(&encoder->row, encoder->format, field->type, &value, err);
}

static srload_status write_other_field(srl_encoder *encoder, const srl_input_row *row, size_t index,
                                       srload_error **err)
{
    srl_buf *out = &encoder->row;
    srl_checked value;
    SRL_TRY(srl_check_other_field(encoder, row, index, &value, err));
    if (value.presence == SRL_LEFT_OUT) {
        return SRLOAD_OK;
    }
    srl_buf_put_char(out, ',');
    srl_json_put_string(out, row->others[index].name);
    srl_buf_put_char(out, ':');
    return srl_put_standard_value(out, encoder->format, &srl_any_type, &value, err);
}

static srload_status write_row(srl_encoder *encoder, const srl_input_row *row, srload_error **err)
{
    srl_buf *out = &encoder->row;
    SRL_TRY(srl_encode_fields(encoder, row, write_field, err));
    for (size_t i = 0; i < row->other_count && out->size <= encoder->format->row_max_bytes; i++) {
        srload_status status = write_other_field(encoder, row, i, err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, srl_excerpt_of(row->others[i].name).text);
            return status;
        }
    }
    srl_buf_put_text(out, row->is_delete ? ",\"" SRL_OP_NAME "\":1}" : out->size > 0 ? "}" : "{}");
    if (!out->failed) {
        out->data[0] = '{'; /* The row starts with a comma if its first field is left out. */
    }
    return SRLOAD_OK;
}

srload_status srl_check_standard_raw_row(srl_encoder *encoder, srl_span row, srload_error **err)
{
    srl_json_token object;
    SRL_TRY(srl_json_parse(row, &object, err));
    if (memchr(row.data, '\n', row.size) != NULL) {
        return srl_refuse(err, "not_representable", "a raw row must be one line");
    }
    srl_span op = srl_json_find(row, SRL_OP_NAME).text;
    if (op.size > 0 &&
        !(encoder->format->layout->options.enable_upsert_delete && srl_span_is_nocase(op, "1"))) {
        srload_status status =
            srl_refuse(err, "not_representable",
                       "a raw row has __op only as 1, for a delete under enable_upsert_delete");
        srl_error_blame(err, SRL_OP_NAME);
        return status;
    }
    return object.kind == SRL_JSON_OBJECT
               ? SRLOAD_OK
               : srl_refuse(err, "invalid_json", "a raw JSON row must be one object");
}

static void read_json(srl_decoder *decoder, srl_span row, srl_buf *out)
{
    (void)decoder;
    srl_buf_put_span(out, row);
}

const srl_row_format srl_standard_json_format = {
    .name = "standard_json",
    .is_in_spool_version_1 = true,
    .dialect = &srl_standard_dialect,
    .open = open_format,
    .plan = plan,
    .write_row = write_row,
    .write_delete = write_row,
    .write_field = write_field,
    .take_raw = srl_check_standard_raw_row,
    .read_json = read_json,
    .read_values = srl_read_json_values,
    .fits_limits = srl_fits_standard_limits,
};

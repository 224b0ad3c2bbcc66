/*
 * The Kafka driver's row formats, which refuse at append each row that no message could carry.
 * With format=json the rows are standard JSON. With format=csv they are text rows (text.h). Three
 * kinds of row are then still stored as JSON: deletes, which have no value; raw rows, which must be
 * handed back as they were given; and rows in which a JSON string has escapes that its text would
 * lose.
 *
 * Writing needs the srl_kafka as format->destination.
 */
#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"
#include "drivers/common/text_row.h"
#include "drivers/kafka/message.h"
#include "format/decoder.h"
#include "format/standard_json.h"

enum {
    /* This stands among a row's spellings for a string with escapes. It is never stored. */
    ESCAPED_STRING = 'e',

    /* The memory limit does not count a writer's scratch, so it is freed after a larger row. */
    KEPT_ROW_MAX_BYTES = 16 << 10,
};

typedef struct encoder_state {
    srl_kafka_writer writer;
    srl_load load;
    char spellings[];
} encoder_state;

static srload_status open_encoder(srl_encoder *encoder, srload_error **err)
{
    const srl_format *format = encoder->format;
    encoder_state *state = encoder->state = srl_alloc(1, sizeof *state + format->layout->count);
    if (state == NULL) {
        return srl_fail_nomem(err);
    }
    state->load.layout = format->layout;
    state->writer = (srl_kafka_writer){format->destination, &state->load, .text = format->state};
    return SRLOAD_OK;
}

static void close_encoder(srl_encoder *encoder)
{
    encoder_state *state = encoder->state;
    if (state != NULL) {
        srl_kafka_writer_free(&state->writer);
    }
    srl_free(state);
}

static srload_status check_row(srl_encoder *encoder, srl_span row, srload_error **err)
{
    srl_kafka_writer *writer = &((encoder_state *)encoder->state)->writer;
    if (encoder->row.failed) {
        return srl_fail_nomem(err);
    }
    srload_status status =
        srl_kafka_check_row(writer, &(srl_row_ref){row.data, .size = (uint32_t)row.size}, err);
    if (row.size > KEPT_ROW_MAX_BYTES) {
        srl_kafka_writer_free(writer);
    }
    return status;
}

static srload_status write_member(srl_encoder *encoder, const srl_input_row *row, size_t index,
                                  srload_error **err)
{
    const srl_field *field = &encoder->format->layout->fields[index];
    srl_checked value;
    SRL_TRY(srl_check_field(encoder, row, index, &value, err));
    if (value.presence == SRL_LEFT_OUT) {
        return SRLOAD_OK;
    }
    srl_put_member_name(&encoder->row, 0, field->name);
    return srl_put_standard_value(&encoder->row, encoder->format, field->type, &value, err);
}

static srload_status write_json_row(srl_encoder *encoder, const srl_input_row *row,
                                    srload_error **err)
{
    const srl_layout *layout = encoder->format->layout;
    encoder->row.size = 0;
    for (size_t i = 0; i < layout->count; i++) {
        srload_status status = write_member(encoder, row, i, err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, layout->fields[i].name.data);
            return status;
        }
    }
    srl_end_row_object(&encoder->row, 0, row->is_delete);
    return check_row(encoder, srl_buf_span(&encoder->row), err);
}

/* Writes a JSON value, or one of unknown type, whose kind in JSON does not follow from its type. */
static srload_status write_by_json(srl_encoder *encoder, const srl_type *type,
                                   const srl_checked *value, char *spelling, srload_error **err)
{
    srl_buf *json = &encoder->spare[0];
    srl_buf_reset(json);
    SRL_TRY(srl_put_standard_value(json, encoder->format, type, value, err));
    if (json->failed) {
        return srl_fail_nomem(err);
    }
    srl_json_token token = srl_json_token_of(srl_buf_span(json));
    srl_json_put_bare(&encoder->row, &token);
    *spelling = (char)(token.kind != SRL_JSON_STRING ? SRL_KAFKA_BARE
                       : token.has_escapes           ? ESCAPED_STRING
                                                     : SRL_KAFKA_STRING);
    return SRLOAD_OK;
}

static srload_status write_field(srl_encoder *encoder, const srl_input_row *row, size_t index,
                                 srload_error **err)
{
    const srl_kafka_text *text = encoder->format->state;
    const srl_type *type = text->layout->fields[index].type;
    char *spelling = &((encoder_state *)encoder->state)->spellings[index];
    srl_buf *out = &encoder->row;
    srl_checked value;
    SRL_TRY(srl_check_field(encoder, row, index, &value, err));
    srl_buf_put(out, text->separator.data, index > 0 ? text->separator.size : 0);
    size_t start = out->size;
    if (value.presence != SRL_HAS_CELL) {
        srl_buf_put_text(out, SRL_CSV_NULL);
        *spelling = value.presence == SRL_LEFT_OUT ? SRL_KAFKA_ABSENT : SRL_KAFKA_BY_TYPE;
    } else if (value.cell.kind == SRL_CELL_BYTES) {
        srl_put_base64(out, value.cell.text);
    } else if (value.cell.kind != SRL_CELL_TEXT &&
               (type->kind == SRL_ANY || type->kind == SRL_JSON)) {
        SRL_TRY(write_by_json(encoder, type, &value, spelling, err));
    } else {
        srl_buf_put_span(out, srl_checked_text(&value));
    }
    if (out->failed) {
        return srl_fail_nomem(err);
    }
    return srl_kafka_check_field((srl_span){srl_buf_span(out).data + start, out->size - start},
                                 value.presence != SRL_HAS_CELL, index + 1 == text->layout->count,
                                 text->separator, err);
}

static srload_status write_row(srl_encoder *encoder, const srl_input_row *row, srload_error **err)
{
    size_t count = encoder->format->layout->count;
    char *spellings =
        memset(((encoder_state *)encoder->state)->spellings, SRL_KAFKA_BY_TYPE, count);
    SRL_TRY(srl_encode_fields(encoder, row, write_field, err));
    if (memchr(spellings, ESCAPED_STRING, count) != NULL) {
        return write_json_row(encoder, row, err);
    }
    bool goes_by_types = true;
    for (size_t i = 0; i < count; i++) {
        goes_by_types &= spellings[i] == SRL_KAFKA_BY_TYPE;
    }
    srl_buf_put(&encoder->row, spellings, goes_by_types ? 0 : count);
    srl_buf_put_char(&encoder->row, goes_by_types ? '\n' : '\0');
    return check_row(encoder, srl_buf_span(&encoder->row), err);
}

static srload_status take_raw(srl_encoder *encoder, srl_span row, srload_error **err)
{
    SRL_TRY(srl_check_standard_raw_row(encoder, row, err));
    return check_row(encoder, row, err);
}

static void read_json(srl_decoder *decoder, srl_span row, srl_buf *out)
{
    const srl_kafka_text *text = decoder->format->state;
    if (srl_kafka_is_text_row(text, row)) {
        srl_kafka_text_put_json(out, text, row);
    } else {
        srl_buf_put_span(out, row);
    }
}

/* The fast path looks for the separator only in text, so no other value may be able to hold it. */
static bool suits_fast_path(srl_span separator)
{
    char first = separator.data[0];
    return !srl_is_letter(first) && !srl_is_digit(first) && strchr("+-.:\\", first) == NULL;
}

/* A row that the fast path takes whole is not checked, so it must decline what needs a check. */
static void decline_routing_fields(srl_fast_path *fast, const srl_layout *layout,
                                   const srl_kafka *kafka)
{
    for (size_t i = 0; i < layout->count; i++) {
        fast->fields[i].takes_null &= !layout->fields[i].is_key;
        if (layout->schema.takes_other_fields) {
            fast->fields[i].kind = SRL_FAST_NONE; /* A key may be among the other fields. */
            fast->fields[i].takes_null = false;
        }
    }
    for (size_t i = 0; i < kafka->topic_count; i++) {
        const srl_names *names = &kafka->topics[i].fields;
        for (size_t j = 0, index; j < names->count; j++) {
            if (srl_index_find(&layout->index, srl_span_of(names->items[j]), &index)) {
                fast->fields[index].kind = SRL_FAST_NONE;
                fast->fields[index].takes_null = false;
            }
        }
    }
}

static srload_status plan(srl_format *format, srload_error **err)
{
    srl_kafka_text *text = format->state;
    text->layout = format->layout;
    if (format->destination == NULL || !suits_fast_path(text->separator)) {
        return SRLOAD_OK;
    }
    char first = text->separator.data[0];
    const srl_fast_syntax syntax = {.has_boolean_words = true,
                                    .ending = srl_span_of("\n"),
                                    .separator = text->separator,
                                    .null = SRL_CSV_NULL,
                                    .special_bytes = {first, first}};
    SRL_TRY(srl_fast_path_init(&format->fast_path, format->layout, &syntax, err));
    decline_routing_fields(&format->fast_path, format->layout, format->destination);
    return SRLOAD_OK;
}

/* ---- format=json ---- */

static bool may_refuse_json(const srl_kafka *kafka, const srl_layout *layout)
{
    bool may_refuse = srl_kafka_checks_keys(kafka, layout);
    for (size_t i = 0; i < kafka->topic_count; i++) {
        may_refuse |= kafka->topics[i].fields.count > 0;
    }
    return may_refuse;
}

static srload_status plan_json(srl_format *format, srload_error **err)
{
    SRL_TRY(srl_standard_json_format.plan(format, err));
    if (format->destination != NULL && may_refuse_json(format->destination, format->layout)) {
        decline_routing_fields(&format->fast_path, format->layout, format->destination);
    } else {
        format->ops = &srl_standard_json_format; /* It is faster, above all for Arrow. */
    }
    return SRLOAD_OK;
}

static srload_status write_checked_json(srl_encoder *encoder, const srl_input_row *row,
                                        srload_error **err)
{
    SRL_TRY(srl_standard_json_format.write_row(encoder, row, err));
    return check_row(encoder, srl_buf_span(&encoder->row), err);
}

static srload_status open_json(srl_format *format, const srload_config *config, srload_error **err)
{
    return srl_standard_json_format.open(format, config, err);
}

/* Its bytes are those of standard JSON, so it has that name. */
static const srl_row_format checked_json_format = {
    .name = "standard_json",
    .is_in_spool_version_1 = true,
    .dialect = &srl_standard_dialect,
    .open = open_json,
    .plan = plan_json,
    .open_encoder = open_encoder,
    .close_encoder = close_encoder,
    .write_row = write_checked_json,
    .write_delete = write_checked_json,
    .take_raw = take_raw,
    .read_json = read_json,
    .read_values = srl_read_json_values,
};

/* ---- The choice of a format ---- */

static srload_status open_format(srl_format *format, const srload_config *config,
                                 srload_error **err)
{
    srl_format_options options = {0};
    SRL_TRY(srl_options_read(&srl_format_option_table, config, &options, err));
    if (options.format == SRL_FORMAT_JSON) {
        return srl_format_open(format, &checked_json_format, config, err);
    }
    srl_kafka_text *text = format->state = srl_alloc(1, sizeof *text);
    if (text == NULL) {
        return srl_fail_nomem(err);
    }
    return srl_delimiter_parse("column_separator", options.column_separator, text->separator_bytes,
                               &text->separator, err);
}

static void close_format(srl_format *format)
{
    srl_free(format->state);
}

const srl_row_format srl_kafka_row_format = {
    .name = SRL_KAFKA_TEXT_FORMAT,
    .dialect = &srl_standard_dialect,
    .option_tables = (const srl_option_table *const[]){&srl_format_option_table, NULL},
    .open = open_format,
    .plan = plan,
    .close = close_format,
    .open_encoder = open_encoder,
    .close_encoder = close_encoder,
    .write_row = write_row,
    .write_delete = write_json_row,
    .take_raw = take_raw,
    .read_json = read_json,
};

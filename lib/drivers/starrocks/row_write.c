/* Writes a row for Stream Load, and refuses each value that the server would change in silence. */
#include "base/text/codec.h"
#include "base/text/number.h"
#include "base/text/text.h"
#include "drivers/starrocks/row_format.h"
#include "format/cell_text.h"

/* VARBINARY travels as hex, in a field that the server limits to 1 MiB. */
static const size_t binary_max_bytes = (size_t)512 << 10;

typedef struct field_writer {
    srl_encoder *encoder;
    const srl_field *field;
    const srl_stream_load_field *own;
    bool is_csv;
} field_writer;

/* to_bitmap() gives an empty bitmap for anything but a uint64 in plain digits. */
static srload_status check_bitmap_input(srl_cell *cell, srload_error **err)
{
    srl_span text = srl_cell_spell(cell);
    bool is_plain = text.size > 0;
    for (size_t i = 0; i < text.size; i++) {
        is_plain &= srl_is_digit(text.data[i]);
    }
    srl_number number;
    uint64_t magnitude;
    if (is_plain && srl_number_parse(text, &number) && srl_number_magnitude(&number, &magnitude)) {
        return SRLOAD_OK;
    }
    return srl_refuse(err, "out_of_range",
                      "to_bitmap() takes integers from 0 to 2^64-1, not \"%s\"",
                      srl_excerpt_of(text).text);
}

/* Refuses `what` if the server reads the field as text, and only then casts it. */
static srload_status check_survives_cast(const field_writer *self, const char *what,
                                         srload_error **err)
{
    return self->own->cast_reason == NULL
               ? SRLOAD_OK
               : srl_refuse(
                     err, "not_representable",
                     "%s would not survive the server's cast from text, which it makes since %s",
                     what, self->own->cast_reason);
}

/* Judges the bytes that were written for a CSV field. */
static srload_status check_csv_field(const srl_format *format, srl_span text, srload_error **err)
{
    srl_span separator = srl_stream_load_of(format)->separator;
    bool is_suspect = srl_scan(text, (srl_stops){.one = separator.data[0],
                                                 .other = format->row_end.data[0]}) < text.size;
    const char *problem = NULL;
    if (is_suspect && srl_clashes_with(text, separator)) {
        problem = "a value that holds the column_separator; choose another, or";
    } else if (is_suspect && srl_clashes_with(text, format->row_end)) {
        problem = "a value that holds the row_delimiter; choose another, or";
    } else if (srl_span_equals(text, srl_span_of(SRL_CSV_NULL))) {
        problem = "the text \\N, which means NULL;";
    } else if (text.size == 0 && format->layout->count == 1 &&
               !format->layout->options.enable_upsert_delete) {
        problem = "a row of one empty value, which the server would skip;";
    }
    return problem == NULL ? SRLOAD_OK
                           : srl_refuse(err, "not_representable",
                                        "CSV cannot carry %s use format=json", problem);
}

static inline srload_status put_null(const field_writer *self, srload_error **err)
{
    if (self->is_csv) {
        srl_buf_put_text(&self->encoder->row, SRL_CSV_NULL);
    } else {
        srl_buf_put_text(&self->encoder->row, "null");
    }
    return srl_check_null(self->field, err);
}

static srload_status put_bytes(const field_writer *self, srl_span bytes, srload_error **err)
{
    if (bytes.size > binary_max_bytes) {
        return srl_refuse(err, "too_long", "%zu bytes are more than the %zu that a load can carry",
                          bytes.size, binary_max_bytes);
    }
    srl_buf *row = &self->encoder->row;
    const char *quote = self->is_csv ? "" : "\"";
    srl_buf_put_text(row, quote);
    srl_put_hex(row, bytes);
    srl_buf_put_text(row, quote);
    return SRLOAD_OK;
}

static srload_status put_scalar(const field_writer *self, const srl_cell *cell, srload_error **err)
{
    if (srl_cell_is_non_finite(cell)) {
        SRL_TRY(check_survives_cast(self, "NaN and infinity", err));
    }
    return self->is_csv ? srl_put_plain_cell(&self->encoder->row, cell, err)
                        : srl_put_json_cell(&self->encoder->row, cell, err);
}

static srload_status put_nested(const field_writer *self, srl_span json, srload_error **err)
{
    srl_encoder *encoder = self->encoder;
    const srl_type *type = self->field->type;

    /* As text, the string "12" and the number 12 are the same, and true is 1. */
    if (type->kind == SRL_JSON && json.data[0] != '{' && json.data[0] != '[' && !self->is_csv) {
        SRL_TRY(check_survives_cast(self, "a JSON string, number or boolean", err));
    }
    return srl_write_nested(encoder, srl_stream_load_of(encoder->format)->nested_syntax, type, json,
                            &encoder->row, err);
}

static srload_status put_cell(const field_writer *self, const srl_cell *cell, srload_error **err)
{
    const srl_format *format = self->encoder->format;
    const srl_buf *row = &self->encoder->row;
    size_t start = row->size;
    if (cell->kind < SRL_CELL_BYTES) {
        SRL_TRY(put_scalar(self, cell, err));
    } else if (cell->kind == SRL_CELL_BYTES) {
        SRL_TRY(put_bytes(self, cell->text, err));
    } else if (!srl_span_is_nocase(cell->text, "null")) {
        SRL_TRY(put_nested(self, cell->text, err));
    } else if (self->field->type->kind == SRL_JSON) {
        return srl_refuse(
            err, "not_representable",
            "a load cannot carry JSON's own null as a whole value; give SQL NULL instead");
    } else {
        return put_null(self, err);
    }
    if (self->is_csv &&
        (srl_cell_has_text(cell) || srl_stream_load_of(format)->scalars_may_clash) &&
        !row->failed) {
        return check_csv_field(format, (srl_span){row->data + start, row->size - start}, err);
    }
    return SRLOAD_OK;
}

static srload_status put_value(const field_writer *self, const srload_value *value,
                               srload_error **err)
{
    const srl_format *format = self->encoder->format;
    const srl_field *field = self->field;
    if (value->kind == SRLOAD_KIND_NULL) {
        return put_null(self, err);
    }
    srl_cell cell;
    SRL_TRY(srl_check_span(format, value, err));
    SRL_TRY(field->check(field->type, value, &format->layout->rules, &cell, err));
    if (self->own->feeds_bitmap) {
        SRL_TRY(check_bitmap_input(&cell, err));
    }
    if (field->absent_expression != NULL && cell.kind == SRL_CELL_TEXT &&
        srl_span_equals(cell.text, srl_span_of(SRL_DEFAULT_MARKER))) {
        return srl_refuse(err, "not_representable", "this text stands for the column's DEFAULT");
    }
    return put_cell(self, &cell, err);
}

static srload_status put_absent(const field_writer *self, srload_error **err)
{
    const srl_field *field = self->field;
    if (field->absent_refusal != NULL) {
        return srl_field_refuse_absent(field, err);
    }
    self->encoder->traits |= SRL_ROW_HAS_ABSENT;
    if (self->own->absent_uuid != SRL_UUID_NONE) {
        char text[SRL_UUID_TEXT_BYTES];
        srl_uuid_draw(self->encoder->state, self->own->absent_uuid, text);
        srload_value uuid = srload_cstr(text);
        return put_value(self, &uuid, err);
    }
    if (field->absent_expression == NULL) {
        return put_value(self, &field->absent_value, err);
    }
    self->encoder->traits |= SRL_ROW_HAS_DEFAULT_MARKER;
    srl_cell marker = {.kind = SRL_CELL_TEXT, .text = srl_span_of(SRL_DEFAULT_MARKER)};
    return put_cell(self, &marker, err);
}

/* Adds the prefix of the field at `index`. */
static inline field_writer begin_field(srl_encoder *encoder, size_t index)
{
    const srl_format *format = encoder->format;
    const srl_stream_load *plan = srl_stream_load_of(format);
    srl_buf_put_span(&encoder->row, format->fast_path.fields[index].prefix.text);
    return (field_writer){encoder, &format->layout->fields[index], &plan->fields[index],
                          plan->is_csv};
}

srload_status srl_stream_load_write_field(srl_encoder *encoder, const srl_input_row *row,
                                          size_t index, srload_error **err)
{
    const srload_value *value = &row->values[index];
    field_writer self = begin_field(encoder, index);
    return value->kind == SRLOAD_KIND_ABSENT ? put_absent(&self, err)
                                             : put_value(&self, value, err);
}

static srload_status write_field_of_delete(srl_encoder *encoder, const srl_input_row *row,
                                           size_t index, srload_error **err)
{
    const srload_value *value = &row->values[index];
    field_writer self = begin_field(encoder, index);
    bool is_read = srl_delete_reads(encoder->format->layout, self.field);
    if (is_read && value->kind != SRLOAD_KIND_ABSENT) {
        return put_value(&self, value, err);
    }
    if (self.field->is_key) {
        return srl_refuse_absent_key(err);
    }
    if (self.own->filler.kind == SRLOAD_KIND_NULL) {
        return put_null(&self, err);
    }
    /* If the field is a key after all, the filler would delete another row. */
    return is_read
               ? srl_refuse(err, "absent",
                            "it may be a key, which a delete needs; give it a value, or set the "
                            "option primary_key")
               : put_value(&self, &self.own->filler, err);
}

srload_status srl_stream_load_write_row(srl_encoder *encoder, const srl_input_row *row,
                                        srload_error **err)
{
    SRL_TRY(srl_encode_fields(encoder, row, srl_stream_load_write_field, err));
    srl_buf_put_span(&encoder->row, encoder->format->fast_path.ending.text);
    return SRLOAD_OK;
}

srload_status srl_stream_load_write_delete(srl_encoder *encoder, const srl_input_row *row,
                                           srload_error **err)
{
    if (encoder->format->layout->version_column != NULL) {
        return srl_refuse(err, "not_representable",
                          "the server fails a load that has both a delete and a merge_condition");
    }
    SRL_TRY(srl_encode_fields(encoder, row, write_field_of_delete, err));
    srl_buf_put_span(&encoder->row,
                     srl_buf_span(&srl_stream_load_of(encoder->format)->delete_ending));
    return SRLOAD_OK;
}

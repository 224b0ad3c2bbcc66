#include "format/encoder.h"

#include "base/text/codec.h"
#include "base/text/json.h"
#include "base/text/number.h"
#include "base/text/scan.h"
#include "base/text/text.h"
#include "format/put.h"
#include "format/standard.h"

/* It travels as hex, in a field that the server limits to 1 MiB. */
static const size_t binary_max_bytes = (size_t)512 << 10;

srload_status srl_refuse_large_row(const srl_encoder *encoder, srload_error **err)
{
    return srl_refuse(err, "row_too_large", "the row is larger than the limit of %zu bytes%s",
                      encoder->row_max_bytes,
                      encoder->row_max_bytes < SRL_ROW_MAX_BYTES ? "; raise buffer_max_bytes" : "");
}

srload_status srl_check_survives_cast(const srl_encoder *encoder, const char *what,
                                      srload_error **err)
{
    const srl_field *field = encoder->field;

    /* For a generated column's sake, JSON and nested values are sent so that no cast is made. */
    bool is_scalar = field->type->kind != SRL_JSON && !srl_type_is_nested(field->type);
    const char *reader = field->feeds_expression               ? "an expression reads the column"
                         : field->feeds_generated && is_scalar ? "a generated column reads this one"
                         : field->may_feed_generated && is_scalar && srl_encodes_csv(encoder)
                             ? "a generated column may read this one; use format=json"
                             : NULL;
    return reader == NULL
               ? SRLOAD_OK
               : srl_refuse(
                     err, "not_representable",
                     "%s would not survive the server's cast from text, which it makes since %s",
                     what, reader);
}

/* Judges the bytes that were written for a CSV field. */
static srload_status check_csv_field(const srl_encoder *encoder, srl_span text, srload_error **err)
{
    const srl_format *format = encoder->format;
    bool is_suspect = srl_scan(text, (srl_stops){.one = format->separator.data[0],
                                                 .other = format->row_end.data[0]}) < text.size;
    const char *problem = NULL;
    if (is_suspect && srl_clashes_with(text, format->separator)) {
        problem = "a value that holds the column_separator; choose another, or";
    } else if (is_suspect && srl_clashes_with(text, format->row_end)) {
        problem = "a value that holds the row_delimiter; choose another, or";
    } else if (srl_span_equals(text, srl_span_of(SRL_CSV_NULL))) {
        problem = "the text \\N, which means NULL;";
    } else if (text.size == 0 && encoder->layout->count == 1 &&
               encoder->shortcuts.endings[0].text.size == 0) {
        problem = "a row of one empty value, which the server would skip;";
    }
    return problem == NULL ? SRLOAD_OK
                           : srl_refuse(err, "not_representable",
                                        "CSV cannot carry %s use format=json", problem);
}

static srload_status put_null(srl_encoder *encoder, srload_error **err)
{
    if (encoder->field->refuses_null) {
        bool is_counted = encoder->field->column->default_kind == SRL_DEFAULT_AUTO_INCREMENT;
        return srl_refuse(err, "not_null", "it is NOT NULL, so it needs a value%s",
                          is_counted ? "; for AUTO_INCREMENT, leave it out of the option columns"
                                     : "");
    }
    srl_buf_put_text(&encoder->row, srl_encodes_csv(encoder) ? SRL_CSV_NULL : "null");
    return SRLOAD_OK;
}

static srload_status put_bytes(srl_encoder *encoder, srl_span bytes, srload_error **err)
{
    if (bytes.size > binary_max_bytes) {
        return srl_refuse(err, "too_long", "%zu bytes are more than the %zu that a load can carry",
                          bytes.size, binary_max_bytes);
    }
    const char *quote = srl_encodes_csv(encoder) ? "" : "\"";
    srl_buf_put_text(&encoder->row, quote);
    srl_put_hex(&encoder->row, bytes);
    srl_buf_put_text(&encoder->row, quote);
    return SRLOAD_OK;
}

static srload_status put_scalar(srl_encoder *encoder, const srl_cell *cell, srload_error **err)
{
    if (srl_cell_is_non_finite(cell)) {
        SRL_TRY(srl_check_survives_cast(encoder, "NaN and infinity", err));
    }
    char *room = srl_buf_room(&encoder->row, srl_cell_room(cell));
    if (room == NULL) {
        return srl_fail_nomem(err);
    }
    srl_buf_end_at(&encoder->row, srl_encodes_csv(encoder) ? srl_write_plain_cell(room, cell)
                                                           : srl_write_json_cell(room, cell));
    return SRLOAD_OK;
}

static srload_status put_cell(srl_encoder *encoder, const srl_cell *cell, srload_error **err)
{
    const srl_type *type = encoder->field->type;
    size_t start = encoder->row.size;
    if (cell->kind < SRL_CELL_BYTES) {
        SRL_TRY(put_scalar(encoder, cell, err));
    } else if (cell->kind == SRL_CELL_BYTES) {
        SRL_TRY(put_bytes(encoder, cell->text, err));
    } else if (!srl_span_is(cell->text, "null")) {
        SRL_TRY(srl_encode_structured(encoder, type, cell->text, err));
    } else if (type->kind == SRL_JSON && !encoder->format->is_standard) {
        return srl_refuse(
            err, "not_representable",
            "a load cannot carry JSON's own null as a whole value; give SQL NULL instead");
    } else {
        return put_null(encoder, err);
    }
    if (srl_encodes_csv(encoder) &&
        (srl_cell_has_text(cell) || encoder->format->scalars_may_clash) && !encoder->row.failed) {
        return check_csv_field(
            encoder, (srl_span){encoder->row.data + start, encoder->row.size - start}, err);
    }
    return SRLOAD_OK;
}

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

static bool is_array(const srload_value *value)
{
    srl_span text =
        value->kind == SRLOAD_KIND_JSON ? srl_span_trim(srl_value_span(value)) : srl_span_of("");
    return text.size > 0 && text.data[0] == '[';
}

static srload_status put_repeated(srl_encoder *encoder, srl_span text, srload_error **err)
{
    srl_json_token array;
    srl_type item = *encoder->field->type;
    SRL_TRY(srl_json_parse(text, &array, err));
    return srl_encode_structured(
        encoder, &(srl_type){.kind = SRL_ARRAY, .children = &item, .child_count = 1}, array.text,
        err);
}

static srload_status put_value(srl_encoder *encoder, const srload_value *value, srload_error **err);

static srload_status put_absent(srl_encoder *encoder, srload_error **err)
{
    const srl_field *field = encoder->field;
    if (field->absent_refusal != NULL) {
        return srl_refuse(err, "absent",
                          "it has no value, and %s; give one, or leave the column out "
                          "of the option columns",
                          field->absent_refusal);
    }
    encoder->traits |= SRL_ROW_HAS_ABSENT;
    if (field->absent_uuid != SRL_UUID_NONE) {
        char text[SRL_UUID_TEXT_BYTES];
        srl_uuid_draw(&encoder->uuids, field->absent_uuid, text);
        srload_value uuid = srload_cstr(text);
        return put_value(encoder, &uuid, err);
    }
    if (field->absent_expression == NULL) {
        return put_value(encoder, &field->absent_value, err);
    }
    encoder->traits |= SRL_ROW_HAS_DEFAULT_MARKER;
    srl_cell marker = {.kind = SRL_CELL_TEXT, .text = srl_span_of(SRL_DEFAULT_MARKER)};
    return put_cell(encoder, &marker, err);
}

static srload_status put_value(srl_encoder *encoder, const srload_value *value, srload_error **err)
{
    const srl_field *field = encoder->field;
    if (value->kind == SRLOAD_KIND_NULL) {
        return put_null(encoder, err);
    }
    if (value->kind == SRLOAD_KIND_ABSENT) {
        return put_absent(encoder, err);
    }
    if (value->size > 0 && srl_value_has_span(value)) {
        if (value->size > encoder->row_max_bytes) {
            return srl_refuse_large_row(encoder, err);
        }
        if (value->as.ptr == NULL) {
            return srl_refuse(err, "invalid_value", "the value has a size, but a null pointer");
        }
    }
    srl_cell cell;
    if (field->type->limits.may_repeat && is_array(value)) {
        return put_repeated(encoder, srl_value_span(value), err);
    }
    SRL_TRY(field->check(field->type, value, &encoder->layout->rules, &cell, err));
    if (encoder->format->is_standard && cell.kind != SRL_CELL_JSON) {
        return srl_put_standard_cell(&encoder->row, encoder->format, field->type, value, &cell,
                                     err);
    }
    if (field->feeds_bitmap) {
        SRL_TRY(check_bitmap_input(&cell, err));
    }
    if (field->absent_expression != NULL && cell.kind == SRL_CELL_TEXT &&
        srl_span_equals(cell.text, srl_span_of(SRL_DEFAULT_MARKER))) {
        return srl_refuse(err, "not_representable", "this text stands for the column's DEFAULT");
    }
    return put_cell(encoder, &cell, err);
}

static srload_status put_part_of_delete(srl_encoder *encoder, const srload_value *value,
                                        srload_error **err)
{
    const srl_field *field = encoder->field;
    bool is_read = srl_delete_reads(encoder->layout, field);
    if (is_read && value->kind != SRLOAD_KIND_ABSENT) {
        return put_value(encoder, value, err);
    }
    if (field->is_key) {
        return srl_refuse(err, "absent", "a delete needs every key");
    }
    /* As a key, the filler would delete another row. */
    return is_read && field->filler.kind != SRLOAD_KIND_NULL
               ? srl_refuse(err, "absent",
                            "it may be a key, which a delete needs; give it a value, or set the "
                            "option primary_key")
               : put_value(encoder, &field->filler, err);
}

static bool is_left_out(const srl_encoder *encoder, const srload_value *value, bool is_delete)
{
    const srl_field *field = encoder->field;
    bool is_absent = value->kind == SRLOAD_KIND_ABSENT;
    return is_delete ? encoder->format->is_standard && !field->is_key &&
                           (is_absent || !srl_delete_reads(encoder->layout, field))
                     : is_absent && field->is_optional;
}

static srload_status put_field(srl_encoder *encoder, size_t index, const srload_value *value,
                               bool is_delete, srload_error **err)
{
    encoder->field = &encoder->layout->fields[index];
    if (is_left_out(encoder, value, is_delete)) {
        encoder->traits |= is_delete ? 0 : SRL_ROW_HAS_ABSENT;
        return SRLOAD_OK;
    }
    srl_buf_put_span(&encoder->row, encoder->shortcuts.fields[index].prefix.text);
    srload_status status = (is_delete ? put_part_of_delete : put_value)(encoder, value, err);
    if (status == SRLOAD_OK && encoder->row.size > encoder->row_max_bytes) {
        status = srl_refuse_large_row(encoder, err);
    }
    if (status != SRLOAD_OK) {
        srl_error_blame(err, encoder->field->name.data);
    }
    return status;
}

static size_t take_shortcuts(srl_encoder *encoder, size_t index, const srload_value *values)
{
    srl_buf *row = &encoder->row;
    char *out = srl_buf_room(row, encoder->shortcuts.room_bytes);
    if (out != NULL) {
        index =
            srl_take_shortcuts(&encoder->shortcuts, index, values, &out, row->capacity - row->size);
        srl_buf_end_at(row, out);
    }
    return index;
}

static srload_status put_fields(srl_encoder *encoder, srl_span start, size_t index,
                                const srload_value *values, bool is_delete, srload_error **err)
{
    size_t count = encoder->layout->count;
    if (is_delete && encoder->layout->merge_column != NULL) {
        return srl_refuse(err, "not_representable",
                          "the server fails a load that has both a delete and a merge_condition");
    }
    srl_buf_reset(&encoder->row);
    encoder->traits = 0;
    srl_buf_put_span(&encoder->row, start);
    for (size_t i = index; (i = is_delete ? i : take_shortcuts(encoder, i, values)) < count; i++) {
        SRL_TRY(put_field(encoder, i, &values[i], is_delete, err));
    }
    return SRLOAD_OK;
}

static srload_status end_row(srl_encoder *encoder, bool is_delete, srload_error **err)
{
    srl_buf *row = &encoder->row;
    bool is_standard = encoder->format->is_standard;
    srl_buf_put_text(row, is_standard && row->size == 0 && !is_delete ? "{" : "");
    srl_buf_put_span(row, encoder->shortcuts.endings[is_delete].text);
    if (row->failed) {
        return srl_fail_nomem(err);
    }
    if (is_standard) {
        row->data[0] = '{'; /* It is a comma where the first field is left out. */
    }
    return row->size <= encoder->row_max_bytes ? SRLOAD_OK : srl_refuse_large_row(encoder, err);
}

srload_status srl_encode_rest(srl_encoder *encoder, srl_span start, size_t index,
                              const srload_value *values, bool is_delete, srload_error **err)
{
    SRL_TRY(put_fields(encoder, start, index, values, is_delete, err));
    return end_row(encoder, is_delete, err);
}

static srload_status put_other_field(srl_encoder *encoder, const srl_other_field *other,
                                     srload_error **err)
{
    static const srl_type any = {.kind = SRL_ANY};
    const srl_field field = {.type = &any, .check = srl_check_for(&any)};
    srl_buf_put_char(&encoder->row, ',');
    srl_json_put_string(&encoder->row, other->name);
    srl_buf_put_char(&encoder->row, ':');
    encoder->field = &field;
    srload_status status = put_value(encoder, &other->value, err);
    encoder->field = NULL;
    if (status != SRLOAD_OK) {
        srl_error_blame(err, srl_excerpt_of(other->name).text);
    }
    return status;
}

srload_status srl_encode_open_row(srl_encoder *encoder, const srload_value *values,
                                  const srl_buf *others, bool is_delete, srload_error **err)
{
    size_t count;
    const srl_other_field *fields = srl_other_fields(others, &count);
    if (others->failed) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(put_fields(encoder, srl_span_of(""), 0, values, is_delete, err));
    for (size_t i = 0; i < count && !(is_delete && encoder->layout->key_count > 0) &&
                       encoder->row.size <= encoder->row_max_bytes;
         i++) {
        if (fields[i].value.kind != SRLOAD_KIND_ABSENT) {
            SRL_TRY(put_other_field(encoder, &fields[i], err));
        }
    }
    return end_row(encoder, is_delete, err);
}

srload_status srl_encode_row(srl_encoder *encoder, const srload_value *values, bool is_delete,
                             srload_error **err)
{
    return srl_encode_rest(encoder, srl_span_of(""), 0, values, is_delete, err);
}

#include "format/checked.h"

#include "base/text/codec.h"
#include "base/text/text.h"
#include "format/cell_text.h"
#include "format/nested.h"

static bool is_json_number(srl_span text)
{
    srl_json_token token;
    return srl_json_parse(text, &token, NULL) == SRLOAD_OK;
}

static srload_status put_scalar(srl_buf *out, const srl_format *format, const srl_type *type,
                                const srl_cell *cell, bool is_boolean, srload_error **err)
{
    bool is_untyped = type->kind == SRL_ANY;
    if (is_boolean) {
        srl_buf_put_text(out, cell->integer != 0 ? "true" : "false");
    } else if (cell->kind == SRL_CELL_DIGITS && (!is_untyped || is_json_number(cell->text))) {
        srl_buf_put_span(out, cell->text);
    } else if (cell->kind == SRL_CELL_BYTES) {
        srl_buf_put_char(out, '"');
        srl_put_base64(out, cell->text);
        srl_buf_put_char(out, '"');
    } else if (is_untyped && (srl_cell_is_non_finite(cell) || cell->kind == SRL_CELL_DIGITS)) {
        return srl_refuse(err, "not_representable",
                          "JSON has no such number, and no column gives it a type");
    } else if (cell->kind == SRL_CELL_REAL && isfinite(cell->real) && format->write_real != NULL) {
        format->write_real(out, cell->real);
    } else {
        return srl_put_json_cell(out, cell, err);
    }
    return SRLOAD_OK;
}

srload_status srl_put_standard_value(srl_buf *out, const srl_format *format, const srl_type *type,
                                     const srl_checked *value, srload_error **err)
{
    if (value->presence != SRL_HAS_CELL) {
        srl_buf_put_text(out, "null");
    } else if (value->cell.kind == SRL_CELL_JSON) {
        srl_buf_put_span(out, value->cell.text);
    } else {
        return put_scalar(out, format, type, &value->cell, value->is_boolean, err);
    }
    return SRLOAD_OK;
}

static srload_status write_element(srl_nested_writer *writer, const srl_type *type,
                                   const srl_cell *cell, srload_error **err)
{
    if (cell->kind == SRL_CELL_JSON) {
        return srl_write_document(writer, type, cell->text, err);
    }
    /* A store reads a document's numbers as doubles before it gives a path its type. */
    bool is_quoted = (writer->enclosing_kinds & 1U << SRL_JSON) != 0 &&
                     (type->kind == SRL_DECIMAL || type->kind == SRL_LARGEINT);
    srl_buf_put(writer->out, "\"", is_quoted);
    SRL_TRY(put_scalar(writer->out, writer->format, type, cell, type->kind == SRL_BOOLEAN, err));
    srl_buf_put(writer->out, "\"", is_quoted);
    return SRLOAD_OK;
}

static srload_status write_key(srl_nested_writer *writer, const srl_type *type, const srl_cell *key,
                               srload_error **err)
{
    (void)type, (void)err;
    srl_json_put_string(writer->out, key->text);
    return SRLOAD_OK;
}

/* Checks each part of the value, and makes the cell its text in standard JSON. */
static srload_status check_nested(srl_encoder *encoder, const srl_type *type, srl_span json,
                                  srl_cell *cell, srload_error **err)
{
    static const srl_nested_syntax syntax = {.write_cell = write_element, .write_key = write_key};
    srl_buf_reset(&encoder->nested);
    SRL_TRY(srl_write_nested(encoder, &syntax, type, json, &encoder->nested, err));
    cell->kind = SRL_CELL_JSON;
    cell->text = srl_buf_span(&encoder->nested);
    return encoder->nested.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* The text is sent as it is, so parts that have a type must already be in that type's spelling. */
bool srl_fits_standard_limits(srl_encoder *encoder, const srl_type *type, srl_span text)
{
    srl_json_token value;
    srl_cell cell;
    return srl_json_parse(text, &value, NULL) == SRLOAD_OK &&
           check_nested(encoder, type, value.text, &cell, NULL) == SRLOAD_OK &&
           (type->child_count == 0 || srl_span_equals(cell.text, text));
}

static bool is_array(const srload_value *value)
{
    srl_span text =
        value->kind == SRLOAD_KIND_JSON ? srl_span_trim(srl_value_span(value)) : srl_span_of("");
    return text.size > 0 && text.data[0] == '[';
}

/* Checks an array that is given for a column which takes one value or several. */
SRL_OUT_OF_LINE static srload_status check_array_of(srl_encoder *encoder, const srl_type *type,
                                                    srl_span text, srl_cell *cell,
                                                    srload_error **err)
{
    srl_json_token array;
    srl_type item = *type;
    SRL_TRY(srl_json_parse(text, &array, err));
    return check_nested(encoder,
                        &(srl_type){.kind = SRL_ARRAY, .children = &item, .child_count = 1},
                        array.text, cell, err);
}

static inline srload_status check_value(srl_encoder *encoder, const srl_field *field,
                                        const srload_value *value, srl_checked *out,
                                        srload_error **err)
{
    const srl_type *type = field->type;
    if (value->kind != SRLOAD_KIND_NULL) {
        out->presence = SRL_HAS_CELL;
        out->is_boolean = false;
        SRL_TRY(srl_check_span(encoder->format, value, err));
        if (type->limits.accepts_arrays && is_array(value)) {
            return check_array_of(encoder, type, srl_value_span(value), &out->cell, err);
        }
        SRL_TRY(field->check(type, value, &encoder->format->layout->rules, &out->cell, err));
        if (out->cell.kind != SRL_CELL_JSON) {
            out->is_boolean = type->kind == SRL_BOOLEAN ||
                              (type->kind == SRL_ANY && value->kind == SRLOAD_KIND_BOOL);
            return SRLOAD_OK;
        }
        if (!srl_span_is_nocase(out->cell.text, "null")) {
            return check_nested(encoder, type, out->cell.text, &out->cell, err);
        }
    }
    out->presence = SRL_IS_NULL;
    return srl_check_null(field, err);
}

srload_status srl_check_field(srl_encoder *encoder, const srl_input_row *row, size_t index,
                              srl_checked *out, srload_error **err)
{
    const srl_layout *layout = encoder->format->layout;
    const srl_field *field = &layout->fields[index];
    const srload_value *value = &row->values[index];
    bool is_absent = value->kind == SRLOAD_KIND_ABSENT;
    out->presence = SRL_LEFT_OUT;
    if (row->is_delete && (is_absent || !srl_delete_reads(layout, field))) {
        return field->is_key ? srl_refuse_absent_key(err) : SRLOAD_OK;
    }
    if (is_absent) {
        if (field->absent_refusal != NULL) {
            return srl_field_refuse_absent(field, err);
        }
        encoder->traits |= SRL_ROW_HAS_ABSENT;
        if (field->is_optional) {
            return SRLOAD_OK;
        }
        value = &field->absent_value;
    }
    return check_value(encoder, field, value, out, err);
}

srload_status srl_check_other_field(srl_encoder *encoder, const srl_input_row *row, size_t index,
                                    srl_checked *out, srload_error **err)
{
    const srl_field field = {.type = &srl_any_type, .check = srl_check_for(&srl_any_type)};
    const srload_value *value = &row->others[index].value;
    out->presence = SRL_LEFT_OUT;
    return value->kind == SRLOAD_KIND_ABSENT ? SRLOAD_OK
                                             : check_value(encoder, &field, value, out, err);
}

#include "input/arrow_json.h"

#include <inttypes.h>
#include <math.h>

#include "base/text/json.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "value/wrong_type.h"

/* It holds a scalar's text, in `cell`, and says whether JSON needs quotes around it. */
typedef struct scalar_text {
    srl_arrow_digits digits;
    srl_cell cell;
    bool is_string;
} scalar_text;

static srload_status check_size(const srl_arrow_writer *writer, size_t more, srload_error **err)
{
    if (writer->out->failed) {
        return srl_fail_nomem(err);
    }
    return writer->out->size + more <= writer->max_size
               ? SRLOAD_OK
               : srl_refuse(err, "row_too_large", "the value is larger than a row may be");
}

/*
 * Returns the type of one child. If `type` is of another kind than the Arrow value, the child is
 * part of a JSON document, or else the encoder will refuse it.
 */
static const srl_type *part_type(const srl_type *type, srl_type_kind kind, size_t index)
{
    if (type == NULL || type->kind == SRL_ANY) {
        return type;
    }
    return type->kind == kind ? &type->children[index] : NULL;
}

static const srl_type *member_type(const srl_type *type, srl_span name)
{
    for (size_t i = 0; type != NULL && type->kind == SRL_STRUCT && i < type->child_count; i++) {
        if (srl_span_is_nocase(name, type->children[i].field_name)) {
            return &type->children[i];
        }
    }
    return part_type(type, SRL_MAP, 1);
}

static srload_status format_time(const srload_value *value, srl_cell *cell, srload_error **err)
{
    srl_type type = {.kind = value->kind == SRLOAD_KIND_DATE ? SRL_DATE : SRL_DATETIME};
    srload_value in_utc =
        value->kind == SRLOAD_KIND_INSTANT ? srload_datetime(value->as.i64) : *value;
    SRL_TRY(srl_check_time(&type, &in_utc, &(srl_rules){0}, cell, err));
    char *end = srl_cell_write(cell->scratch, cell);
    *end = 'Z';
    srl_cell_end_scratch(cell, end + (value->kind == SRLOAD_KIND_INSTANT));
    return SRLOAD_OK;
}

/* Formats a scalar that lies in a JSON document, where no column type applies. */
static srload_status format_document_part(const srload_value *value, scalar_text *out,
                                          srload_error **err)
{
    srl_cell *cell = &out->cell;
    out->is_string = value->kind >= SRLOAD_KIND_TEXT && value->kind != SRLOAD_KIND_DECIMAL;
    switch (value->kind) {
    case SRLOAD_KIND_NULL:
        cell->text = srl_span_of("null");
        return SRLOAD_OK;
    case SRLOAD_KIND_BOOL:
        cell->text = srl_span_of(value->as.i64 != 0 ? "true" : "false");
        return SRLOAD_OK;
    case SRLOAD_KIND_INT:
        srl_cell_end_scratch(cell, srl_write_int(cell->scratch, value->as.i64));
        return SRLOAD_OK;
    case SRLOAD_KIND_UINT:
        srl_cell_end_scratch(cell, srl_write_uint(cell->scratch, value->as.u64));
        return SRLOAD_OK;
    case SRLOAD_KIND_DOUBLE:
        srl_cell_end_scratch(cell, srl_write_double(cell->scratch, value->as.f64));
        return isfinite(value->as.f64)
                   ? SRLOAD_OK
                   : srl_refuse(err, "not_representable", "JSON has no NaN or infinity");
    case SRLOAD_KIND_BYTES:
        cell->text = srl_value_span(value);
        return srl_utf8_valid_size(cell->text) == cell->text.size
                   ? SRLOAD_OK
                   : srl_refuse(err, "invalid_utf8", "binary data in a nested value must be UTF-8");
    default:
        cell->text = srl_value_span(value);
        return srl_value_has_span(value) ? SRLOAD_OK : format_time(value, cell, err);
    }
}

/* An element is checked first, because its text could be read as another number or time. */
static srload_status format_element(const srl_type *type, const srload_value *value,
                                    const srl_rules *rules, scalar_text *out, srload_error **err)
{
    SRL_TRY(srl_check_for(type)(type, value, rules, &out->cell, err));
    srl_span text = srl_cell_spell(&out->cell);
    out->is_string = out->cell.kind != SRL_CELL_JSON;
    return type->kind == SRL_JSON && srl_span_is_nocase(text, "null")
               ? srl_refuse(err, "not_representable", "JSON's null would become SQL NULL here")
               : SRLOAD_OK;
}

/* The encoder refuses VARBINARY inside another type, whatever the value. */
static bool has_own_check(const srl_type *type)
{
    return type != NULL && type->kind != SRL_ANY && type->kind != SRL_VARBINARY;
}

static srload_status format_scalar(const srl_arrow_writer *writer, const srl_arrow_column *column,
                                   int64_t slot, const srl_type *type, scalar_text *out,
                                   srload_error **err)
{
    srload_value value;
    SRL_TRY(srl_arrow_scalar(column, slot, &out->digits, &value, err));
    if (type != NULL && value.kind != SRLOAD_KIND_NULL && column->kind == SRL_ARROW_TIME) {
        /* An instant needs its Z in a JSON column, but a DATETIME would ignore it. */
        if (type->kind == SRL_ANY && column->value_kind == SRLOAD_KIND_INSTANT) {
            return srl_refuse_kind(type, &(srload_value){.kind = SRLOAD_KIND_INSTANT}, err);
        }
        if (value.kind == SRLOAD_KIND_TEXT) {
            SRL_TRY(srl_arrow_round_nanoseconds(writer->rules, &value, err));
        }
    }
    SRL_TRY(has_own_check(type) && value.kind != SRLOAD_KIND_NULL
                ? format_element(type, &value, writer->rules, out, err)
                : format_document_part(&value, out, err));
    return check_size(writer, out->cell.text.size, err);
}

static srload_status put_scalar(const srl_arrow_writer *writer, const srl_arrow_column *column,
                                int64_t slot, const srl_type *type, srload_error **err)
{
    scalar_text scalar;
    SRL_TRY(format_scalar(writer, column, slot, type, &scalar, err));
    (scalar.is_string ? srl_json_put_string : srl_buf_put_span)(writer->out, scalar.cell.text);
    return SRLOAD_OK;
}

static srload_status put_entry(const srl_arrow_writer *writer, const srl_arrow_column *entries,
                               int64_t slot, const srl_type *type, srload_error **err)
{
    const srl_arrow_column *key = &entries->children[0];
    const srl_arrow_column *item = &entries->children[1];
    int64_t key_slot = key->array->offset + slot;
    SRL_TRY(srl_arrow_look_up(&key, &key_slot, err));
    if (key->kind >= SRL_ARROW_LIST || srl_arrow_is_null(key, key_slot)) {
        return srl_refuse(err, "not_representable", "a map's key cannot be null or nested");
    }
    scalar_text name;
    SRL_TRY(format_scalar(writer, key, key_slot, part_type(type, SRL_MAP, 0), &name, err));
    srl_json_put_string(writer->out, name.cell.text);
    srl_buf_put_char(writer->out, ':');
    return srl_arrow_put_json(writer, item, item->array->offset + slot,
                              member_type(type, name.cell.text), err);
}

srload_status srl_arrow_find_items(const srl_arrow_column *column, int64_t slot, int64_t *start,
                                   int64_t *end, srload_error **err)
{
    const void *const *buffers = column->array->buffers;
    if (column->kind == SRL_ARROW_FIXED_LIST) {
        *start = slot * column->width;
        *end = *start + column->width;
    } else {
        *start = srl_arrow_int(buffers[1], column->width, slot);
        *end = column->kind == SRL_ARROW_LIST_VIEW
                   ? (int64_t)((uint64_t)*start +
                               (uint64_t)srl_arrow_int(buffers[2], column->width, slot))
                   : srl_arrow_int(buffers[1], column->width, slot + 1);
    }
    return *start >= 0 && *end >= *start && *end <= column->children[0].array->length
               ? SRLOAD_OK
               : srl_refuse_arrow(err, "a list lies outside its items");
}

static srload_status put_items(const srl_arrow_writer *writer, const srl_arrow_column *column,
                               int64_t slot, const srl_type *type, srload_error **err)
{
    const srl_arrow_column *items = &column->children[0];
    bool is_map = column->kind == SRL_ARROW_MAP;
    int64_t start;
    int64_t end;
    SRL_TRY(srl_arrow_find_items(column, slot, &start, &end, err));
    srl_buf_put_char(writer->out, is_map ? '{' : '[');
    for (int64_t i = start; i < end; i++) {
        int64_t item = items->array->offset + i;
        srl_buf_put(writer->out, ",", i > start);
        srload_status status =
            is_map ? put_entry(writer, items, item, type, err)
                   : srl_arrow_put_json(writer, items, item, part_type(type, SRL_ARRAY, 0), err);
        if (status != SRLOAD_OK) {
            srl_error_prefix(err, "element %" PRId64, i - start);
            return status;
        }
    }
    srl_buf_put_char(writer->out, is_map ? '}' : ']');
    return SRLOAD_OK;
}

static srload_status put_fields(const srl_arrow_writer *writer, const srl_arrow_column *column,
                                int64_t slot, const srl_type *type, srload_error **err)
{
    srl_buf_put_char(writer->out, '{');
    for (size_t i = 0; i < column->child_count; i++) {
        const srl_arrow_column *field = &column->children[i];
        srl_span name = srl_span_of(field->name);
        srl_buf_put(writer->out, ",", i > 0);
        srl_json_put_string(writer->out, name);
        srl_buf_put_char(writer->out, ':');
        srload_status status = srl_arrow_put_json(writer, field, field->array->offset + slot,
                                                  member_type(type, name), err);
        if (status != SRLOAD_OK) {
            srl_error_prefix(err, "key \"%s\"", srl_excerpt_of(name).text);
            return status;
        }
    }
    srl_buf_put_char(writer->out, '}');
    return SRLOAD_OK;
}

srload_status srl_arrow_put_json(const srl_arrow_writer *writer, const srl_arrow_column *column,
                                 int64_t slot, const srl_type *type, srload_error **err)
{
    SRL_TRY(srl_arrow_look_up(&column, &slot, err));
    if (column->kind < SRL_ARROW_LIST || srl_arrow_is_null(column, slot)) {
        return put_scalar(writer, column, slot, type, err);
    }
    SRL_TRY((column->kind == SRL_ARROW_STRUCT ? put_fields : put_items)(writer, column, slot, type,
                                                                        err));
    return check_size(writer, 0, err);
}

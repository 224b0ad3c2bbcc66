#include "input/json_row.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "input/op.h"

srload_status srl_json_row_init(srl_json_row *row, const srl_layout *layout, srload_error **err)
{
    row->layout = layout;
    row->column_names = srl_envelope_column_names(layout);
    row->values = srl_alloc(layout->count, sizeof *row->values);
    row->predictions = srl_alloc(layout->count + 1, sizeof *row->predictions);
    return row->values != NULL && row->predictions != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_json_row_free(srl_json_row *row)
{
    srl_free(row->values);
    srl_free(row->predictions);
    srl_buf_free(&row->strings);
    srl_buf_free(&row->others);
    srl_buf_free(&row->dropped);
}

size_t srl_json_row_bytes(const srl_json_row *row)
{
    return row->strings.capacity + row->others.capacity + row->dropped.capacity;
}

static srload_status decode_bytes(srl_json_row *row, srload_value *value, srload_error **err)
{
    /* Unescaped text is the last thing in `strings`, and is decoded where it stands. */
    srl_buf *strings = &row->strings;
    size_t size = value->size;
    if ((const char *)value->as.ptr + size != strings->data + strings->size) {
        srl_buf_put(strings, value->as.ptr, size);
    }
    char *text = strings->data + strings->size - size;
    if (!srl_decode_base64(text, &size)) {
        return srl_refuse(err, "invalid_base64", "in JSON, VARBINARY must be padded base64");
    }
    *value = srload_bytes(text, size);
    return SRLOAD_OK;
}

static srload_status set_value(srl_json_row *row, size_t index, srload_value value,
                               srload_error **err)
{
    const srl_field *field = &row->layout->fields[index];
    srload_status status = SRLOAD_OK;
    if (row->values[index].kind != SRLOAD_KIND_ABSENT) {
        status = srl_refuse(err, "duplicate_field", "the object has two fields for it");
    } else if (field->type->kind == SRL_VARBINARY && value.kind == SRLOAD_KIND_TEXT) {
        status = decode_bytes(row, &value, err);
    }
    if (status != SRLOAD_OK) {
        srl_error_blame(err, field->name.data);
    }
    row->values[index] = value;
    return status;
}

srload_status srl_refuse_unknown_field(const srl_layout *layout, srl_span name, srload_error **err)
{
    if (err == NULL) {
        return SRLOAD_ERR_ROW;
    }
    char column[SRL_NAME_MAX_BYTES + 8];
    srl_printable(column, sizeof column, name);
    const srl_column *unlisted = srl_layout_column_of(layout, name);
    if (unlisted != NULL) {
        bool is_computed =
            unlisted->generated_from != NULL || srl_layout_expression(layout, unlisted) != NULL;
        *err = srl_error_new("unknown_field", "%s",
                             is_computed ? "the server computes it"
                                         : "it is not in the option columns");
    } else {
        srl_nearest nearest = {.word = column};
        for (size_t i = 0; i < layout->count; i++) {
            srl_nearest_consider(&nearest, layout->fields[i].name.data);
        }
        *err = srl_error_new("unknown_field", "the sink has no such column (the nearest is `%s`)",
                             nearest.best != NULL ? nearest.best : "");
    }
    srl_error_suffix(err, "; set ignore_unknown_fields=true to drop the field");
    srl_error_blame(err, column);
    return SRLOAD_ERR_ROW;
}

bool srl_json_row_record_unknown(srl_json_row *row, srl_span name)
{
    row->has_unknown = true;
    row->unknown_names |= srl_envelope_name(name);
    return !row->layout->options.ignore_unknown_fields && !row->layout->schema.takes_other_fields;
}

srload_status srl_json_row_add_other(srl_json_row *row, srl_span name, srload_value value,
                                     srload_error **err)
{
    if (!srl_layout_passes(row->layout, name) || srl_utf8_valid_size(name) < name.size) {
        return srl_refuse_unknown_field(row->layout, name, err);
    }
    srl_buf_put(&row->others, &(srl_other_field){name, value}, sizeof(srl_other_field));
    return SRLOAD_OK;
}

/* A plain `null` means SQL NULL, so a returned row lists the columns that hold JSON's null. */
static srload_status read_json_nulls(srl_json_row *row, srl_span list, srload_error **err)
{
    srl_json_reader reader = srl_json_read(list);
    srl_json_token name;
    srl_json_enter(&reader, '[');
    while (srl_json_next(&reader, NULL, &name)) {
        size_t index;
        if (name.kind != SRL_JSON_STRING ||
            !srl_index_find(&row->layout->index, srl_json_string(&name, &row->strings), &index) ||
            row->layout->fields[index].type->kind != SRL_JSON) {
            return srl_refuse(err, "unknown_field",
                              SRL_JSON_NULL_NAME " must list JSON columns, not %s",
                              srl_excerpt_of(name.text).text);
        }
        SRL_TRY(set_value(row, index, srload_json("null", 4), err));
    }
    return srl_json_finish(&reader, err);
}

SRL_RARE static srload_status check_outline(const srl_json_row *row, srl_span object,
                                            srload_error **err)
{
    srl_outline outline = srl_json_row_outline(row);
    SRL_TRY(srl_outline_add_json(&outline, srl_span_without_bom(object), err));
    return srl_outline_check(&outline, err);
}

bool srl_json_row_pad(srl_json_row *row, srl_span *object)
{
    /* A larger object is mostly long values, on which a copy would waste time and memory. */
    size_t copy_size = object->size <= 64 << 10 ? object->size + SRL_WINDOW_BYTES : 0;

    /* Reserve room for the whole text, so that `strings` never moves under the values. */
    srl_buf_reset(&row->strings);
    char *copy = srl_buf_room(&row->strings, copy_size + object->size);
    if (copy == NULL || copy_size == 0) {
        return false;
    }
    memset(copy + object->size, 0, SRL_WINDOW_BYTES);
    object->data = memcpy(copy, object->data, object->size);
    row->strings.size = copy_size;
    return true;
}

srload_status srl_json_row_read(srl_json_row *row, srl_span object, srload_error **err)
{
    const srl_layout *layout = row->layout;
    srl_json_row_clear(row);

    srl_span text = srl_span_without_bom(object);
    bool is_padded = srl_json_row_pad(row, &text);
    if (row->strings.failed) {
        return srl_fail_nomem(err);
    }
    srl_json_reader reader = srl_json_read_row(text);
    srl_json_token key;
    srl_json_token token;
    size_t last = layout->count;

    for (;;) {
        if (is_padded &&
            srl_read_predicted_members(row->predictions, layout->count, &reader, &row->strings,
                                       row->values, &last) &&
            !row->has_unknown) {
            return SRLOAD_OK;
        }
        const char *prefix = reader.at;
        if (!srl_json_next(&reader, &key, &token)) {
            SRL_TRY(srl_json_finish(&reader, err));
            return srl_json_row_may_be_envelope(row, last < layout->count)
                       ? check_outline(row, object, err)
                       : SRLOAD_OK;
        }
        srl_span name = srl_json_string(&key, &row->strings);
        size_t index = row->predictions[last].next;
        if ((index < layout->count && srl_span_equals(name, layout->fields[index].name)) ||
            srl_layout_find_member(layout, name, &index)) {
            const srl_type *type = layout->fields[index].type;
            SRL_TRY(set_value(row, index, srl_json_value(&token, type, &row->strings), err));
            srl_predict_member(row->predictions, layout, last,
                               (srl_span){prefix, (size_t)(token.text.data - prefix)}, index);
            last = index;
        } else if (srl_span_is_nocase(name, SRL_OP_NAME)) {
            SRL_TRY(srl_op_check_allowed(layout, row->has_op, err));
            SRL_TRY(srl_op_read_json(token.text, &row->is_delete, err));
            row->has_op = true;
        } else if (srl_span_is_nocase(name, SRL_JSON_NULL_NAME)) {
            SRL_TRY(read_json_nulls(row, token.text, err));
        } else if (srl_json_row_record_unknown(row, name)) {
            SRL_TRY(check_outline(row, object, err));
            return srl_refuse_unknown_field(layout, name, err);
        } else if (!layout->options.ignore_unknown_fields) {
            SRL_TRY(srl_json_row_add_other(row, name, srload_json(token.text.data, token.text.size),
                                           err));
        } else {
            srl_buf_put(&row->dropped, &name, sizeof name);
        }
    }
}

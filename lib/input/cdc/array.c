#include "input/cdc/array.h"

#include "base/text/codec.h"
#include "input/cdc/placeholder.h"
#include "input/cdc/value.h"

/* In a JSON or string column, an item becomes what a string column would get. */
static const srl_type *item_type_of(const srl_type *type)
{
    static const srl_type text = {.kind = SRL_VARCHAR};
    return type->kind == SRL_ARRAY ? &type->children[0] : &text;
}

static bool has_items_to_convert(const srl_type *type, srl_cdc_kind kind)
{
    if (kind == SRL_CDC_JSON || kind >= SRL_CDC_LATIN1) {
        return false;
    }
    if (type->kind == SRL_ARRAY) {
        return kind != SRL_CDC_UNKNOWN || item_type_of(type)->kind != SRL_VARCHAR;
    }
    return srl_cdc_is_encoded(kind) && (type->kind == SRL_JSON || type->kind == SRL_VARCHAR ||
                                        type->kind == SRL_CHAR || type->kind == SRL_ANY);
}

static void put_time(srl_buf *out, srl_cell_kind kind, int64_t count)
{
    srl_cell cell = {.kind = kind, .integer = count};
    srl_json_put_string(out, srl_cell_spell(&cell));
}

static srload_status put_item(srl_buf *out, const srl_type *type, const srl_json_token *token,
                              const srload_value *item, srload_error **err)
{
    char digits[SRL_DIGITS_MAX];
    switch (item->kind) {
    case SRLOAD_KIND_NULL:
        srl_buf_put_text(out, "null");
        break;
    case SRLOAD_KIND_BOOL:
        srl_buf_put_text(out, item->as.i64 != 0 ? "true" : "false");
        break;
    case SRLOAD_KIND_UINT:
        srl_buf_put(out, digits, (size_t)(srl_write_uint(digits, item->as.u64) - digits));
        break;
    case SRLOAD_KIND_DECIMAL:
        srl_buf_put_span(out, srl_value_span(item));
        break;
    case SRLOAD_KIND_DATE:
        put_time(out, SRL_CELL_DATE, item->as.i64);
        break;
    case SRLOAD_KIND_DATETIME:
        put_time(out, SRL_CELL_DATETIME, item->as.i64);
        break;
    case SRLOAD_KIND_BYTES:
        srl_buf_put_char(out, '"');
        srl_put_base64(out, srl_value_span(item));
        srl_buf_put_char(out, '"');
        break;
    case SRLOAD_KIND_TEXT:
        if (type->kind == SRL_JSON) {
            srl_json_token document;
            SRL_TRY(srl_json_parse(srl_value_span(item), &document, err));
            srl_buf_put_span(out, document.text);
        } else {
            srl_json_put_string(out, srl_value_span(item));
        }
        break;
    default:
        srl_buf_put_span(out, token->text); /* It says the same as the value. */
    }
    return SRLOAD_OK;
}

static srload_status put_array(srl_cdc_conversion how, srl_span array, srl_buf *out,
                               srload_error **err)
{
    how.type = item_type_of(how.type);
    size_t kept_size = how.strings->size;
    srl_json_reader reader = srl_json_read(array);
    srl_json_enter(&reader, '[');
    srl_buf_put_char(out, '[');
    size_t count = 0;
    for (srl_json_token token; srl_json_next(&reader, NULL, &token); count++) {
        srl_buf_put(out, ",", count > 0);
        srload_value item;
        if (token.kind == SRL_JSON_ARRAY && has_items_to_convert(how.type, how.encoding.kind)) {
            SRL_TRY(put_array(how, token.text, out, err));
        } else {
            SRL_TRY(srl_cdc_convert(&how, &token, &item, err));
            SRL_TRY(put_item(out, how.type, &token, &item, err));
            how.strings->size = kept_size;
        }
    }
    srl_buf_put_char(out, ']');
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

srload_status srl_cdc_convert_array(const srl_cdc_conversion *how, const srl_json_token *array,
                                    srl_buf *out, srload_value *value, srload_error **err)
{
    if (!has_items_to_convert(how->type, how->encoding.kind) ||
        srl_cdc_is_placeholder(array->text)) {
        return srl_cdc_convert(how, array, value, err);
    }
    srl_buf_reset(out);
    SRL_TRY(put_array(*how, array->text, out, err));
    *value = srload_json(out->data, out->size);
    return SRLOAD_OK;
}

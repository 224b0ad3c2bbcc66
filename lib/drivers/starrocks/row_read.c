/* Reads Stream Load's JSON and CSV rows back. */
#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "drivers/starrocks/row_format.h"
#include "format/decoder.h"

static void read_csv_values(srl_decoder *decoder, srl_span row)
{
    srl_span separator = srl_stream_load_of(decoder->format)->separator;
    size_t count = decoder->format->layout->count;
    const char *end = row.data + row.size;
    for (size_t i = 0; i <= count; i++) {
        const char *found =
            memmem(row.data, (size_t)(end - row.data), separator.data, separator.size);
        srl_span text = {row.data, (size_t)((found != NULL ? found : end) - row.data)};
        if (i == count) {
            srl_decoder_set_op(decoder, text);
        } else if (srl_span_equals(text, srl_span_of(SRL_CSV_NULL))) {
            decoder->values[i] = srload_null();
        } else {
            decoder->values[i] = srload_text(text.data, text.size);
        }
        if (found == NULL) {
            return;
        }
        row.data = found + separator.size;
    }
}

/* Returns a value's text without the quotes of a JSON string. It does not undo escapes. */
static srl_span unquoted(const srload_value *value)
{
    srl_span text = srl_value_span(value);
    bool is_quoted = value->kind == SRLOAD_KIND_JSON && text.data[0] == '"';
    return is_quoted ? (srl_span){text.data + 1, text.size - 2} : text;
}

void srl_stream_load_read_values(srl_decoder *decoder, srl_span row)
{
    const srl_layout *layout = decoder->format->layout;
    (srl_stream_load_of(decoder->format)->is_csv ? read_csv_values : srl_read_json_values)(decoder,
                                                                                           row);
    for (size_t i = 0; i < layout->count; i++) {
        srload_value *value = &decoder->values[i];
        if (layout->fields[i].absent_expression != NULL && srl_value_has_span(value) &&
            srl_span_equals(unquoted(value), srl_span_of(SRL_DEFAULT_MARKER))) {
            *value = srload_absent();
        }
    }
}

static void put_csv_scalar(const srl_decoder *decoder, const srl_type *type, srl_span text,
                           srl_buf *out)
{
    bool is_number = type->kind >= SRL_BOOLEAN && type->kind <= SRL_DECIMAL && text.size > 0 &&
                     srl_is_digit(text.data[text.size - 1]);

    /* A JSON row has these two as strings, so that no reader takes them through a double. */
    bool is_quoted = srl_stream_load_of(decoder->format)->stands_for_json &&
                     (type->kind == SRL_LARGEINT || type->kind == SRL_DECIMAL);
    if ((is_number && !is_quoted) || type->kind == SRL_JSON) {
        srl_buf_put_span(out, text);
    } else {
        srl_json_put_string(out, text);
    }
}

/* A row from a spool file may hold anything, so nothing here reads past the end of `rest`. */
static bool is_at(const srl_span *rest, char byte)
{
    return rest->size > 0 && rest->data[0] == byte;
}

static srl_span take_bytes(srl_span *rest, size_t count)
{
    srl_span taken = {rest->data, SRL_MIN(count, rest->size)};
    *rest = (srl_span){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

/* Takes one element of a CSV array or map. Within quotes, a quote is doubled. */
static srl_span take_csv_element(srl_span *rest, srl_buf *scratch)
{
    if (!is_at(rest, '"')) {
        size_t size = 0;
        while (size < rest->size && strchr(",:]}", rest->data[size]) == NULL) {
            size++;
        }
        return take_bytes(rest, size);
    }
    scratch->size = 0;
    for (take_bytes(rest, 1); rest->size > 0; srl_buf_put_span(scratch, take_bytes(rest, 1))) {
        if (is_at(rest, '"') && (take_bytes(rest, 1), !is_at(rest, '"'))) {
            break;
        }
    }
    return srl_buf_span(scratch);
}

static void put_csv_nested(srl_decoder *decoder, const srl_type *type, srl_span *rest, srl_buf *out)
{
    srl_buf *scratch = &decoder->scratch;
    if (rest->size >= 2 && memcmp(rest->data, "nu", 2) == 0) {
        srl_buf_put_span(out, take_csv_element(rest, scratch));
    } else if (type->child_count == 0) {
        put_csv_scalar(decoder, type, take_csv_element(rest, scratch), out);
    } else {
        char closing = type->kind == SRL_ARRAY ? ']' : '}';
        while (rest->size > 0 && !is_at(rest, closing)) {
            srl_buf_put_span(out,
                             take_bytes(rest, 1)); /* This is the opening bracket or a comma. */
            if (is_at(rest, closing)) {
                break;
            }
            if (type->kind == SRL_MAP) {
                srl_json_put_string(out, take_csv_element(rest, scratch));
                srl_buf_put_span(out, take_bytes(rest, 1));
            }
            put_csv_nested(decoder, &type->children[type->child_count - 1], rest, out);
        }
        srl_buf_put_span(out, take_bytes(rest, 1));
    }
}

static void put_hex_as_base64(srl_buf *out, srl_span hex, srl_buf *scratch)
{
    scratch->size = 0;
    srl_buf_put_span(scratch, hex);
    srl_decode_hex(scratch->data, &scratch->size);
    srl_buf_put_char(out, '"');
    srl_put_base64(out, srl_buf_span(scratch));
    srl_buf_put_char(out, '"');
}

static void put_value(srl_decoder *decoder, const srl_type *type, const srload_value *value,
                      srl_buf *out)
{
    if (value->kind == SRLOAD_KIND_NULL) {
        srl_buf_put_text(out, "null");
        return;
    }
    srl_span text = srl_value_span(value);
    if (type->kind == SRL_VARBINARY) {
        put_hex_as_base64(out, unquoted(value), &decoder->scratch);
    } else if (value->kind == SRLOAD_KIND_JSON) {
        srl_buf_put_span(out, text);
    } else if (srl_type_is_nested(type)) {
        put_csv_nested(decoder, type, &text, out);
    } else {
        put_csv_scalar(decoder, type, text, out);
    }
}

static void put_name(srl_buf *out, srl_span name, size_t object_start)
{
    srl_buf_put_text(out, out->size > object_start ? "," : "");
    srl_json_put_string(out, name);
    srl_buf_put_char(out, ':');
}

void srl_stream_load_read_json(srl_decoder *decoder, srl_span row, srl_buf *out)
{
    const srl_layout *layout = decoder->format->layout;
    srl_decode_values(decoder, row);
    srl_buf json_nulls = {0};
    srl_buf_put_char(out, '{');
    size_t start = out->size;

    for (size_t i = 0; i < layout->count && !decoder->scratch.failed; i++) {
        const srl_field *field = &layout->fields[i];
        const srload_value *value = &decoder->values[i];
        if (value->kind == SRLOAD_KIND_ABSENT) {
            continue;
        }
        if (value->kind == SRLOAD_KIND_TEXT && field->type->kind == SRL_JSON &&
            srl_span_is_nocase(srl_value_span(value), "null")) {
            srl_buf_put_char(&json_nulls, json_nulls.size == 0 ? '[' : ',');
            srl_json_put_string(&json_nulls, field->name);
        } else {
            put_name(out, field->name, start);
            put_value(decoder, field->type, value, out);
        }
    }
    if (json_nulls.size > 0) {
        put_name(out, srl_span_of(SRL_JSON_NULL_NAME), start);
        srl_buf_put_span(out, srl_buf_span(&json_nulls));
        srl_buf_put_char(out, ']');
    }
    if (decoder->is_delete) {
        put_name(out, srl_span_of(SRL_OP_NAME), start);
        srl_buf_put_char(out, '1');
    }
    srl_buf_put_char(out, '}');
    out->failed |= decoder->scratch.failed || json_nulls.failed;
    srl_buf_free(&json_nulls);
}

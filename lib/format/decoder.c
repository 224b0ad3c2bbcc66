#include "format/decoder.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"
#include "format/encoder.h"
#include "value/json_value.h"

srload_status srl_decoder_init(srl_decoder *decoder, const srl_layout *layout,
                               const srl_format *format, srload_error **err)
{
    *decoder = (srl_decoder){.layout = layout,
                             .format = format,
                             .parts = srl_alloc(layout->count + 1, sizeof(srl_span)),
                             .values = srl_alloc(layout->count, sizeof(srload_value))};
    return decoder->parts != NULL && decoder->values != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_decoder_free(srl_decoder *decoder)
{
    srl_free(decoder->parts);
    srl_free(decoder->values);
    srl_buf_free(&decoder->scratch);
}

static bool is_csv(const srl_decoder *decoder)
{
    return decoder->format->kind == SRL_FORMAT_CSV;
}

static void split_csv(srl_decoder *decoder, srl_span row)
{
    srl_span separator = decoder->format->separator;
    const char *end = row.data + row.size;
    for (size_t i = 0; i <= decoder->layout->count; i++) {
        const char *found =
            memmem(row.data, (size_t)(end - row.data), separator.data, separator.size);
        decoder->parts[i] =
            (srl_span){row.data, (size_t)((found != NULL ? found : end) - row.data)};
        if (found == NULL) {
            return;
        }
        row.data = found + separator.size;
    }
}

/* As the server does it: names match exactly, and the first of two wins. */
static void split_json(srl_decoder *decoder, srl_span row)
{
    const srl_layout *layout = decoder->layout;
    srl_json_reader reader = srl_json_read_row(row);
    srl_json_token key;
    srl_json_token value;

    while (srl_json_next(&reader, &key, &value)) {
        decoder->scratch.size = 0;
        srl_span name = srl_json_string(&key, &decoder->scratch);
        size_t place;
        if (srl_span_equals(name, srl_span_of(SRL_OP_NAME))) {
            place = layout->count;
        } else if (!srl_index_find(&layout->index, name, &place) ||
                   !srl_span_equals(name, layout->fields[place].name)) {
            continue;
        }
        if (decoder->parts[place].data == NULL) {
            decoder->parts[place] = value.text;
        }
    }
}

/* A part without the quotes that JSON puts around text which needs no escapes. */
static srl_span unquoted(const srl_decoder *decoder, srl_span part)
{
    bool is_quoted = !is_csv(decoder) && part.size >= 2 && part.data[0] == '"';
    return is_quoted ? (srl_span){part.data + 1, part.size - 2} : part;
}

/* Fills `parts`, and returns the text of __op. */
static srl_span split(srl_decoder *decoder, srl_span row)
{
    size_t count = decoder->layout->count;
    memset(decoder->parts, 0, (count + 1) * sizeof *decoder->parts);
    srl_buf_reset(&decoder->scratch);
    (is_csv(decoder) ? split_csv : split_json)(decoder, row);
    srl_span op = decoder->parts[count];
    return op.data != NULL ? unquoted(decoder, op) : srl_span_of("0");
}

static bool is_null(const srl_decoder *decoder, srl_span part)
{
    return srl_span_equals(part, srl_span_of(is_csv(decoder) ? SRL_CSV_NULL : "null"));
}

/* Whether a part is missing, a delete's filler, or the marker of a DEFAULT. */
static bool is_not_given(const srl_decoder *decoder, size_t index)
{
    const srl_field *field = &decoder->layout->fields[index];
    srl_span part = decoder->parts[index];
    return part.data == NULL ||
           (decoder->is_delete && !field->is_key && decoder->layout->key_count > 0) ||
           (field->absent_expression != NULL &&
            srl_span_equals(unquoted(decoder, part), srl_span_of(SRL_DEFAULT_MARKER)));
}

static void put_csv_scalar(srl_buf *out, const srl_type *type, srl_span text)
{
    bool is_number = type->kind >= SRL_BOOLEAN && type->kind <= SRL_DECIMAL && text.size > 0 &&
                     srl_is_digit(text.data[text.size - 1]);
    if (is_number || type->kind == SRL_JSON) {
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

/* Of a CSV array or map. Within quotes, a quote is doubled. */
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

static void put_csv_nested(srl_buf *out, const srl_type *type, srl_span *rest, srl_buf *scratch)
{
    if (rest->size >= 2 && memcmp(rest->data, "nu", 2) == 0) {
        srl_buf_put_span(out, take_csv_element(rest, scratch));
    } else if (type->child_count == 0) {
        put_csv_scalar(out, type, take_csv_element(rest, scratch));
    } else {
        char closing = type->kind == SRL_ARRAY ? ']' : '}';
        while (rest->size > 0 && !is_at(rest, closing)) {
            srl_buf_put_span(out, take_bytes(rest, 1)); /* The opening bracket, or a comma. */
            if (is_at(rest, closing)) {
                break;
            }
            if (type->kind == SRL_MAP) {
                srl_json_put_string(out, take_csv_element(rest, scratch));
                srl_buf_put_span(out, take_bytes(rest, 1));
            }
            put_csv_nested(out, &type->children[type->child_count - 1], rest, scratch);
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

static void put_part(srl_decoder *decoder, const srl_type *type, srl_span part, srl_buf *out)
{
    if (is_null(decoder, part)) {
        srl_buf_put_text(out, "null");
    } else if (type->kind == SRL_VARBINARY) {
        put_hex_as_base64(out, unquoted(decoder, part), &decoder->scratch);
    } else if (!is_csv(decoder)) {
        srl_buf_put_span(out, part);
    } else if (srl_type_is_nested(type)) {
        put_csv_nested(out, type, &part, &decoder->scratch);
    } else {
        put_csv_scalar(out, type, part);
    }
}

static void put_name(srl_buf *out, srl_span name, size_t object_start)
{
    srl_buf_put_text(out, out->size > object_start ? "," : "");
    srl_json_put_string(out, name);
    srl_buf_put_char(out, ':');
}

void srl_decode_to_json(srl_decoder *decoder, srl_span row, srl_buf *out)
{
    if (decoder->format->is_standard) {
        srl_buf_put_span(out, row);
        return;
    }
    const srl_layout *layout = decoder->layout;
    decoder->is_delete = srl_span_is(split(decoder, row), "1");
    srl_buf json_nulls = {0};
    srl_buf_put_char(out, '{');
    size_t start = out->size;

    for (size_t i = 0; i < layout->count && !decoder->scratch.failed; i++) {
        const srl_field *field = &layout->fields[i];
        srl_span part = decoder->parts[i];
        if (is_not_given(decoder, i)) {
            continue;
        }
        if (is_csv(decoder) && field->type->kind == SRL_JSON && srl_span_is(part, "null")) {
            srl_buf_put_char(&json_nulls, json_nulls.size == 0 ? '[' : ',');
            srl_json_put_string(&json_nulls, field->name);
        } else {
            put_name(out, field->name, start);
            put_part(decoder, field->type, part, out);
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

/* Room for the whole row, so that the scratch never moves under what points into it. */
static bool has_scratch_for(srl_decoder *decoder, srl_span row)
{
    decoder->scratch.size = 0;
    return srl_buf_room(&decoder->scratch, row.size) != NULL && !decoder->scratch.failed;
}

bool srl_decode_texts(srl_decoder *decoder, srl_span row)
{
    decoder->is_delete = srl_span_is(split(decoder, row), "1");
    if (!has_scratch_for(decoder, row)) {
        return false;
    }
    for (size_t i = 0; i < decoder->layout->count; i++) {
        srl_span *part = &decoder->parts[i];
        if (is_not_given(decoder, i) || is_null(decoder, *part)) {
            *part = (srl_span){0};
        } else if (!is_csv(decoder) && part->data[0] == '"') {
            srl_json_token string = {SRL_JSON_STRING, memchr(part->data, '\\', part->size) != NULL,
                                     *part};
            *part = srl_json_string(&string, &decoder->scratch);
        }
    }
    return true;
}

bool srl_decode_is_absent(srl_decoder *decoder, srl_span row, size_t place)
{
    split(decoder, row);
    return is_not_given(decoder, place);
}

static srload_value value_of_part(srl_decoder *decoder, const srl_type *type, srl_span part)
{
    srl_json_token token;
    if (part.data == NULL) {
        return srload_null();
    }
    if (is_csv(decoder)) {
        return srload_text(part.data, part.size);
    }
    srl_json_parse(part, &token, NULL);
    return srl_json_value(&token, type, &decoder->scratch);
}

bool srl_decode_key(srl_decoder *decoder, srl_span row, bool *is_delete, srl_buf *key)
{
    const srl_layout *layout = decoder->layout;
    srl_span op = split(decoder, row);
    *is_delete = !srl_span_is(op, "0");

    if (!has_scratch_for(decoder, row)) {
        *is_delete = true;
        return false;
    }
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->fields[i].is_key) {
            decoder->values[i] = value_of_part(decoder, layout->fields[i].type, decoder->parts[i]);
        }
    }
    return (!*is_delete || srl_span_is(op, "1")) && srl_spell_key(layout, decoder->values, key);
}

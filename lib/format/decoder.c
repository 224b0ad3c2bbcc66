#include "format/decoder.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "value/json_value.h"

srload_status srl_decoder_init(srl_decoder *decoder, const srl_format *format, srload_error **err)
{
    size_t count = format->layout->count;
    *decoder = (srl_decoder){.format = format,
                             .values = srl_alloc(count, sizeof(srload_value)),
                             .texts = srl_alloc(count, sizeof(srl_span))};
    return decoder->values != NULL && decoder->texts != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_decoder_free(srl_decoder *decoder)
{
    srl_free(decoder->values);
    srl_free(decoder->texts);
    srl_buf_free(&decoder->converted);
    srl_buf_free(&decoder->scratch);
}

void srl_decoder_set_op(srl_decoder *decoder, srl_span op)
{
    decoder->is_delete = srl_span_is_nocase(op, "1");
    decoder->has_unknown_op = !decoder->is_delete && !srl_span_is_nocase(op, "0");
}

void srl_read_json_values(srl_decoder *decoder, srl_span object)
{
    const srl_layout *layout = decoder->format->layout;
    srl_json_reader reader = srl_json_read_row(object);
    bool has_op = false;
    for (srl_json_token key, value; srl_json_next(&reader, &key, &value);) {
        decoder->scratch.size = 0;
        srl_span name = srl_json_string(&key, &decoder->scratch);
        srl_span text = value.text;
        size_t place;
        if (!has_op && srl_span_equals(name, srl_span_of(SRL_OP_NAME))) {
            has_op = true;
            srl_decoder_set_op(decoder, value.kind == SRL_JSON_STRING
                                            ? (srl_span){text.data + 1, text.size - 2}
                                            : text);
        } else if (srl_index_find(&layout->index, name, &place) &&
                   srl_span_equals(name, layout->fields[place].name) &&
                   decoder->values[place].kind == SRLOAD_KIND_ABSENT) {
            decoder->values[place] =
                value.kind == SRL_JSON_NULL ? srload_null() : srload_json(text.data, text.size);
        }
    }
}

void srl_decode_to_json(srl_decoder *decoder, srl_span row, srl_buf *out)
{
    srl_buf_reset(&decoder->scratch);
    decoder->format->ops->read_json(decoder, row, out);
}

static void clear_values(srl_decoder *decoder)
{
    for (size_t i = 0; i < decoder->format->layout->count; i++) {
        decoder->values[i] = srload_absent();
    }
    decoder->is_delete = decoder->has_unknown_op = false;
}

bool srl_decode_values(srl_decoder *decoder, srl_span row)
{
    const srl_row_format *ops = decoder->format->ops;
    const srl_layout *layout = decoder->format->layout;
    srl_buf *converted = &decoder->converted;
    srl_buf_reset(converted);
    srl_buf_reset(&decoder->scratch);
    if (ops->read_values != NULL) {
        clear_values(decoder);
        ops->read_values(decoder, row);
    } else {
        ops->read_json(decoder, row, converted);
        clear_values(decoder);
        srl_read_json_values(decoder, srl_buf_span(converted));
    }
    for (size_t i = 0; decoder->is_delete && i < layout->count; i++) {
        if (!srl_delete_reads(layout, &layout->fields[i])) {
            decoder->values[i] = srload_absent();
        }
    }
    decoder->scratch.failed |= converted->failed;
    return !decoder->scratch.failed;
}

/* Also makes room for all the row's text, so that the scratch never moves while it is filled. */
static bool decode_with_room(srl_decoder *decoder, srl_span row)
{
    bool is_decoded = srl_decode_values(decoder, row);
    decoder->scratch.size = 0;
    return is_decoded &&
           srl_buf_room(&decoder->scratch, row.size + decoder->converted.size) != NULL;
}

bool srl_decode_texts(srl_decoder *decoder, srl_span row)
{
    if (!decode_with_room(decoder, row)) {
        return false;
    }
    for (size_t i = 0; i < decoder->format->layout->count; i++) {
        const srload_value *value = &decoder->values[i];
        srl_span text = srl_value_has_span(value) ? srl_value_span(value) : (srl_span){0};
        if (value->kind == SRLOAD_KIND_JSON && text.size > 0 && text.data[0] == '"') {
            bool has_escapes = memchr(text.data, '\\', text.size) != NULL;
            text = srl_json_string(&(srl_json_token){SRL_JSON_STRING, has_escapes, text},
                                   &decoder->scratch);
        }
        decoder->texts[i] = text;
    }
    return true;
}

bool srl_decode_key(srl_decoder *decoder, srl_span row, bool *is_delete, srl_buf *key)
{
    const srl_layout *layout = decoder->format->layout;
    *is_delete = true;
    if (!decode_with_room(decoder, row) || decoder->has_unknown_op) {
        return false;
    }
    *is_delete = decoder->is_delete;
    for (size_t i = 0; i < layout->count; i++) {
        srload_value *value = &decoder->values[i];
        srl_json_token token;
        if (value->kind == SRLOAD_KIND_ABSENT) {
            *value = srload_null(); /* The store fills it in, so the key is not known. */
        } else if (layout->fields[i].is_key && value->kind == SRLOAD_KIND_JSON &&
                   srl_json_parse(srl_value_span(value), &token, NULL) == SRLOAD_OK) {
            *value = srl_json_value(&token, layout->fields[i].type, &decoder->scratch);
        }
    }
    return srl_spell_key(layout, decoder->values, key);
}

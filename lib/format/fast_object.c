/*
 * A copy_ function takes the value at `*at` straight from the object's text. It returns the end of
 * what it wrote and steps past the value, or returns NULL. What follows the value is not its
 * concern, since that must be the next prefix.
 */
#include "format/fast_object.h"

#include "format/fast_number.h"
#include "format/fast_text.h"
#include "format/fast_time.h"

enum {
    PAUSE_ROWS =
        15 /* A declined object is read twice, and the next ones are likely to be like it. */
};

/* A number may have quotes, as a decimal often does. */
SRL_INLINE char *copy_number(char *out, const srl_fast_field *field, srl_fast_kind kind,
                             const char **at, srl_span *text)
{
    bool has_quotes = **at == '"';
    const char *start = *at + has_quotes;
    srl_plain_number number;
    if (!srl_measure_plain_number((srl_span){start, SRL_WINDOW_BYTES}, srl_window_digits(start),
                                  &number) ||
        number.size == SRL_WINDOW_BYTES ||
        (has_quotes ? start[number.size] != '"' : srl_lower(start[number.size]) == 'e')) {
        return NULL;
    }
    *text = (srl_span){start, number.size};
    *at = start + number.size + has_quotes;
    memcpy(out, start, SRL_WINDOW_BYTES);
    if (kind == SRL_FAST_INTEGER) {
        return srl_fast_keep_integer(out, field, start, number);
    }
    return kind == SRL_FAST_DECIMAL ? srl_fast_keep_decimal(out, field, start, number)
                                    : srl_fast_keep_real(out, field, start, number);
}

SRL_INLINE bool is_zero_or_one(const char *at)
{
    return (at[0] | 1) == '1' && at[1] == ',';
}

SRL_INLINE char *copy_boolean(char *out, const srl_fast_field *field, const char **at,
                              srl_span *text)
{
    const char *start = *at;
    if (is_zero_or_one(start)) {
        *text = (srl_span){(*at)++, 1};
        return srl_fast_write_boolean(out, field, (*start & 1) != 0);
    }
    *text = (srl_span){start, srl_json_boolean_size(start)};
    *at += text->size;
    return text->size > 0 ? srl_fast_write_boolean(out, field, *start == 't') : NULL;
}

/* Steps past a short string of ASCII that has no escape. */
SRL_INLINE bool take_plain_string(const char **at, srl_span *text)
{
    if (**at != '"') {
        return false;
    }
    *text = (srl_span){*at + 1, srl_window_plain_size(*at + 1)};
    *at = text->data + text->size + 1;
    return (*at)[-1] == '"';
}

/* A time's own check rules out all that a string must escape, so only its end is looked for. */
SRL_INLINE bool take_string_of(size_t size, const char **at, srl_span *text)
{
    if (**at != '"' || (*at)[size + 1] != '"') {
        return false;
    }
    *text = (srl_span){*at + 1, size};
    *at += size + 2;
    return true;
}

SRL_INLINE char *copy_value(char *out, const srl_fast_path *fast, const srl_fast_field *field,
                            srl_recent_time *recent_times, const char **at, srl_span *text)
{
    switch (field->kind) {
    case SRL_FAST_BOOLEAN_WORD:
        return copy_boolean(out, field, at, text);
    case SRL_FAST_FLAG:
        if (is_zero_or_one(*at) || field->type->kind == SRL_BOOLEAN) {
            return copy_boolean(out, field, at, text);
        }
        __attribute__((fallthrough));
    case SRL_FAST_INTEGER:
        return copy_number(out, field, SRL_FAST_INTEGER, at, text);
    case SRL_FAST_DECIMAL:
        return copy_number(out, field, SRL_FAST_DECIMAL, at, text);
    case SRL_FAST_REAL:
        return copy_number(out, field, SRL_FAST_REAL, at, text);
    case SRL_FAST_TEXT:
        if (!fast->copies_plain_json || !take_plain_string(at, text) ||
            !srl_fast_takes_text_size(fast, field, *text)) {
            return NULL;
        }
        return (char *)memcpy(out, text->data, SRL_WINDOW_BYTES) + text->size;
    case SRL_FAST_DATE:
        return take_string_of(SRL_DATE_BYTES, at, text) ? srl_fast_copy_date(out, field, *text)
                                                        : NULL;
    case SRL_FAST_DATETIME:
    case SRL_FAST_ISO_DATETIME:
        return take_string_of(SRL_DATE_BYTES + 1 + SRL_CLOCK_BYTES, at, text) ||
                       take_plain_string(at, text)
                   ? srl_fast_copy_datetime(out, field, &recent_times[field->recent_index], *text)
                   : NULL;
    default:
        return NULL;
    }
}

/* A short text fits the room that any field has, so only what is read in full takes `spare`. */
SRL_INLINE char *write_object(srl_encoder *encoder, srl_json_row *reader, srl_span object,
                              char *out, size_t spare, bool is_json)
{
    const srl_fast_path *fast = &encoder->format->fast_path;
    const char *at = object.data + 1;
    const char *end = object.data + object.size;
    const srl_json_prediction *prediction = &reader->predictions[fast->count];
    const srl_fast_field *field = fast->fields;
    for (size_t i = 0; i < fast->count; prediction = &reader->predictions[i++], field++) {
        if (prediction->next != i || !srl_is_as_predicted(at, prediction)) {
            return NULL;
        }
        const char *start = at += prediction->size;
        char *place = srl_fast_write_prefix(out, field, is_json);
        bool is_quoted = is_json && field->is_quoted;
        srload_value *value = &reader->values[i];
        srl_span text;
        out = copy_value(place + is_quoted, fast, field, encoder->recent_times, &at, &text);
        if (out != NULL) {
            *value = (srload_value){SRLOAD_KIND_TEXT, (uint32_t)text.size, .as.ptr = text.data};
            if (is_quoted) {
                *out++ = '"';
            }
        } else if ((at = srl_read_predicted_value(prediction, start, end, &reader->strings,
                                                  value)) == NULL ||
                   (out = srl_fast_write_value(place, &spare, fast, field, encoder->recent_times,
                                               value)) == NULL) {
            return NULL;
        }
    }
    return end - at == 1 && *at == '}' ? srl_write_affix(out, &fast->ending) : NULL;
}

char *srl_fast_write_object(srl_encoder *encoder, srl_json_row *reader, srl_span object,
                            char *place, size_t room)
{
    const srl_format *format = encoder->format;
    const srl_fast_path *fast = &format->fast_path;
    if (reader->pause_rows > 0) {
        reader->pause_rows--;
        return NULL;
    }
    while (object.size > 0 && srl_is_space(object.data[object.size - 1])) {
        object.size--;
    }
    if (room < fast->room_bytes || room < object.size || room > format->row_max_bytes ||
        object.size == 0 || object.data[0] != '{' || !srl_json_row_pad(reader, &object)) {
        return NULL;
    }
    size_t spare = room - fast->room_bytes;
    char *end = fast->syntax.is_json ? write_object(encoder, reader, object, place, spare, true)
                                     : write_object(encoder, reader, object, place, spare, false);
    reader->pause_rows = end == NULL ? PAUSE_ROWS : 0;
    return end;
}

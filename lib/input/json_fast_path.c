/* Each read_ function returns the end of what it read, or NULL to leave it to the general code. */
#include "input/json_fast_path.h"

#include "base/text/plain_number.h"

/* The text before the first member has no comma, and that before any other has one. */
void srl_predict_member(srl_json_prediction *predictions, const srl_layout *layout, size_t last,
                        srl_span prefix, size_t next)
{
    srl_json_prediction *prediction = &predictions[last];
    srl_type_kind kind = layout->fields[next].type->kind;
    bool is_first = prefix.data[strspn(prefix.data, " \t\r\n")] != ',';
    bool is_scalar = kind != SRL_ANY && kind != SRL_VARBINARY && kind < SRL_JSON &&
                     prefix.size <= sizeof prediction->prefix &&
                     is_first == (last == layout->count);
    prediction->next = next;
    prediction->kind = kind;
    prediction->size = is_scalar ? prefix.size : 0;
    prediction->ignored =
        is_scalar && prefix.size < SRL_WINDOW_BYTES ? UINT32_MAX << prefix.size : 0;
    memset(prediction->prefix, 0, sizeof prediction->prefix);
    memcpy(prediction->prefix, prefix.data, prediction->size);
}

/* Returns the end of an exponent that starts after its e, or NULL if it has no digit. */
static const char *skip_exponent(const char *at)
{
    const char *digits = at += *at == '-' || *at == '+';
    while (srl_is_digit(*at)) {
        at++;
    }
    return at > digits ? at : NULL;
}

/* A number stays text, so that the writer can copy it. One that fills the window may go on. */
SRL_INLINE const char *read_number(const char *at, srload_value *value)
{
    srl_plain_number number;
    if (!srl_measure_plain_number((srl_span){at, SRL_WINDOW_BYTES}, srl_window_digits(at),
                                  &number) ||
        number.size == SRL_WINDOW_BYTES) {
        return NULL;
    }
    const char *end = at + number.size;
    if (srl_lower(*end) == 'e' && (end = skip_exponent(end + 1)) == NULL) {
        return NULL;
    }
    *value = srload_decimal(at, (size_t)(end - at));
    return end;
}

/* Reads a string that is long, or more than plain ASCII. `start` is just inside it. */
SRL_OUT_OF_LINE static const char *read_any_string(const char *start, const char *end,
                                                   srl_buf *strings, srload_value *value)
{
    size_t plain = srl_copy_utf8(NULL, (srl_span){start, (size_t)(end - start)}, SRL_JSON_ESCAPES);
    if (plain >= (size_t)(end - start)) {
        return NULL;
    }
    if (start[plain] == '"') {
        *value = srload_text(start, plain);
        return start + plain + 1;
    }
    char *text = strings->data + strings->size;
    char *out = mempcpy(text, start, plain);
    const char *after = srl_json_unescape(start + plain, end, &out);
    if (after != NULL) {
        srl_buf_end_at(strings, out);
        *value = srload_text(text, (size_t)(out - text));
    }
    return after;
}

SRL_INLINE const char *read_string(const char *start, const char *end, srl_buf *strings,
                                   srload_value *value)
{
    size_t size = srl_window_plain_size(start);
    if (start[size] != '"') {
        return read_any_string(start, end, strings, value);
    }
    *value = srload_text(start, size);
    return start + size + 1;
}

SRL_INLINE const char *read_value(const char *at, const char *end, srl_type_kind kind,
                                  srl_buf *strings, srload_value *value)
{
    if (*at == '"') {
        return read_string(at + 1, end, strings, value);
    }
    if (*at == 'n') {
        if (memcmp(at, "null", 4) != 0) {
            return NULL;
        }
        *value = srload_null();
        return at + 4;
    }
    if (*at > '9') {
        size_t size = srl_json_boolean_size(at);
        if (size == 0) {
            return NULL;
        }
        *value = srload_bool(*at == 't');
        return at + size;
    }
    if (kind <= SRL_TINYINT && at[1] == ',' && srl_is_digit(*at)) {
        *value = srload_int(*at - '0');
        return at + 1;
    }
    return read_number(at, value);
}

const char *srl_read_predicted_value(const srl_json_prediction *prediction, const char *at,
                                     const char *end, srl_buf *strings, srload_value *value)
{
    return read_value(at, end, prediction->kind, strings, value);
}

bool srl_read_predicted_members(const srl_json_prediction *predictions, size_t field_count,
                                srl_json_reader *reader, srl_buf *strings, srload_value *values,
                                size_t *last)
{
    const char *at = reader->at;
    size_t current = *last;
    if (reader->problem != NULL || reader->has_item != (current < field_count)) {
        return false;
    }
    for (const srl_json_prediction *prediction;
         srl_is_as_predicted(at, prediction = &predictions[current]);) {
        srload_value *value = &values[prediction->next];
        const char *after =
            value->kind == SRLOAD_KIND_ABSENT
                ? read_value(at + prediction->size, reader->end, prediction->kind, strings, value)
                : NULL;
        if (after == NULL) {
            break;
        }
        at = after;
        current = prediction->next;
    }
    reader->has_item |= at != reader->at;
    reader->at = at;
    *last = current;
    return reader->end - at == 1 && *at == '}';
}

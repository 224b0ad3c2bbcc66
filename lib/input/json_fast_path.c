/* Each read_ function returns the end of what it read, or NULL to leave it to the general code. */
#include "input/json_fast_path.h"

#include "base/text/digits.h"
#include "base/text/scan.h"
#include "base/text/text.h"

enum {
    WORD_BYTES = 8,
    INTEGER_DIGITS_MAX = 18 /* This many digits cannot overflow. */
};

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
    prediction->mask =
        prefix.size < WORD_BYTES ? htole64((UINT64_C(1) << 8 * prefix.size) - 1) : UINT64_MAX;
    memcpy(prediction->prefix, prefix.data, prediction->size);
}

static uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Whether the text starts with the predicted prefix, and has at least one byte after it. */
static bool has_prefix(const char *at, size_t left, const srl_json_prediction *prediction)
{
    if (prediction->size == 0 || left <= prediction->size || left < WORD_BYTES) {
        return false;
    }
    size_t tail = prediction->size > WORD_BYTES ? prediction->size - WORD_BYTES : 0;
    uint64_t difference =
        (word_at(at + tail) ^ word_at(prediction->prefix + tail)) & prediction->mask;
    for (size_t i = 0; i < tail; i += WORD_BYTES) {
        difference |= word_at(at + i) ^ word_at(prediction->prefix + i);
    }
    return difference == 0;
}

/* Counts the digits at the start of eight bytes, and converts them without a branch. */
static size_t read_digits(uint64_t word, uint64_t *number)
{
    word = le64toh(word) ^ SRL_ZERO_DIGITS;
    uint64_t others = (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
    size_t count = others != 0 ? (size_t)__builtin_ctzll(others) / 8 : 8;
    word = word << 4 * (8 - count) << 4 * (8 - count);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
    *number = (word * 10000 + (word >> 32)) & 0xFFFFFFFFU;
    return count;
}

static const char *read_integer(const char *at, const char *end, srload_value *value)
{
    uint64_t sign = *at == '-';
    const char *start = at += sign;
    uint64_t number = 0;
    if (end - at >= WORD_BYTES) {
        at += read_digits(word_at(at), &number);
    }
    for (; at < end && srl_is_digit(*at) && at - start < INTEGER_DIGITS_MAX; at++) {
        number = number * 10 + (uint64_t)(*at - '0');
    }
    if (at == start || at == end || ((*start == '0') & (at > start + 1)) ||
        (*at != ',' && *at != '}')) {
        return NULL;
    }
    *value = srload_int((int64_t)((number ^ -sign) + sign));
    return at;
}

static const char *read_value(const char *at, const char *end, srl_type_kind kind,
                              srload_value *value)
{
    if (*at == '"') {
        srl_span rest = {at + 1, (size_t)(end - at - 1)};
        size_t size = srl_scan(rest, SRL_JSON_ESCAPES_AND_NON_ASCII);
        if (size == rest.size || rest.data[size] != '"') {
            return NULL;
        }
        *value = srload_text(rest.data, size);
        return rest.data + size + 1;
    }
    if (*at == 'n' && end - at >= 4 && memcmp(at, "null", 4) == 0) {
        *value = srload_null();
        return at + 4;
    }
    if (kind == SRL_TINYINT && end - at >= 2 && at[1] == ',' && srl_is_digit(*at)) {
        *value = srload_int(*at - '0');
        return at + 1;
    }
    return kind >= SRL_BOOLEAN && kind <= SRL_BIGINT ? read_integer(at, end, value) : NULL;
}

void srl_read_predicted_members(const srl_json_prediction *predictions, size_t field_count,
                                srl_json_reader *reader, srload_value *values, size_t *last)
{
    const char *at = reader->at;
    const char *end = reader->end;
    size_t current = *last;
    if (reader->problem != NULL || reader->has_item != (current < field_count)) {
        return;
    }
    for (const srl_json_prediction *prediction;
         has_prefix(at, (size_t)(end - at), prediction = &predictions[current]);) {
        size_t next = prediction->next;
        const char *after =
            values[next].kind == SRLOAD_KIND_ABSENT
                ? read_value(at + prediction->size, end, prediction->kind, &values[next])
                : NULL;
        if (after == NULL) {
            break;
        }
        at = after;
        current = next;
    }
    reader->has_item |= at != reader->at;
    reader->at = at;
    *last = current;
}

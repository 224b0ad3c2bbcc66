/* Each read_ function returns the end of what it read, or NULL to leave it to the general code. */
#include "input/json_fast_path.h"

#include "base/text/copy.h"
#include "base/text/digits.h"

enum {
    WORD_BYTES = 8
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
    prediction->mask = prefix.size < 32 ? (1U << prefix.size) - 1 : UINT32_MAX;
    memcpy(prediction->prefix, prefix.data, prediction->size);
}

/* Whether the text starts with the predicted prefix, and has at least one byte after it. */
SRL_INLINE bool has_prefix(const char *at, size_t left, const srl_json_prediction *prediction)
{
    size_t size = prediction->size;
#ifdef __SSE2__
    if (left > 2 * sizeof(__m128i) && size <= 2 * sizeof(__m128i)) {
        const __m128i *given = (const __m128i *)at;
        const __m128i *predicted = (const __m128i *)prediction->prefix;
        uint32_t low = (uint32_t)_mm_movemask_epi8(
            _mm_cmpeq_epi8(_mm_loadu_si128(given), _mm_loadu_si128(predicted)));
        uint32_t high = (uint32_t)_mm_movemask_epi8(
            _mm_cmpeq_epi8(_mm_loadu_si128(given + 1), _mm_loadu_si128(predicted + 1)));
        return (~(low | high << 16) & prediction->mask) == 0 && size > 0;
    }
#endif
    if (left <= size || size < WORD_BYTES) {
        return left > size && size > 0 && memcmp(at, prediction->prefix, size) == 0;
    }
    size_t tail = size - WORD_BYTES;
    uint64_t difference = srl_load_word(at + tail) ^ srl_load_word(prediction->prefix + tail);
    for (size_t i = 0; i < tail; i += WORD_BYTES) {
        difference |= srl_load_word(at + i) ^ srl_load_word(prediction->prefix + i);
    }
    return difference == 0;
}

/* Returns the next eight bytes, with zeros for any beyond the end. The object has at least eight.
 */
SRL_INLINE uint64_t peek_word(const char *at, const char *end)
{
    return end - at >= WORD_BYTES
               ? srl_load_word(at)
               : srl_load_word(end - WORD_BYTES) >> 8 >> 8 * (WORD_BYTES - 1 - (end - at));
}

/* Counts the digits at the start of a word, from which SRL_ZERO_DIGITS has been taken. */
SRL_INLINE size_t count_digits(uint64_t digits)
{
    uint64_t others = srl_bytes_above_9(digits);
    return others != 0 ? (size_t)__builtin_ctzll(others) / 8 : WORD_BYTES;
}

SRL_INLINE const char *skip_digits(const char *at, const char *end)
{
    for (size_t count = WORD_BYTES; count == WORD_BYTES; at += count) {
        count = count_digits(peek_word(at, end) ^ SRL_ZERO_DIGITS);
    }
    return at;
}

/* Adds the first `count` digits of a word to a number, without a branch. */
SRL_INLINE uint64_t add_digits(uint64_t number, uint64_t digits, size_t count)
{
    digits = digits << 4 * (8 - count) << 4 * (8 - count);
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFU;
    return number * srl_powers_of_ten[count] + ((digits * 10000 + (digits >> 32)) & 0xFFFFFFFFU);
}

/* Anything else after a number's digits may be an exponent, or a mistake. */
SRL_INLINE bool ends_number(const char *at, const char *end)
{
    return at < end && (*at == ',' || *at == '}' || *at == ' ');
}

SRL_INLINE const char *read_integer(const char *at, const char *end, srload_value *value)
{
    uint64_t sign = *at == '-';
    const char *start = at += sign;
    uint64_t number = 0;
    for (size_t count = WORD_BYTES; count == WORD_BYTES; at += count) {
        uint64_t digits = peek_word(at, end) ^ SRL_ZERO_DIGITS;
        count = count_digits(digits);
        number = add_digits(number, digits, count);
    }
    if (at == start || at - start > SRL_POWER_OF_TEN_MAX || number > INT64_MAX ||
        !ends_number(at, end) || ((*start == '0') & (at > start + 1))) {
        return NULL;
    }
    *value = srload_int((int64_t)((number ^ -sign) + sign));
    return at;
}

SRL_INLINE const char *read_number(const char *start, const char *end, srload_value *value)
{
    const char *whole = start + (*start == '-');
    const char *at = skip_digits(whole, end);
    if (at == whole || at == end || ((*whole == '0') & (at > whole + 1))) {
        return NULL;
    }
    if (*at == '.') {
        const char *fraction = at + 1;
        if ((at = skip_digits(fraction, end)) == fraction) {
            return NULL;
        }
    }
    if (!ends_number(at, end)) {
        return NULL;
    }
    *value = srload_decimal(start, (size_t)(at - start));
    return at;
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
#ifdef __SSE2__
    if (end - start >= 2 * (ptrdiff_t)sizeof(__m128i)) {
        const __m128i *bytes = (const __m128i *)start;
        uint32_t stops = srl_stops_among(_mm_loadu_si128(bytes), SRL_JSON_ESCAPES_AND_NON_ASCII) |
                         srl_stops_among(_mm_loadu_si128(bytes + 1), SRL_JSON_ESCAPES_AND_NON_ASCII)
                             << 16;
        size_t size = (size_t)__builtin_ctz(stops | 1U << 31);
        if (start[size] == '"') {
            *value = srload_text(start, size);
            return start + size + 1;
        }
    }
#endif
    return read_any_string(start, end, strings, value);
}

SRL_INLINE const char *read_boolean(const char *at, const char *end, srload_value *value)
{
    static const char words[2][WORD_BYTES] = {"false", "true"};
    bool is_true = *at == 't';
    size_t size = strlen("false") - is_true;
    if ((peek_word(at, end) ^ srl_load_word(words[is_true])) << 8 * (WORD_BYTES - size) != 0) {
        return NULL;
    }
    *value = srload_bool(is_true);
    return at + size;
}

SRL_INLINE const char *read_value(const char *at, const char *end, srl_type_kind kind,
                                  srl_buf *strings, srload_value *value)
{
    if (*at == '"') {
        return read_string(at + 1, end, strings, value);
    }
    if ((unsigned char)*at > '9') {
        if (*at != 'n') {
            return read_boolean(at, end, value);
        }
        if (end - at < 4 || memcmp(at, "null", 4) != 0) {
            return NULL;
        }
        *value = srload_null();
        return at + 4;
    }
    if (kind <= SRL_TINYINT && end - at >= 2 && at[1] == ',' && srl_is_digit(*at)) {
        *value = srload_int(*at - '0');
        return at + 1;
    }
    return kind <= SRL_BIGINT ? read_integer(at, end, value) : read_number(at, end, value);
}

bool srl_read_predicted_members(const srl_json_prediction *predictions, size_t field_count,
                                srl_json_reader *reader, srl_buf *strings, srload_value *values,
                                size_t *last)
{
    const char *at = reader->at;
    const char *end = reader->end;
    size_t current = *last;
    if (reader->problem != NULL || reader->has_item != (current < field_count) ||
        end - reader->start < WORD_BYTES) {
        return false;
    }
    for (const srl_json_prediction *prediction;
         has_prefix(at, (size_t)(end - at), prediction = &predictions[current]);) {
        size_t next = prediction->next;
        const char *after =
            values[next].kind == SRLOAD_KIND_ABSENT
                ? read_value(at + prediction->size, end, prediction->kind, strings, &values[next])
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
    return end - at == 1 && *at == '}';
}

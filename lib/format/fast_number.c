#include "format/fast_number.h"

#include "base/text/nearest_real.h"

/* Adds the digits at `at` to `*digits`, which may overflow, and returns their end. */
static const char *add_digits(const char *at, const char *end, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; at < end && srl_is_digit(*at); at++) {
        sum = 10 * sum + (uint64_t)(*at - '0');
    }
    *digits = sum;
    return at;
}

char *srl_fast_convert_integer(char *out, const srl_fast_field *field, srl_span text)
{
    bool is_negative = text.data[0] == '-';
    if (text.size - is_negative > SRL_POWER_OF_TEN_MAX) {
        return NULL;
    }
    uint64_t magnitude = 0;
    add_digits(text.data + is_negative, text.data + text.size, &magnitude);
    return magnitude <= INT64_MAX &&
                   srl_fast_is_within(field, is_negative ? -(int64_t)magnitude : (int64_t)magnitude)
               ? out + text.size
               : NULL;
}

/* Reads all that is left as an e, an optional sign and up to three digits. */
static bool read_exponent(const char *at, const char *end, int64_t *exponent)
{
    if (end - at < 2 || srl_lower(*at++) != 'e') {
        return false;
    }
    bool is_negative = *at == '-';
    at += is_negative || *at == '+';
    uint64_t magnitude = 0;
    if (at == end || end - at > 3 || add_digits(at, end, &magnitude) != end) {
        return false;
    }
    *exponent = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

char *srl_fast_convert_real(char *out, const srl_fast_field *field, srl_span text)
{
    if (text.size == 0 || text.size > SRL_FAST_VALUE_BYTES) {
        return NULL;
    }
    bool is_negative = text.data[0] == '-';
    const char *start = text.data + is_negative;
    const char *end = text.data + text.size;
    uint64_t digits = 0;
    const char *point = add_digits(start, end, &digits);
    bool has_point = point < end && *point == '.';
    const char *last = has_point ? add_digits(point + 1, end, &digits) : point;
    int64_t exponent = 0;
    if (point == start || last - start - has_point > SRL_POWER_OF_TEN_MAX ||
        (last < end && !read_exponent(last, end, &exponent))) {
        return NULL;
    }
    if (point == end && digits != 0) {
        return digits <= INT64_MAX
                   ? srl_fast_write_integer_as_real(
                         out, field, is_negative ? -(int64_t)digits : (int64_t)digits)
                   : NULL;
    }
    double real;
    return srl_nearest_real(digits, exponent - (last - point - has_point),
                            field->type->kind == SRL_FLOAT, &real)
               ? srl_fast_write_real(out, field, is_negative ? -real : real)
               : NULL;
}

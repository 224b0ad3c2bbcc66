/* Checks values for BOOLEAN, the integers, FLOAT, DOUBLE and DECIMAL. */
#include <math.h>
#include <stdio.h>

#include "base/text/number.h"
#include "base/text/real.h"
#include "base/text/text.h"
#include "value/check.h"
#include "value/wrong_type.h"

static const char not_numeric[] = "?";

/* Returns a numeric value as text. `scratch` must have room for SRL_DIGITS_MAX. */
static srl_span spell(const srload_value *value, char *scratch)
{
    const char *end;
    switch (value->kind) {
    case SRLOAD_KIND_BOOL:
        return srl_span_of(value->as.i64 != 0 ? "1" : "0");
    case SRLOAD_KIND_INT:
        end = srl_write_int(scratch, value->as.i64);
        break;
    case SRLOAD_KIND_UINT:
        end = srl_write_uint(scratch, value->as.u64);
        break;
    case SRLOAD_KIND_DOUBLE:
        end = srl_write_double(scratch, value->as.f64);
        break;
    case SRLOAD_KIND_TEXT:
    case SRLOAD_KIND_DECIMAL:
        return srl_value_span(value);
    default:
        return srl_span_of(not_numeric);
    }
    return (srl_span){scratch, (size_t)(end - scratch)};
}

static srl_excerpt shown(const srload_value *value)
{
    char scratch[SRL_DIGITS_MAX];
    return srl_excerpt_of(spell(value, scratch));
}

static srload_status refuse_range(const srl_type *type, const srload_value *value,
                                  srload_error **err)
{
    if (type->limits.unsigned_bits != 0) {
        return srl_refuse(err, "out_of_range",
                          "%s is out of the range of an unsigned integer of %d bits",
                          shown(value).text, (int)type->limits.unsigned_bits);
    }
    return srl_refuse(err, "out_of_range", "%s is out of the range of %s", shown(value).text,
                      srl_type_kind_name(type->kind));
}

static srload_status refuse_underflow(const srl_type *type, const srload_value *value,
                                      srload_error **err)
{
    return srl_refuse(err, "out_of_range", "%s is too small for %s, which would store 0",
                      shown(value).text, srl_type_kind_name(type->kind));
}

static srload_status read_number(const srl_type *type, const srload_value *value,
                                 srl_number *number, srload_error **err)
{
    char scratch[SRL_DIGITS_MAX];
    srl_span text = spell(value, scratch);
    if (srl_number_parse(text, number)) {
        return SRLOAD_OK;
    }
    if (text.data == not_numeric) {
        return srl_refuse_kind(type, value, err);
    }
    return value->kind == SRLOAD_KIND_DOUBLE
               ? refuse_range(type, value, err)
               : srl_refuse(err, "invalid_number", "\"%s\" is not a number", shown(value).text);
}

static srload_status read_whole_number(const srl_type *type, const srload_value *value,
                                       srl_number *number, srload_error **err)
{
    SRL_TRY(read_number(type, value, number, err));
    if (srl_number_scale(number) > 0) {
        return srl_refuse(err, "not_an_integer", "%s has a fraction, which %s would cut off",
                          shown(value).text, srl_type_kind_name(type->kind));
    }

    /* Past 2^53 a double's shortest spelling is another integer than the double itself. */
    if (value->kind == SRLOAD_KIND_DOUBLE && number->point > 15) {
        char exact[320];
        snprintf(exact, sizeof exact, "%.0f", value->as.f64);
        srl_number_parse(srl_span_of(exact), number);
    }
    return SRLOAD_OK;
}

static srload_status read_integer(const srl_type *type, const srload_value *value, int64_t *integer,
                                  srload_error **err)
{
    srl_number number;
    SRL_TRY(read_whole_number(type, value, &number, err));
    return srl_number_to_int(&number, integer) ? SRLOAD_OK : refuse_range(type, value, err);
}

srload_status srl_check_integer(const srl_type *type, const srload_value *value,
                                const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    (void)rules;
    cell->kind = SRL_CELL_INTEGER;
    if (value->kind == SRLOAD_KIND_INT) {
        cell->integer = value->as.i64;
    } else if (value->kind == SRLOAD_KIND_BOOL) {
        cell->integer = value->as.i64 != 0;
    } else {
        SRL_TRY(read_integer(type, value, &cell->integer, err));
    }
    return cell->integer >= srl_integer_least(type) && cell->integer <= srl_integer_max(type)
               ? SRLOAD_OK
               : refuse_range(type, value, err);
}

srload_status srl_check_boolean(const srl_type *type, const srload_value *value,
                                const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    (void)rules;
    srl_number number;
    srl_span word = value->kind == SRLOAD_KIND_TEXT ? srl_value_span(value) : srl_span_of("");
    cell->kind = SRL_CELL_INTEGER;
    if (value->kind == SRLOAD_KIND_BOOL) {
        cell->integer = value->as.i64 != 0;
    } else if (srl_span_is_nocase(word, "true") || srl_span_is_nocase(word, "false")) {
        cell->integer = srl_span_is_nocase(word, "true");
    } else if (value->kind == SRLOAD_KIND_TEXT && !srl_number_parse(word, &number)) {
        return srl_refuse(err, "invalid_number", "\"%s\" is not true, false, 1 or 0",
                          shown(value).text);
    } else {
        SRL_TRY(read_integer(type, value, &cell->integer, err));
    }
    return cell->integer == 0 || cell->integer == 1 ? SRLOAD_OK : refuse_range(type, value, err);
}

static srload_status keep_digits(const srl_number *number, srl_cell *cell)
{
    cell->kind = SRL_CELL_DIGITS;
    srl_cell_end_scratch(cell, srl_number_write(cell->scratch, number));
    return SRLOAD_OK;
}

srload_status srl_check_largeint(const srl_type *type, const srload_value *value,
                                 const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    /* It holds for both signs. */
    static const char max[] = "170141183460469231731687303715884105727";
    const int64_t max_digits = sizeof max - 1;
    (void)rules;
    srl_number number;
    SRL_TRY(read_whole_number(type, value, &number, err));
    int64_t bits = type->limits.unsigned_bits;
    uint64_t magnitude;
    if ((bits != 0 && number.is_negative && number.count > 0) ||
        (bits != 0 && bits <= 64 &&
         (!srl_number_magnitude(&number, &magnitude) || magnitude > UINT64_MAX >> (64 - bits))) ||
        number.point > max_digits ||
        (number.point == max_digits && memcmp(number.digits, max, (size_t)number.count) > 0)) {
        return refuse_range(type, value, err);
    }
    return keep_digits(&number, cell);
}

srload_status srl_check_decimal(const srl_type *type, const srload_value *value,
                                const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    srl_number number;
    SRL_TRY(read_number(type, value, &number, err));
    if (srl_number_scale(&number) > type->scale && !rules->rounding) {
        return srl_refuse(err, "too_precise",
                          "%s has more than the %d decimal places of DECIMAL(%d,%d); "
                          "set rounding=true to round it",
                          shown(value).text, type->scale, type->precision, type->scale);
    }
    srl_number_round(&number, type->scale);
    if (number.point > type->precision - type->scale) {
        return srl_refuse(err, "out_of_range", "%s is out of the range of DECIMAL(%d,%d)",
                          shown(value).text, type->precision, type->scale);
    }
    return keep_digits(&number, cell);
}

static bool read_non_finite(srl_span text, double *real)
{
    bool has_sign = text.size > 0 && (text.data[0] == '-' || text.data[0] == '+');
    srl_span word = {text.data + has_sign, text.size - has_sign};
    bool is_infinite = srl_span_is_nocase(word, "inf") || srl_span_is_nocase(word, "infinity");
    *real = !is_infinite ? NAN : text.data[0] == '-' ? -INFINITY : INFINITY;
    return is_infinite || srl_span_is_nocase(text, "nan");
}

/* Whether the value was given as an integer, which is exact, and not as a measurement. */
static bool is_written_whole(const srload_value *value)
{
    srl_span text = srl_value_has_span(value) ? srl_value_span(value) : srl_span_of("");
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '.' || srl_lower(text.data[i]) == 'e') {
            return false;
        }
    }
    return true;
}

static srload_status read_real(const srl_type *type, const srload_value *value,
                               const srl_rules *rules, double *real, srload_error **err)
{
    if (value->kind == SRLOAD_KIND_TEXT && read_non_finite(srl_value_span(value), real)) {
        return SRLOAD_OK;
    }
    srl_number number;
    SRL_TRY(read_number(type, value, &number, err));
    *real = type->kind == SRL_FLOAT ? srl_number_to_float(&number) : srl_number_to_double(&number);
    if (isinf(*real)) {
        return refuse_range(type, value, err);
    }
    if (*real == 0 && number.count > 0) {
        return refuse_underflow(type, value, err);
    }
    if (!rules->rounding && is_written_whole(value) && !srl_number_survives(&number, *real)) {
        return srl_refuse(err, "too_precise",
                          "%s cannot hold the integer %s; set rounding=true to take the nearest",
                          srl_type_kind_name(type->kind), shown(value).text);
    }
    return SRLOAD_OK;
}

static srload_status check_exponent(const srl_limits *limits, double real, srload_error **err)
{
    if (limits->end_exponent == 0 || real == 0 || !isfinite(real) ||
        (log10(fabs(real)) >= (double)limits->least_exponent &&
         log10(fabs(real)) < (double)limits->end_exponent)) {
        return SRLOAD_OK;
    }
    return srl_refuse(err, "out_of_range",
                      "this server reads a number exactly only from 1e%d to 1e%d",
                      (int)limits->least_exponent, (int)limits->end_exponent);
}

static srload_status check_plain_real(const srl_rules *rules, double *real, srload_error **err)
{
    if (!isfinite(*real)) {
        return srl_refuse(err, "not_representable", "this store has no NaN or infinity");
    }
    if (*real == 0 && signbit(*real) && !rules->rounding) {
        return srl_refuse(err, "not_representable",
                          "this store drops the sign of -0.0; set rounding=true to take 0");
    }
    *real += 0.0;
    return SRLOAD_OK;
}

static srload_status fit_bfloat16(const srl_rules *rules, double *real, srload_error **err)
{
    float single = (float)*real;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    if (isnan(single) || (bits & 0xFFFF) == 0) {
        return SRLOAD_OK;
    }
    bits = (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000; /* A tie goes to the even side. */
    memcpy(&single, &bits, sizeof single);
    if (isinf(single) || single == 0) {
        return srl_refuse(err, "out_of_range", "the number is out of the range of BFloat16");
    }
    *real = single;
    return rules->rounding ? SRLOAD_OK
                           : srl_refuse(err, "too_precise",
                                        "BFloat16 keeps only 8 bits of the number; set "
                                        "rounding=true to take the nearest");
}

static srload_status check_real(const srl_type *type, const srload_value *value,
                                const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    cell->kind = SRL_CELL_REAL;
    if (value->kind != SRLOAD_KIND_DOUBLE) {
        SRL_TRY(read_real(type, value, rules, &cell->real, err));
    } else {
        /* A FLOAT is rounded here and sent as a double, so a parser of doubles reads it exactly. */
        cell->real = type->kind == SRL_FLOAT ? (float)value->as.f64 : value->as.f64;
        if (isinf(cell->real) && !isinf(value->as.f64)) {
            return refuse_range(type, value, err);
        }
        if (cell->real == 0 && value->as.f64 != 0) {
            return refuse_underflow(type, value, err);
        }
    }
    if (type->limits.is_plain_real) {
        SRL_TRY(check_plain_real(rules, &cell->real, err));
    }
    if (type->limits.is_bfloat16) {
        SRL_TRY(fit_bfloat16(rules, &cell->real, err));
    }
    return check_exponent(&type->limits, cell->real, err);
}

srload_status srl_check_real(const srl_type *type, const srload_value *value,
                             const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    srl_real_modes host;
    srl_real_modes_reset(&host);
    srload_status status = check_real(type, value, rules, cell, err);
    srl_real_modes_restore(&host);
    return status;
}

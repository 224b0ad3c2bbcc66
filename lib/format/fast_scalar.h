/* Chooses the fast path's writer for a boolean, a number or a time. See fast_field.h. */
#ifndef SRL_FAST_SCALAR_H
#define SRL_FAST_SCALAR_H

#include "format/fast_number.h"
#include "format/fast_time.h"

SRL_INLINE char *srl_fast_write_any_integer(char *out, const srl_fast_field *field, int64_t integer)
{
    srl_fast_kind kind = field->kind;
    if (kind == SRL_FAST_INTEGER || kind == SRL_FAST_FLAG) {
        return srl_fast_write_integer(out, field, integer);
    }
    if (kind == SRL_FAST_BOOLEAN_WORD) {
        return (uint64_t)integer <= 1 ? srl_fast_write_boolean(out, field, integer != 0) : NULL;
    }
    if (kind == SRL_FAST_DECIMAL) {
        return srl_fast_write_scaled(out, field, integer, 0);
    }
    return kind == SRL_FAST_REAL ? srl_fast_write_integer_as_real(out, field, integer) : NULL;
}

/* Returns whether the value is a text or, where a number would do, a number's text. */
SRL_INLINE bool srl_fast_has_text(const srload_value *value, bool takes_number)
{
    return (value->kind == SRLOAD_KIND_TEXT ||
            (takes_number && value->kind == SRLOAD_KIND_DECIMAL)) &&
           value->as.ptr != NULL;
}

SRL_INLINE char *srl_fast_write_if_whole(char *out, const srl_fast_field *field,
                                         const srload_value *value)
{
    bool is_integer = value->kind == SRLOAD_KIND_INT ||
                      (value->kind == SRLOAD_KIND_UINT && value->as.u64 <= INT64_MAX) ||
                      (value->kind == SRLOAD_KIND_BOOL && value->as.u64 <= 1);
    return is_integer ? srl_fast_write_any_integer(out, field, value->as.i64) : NULL;
}

/* Writes a value of any kind but NULL to a field of any kind but SRL_FAST_TEXT. */
SRL_INLINE char *srl_fast_write_scalar(char *out, const srl_fast_field *field,
                                       srl_recent_time *recent_times, const srload_value *value)
{
    srl_span text = {value->as.ptr, value->size};
    srl_plain_number number;
    switch (field->kind) {
    case SRL_FAST_FLAG:
    case SRL_FAST_BOOLEAN_WORD:
        if (srl_fast_has_text(value, text.size == 1) &&
            (field->type->kind == SRL_BOOLEAN || (text.size == 1 && (text.data[0] | 1) == '1'))) {
            return srl_fast_copy_boolean(out, field, text);
        }
        if (field->kind == SRL_FAST_BOOLEAN_WORD) {
            break;
        }
        __attribute__((fallthrough));
    case SRL_FAST_INTEGER:
        if (value->kind == SRLOAD_KIND_INT) {
            return srl_fast_write_integer(out, field, value->as.i64);
        }
        if (srl_fast_has_text(value, true) && srl_fast_copy_number(out, text, &number)) {
            return srl_fast_keep_integer(out, field, text.data, number);
        }
        break;
    case SRL_FAST_DECIMAL:
        if (srl_fast_has_text(value, true) && srl_fast_copy_number(out, text, &number)) {
            return srl_fast_keep_decimal(out, field, text.data, number);
        }
        if (value->kind == SRLOAD_KIND_DOUBLE) {
            return srl_fast_write_real_as_decimal(out, field, value->as.f64);
        }
        break;
    case SRL_FAST_REAL:
        if (value->kind == SRLOAD_KIND_DOUBLE) {
            return srl_fast_write_real(out, field, value->as.f64);
        }
        if (srl_fast_has_text(value, true)) {
            return srl_fast_copy_number(out, text, &number)
                       ? srl_fast_keep_real(out, field, text.data, number)
                       : srl_fast_convert_real(out, field, text);
        }
        break;
    case SRL_FAST_DATE:
        if (value->kind == SRLOAD_KIND_DATE) {
            return srl_fast_write_date(out, field, &recent_times[field->recent_index],
                                       value->as.i64);
        }
        if (value->kind == SRLOAD_KIND_DATETIME) {
            return srl_fast_write_midnight(out, field, &recent_times[field->recent_index],
                                           value->as.i64);
        }
        if (value->kind == SRLOAD_KIND_INSTANT) {
            return srl_fast_write_instant_as_date(out, field, &recent_times[field->recent_index],
                                                  value->as.i64);
        }
        return srl_fast_has_text(value, false) ? srl_fast_copy_date(out, field, text) : NULL;
    case SRL_FAST_DATETIME:
    case SRL_FAST_ISO_DATETIME:
        if (value->kind == SRLOAD_KIND_DATETIME || value->kind == SRLOAD_KIND_INSTANT) {
            return srl_fast_write_datetime(out, field, &recent_times[field->recent_index],
                                           value->as.i64, value->kind == SRLOAD_KIND_INSTANT);
        }
        return srl_fast_has_text(value, false)
                   ? srl_fast_copy_datetime(out, field, &recent_times[field->recent_index], text)
                   : NULL;
    default:
        return NULL;
    }
    return srl_fast_write_if_whole(out, field, value);
}

/* Writes a number, a boolean or a time that is given as text. A time is never `is_number`. */
SRL_INLINE char *srl_fast_copy_scalar(char *out, const srl_fast_field *field,
                                      srl_recent_time *recent_times, srl_span text, bool is_number)
{
    srload_value value =
        srload_span(is_number ? SRLOAD_KIND_DECIMAL : SRLOAD_KIND_TEXT, text.data, text.size);
    return srl_fast_write_scalar(out, field, recent_times, &value);
}

#endif

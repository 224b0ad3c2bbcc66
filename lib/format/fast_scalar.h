/* Chooses the fast path's writer for a boolean, a number or a time. See fast_field.h. */
#ifndef SRL_FAST_SCALAR_H
#define SRL_FAST_SCALAR_H

#include "format/fast_number.h"
#include "format/fast_time.h"

/* Writes a number, a boolean or a time that is given as text. A time is never `is_number`. */
SRL_INLINE char *srl_fast_copy_scalar(char *out, const srl_fast_field *field,
                                      srl_recent_time *recent_times, srl_span text, bool is_number)
{
    switch (field->kind) {
    case SRL_FAST_FLAG:
    case SRL_FAST_BOOLEAN_WORD:
        if (field->type->kind == SRL_BOOLEAN) {
            return !is_number || text.size == 1 ? srl_fast_copy_boolean(out, field, text) : NULL;
        }
        if (text.size == 1 && srl_is_digit(text.data[0])) {
            *out = text.data[0];
            return out + 1;
        }
        __attribute__((fallthrough));
    case SRL_FAST_INTEGER:
        return srl_fast_copy_integer(out, field, text);
    case SRL_FAST_DECIMAL:
        return srl_fast_copy_decimal(out, field, text);
    case SRL_FAST_REAL:
        return srl_fast_copy_real(out, field, text);
    case SRL_FAST_DATE:
        return is_number ? NULL : srl_fast_copy_date(out, field, text);
    case SRL_FAST_DATETIME:
    case SRL_FAST_ISO_DATETIME:
        return is_number
                   ? NULL
                   : srl_fast_copy_datetime(out, field, &recent_times[field->recent_index], text);
    default:
        return NULL;
    }
}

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

/* Writes a value of any kind but NULL to a field of any kind but SRL_FAST_TEXT. */
SRL_INLINE char *srl_fast_write_scalar(char *out, const srl_fast_field *field,
                                       srl_recent_time *recent_times, const srload_value *value)
{
    srl_fast_kind kind = field->kind;
    switch (value->kind) {
    case SRLOAD_KIND_TEXT:
    case SRLOAD_KIND_DECIMAL:
        return value->as.ptr != NULL ? srl_fast_copy_scalar(out, field, recent_times,
                                                            (srl_span){value->as.ptr, value->size},
                                                            value->kind == SRLOAD_KIND_DECIMAL)
                                     : NULL;
    case SRLOAD_KIND_DOUBLE:
        if (kind == SRL_FAST_DECIMAL) {
            return srl_fast_write_real_as_decimal(out, field, value->as.f64);
        }
        return kind == SRL_FAST_REAL ? srl_fast_write_real(out, field, value->as.f64) : NULL;
    case SRLOAD_KIND_DATE:
        return kind == SRL_FAST_DATE
                   ? srl_fast_write_date(out, field, &recent_times[field->recent_index],
                                         value->as.i64)
                   : NULL;
    case SRLOAD_KIND_DATETIME:
    case SRLOAD_KIND_INSTANT:
        return kind == SRL_FAST_DATETIME || kind == SRL_FAST_ISO_DATETIME
                   ? srl_fast_write_datetime(out, field, &recent_times[field->recent_index],
                                             value->as.i64, value->kind == SRLOAD_KIND_INSTANT)
                   : NULL;
    case SRLOAD_KIND_BOOL:
    case SRLOAD_KIND_UINT:
        if (value->as.u64 > (value->kind == SRLOAD_KIND_BOOL ? 1 : INT64_MAX)) {
            return NULL;
        }
        __attribute__((fallthrough));
    case SRLOAD_KIND_INT:
        return srl_fast_write_any_integer(out, field, value->as.i64);
    default:
        return NULL;
    }
}

#endif

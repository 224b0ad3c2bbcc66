/* Converts one Arrow scalar into a value. Where no kind of value is exact, it gives text. */
#ifndef SRL_ARROW_VALUE_H
#define SRL_ARROW_VALUE_H

#include "base/text/scaled.h"
#include "input/arrow_column.h"
#include "value/check.h"

/* It has room for the longest decimal, with its sign, point and exponent. */
typedef struct srl_arrow_digits {
    char text[SRL_SCALED_TEXT_MAX(32)];
} srl_arrow_digits;

/* For a dictionary-encoded column, moves `*column` and `*slot` to the value in the dictionary. */
srload_status srl_arrow_look_up(const srl_arrow_column **column, int64_t *slot, srload_error **err);

/* Reads a value that is not nested. If that must be written as text, it points into `digits`. */
srload_status srl_arrow_scalar(const srl_arrow_column *column, int64_t slot,
                               srl_arrow_digits *digits, srload_value *value, srload_error **err);

/*
 * Rounds a time in nanoseconds, which srl_arrow_scalar() gives as text, to microseconds. A column
 * of another type than DATETIME would otherwise store that text as it is.
 */
srload_status srl_arrow_round_nanoseconds(const srl_rules *rules, srload_value *value,
                                          srload_error **err);

#endif

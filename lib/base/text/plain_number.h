/* Finds the parts of a number's text from a map of its digits, without a conversion. */
#ifndef SRL_PLAIN_NUMBER_H
#define SRL_PLAIN_NUMBER_H

#include <stdint.h>

#include "base/buf.h"

/* A plain number is -?(0|[1-9][0-9]*)(\.[0-9]+)?, which is valid JSON too. These count its bytes.
 */
typedef struct srl_plain_number {
    size_t sign;
    size_t point; /* This many come before the point, or are all that there is. */
    size_t size;
} srl_plain_number;

/*
 * Measures the plain number that a text starts with, or returns false. The text has from 1 to 62
 * bytes, and `digits` has a bit for each that is a digit.
 */
SRL_INLINE bool srl_measure_plain_number(srl_span text, uint64_t digits, srl_plain_number *number)
{
    size_t sign = text.data[0] == '-';
    uint64_t others = ~(digits | sign);
    size_t point = (unsigned)__builtin_ctzll(others);
    *number = (srl_plain_number){sign, point, point};
    if (point == sign || ((text.data[sign] == '0') & (point > sign + 1))) {
        return false;
    }
    if (point < text.size && text.data[point] == '.') {
        number->size = (unsigned)__builtin_ctzll(others & (others - 1));
        return number->size > point + 1;
    }
    return true;
}

#endif

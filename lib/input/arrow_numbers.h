/*
 * Reads a few rows of an Arrow column of numbers, booleans or times into one width, so that what
 * follows need not know Arrow's. It only borrows the array, and needs no lock.
 */
#ifndef SRL_ARROW_NUMBERS_H
#define SRL_ARROW_NUMBERS_H

#include "input/arrow_column.h"

#define SRL_ARROW_NUMBERS_MAX 64

typedef struct srl_arrow_numbers {
    /* A number is the bits of a value of this kind. For a decimal, it is the unscaled integer. */
    srload_kind kind;
    int64_t numbers[SRL_ARROW_NUMBERS_MAX];
} srl_arrow_numbers;

/*
 * Reads `count` values from `slot` on, whether they are null or not. Returns a bit for each that
 * has a number, which none has in a column of another type. srl_arrow_scalar() reads the rest.
 * The numbers of a dictionary-encoded column are its indexes.
 */
uint64_t srl_arrow_read_numbers(const srl_arrow_column *column, int64_t slot, size_t count,
                                srl_arrow_numbers *out);

#endif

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

/*
 * Makes the first `count` numbers values of a narrower kind, where that loses nothing: times at
 * midnight become dates, and whole doubles become integers. pandas keeps its dates, and integers
 * among which one is missing, in those wider kinds. Returns a bit for each that has a number still.
 */
uint64_t srl_arrow_narrow_numbers(srl_arrow_numbers *numbers, size_t count, srload_kind kind);

#endif

/* Finds the double or the float that is nearest to a decimal, in any floating-point mode. */
#ifndef SRL_NEAREST_REAL_H
#define SRL_NEAREST_REAL_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Rounds digits * 10^exponent, and widens a float to a double. It returns false for what is all but
 * a tie, or near either end of the type's range, and leaves those to strtod().
 */
bool srl_nearest_real(uint64_t digits, int64_t exponent, bool is_float, double *real);

#endif

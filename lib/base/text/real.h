/*
 * These functions make floating point independent of the calling thread's modes. A host may flush
 * subnormal numbers to zero, as any library built with -ffast-math makes it do, round in another
 * direction, or trap on overflow. Hot paths work on a number's bits, and the others switch the
 * modes.
 */
#ifndef SRL_REAL_H
#define SRL_REAL_H

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SRL_REAL_INFINITY_BITS (UINT64_C(0x7FF) << 52)

static inline uint64_t srl_real_bits(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* Returns the bits without the sign. They sort as the magnitudes do, with NaN above infinity. */
static inline uint64_t srl_real_magnitude(double real)
{
    return srl_real_bits(real) & INT64_MAX;
}

/*
 * Rounds to the nearest float. Returns false, with no change, unless that is a normal number or
 * exactly 0.
 */
static inline bool srl_real_round_to_float(double *real)
{
    const uint64_t last_place = UINT64_C(1) << 29;
    uint64_t magnitude = srl_real_magnitude(*real);
    if (magnitude < srl_real_bits(0x1p-126) || magnitude > srl_real_bits(0x1.fffffep127)) {
        return magnitude == 0;
    }
    uint64_t bits = srl_real_bits(*real);
    bits = (bits + last_place / 2 - ((bits & last_place) == 0)) & ~(last_place - 1);
    memcpy(real, &bits, sizeof bits);
    return true;
}

/* Returns the float that has these bits. */
static inline double srl_real_of_float_bits(uint32_t bits)
{
    if ((bits & 0x7F800000) == 0) {
        double magnitude = (double)(int32_t)(bits & 0x7FFFFF) * 0x1p-149; /* This is exact. */
        return bits >> 31 != 0 ? -magnitude : magnitude;
    }
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

typedef struct srl_real_modes {
    bool is_saved;
    fenv_t saved;
} srl_real_modes;

/*
 * Between these calls the thread has the default modes, which costs next to nothing where it had
 * them already. A compiler may move arithmetic across a call, so what is computed between them must
 * read its input from memory, and leave its result in the caller's memory or a volatile variable.
 */
void srl_real_modes_reset(srl_real_modes *host);
void srl_real_modes_restore(const srl_real_modes *host);

#endif

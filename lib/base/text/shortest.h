/* Finds the shortest decimal that reads back as a given double. */
#ifndef SRL_SHORTEST_H
#define SRL_SHORTEST_H

#include <stdint.h>

__extension__ typedef unsigned __int128 srl_uint128;

/* The value is digits * 10^exponent, where digits does not end in 0. */
typedef struct srl_shortest {
    uint64_t digits;
    int exponent;
} srl_shortest;

/* The number must be finite and above zero. */
srl_shortest srl_shortest_of(double number);

#endif

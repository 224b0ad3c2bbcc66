/* A binary integer of any size with a decimal scale, as Arrow and Kafka Connect hold decimals. */
#ifndef SRL_SCALED_H
#define SRL_SCALED_H

#include <stdint.h>

#include "base/buf.h"

#define SRL_SCALED_BYTES_MAX 512

/* Room for the text of an integer of that many bytes. */
#define SRL_SCALED_TEXT_MAX(bytes) (5 * (bytes) / 2 + 96)

/* Writes integer / 10^scale, from at least one little-endian byte of two's complement. */
char *srl_write_scaled(char *out, srl_span integer, int64_t scale);

#endif

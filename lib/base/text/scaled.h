/*
 * Writes a binary integer with a decimal scale as text. Arrow and change events hold decimals so.
 */
#ifndef SRL_SCALED_H
#define SRL_SCALED_H

#include <stdint.h>

#include "base/buf.h"

#define SRL_SCALED_BYTES_MAX 512

/* This is room for the text of an integer of that many bytes. */
#define SRL_SCALED_TEXT_MAX(bytes) (5 * (bytes) / 2 + 96)

/* Writes integer / 10^scale, from at least one little-endian byte of two's complement. */
char *srl_write_scaled(char *out, srl_span integer, int64_t scale);

#endif

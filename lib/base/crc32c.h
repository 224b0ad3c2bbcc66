/*
 * Computes CRC-32C (Castagnoli), for which processors have an instruction that is fast enough for
 * every row.
 */
#ifndef SRL_CRC32C_H
#define SRL_CRC32C_H

#include <stdint.h>

#include "base/buf.h"

/* Continues `crc`, which is 0 at the start. */
uint32_t srl_crc32c(uint32_t crc, srl_span bytes);

/* Continues `crc` with the bytes of three little-endian words, which need not be in memory. */
uint32_t srl_crc32c_words(uint32_t crc, uint32_t first, uint32_t second, uint32_t third);

/* Computes the same checksum on a processor without the instruction. */
uint32_t srl_crc32c_by_table(uint32_t crc, srl_span bytes);

#endif

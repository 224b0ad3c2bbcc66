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

/* Computes the same checksum on a processor without the instruction. */
uint32_t srl_crc32c_by_table(uint32_t crc, srl_span bytes);

#endif

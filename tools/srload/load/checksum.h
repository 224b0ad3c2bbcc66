/* Checksums that notice a change by accident. The state stores them, so they never change. */
#ifndef LOAD_CHECKSUM_H
#define LOAD_CHECKSUM_H

#include <stdint.h>

#include "cli/text.h"

#define CHECKSUM_START UINT64_C(0xCBF29CE484222325)

/* This is FNV-1a, so a text may be added in any pieces. */
static inline uint64_t checksum_add(uint64_t sum, span text)
{
    for (size_t i = 0; i < text.size; i++) {
        sum = (sum ^ (unsigned char)text.data[i]) * UINT64_C(0x100000001B3);
    }
    return sum;
}

/* Adds a text and its end, so that no two lists of texts run together. NULL counts as empty. */
static inline uint64_t checksum_add_item(uint64_t sum, const char *text)
{
    return checksum_add(checksum_add(sum, span_of(text != NULL ? text : "")), (span){"", 1});
}

/* Whether a file has `size` bytes at `offset`, and they have this checksum. */
bool checksum_is_in_file(const char *path, uint64_t offset, uint64_t size, uint64_t sum);

#endif

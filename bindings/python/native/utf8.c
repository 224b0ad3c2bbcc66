/* Encodes a str's code points as UTF-8, into memory of the caller's. */
#include "peek.h"

#include <endian.h>

#include "base/text/utf8.h"

enum {
    BLOCK = 16
};

static bool is_surrogate(uint32_t point)
{
    return (point & ~0x7FFU) == 0xD800;
}

/*
 * Text mixes characters of one, two and three bytes in no order that a processor could predict, so
 * this has no branch on their size. The compiler makes vector code of the first loop.
 */
static char *write_block(char *out, const uint16_t *points)
{
    uint16_t heads[BLOCK];
    uint16_t tails[BLOCK];
    uint16_t sizes[BLOCK];
    uint16_t surrogates = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        uint16_t point = points[i];
        uint16_t has_two = (uint16_t) - (point >= 0x80);
        uint16_t has_three = (uint16_t) - (point >= 0x800);
        uint16_t of_two = (uint16_t)(0x80C0 | point >> 6 | (point << 8 & 0x3F00));
        uint16_t of_three = (uint16_t)(0x80E0 | point >> 12 | (point << 2 & 0x3F00));
        heads[i] =
            htole16((point & ~has_two) | (of_two & has_two & ~has_three) | (of_three & has_three));
        tails[i] = 0x80 | (point & 0x3F);
        sizes[i] = (uint16_t)(1 - has_two - has_three);
        surrogates |= (point & 0xF800) == 0xD800;
    }
    uint16_t pairs[2 * BLOCK];
    for (size_t i = 0; i < BLOCK; i++) {
        pairs[2 * i] = heads[i];
        pairs[2 * i + 1] = htole16(tails[i]);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < BLOCK; i++) {
        memcpy(out, &pairs[2 * i], 4);
        out += sizes[i];
    }
    return surrogates == 0 ? out : NULL;
}

INLINE char *write_point(char *out, uint32_t point)
{
    if (point < 0x80) {
        *out = (char)point;
        return out + 1;
    }
    return is_surrogate(point) ? NULL : srl_utf8_write(out, point);
}

char *write_utf8(char *out, code_points text)
{
    size_t at = 0;
    if (text.width == sizeof(uint16_t)) {
        for (; out != NULL && text.count - at >= BLOCK; at += BLOCK) {
            out = write_block(out, (const uint16_t *)text.data + at);
        }
    }
    for (; out != NULL && at < text.count; at++) {
        out =
            write_point(out, text.width == sizeof(uint8_t)    ? ((const uint8_t *)text.data)[at]
                             : text.width == sizeof(uint16_t) ? ((const uint16_t *)text.data)[at]
                                                              : ((const uint32_t *)text.data)[at]);
    }
    return out;
}

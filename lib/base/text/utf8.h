/*
 * Reads and writes strict UTF-8, which has no overlong forms, no surrogates and nothing above
 * U+10FFFF.
 */
#ifndef SRL_UTF8_H
#define SRL_UTF8_H

#include <stdint.h>

#include "base/buf.h"

/* Returns the size of the character at `at`, or 0 if none starts there. */
size_t srl_utf8_char_size(const char *at, const char *end);

/* Returns how many leading bytes are valid, which for valid text is all of them. */
size_t srl_utf8_valid_size(srl_span text);

/* Writes up to 4 bytes and returns their end. */
static inline char *srl_utf8_write(char *out, uint32_t code_point)
{
    if (code_point < 0x80) {
        *out = (char)code_point;
        return out + 1;
    }
    if (code_point < 0x800) {
        *out++ = (char)(0xC0 | code_point >> 6);
    } else {
        if (code_point < 0x10000) {
            *out++ = (char)(0xE0 | code_point >> 12);
        } else {
            *out++ = (char)(0xF0 | code_point >> 18);
            *out++ = (char)(0x80 | (code_point >> 12 & 0x3F));
        }
        *out++ = (char)(0x80 | (code_point >> 6 & 0x3F));
    }
    *out = (char)(0x80 | (code_point & 0x3F));
    return out + 1;
}

/* Replaces each invalid byte with '?'. */
void srl_utf8_repair(char *text, size_t size);

#endif

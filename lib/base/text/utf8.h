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
char *srl_utf8_write(char *out, uint32_t code_point);

/* Replaces each invalid byte with '?'. */
void srl_utf8_repair(char *text, size_t size);

#endif

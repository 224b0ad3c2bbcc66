/* Strict UTF-8: no overlong forms, no surrogates, nothing above U+10FFFF. */
#ifndef SRL_UTF8_H
#define SRL_UTF8_H

#include <stdint.h>

#include "base/buf.h"

/* The size of the character at `at`, or 0 where none starts. */
size_t srl_utf8_char_size(const char *at, const char *end);

/* How many leading bytes are valid: all of them, for valid text. */
size_t srl_utf8_valid_size(srl_span text);

/* Writes up to 4 bytes and returns their end. */
char *srl_utf8_write(char *out, uint32_t code_point);

/* Replaces each invalid byte with '?'. */
void srl_utf8_repair(char *text, size_t size);

#endif

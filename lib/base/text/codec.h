/* Writes bytes as hex and as base64, and reads them back. */
#ifndef SRL_CODEC_H
#define SRL_CODEC_H

#include "base/buf.h"

extern const unsigned char srl_hex_values[256];

/* Returns the value of a hex digit, or -1 for any other byte. */
static inline int srl_hex_digit(char byte)
{
    return srl_hex_values[(unsigned char)byte] - 1;
}

void srl_put_hex(srl_buf *out, srl_span bytes);
void srl_put_base64(srl_buf *out, srl_span bytes);

/* These decode in place, and return false for malformed text. Base64 must be padded. */
bool srl_decode_hex(char *text, size_t *size);
bool srl_decode_base64(char *text, size_t *size);

#endif

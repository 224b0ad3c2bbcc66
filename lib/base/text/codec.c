#include "base/text/codec.h"

#include <stdint.h>

#include "base/alloc.h"
#include "base/text/text.h"

static const char base64_alphabet[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

int srl_hex_digit(char byte)
{
    char lower = srl_lower(byte);
    return srl_is_digit(byte) ? byte - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

void srl_put_hex(srl_buf *out, srl_span bytes)
{
    char *at = srl_buf_room(out, 2 * bytes.size);
    if (at == NULL) {
        return;
    }
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        *at++ = "0123456789abcdef"[byte >> 4];
        *at++ = "0123456789abcdef"[byte & 15];
    }
    srl_buf_end_at(out, at);
}

void srl_put_base64(srl_buf *out, srl_span bytes)
{
    char *at = srl_buf_room(out, (bytes.size + 2) / 3 * 4);
    if (at == NULL) {
        return;
    }
    for (size_t i = 0; i < bytes.size; i += 3) {
        size_t count = SRL_MIN(bytes.size - i, 3);
        uint32_t group = 0;
        for (size_t j = 0; j < count; j++) {
            group |= (uint32_t)(unsigned char)bytes.data[i + j] << (16 - 8 * j);
        }
        for (size_t j = 0; j < 4; j++) {
            *at++ = (char)(j <= count ? base64_alphabet[group >> (18 - 6 * j) & 63] : '=');
        }
    }
    srl_buf_end_at(out, at);
}

bool srl_decode_hex(char *text, size_t *size)
{
    if (*size % 2 != 0) {
        return false;
    }
    *size /= 2;
    for (size_t i = 0; i < *size; i++) {
        int high = srl_hex_digit(text[2 * i]);
        int low = srl_hex_digit(text[2 * i + 1]);
        if (high < 0 || low < 0) {
            return false;
        }
        text[i] = (char)(high << 4 | low);
    }
    return true;
}

bool srl_decode_base64(char *text, size_t *size)
{
    size_t count = *size;
    if (count % 4 != 0) {
        return false;
    }
    while (count > 0 && *size - count < 2 && text[count - 1] == '=') {
        count--;
    }
    uint32_t bits = 0;
    unsigned bit_count = 0;
    *size = 0;
    for (size_t i = 0; i < count; i++) {
        const char *found = text[i] != '\0' ? strchr(base64_alphabet, text[i]) : NULL;
        if (found == NULL) {
            return false;
        }
        bits = bits << 6 | (uint32_t)(found - base64_alphabet);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            text[(*size)++] = (char)(bits >> bit_count);
        }
    }
    return true;
}

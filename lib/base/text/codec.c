#include "base/text/codec.h"

#include <stdint.h>

static const char base64_alphabet[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Each digit has its value plus 1, which leaves 0 for every other byte. */
const unsigned char srl_hex_values[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
    ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16};

/* clang-format off */
static const unsigned char base64_values[256] = {
    ['+'] = 63, ['/'] = 64,
    ['0'] = 53, 54, 55, 56, 57, 58, 59, 60, 61, 62,
    ['A'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
    ['N'] = 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
    ['a'] = 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39,
    ['n'] = 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52};
/* clang-format on */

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

static char *write_base64_group(char *out, const unsigned char bytes[3])
{
    uint32_t group = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
    out[0] = base64_alphabet[group >> 18];
    out[1] = base64_alphabet[group >> 12 & 63];
    out[2] = base64_alphabet[group >> 6 & 63];
    out[3] = base64_alphabet[group & 63];
    return out + 4;
}

SRL_FLAT void srl_put_base64(srl_buf *out, srl_span bytes)
{
    char *at = srl_buf_room(out, (bytes.size + 2) / 3 * 4);
    if (at == NULL) {
        return;
    }
    size_t rest = bytes.size % 3;
    for (size_t i = 0; i < bytes.size - rest; i += 3) {
        at = write_base64_group(at, (const unsigned char *)bytes.data + i);
    }
    if (rest > 0) {
        unsigned char last[3] = {0};
        at = write_base64_group(at, memcpy(last, bytes.data + bytes.size - rest, rest));
        memset(at - (3 - rest), '=', 3 - rest);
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

/* A byte that is no digit gives all ones, which sets the bits above the group's 24. */
static uint32_t base64_digit(char byte)
{
    return base64_values[(unsigned char)byte] - 1U;
}

static bool decode_base64_group(char *out, const char text[4])
{
    uint32_t group = base64_digit(text[0]) << 18 | base64_digit(text[1]) << 12 |
                     base64_digit(text[2]) << 6 | base64_digit(text[3]);
    out[0] = (char)(group >> 16);
    out[1] = (char)(group >> 8);
    out[2] = (char)group;
    return group >> 24 == 0;
}

SRL_FLAT bool srl_decode_base64(char *text, size_t *size)
{
    size_t groups = *size / 4;
    if (*size % 4 != 0 || groups == 0) {
        return *size == 0;
    }
    size_t padding = 0;
    while (padding < 2 && text[*size - 1 - padding] == '=') {
        text[*size - 1 - padding++] = base64_alphabet[0];
    }
    for (size_t i = 0; i < groups; i++) {
        if (!decode_base64_group(text + 3 * i, text + 4 * i)) {
            return false;
        }
    }
    *size = 3 * groups - padding;
    return true;
}

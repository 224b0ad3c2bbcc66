#include "readers/csv_bytea.h"

bool bytea_is_hex(span text)
{
    if (text.size < 2 || text.size % 2 != 0 || memcmp(text.data, "\\x", 2) != 0) {
        return false;
    }
    size_t i = 2;
    while (i < text.size && hex_digit(text.data[i]) >= 0) {
        i++;
    }
    return i == text.size;
}

static bool is_printable(int byte)
{
    return byte >= ' ' && byte <= '~';
}

/* Returns the byte that three octal digits spell, or -1. */
static int read_octal(span text)
{
    int code = 0;
    for (size_t i = 0; i < 3; i++) {
        if (i == text.size || text.data[i] < '0' || text.data[i] > '7') {
            return -1;
        }
        code = code * 8 + text.data[i] - '0';
    }
    return code <= 0xFF ? code : -1;
}

static char *decode_octal(span text, char *out, bool *is_octal)
{
    bool has_octal = false;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        if (!is_printable(*at)) {
            return NULL;
        }
        if (*at != '\\' || (++at < end && *at == '\\')) {
            *out++ = *at;
            continue;
        }
        int code = read_octal(span_between(at, end));
        if (code < 0 || is_printable(code)) {
            return NULL;
        }
        *out++ = (char)code;
        at += 2;
        has_octal = true;
    }
    *is_octal |= has_octal;
    return out;
}

char *bytea_decode(span text, char *out, bool *is_octal)
{
    if (!bytea_is_hex(text)) {
        return decode_octal(text, out, is_octal);
    }
    for (size_t i = 2; i < text.size; i += 2) {
        *out++ = (char)(hex_digit(text.data[i]) * 16 + hex_digit(text.data[i + 1]));
    }
    return out;
}

bool bytea_is_escaped(span text)
{
    return span_skip_prefix(&text, "\\") && bytea_is_hex(text);
}

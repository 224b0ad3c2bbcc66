#include "base/text/unescape.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"
#include "base/text/utf8.h"

enum {
    REPLACEMENT = 0xFFFD,
    CODE_POINT_MAX = 0x10FFFF,
    ENTITY_MAX_LETTERS = 8,
};

/* Each function that takes something leaves the text alone where it fails. */
static bool take_text(srl_span *text, const char *start)
{
    size_t size = strlen(start);
    if (text->size < size || memcmp(text->data, start, size) != 0) {
        return false;
    }
    *text = (srl_span){text->data + size, text->size - size};
    return true;
}

static bool take_number(srl_span *text, const char *start, int base, size_t min_digits,
                        size_t max_digits, uint32_t *number)
{
    srl_span rest = *text;
    if (!take_text(&rest, start)) {
        return false;
    }
    size_t count = 0;
    for (*number = 0; count < SRL_MIN(max_digits, rest.size); count++) {
        int digit = srl_hex_digit(rest.data[count]);
        if (digit < 0 || digit >= base) {
            break;
        }
        *number = *number * (uint32_t)base + (uint32_t)digit;
    }
    if (count < min_digits) {
        return false;
    }
    *text = (srl_span){rest.data + count, rest.size - count};
    return true;
}

static bool take_utf16(srl_span *text, uint32_t *code_point)
{
    if (!take_number(text, "\\u", 16, 4, 4, code_point)) {
        return false;
    }
    srl_span rest = *text;
    uint32_t low;
    if (*code_point >> 10 == 0xD800 >> 10 && take_number(&rest, "\\u", 16, 4, 4, &low) &&
        low >> 10 == 0xDC00 >> 10) {
        *code_point = 0x10000 + ((*code_point & 0x3FF) << 10) + (low & 0x3FF);
        *text = rest;
    }
    return true;
}

/* The names that are not listed here stand for characters beyond ASCII. */
static uint32_t entity_named(srl_span name)
{
    static const char *const names[] = {
        "&amp",    "<lt",     ">gt",   "\"quot", "'apos",   "/sol",    "\\bsol",  "+plus",
        "=equals", ":colon",  ";semi", ",comma", ".period", "!excl",   "?quest",  "#num",
        "$dollar", "%percnt", "*ast",  "(lpar",  ")rpar",   "@commat", "_lowbar", " nbsp"};
    for (size_t i = 0; i < SRL_COUNT(names); i++) {
        if (srl_span_is_nocase(name, names[i] + 1)) {
            return (uint32_t)names[i][0];
        }
    }
    return REPLACEMENT;
}

static bool take_entity(srl_span *text, uint32_t *code_point)
{
    srl_span rest = *text;
    if (!take_number(&rest, "&#x", 16, 1, 6, code_point) &&
        !take_number(&rest, "&#X", 16, 1, 6, code_point) &&
        !take_number(&rest, "&#", 10, 1, 7, code_point)) {
        size_t size = 0;
        if (!take_text(&rest, "&")) {
            return false;
        }
        while (size < SRL_MIN(rest.size, ENTITY_MAX_LETTERS) && srl_is_letter(rest.data[size])) {
            size++;
        }
        if (size == 0) {
            return false;
        }
        *code_point = entity_named((srl_span){rest.data, size});
        rest = (srl_span){rest.data + size, rest.size - size};
    }
    if (!take_text(&rest, ";")) {
        return false;
    }
    *text = rest;
    return true;
}

char *srl_unescape_next(srl_span *text, char *out)
{
    static const char letters[] = "bfnrt";
    uint32_t number = (unsigned char)text->data[0];
    if (number == '\\' || number == '%' || number == '&') {
        if (take_utf16(text, &number) || take_number(text, "\\U", 16, 8, 8, &number) ||
            take_entity(text, &number)) {
            return srl_utf8_write(out, number <= CODE_POINT_MAX ? number : REPLACEMENT);
        }
        if (take_number(text, "%", 16, 2, 2, &number) ||
            take_number(text, "\\x", 16, 2, 2, &number) ||
            take_number(text, "\\", 8, 3, 3, &number)) {
            *out = (char)number;
            return out + 1;
        }
    }
    bool is_escaped = text->size > 1 && take_text(text, "\\");
    const char *letter = is_escaped ? memchr(letters, text->data[0], sizeof letters - 1) : NULL;
    *out = *(letter != NULL ? &"\b\f\n\r\t"[letter - letters] : text->data);
    *text = (srl_span){text->data + 1, text->size - 1};
    return out + 1;
}

#include "base/text/json.h"

#include "base/text/codec.h"
#include "base/text/copy.h"
#include "base/text/text.h"
#include "base/text/utf8.h"

static const char too_deep[] = "arrays and objects nest too deeply";

static bool stop(srl_json_reader *reader, const char *problem)
{
    reader->problem = problem;
    return false;
}

static char peek(const srl_json_reader *reader)
{
    return (char)(reader->at < reader->end ? *reader->at : '\0');
}

static inline void skip_space(srl_json_reader *reader)
{
    while (srl_is_space(peek(reader))) {
        reader->at++;
    }
}

static bool take(srl_json_reader *reader, char byte)
{
    bool is_next = peek(reader) == byte;
    reader->at += is_next;
    return is_next;
}

static bool take_mark(srl_json_reader *reader, char mark)
{
    skip_space(reader);
    return take(reader, mark);
}

static bool take_digits(srl_json_reader *reader)
{
    const char *start = reader->at;
    while (srl_is_digit(peek(reader))) {
        reader->at++;
    }
    return reader->at > start || stop(reader, "expected a digit");
}

static bool take_word(srl_json_reader *reader, srl_span word)
{
    if ((size_t)(reader->end - reader->at) < word.size ||
        memcmp(reader->at, word.data, word.size) != 0) {
        return stop(reader, "expected a value");
    }
    reader->at += word.size;
    return true;
}

static bool take_number(srl_json_reader *reader)
{
    take(reader, '-');
    if (reader->takes_non_finite && peek(reader) == 'I') {
        return take_word(reader, srl_span_of("Infinity"));
    }
    if (!(take(reader, '0') || take_digits(reader)) ||
        (take(reader, '.') && !take_digits(reader))) {
        return false;
    }
    if (!take(reader, 'e') && !take(reader, 'E')) {
        return true;
    }
    reader->at += peek(reader) == '+' || peek(reader) == '-';
    return take_digits(reader);
}

/* Returns the value of the \uXXXX at `at`, or -1 if there is none. */
static int32_t code_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') {
        return -1;
    }
    uint32_t unit = (uint32_t)srl_hex_digit(at[2]) << 12 | (uint32_t)srl_hex_digit(at[3]) << 8 |
                    (uint32_t)srl_hex_digit(at[4]) << 4 | (uint32_t)srl_hex_digit(at[5]);
    return unit <= 0xFFFF ? (int32_t)unit : -1;
}

/* Reads the escape at `at` and returns its size, or 0 where it is bad. */
static size_t read_escape(const char *at, const char *end, uint32_t *code_point)
{
    static const unsigned char meanings[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    if (end - at >= 2 && (*code_point = meanings[(unsigned char)at[1]]) != 0) {
        return 2;
    }
    int32_t first = code_unit(at, end);
    if (first < 0xD800 || first > 0xDFFF) {
        *code_point = (uint32_t)first;
        return first < 0 ? 0 : 6;
    }
    int32_t second = code_unit(at + 6, end);
    if (first > 0xDBFF || second < 0xDC00 || second > 0xDFFF) {
        return 0;
    }
    *code_point = (uint32_t)(0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00));
    return 12;
}

static bool take_string(srl_json_reader *reader, bool *has_escapes)
{
    reader->at++;
    for (;;) {
        srl_span rest = {reader->at, (size_t)(reader->end - reader->at)};
        reader->at += srl_scan(rest, SRL_JSON_ESCAPES_AND_NON_ASCII);
        if ((unsigned char)peek(reader) >= 0x80) {
            srl_span run = {reader->at, (size_t)(reader->end - reader->at)};
            run.size = srl_scan(run, SRL_JSON_ESCAPES);
            reader->at += srl_utf8_valid_size(run);
            if (reader->at < run.data + run.size) {
                return stop(reader, "the text is not UTF-8");
            }
        }
        if (take(reader, '"')) {
            return true;
        }
        if (peek(reader) != '\\') {
            return stop(reader, reader->at == reader->end ? "a string has no closing quote"
                                                          : "a control character must be escaped");
        }
        uint32_t code_point;
        size_t size = read_escape(reader->at, reader->end, &code_point);
        if (size == 0) {
            return stop(reader, "a bad escape or lone surrogate");
        }
        *has_escapes = true;
        reader->at += size;
    }
}

SRL_OUT_OF_LINE static bool take_container(srl_json_reader *reader, char bracket)
{
    srl_json_token key;
    srl_json_token value;
    if (srl_json_enter(reader, bracket)) {
        while (srl_json_next(reader, bracket == '{' ? &key : NULL, &value)) {
        }
    }
    return reader->problem == NULL;
}

static bool take_value(srl_json_reader *reader, srl_json_token *token)
{
    skip_space(reader);
    const char *start = reader->at;
    char first = peek(reader);
    bool is_valid;
    token->has_escapes = false;
    if (first == '"') {
        token->kind = SRL_JSON_STRING;
        is_valid = take_string(reader, &token->has_escapes);
    } else if (first == '-' || srl_is_digit(first)) {
        token->kind = SRL_JSON_NUMBER;
        is_valid = take_number(reader);
    } else if (first == '[' || first == '{') {
        token->kind = first == '[' ? SRL_JSON_ARRAY : SRL_JSON_OBJECT;
        is_valid = take_container(reader, first);
    } else if (reader->takes_non_finite && (first == 'N' || first == 'I')) {
        token->kind = SRL_JSON_NUMBER;
        is_valid = take_word(reader, srl_span_of(first == 'N' ? "NaN" : "Infinity"));
    } else {
        token->kind = first == 'n' ? SRL_JSON_NULL : SRL_JSON_BOOL;
        const char *word = first == 'n' ? "null" : first == 't' ? "true" : "false";
        is_valid = take_word(reader, srl_span_of(word));
    }
    token->text = (srl_span){start, (size_t)(reader->at - start)};
    return is_valid;
}

srl_json_reader srl_json_read(srl_span text)
{
    return (srl_json_reader){.start = text.data, .at = text.data, .end = text.data + text.size};
}

bool srl_json_enter(srl_json_reader *reader, char bracket)
{
    if (!take_mark(reader, bracket)) {
        return stop(reader, bracket == '{' ? "expected an object" : "expected an array");
    }
    reader->has_item = false;
    return ++reader->depth <= SRL_JSON_DEPTH_MAX || stop(reader, too_deep);
}

SRL_FLAT srl_json_reader srl_json_read_row(srl_span text)
{
    srl_json_reader reader = srl_json_read(text);
    reader.depth = -1;
    srl_json_enter(&reader, '{');
    return reader;
}

SRL_FLAT bool srl_json_skip_row(srl_json_reader *reader)
{
    srl_json_token value;
    reader->depth = -1;
    return take_value(reader, &value);
}

static bool take_key(srl_json_reader *reader, srl_json_token *key)
{
    skip_space(reader);
    if (peek(reader) != '"') {
        return stop(reader, "expected a name in double quotes");
    }
    return take_value(reader, key) && (take_mark(reader, ':') || stop(reader, "expected ':'"));
}

bool srl_json_next(srl_json_reader *reader, srl_json_token *key, srl_json_token *value)
{
    if (reader->problem != NULL) {
        return false;
    }
    if (take_mark(reader, key != NULL ? '}' : ']')) {
        reader->depth--;
        return false;
    }
    if (reader->has_item && !take(reader, ',')) {
        return stop(reader, key != NULL ? "expected ',' or '}'" : "expected ',' or ']'");
    }
    bool is_valid = (key == NULL || take_key(reader, key)) && take_value(reader, value);
    reader->has_item = true;
    return is_valid;
}

SRL_FLAT bool srl_json_value_after(srl_json_reader *reader, size_t lead_size, srl_json_token *value)
{
    reader->at += lead_size;
    bool is_valid = take_value(reader, value);
    reader->has_item = true;
    return is_valid;
}

srl_json_token srl_json_find(srl_span object, const char *name)
{
    srl_json_reader reader = srl_json_read_row(object);
    for (srl_json_token key, value; srl_json_next(&reader, &key, &value);) {
        if (srl_span_equals((srl_span){key.text.data + 1, key.text.size - 2}, srl_span_of(name))) {
            return value;
        }
    }
    return (srl_json_token){.kind = SRL_JSON_NULL, .text = {"", 0}};
}

srload_status srl_json_finish(srl_json_reader *reader, srload_error **err)
{
    if (reader->problem == NULL) {
        skip_space(reader);
        if (reader->at == reader->end) {
            return SRLOAD_OK;
        }
        reader->problem = "more text follows the value";
    }
    if (reader->problem == too_deep) {
        return srl_refuse(err, "too_deep", "JSON nests deeper than the limit of %d levels",
                          SRL_JSON_DEPTH_MAX);
    }
    return srl_refuse(err, "invalid_json", "invalid JSON at byte %td: %s",
                      reader->at - reader->start, reader->problem);
}

srload_status srl_json_parse(srl_span text, srl_json_token *value, srload_error **err)
{
    srl_json_reader reader = srl_json_read(text);
    take_value(&reader, value);
    return srl_json_finish(&reader, err);
}

bool srl_json_lex(srl_json_reader *reader, srl_json_token *token)
{
    skip_space(reader);
    if (reader->at == reader->end) {
        return false;
    }
    if (strchr("[]{},:", *reader->at) == NULL) {
        return take_value(reader, token);
    }
    *token = (srl_json_token){.kind = SRL_JSON_PUNCTUATION, .text = {reader->at++, 1}};
    return true;
}

SRL_FLAT const char *srl_json_unescape(const char *at, const char *end, char **cursor)
{
    char *out = *cursor;
    while (at < end && *at != '"') {
        size_t size;
        if (*at == '\\') {
            uint32_t code_point = 0;
            size = read_escape(at, end, &code_point);
            out = size > 0 ? srl_utf8_write(out, code_point) : out;
        } else {
            size = srl_copy_utf8(out, (srl_span){at, (size_t)(end - at)}, SRL_JSON_ESCAPES);
            size = size != SRL_NOT_UTF8 ? size : 0;
            out += size;
        }
        if (size == 0) {
            return NULL;
        }
        at += size;
    }
    *cursor = out;
    return at < end ? at + 1 : NULL;
}

srl_span srl_json_string(const srl_json_token *string, srl_buf *scratch)
{
    srl_span inside = {string->text.data + 1, string->text.size - 2};
    char *start = string->has_escapes ? srl_buf_room(scratch, inside.size) : NULL;
    if (start == NULL) {
        return inside;
    }
    char *out = start;
    srl_json_unescape(inside.data, string->text.data + string->text.size, &out);
    srl_buf_end_at(scratch, out);
    return (srl_span){start, (size_t)(out - start)};
}

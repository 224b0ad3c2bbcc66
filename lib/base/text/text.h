/*
 * These helpers treat text as ASCII, whereas <ctype.h> and strcasecmp() follow the host's locale.
 */
#ifndef SRL_TEXT_H
#define SRL_TEXT_H

#include "base/buf.h"

static inline bool srl_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline char srl_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte);
}

static inline bool srl_is_letter(char byte)
{
    return srl_lower(byte) >= 'a' && srl_lower(byte) <= 'z';
}

static inline bool srl_is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static inline bool srl_is_control(char byte)
{
    return (unsigned char)byte < 0x20 || byte == 0x7F;
}

static inline bool srl_span_equals(srl_span a, srl_span b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/* These four ignore ASCII case. */
bool srl_span_is_nocase(srl_span text, const char *word);
bool srl_text_is_nocase(const char *text, const char *word);
bool srl_text_starts_nocase(const char *text, const char *prefix);
bool srl_text_has_nocase(const char *text, const char *part);

/* Returns whether the text is made of ASCII letters, digits and bytes of `others` alone. */
bool srl_text_is_made_of(const char *text, const char *others);

/* Returns whether the text can stand in a header, as UTF-8 without control characters can. */
bool srl_span_is_one_line(srl_span text);

static inline bool srl_span_contains(srl_span text, const char *word)
{
    return text.size > 0 && memmem(text.data, text.size, word, strlen(word)) != NULL;
}

srl_span srl_span_trim(srl_span text);
srl_span srl_span_without_bom(srl_span text);

/* Takes the next trimmed item off a list, and skips empty ones. Returns false at its end. */
bool srl_next_item(srl_span *list, char separator, srl_span *item);

/*
 * The list has names between commas, which may begin or end in '*'. Case is ignored. The first that
 * matches decides, and one that begins with '!' says no.
 */
bool srl_span_is_listed(const char *names, srl_span name);
bool srl_is_listed(const char *names, const char *name);

/* Finds the candidate that a misspelt word most likely means. */
typedef struct srl_nearest {
    const char *word;
    const char *best;
    size_t distance;
} srl_nearest;

void srl_nearest_consider(srl_nearest *nearest, const char *candidate);

/* Copies text for a message, with \xNN for control and invalid bytes and "..." where cut. */
void srl_printable(char *out, size_t capacity, srl_span text);

/* This holds the start of a user's value, made safe for a message. */
typedef struct srl_excerpt {
    char text[72];
} srl_excerpt;

srl_excerpt srl_excerpt_of(srl_span text);

#endif

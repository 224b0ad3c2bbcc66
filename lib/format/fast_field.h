/*
 * This is the fast path's plan for one field. The functions of fast_number.h, fast_time.h and
 * fast_text.h check a value against it. Each writes the value without quotes and returns the end,
 * or returns NULL to decline it. The caller chooses the function by the field's `kind`.
 */
#ifndef SRL_FAST_FIELD_H
#define SRL_FAST_FIELD_H

#include "base/text/scan.h"
#include "schema/type.h"

/* This is room for any value but a text. A writer may use all of it, even if it then declines. */
#define SRL_FAST_VALUE_BYTES 48

typedef enum srl_fast_kind {
    SRL_FAST_NONE, /* Only NULL is taken. */
    SRL_FAST_FLAG, /* An integer that mostly has one digit. */
    SRL_FAST_INTEGER,
    SRL_FAST_TEXT,
    SRL_FAST_DATE,
    SRL_FAST_DATETIME,
    SRL_FAST_REAL,
    SRL_FAST_DECIMAL,
    SRL_FAST_BOOLEAN_WORD,
    SRL_FAST_ISO_DATETIME, /* A time for a store that keeps instants. */
} srl_fast_kind;

/* Constant text before or after a value, such as `,"name":`. */
typedef struct srl_affix {
    /* A short text is copied from here in one move of a fixed size, with a quote after it. */
    struct {
        char bytes[32];
    } padded;
    srl_span text;
} srl_affix;

/* Returns the end of the text. The byte there is a quote, for a value that starts with one. */
static inline char *srl_write_affix(char *out, const srl_affix *affix)
{
    size_t size = affix->text.size;
    if (__builtin_expect(size < sizeof affix->padded, true)) {
        memcpy(out, &affix->padded, sizeof affix->padded);
    } else {
        *(char *)mempcpy(out, affix->text.data, size) = '"';
    }
    return out + size;
}

/* After srl_fast_path_init(), a format may set `kind` to SRL_FAST_NONE, or add to the stops. */
typedef struct srl_fast_field {
    srl_affix prefix;
    srl_fast_kind kind;
    bool takes_null;
    bool is_quoted;         /* The value is a JSON string. */
    bool takes_escapes;     /* A JSON string may hold any character, which includes NUL. */
    char time_mark;         /* It stands between the date and the clock of an ISO time. */
    uint8_t safe_digits[2]; /* Any integer this long is in range; the second is for a negative. */
    srl_stops stops;        /* A text that holds one of these bytes cannot be copied as it is. */

    /* This is the range of an integer or a time, of a text's size, or of a real's digit count. */
    int64_t min, max;
    const srl_type *type;
    const srl_zone *zone; /* The option timezone names it. It may be NULL. */
    size_t recent_index;  /* A date or time field has this place among the recent times. */
} srl_fast_field;

/* In delimited text, the fast path takes no field whose separator is longer than this. */
#define SRL_FAST_SEPARATOR_MAX_BYTES 16

SRL_INLINE char *srl_fast_write_prefix(char *out, const srl_fast_field *field, bool is_json)
{
    if (is_json) {
        return srl_write_affix(out, &field->prefix);
    }
    char *end = out + field->prefix.text.size;
    memcpy(out, &field->prefix.padded, SRL_FAST_SEPARATOR_MAX_BYTES);
    return end;
}

SRL_INLINE bool srl_fast_is_within(const srl_fast_field *field, int64_t measure)
{
    return measure >= field->min && measure <= field->max;
}

#endif

/*
 * The fast path checks and writes a common value in one step: a number in range, a time, plain
 * ASCII, or NULL. It never refuses a value. What it declines goes to the row format's own writer,
 * which alone has the rules, and which must give the same bytes for every value that is taken here.
 * A property test holds the two equal.
 *
 * It serves any format that writes a row's fields in order, as JSON members or as delimited text.
 * An srl_fast_path is part of an immutable plan. Its only changing state is the cache of recent
 * times, which belongs to each encoder.
 */
#ifndef SRL_FAST_PATH_H
#define SRL_FAST_PATH_H

#include "base/text/scan.h"
#include "row/layout.h"

/* How a format spells common values. Times are ISO 8601 if the layout's rules keep instants. */
typedef struct srl_fast_syntax {
    bool is_json;             /* The row is a JSON object. Otherwise it is delimited text. */
    bool has_boolean_words;   /* Booleans are true and false, not 1 and 0. */
    bool has_space_in_times;  /* A space stands for the T of ISO 8601. */
    bool quotes_long_numbers; /* In JSON, a DECIMAL or LARGEINT is a string. */
    srl_span ending;          /* It follows the last field of a row that is not a delete. */

    /*
     * These are for delimited text. Text is declined if it holds one of the two special bytes, a
     * control character or a byte beyond ASCII, or if it could be taken for `null`. Other values
     * are not searched, so decline their fields if a number or a time could hold a special byte.
     */
    srl_span separator;
    char null[8]; /* It ends in a NUL. */
    char special_bytes[2];
} srl_fast_syntax;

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
    SRL_FAST_BARE_DECIMAL, /* A decimal that has no quotes, even in JSON. */
    SRL_FAST_PLAIN_REAL,   /* A real for a column without negative zero. */
    SRL_FAST_BOUNDED_DATE, /* A date for a column with a narrower range. */
    SRL_FAST_ISO_DATETIME,
} srl_fast_kind;

/* The day and the zone offset of a field's last time, which its next time most likely shares. */
typedef struct srl_recent_time {
    int64_t day_micros;
    char date[16];
    int64_t hour; /* The offset holds throughout this hour, which counts from 1970. */
    int64_t offset_micros;
} srl_recent_time;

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

/* After srl_fast_path_init(), a format may set `kind` to SRL_FAST_NONE, or narrow the range. */
typedef struct srl_fast_field {
    srl_affix prefix;
    srl_fast_kind kind;
    bool takes_null;
    int64_t min, max; /* This is the range of the number or time, or of the text's size. */
    const srl_type *type;
    size_t recent_index; /* A date or time field has this place among the recent times. */
} srl_fast_field;

typedef struct srl_fast_path srl_fast_path;

/*
 * Writes fields at `*out`, from `index` on, until it declines one, and returns that one's index.
 * `room` must be at least room_bytes. Enough of it is left for the ending.
 */
typedef size_t srl_fast_writer(const srl_fast_path *fast, srl_recent_time *recent_times,
                               size_t index, const srload_value *values, char **out, size_t room);

struct srl_fast_path {
    srl_fast_writer *write;
    srl_fast_field *fields; /* There is one for each field of the layout. */
    size_t count;
    size_t room_bytes; /* The most that a row takes besides its texts; SIZE_MAX while it is off. */
    srl_affix ending;

    srl_fast_syntax syntax;
    size_t null_size;
    const srl_zone *zone;
    size_t time_count;
    srl_buf affix_text;
};

/* Turns the fast path on, from a row format's `plan`. It copies the texts of the syntax. */
srload_status srl_fast_path_init(srl_fast_path *fast, const srl_layout *layout,
                                 const srl_fast_syntax *syntax, srload_error **err);
void srl_fast_path_free(srl_fast_path *fast);

/* Allocates the cache of recent times for one encoder. Returns NULL without memory. */
srl_recent_time *srl_fast_path_new_cache(const srl_fast_path *fast);

#endif

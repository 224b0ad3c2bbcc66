/*
 * Converts a CSV cell, as people write it, to a value. The library then checks that the value suits
 * its column.
 */
#ifndef READERS_CELL_H
#define READERS_CELL_H

#include <limits.h>
#include <srload.h>

#include "cli/text.h"

typedef struct cell {
    span text;
    bool is_quoted;
    bool is_null; /* An escape has said so, and the text is empty. */
} cell;

typedef enum empty_meaning {
    EMPTY_UNSET, /* --empty was not given, so the kind of file decides. */
    EMPTY_IS_NULL,
    EMPTY_IS_TEXT,
    EMPTY_IS_DEFAULT,
    EMPTY_IS_UNCLEAR /* A text column refuses it. */
} empty_meaning;

typedef enum date_order {
    ORDER_UNKNOWN,
    ORDER_DMY,
    ORDER_MDY,
    ORDER_YMD
} date_order;

typedef enum epoch_unit {
    EPOCH_UNKNOWN,
    EPOCH_SECONDS,
    EPOCH_MILLISECONDS,
    EPOCH_MICROSECONDS,
    EPOCH_NANOSECONDS
} epoch_unit;

typedef struct cell_rules {
    empty_meaning empty;
    cell *nulls; /* These cells stand for NULL. */
    size_t null_count;
    date_order order;
    int century; /* A year of two digits is this one or one of the next 99. It is 0 if unknown. */
    epoch_unit epoch;
    char decimal_mark; /* It is '\0' if the user has named none. */
    /* 1.234 may mean 1234, until a number such as 1.5 shows that the point is the decimal mark. */
    bool is_point_ambiguous;
    /* A cell that stands for NULL, or looks as if it did, starts with such a byte. */
    bool may_start_null[UCHAR_MAX + 1];
} cell_rules;

typedef enum column_kind {
    COLUMN_TEXT,
    COLUMN_BYTES,
    COLUMN_INTEGER,
    COLUMN_NUMBER,
    COLUMN_TIME,
    COLUMN_BOOLEAN,
    COLUMN_NESTED,  /* Its cells are no JSON, so the CSV reader has to rewrite each of them. */
    COLUMN_GUESSED, /* Its type is being inferred, so cell_guess.h reads its cells. */
    COLUMN_OTHER
} column_kind;

enum {
    CELL_BUFFER_BYTES = 128
};

typedef struct cell_column {
    column_kind kind;
    bool is_date;         /* A COLUMN_TIME has no time of day. */
    bool has_shown_point; /* A COLUMN_GUESSED has had a number such as 1.5. */
    span name; /* A COLUMN_GUESSED that has one says so if it is text for want of a flag. */
    /* Holds the text of a value that had to be rewritten. */
    char buffer[CELL_BUFFER_BYTES];
} cell_column;

/* Completes the rules of the flags for a file with this separator. */
void cell_rules_prepare(cell_rules *rules, char separator);

cell_column cell_column_of(srload_kind kind);

/* Whether the column takes a cell with its spaces, and takes "" as a value. */
static inline bool cell_is_verbatim(const cell_column *column)
{
    return column->kind == COLUMN_TEXT || column->kind == COLUMN_BYTES;
}

/* Returns the cause under which an error of cell_read() is counted. */
const char *cell_cause(const cell_column *column);

/*
 * Converts a cell. Returns NULL, or an error as the rest of a sentence that begins with the cell.
 */
const char *cell_read(const cell *given, cell_column *column, cell_rules *rules, srload_value *out);

/* Recognises the commonest forms of a date or time, which the library reads without help. */
static inline bool is_iso_date(span text)
{
    const char *at = text.data;
    return text.size >= 10 && at[4] == '-' && at[7] == '-' && is_digit(at[0]) && is_digit(at[5]) &&
           is_digit(at[9]) &&
           (text.size == 10 || (text.size >= 19 && at[13] == ':' &&
                                (is_digit(at[text.size - 1]) || at[text.size - 1] == 'Z')));
}

/*
 * Whether a cell can go to the library as it stands, which a few of its bytes tell. Either
 * cell_read() gives the same text for such a cell, or both it and the library refuse the cell.
 */
static inline bool cell_is_plain(span text, column_kind kind, const cell_rules *rules)
{
    if (text.size == 0 || rules->may_start_null[(unsigned char)text.data[0]]) {
        return false;
    }
    if (kind == COLUMN_TEXT) {
        return true;
    }
    if (kind == COLUMN_TIME) {
        return is_iso_date(text);
    }
    /* As signed bytes, both white space and the halves of a no-break space are up to ' '. */
    const char *end = text.data + text.size;
    if ((signed char)text.data[0] <= ' ' || (signed char)end[-1] <= ' ') {
        return false;
    }
    if (kind == COLUMN_INTEGER || kind == COLUMN_NUMBER) {
        return rules->decimal_mark == '\0' && !rules->is_point_ambiguous &&
               (kind == COLUMN_NUMBER || text.size < 5 || end[-4] != '.');
    }
    if (kind == COLUMN_BOOLEAN) { /* The library reads 0, 1, true and false. */
        return text.size == 1 ? is_digit(text.data[0]) : to_lower(end[-1]) == 'e';
    }
    return kind == COLUMN_OTHER || (kind == COLUMN_BYTES && !span_has(text, '\\'));
}

/* Whether --null names this text, with the quotes of `given`. */
bool cell_is_named_null(const cell *given, span text, const cell_rules *rules);

/* Whether the text is one that databases write for NULL. */
bool cell_looks_null(span text);

/* Returns a hint to add to the library's refusal of this cell, or "". */
const char *cell_hint(const cell *given, const cell_column *column, const cell_rules *rules);

/*
 * These two leave `text` as it is, or rewrite it into `buffer` in the form that the library reads
 * and point `text` there. They return NULL or an error, as cell_read() does.
 */
const char *normalize_date(span *text, char *buffer, const cell_rules *rules);
const char *normalize_number(span *text, char *buffer, bool is_integer, const cell_rules *rules);

#endif

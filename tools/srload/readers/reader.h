/*
 * The interface between `srload load` and a file format. A reader finds the rows of one input, and
 * appends each to the sink. Only the main thread uses it.
 */
#ifndef READERS_READER_H
#define READERS_READER_H

#include "readers/cell.h"
#include "readers/input.h"

typedef enum file_format {
    FORMAT_BY_CONTENT,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_DEAD_LETTERS,
    FORMAT_PARQUET
} file_format;

/* This says whether quotes enclose cells, and where a backslash then escapes. */
typedef enum quoting {
    QUOTING_UNKNOWN,
    QUOTING_MYSQL, /* It escapes within quotes and outside them. */
    QUOTING_SPARK, /* It escapes only a quote or a backslash, and only within quotes. */
    QUOTING_RFC,   /* It never escapes. */
    QUOTING_NONE
} quoting;

enum {
    SEPARATOR_MAX_BYTES = 50
};

#define HEADER_BY_NAMES UINT64_MAX

/* This is how a CSV cell spells a VARBINARY value. */
typedef enum binary_spelling {
    BINARY_UNKNOWN,
    BINARY_RAW,
    BINARY_BYTEA
} binary_spelling;

typedef struct renaming {
    span from;
    span to; /* A NUL follows it. */
} renaming;

typedef struct reading_rules {
    const struct invocation *call; /* The rules come from its flags. */
    file_format format;
    const char *encoding;

    char separator[SEPARATOR_MAX_BYTES + 1]; /* If it is empty, the header tells the separator. */
    quoting quoting;
    bool has_escapes, has_no_escapes; /* With neither, signs of escapes are reported. */
    bool allows_short_rows;
    binary_spelling binary;
    uint64_t header_line; /* It is a line's number, 0 for no header, or HEADER_BY_NAMES. */
    /* Of the names in --columns, these say which the table lacks. The count is 0 if it has all. */
    bool *is_spare;
    size_t cell_name_count;
    renaming *renames;
    size_t rename_count;
    bool ignores_unknown_names;
    bool allows_deletes;
    cell_rules cells;

    bool infers;       /* The sink has `schema=infer`, so no column has a type yet. */
    bool adds_columns; /* It also takes any new name, since --columns has not listed them. */

    const char *sink_name; /* Dead letters load only if they name this sink. */
    bool loads_in_doubt;
} reading_rules;

static inline bool may_have_escapes(const reading_rules *rules)
{
    return !rules->has_escapes && !rules->has_no_escapes;
}

/* Returns what --rename makes of a name in a file, or else the name itself. */
span renamed(const reading_rules *rules, span name);

typedef struct reader {
    input *in;
    srload_sink *sink;
    const reading_rules *rules;

    /* Moves to the next row. Returns false at the end, and if `in` has an error. */
    bool (*next)(struct reader *self);
    /* Appends the current row, and may be called again for it. On failure `reason` says why. */
    srload_status (*append)(struct reader *self);
    /*
     * Appends the rows after the current one as a batch (batch.h), and never waits for input. It
     * may take no row, and may be NULL. `*taken` must be 0 at first.
     */
    srload_status (*append_batch)(struct reader *self, size_t *taken, srload_error **error);
    void (*close)(struct reader *self);

    span row;      /* This is the current row as it stands in the file, without its line end. */
    uint64_t line; /* The row starts on this line. */
    span preamble; /* A file of such rows must begin with these lines. */
    bool ignores_line_ends; /* Line ends within a row mean nothing, as in JSON. */

    /* These say why `append` has failed. The summary counts bad rows by their cause and column. */
    char reason[2048];
    char cause[64];
    char column[256]; /* It is empty if no column is at fault. */
} reader;

/* Each of these copies `base`, and fills in its functions. */
reader *csv_reader_open(reader base);
reader *json_reader_open(reader base);
reader *parquet_reader_open(reader base);

/* dead_letter.c recognises a JSON object that is a dead letter, and appends the row in it. */
bool is_dead_letter(span object);
srload_status append_dead_letter(reader *self);

/*
 * A reader's `append` ends with one of these. Each records why, and returns the status. A cause is
 * a word of docs/errors.md or docs/load.md, and `column` may be NULL.
 */
__attribute__((format(printf, 4, 5))) srload_status
reader_refuse_as(reader *self, const char *cause, const char *column, const char *format, ...);
srload_status reader_report(reader *self, srload_status status, srload_error **error);

#endif

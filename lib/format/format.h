/*
 * The wire formats: lines of standard JSON; or, for Stream Load, one JSON array of objects, or CSV
 * with no quotes and no escapes. The server's CSV quoting has defects in many releases, so a value
 * that would need it is refused instead.
 */
#ifndef SRL_FORMAT_H
#define SRL_FORMAT_H

#include "base/options.h"

#define SRL_DELIMITER_MAX_BYTES 50
#define SRL_CSV_NULL "\\N"

/* Sent for an absent value whose DEFAULT only the server can compute. */
#define SRL_DEFAULT_MARKER "__srload_default__"

typedef enum srl_format_kind {
    SRL_FORMAT_JSON,
    SRL_FORMAT_CSV,
} srl_format_kind;

typedef struct srl_format {
    srl_format_kind kind;

    /* A body is `opening`, then each row with `row_end`, of which the last is `closing`. */
    srl_span opening, row_end, closing;

    srl_span separator;

    bool is_standard; /* See row/dialect.h. */
    bool has_long_reals;

    bool scalars_may_clash; /* A number or date could hold a delimiter, not only text. */
    char storage[2][SRL_DELIMITER_MAX_BYTES];
} srl_format;

typedef struct srl_format_options {
    int format;
    const char *column_separator;
    const char *row_delimiter;
} srl_format_options;

extern const srl_option_table srl_format_option_table;

/* The format points into itself, so it must stay where it is. */
srload_status srl_format_init(srl_format *format, const srload_config *config, srload_error **err);

/* The bytes that an option spells, in `storage`, which has SRL_DELIMITER_MAX_BYTES. */
srload_status srl_delimiter_parse(const char *option, const char *text, char *storage,
                                  srl_span *delimiter, srload_error **err);

/* Whether the server would find the delimiter too early if it followed this text. */
bool srl_clashes_with(srl_span text, srl_span delimiter);

#endif

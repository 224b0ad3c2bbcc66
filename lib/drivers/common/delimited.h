/*
 * What the drivers that write delimited text share: the options that choose it and its delimiters,
 * and the test of whether a value could be mistaken for a delimiter. It holds no state.
 */
#ifndef SRL_DELIMITED_H
#define SRL_DELIMITED_H

#include "base/options.h"

#define SRL_DELIMITER_MAX_BYTES 50
#define SRL_CSV_NULL "\\N"

/* These are the choices of the option `format`, in order. */
enum {
    SRL_FORMAT_JSON,
    SRL_FORMAT_CSV,
    SRL_FORMAT_TEXT, /* It means the same as CSV. */
};

typedef struct srl_format_options {
    int format;
    const char *column_separator;
    const char *row_delimiter;
} srl_format_options;

extern const srl_option_table srl_format_option_table;

/* Writes the bytes that an option spells to `storage`, which has SRL_DELIMITER_MAX_BYTES. */
srload_status srl_delimiter_parse(const char *option, const char *text, char *storage,
                                  srl_span *delimiter, srload_error **err);

/* Whether a reader would find the delimiter too early if it followed this text. */
bool srl_clashes_with(srl_span text, srl_span delimiter);

#endif

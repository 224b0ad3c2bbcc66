/*
 * Three kinds of file have backslash escapes, and "tea" in quotes is another value in each:
 *
 *   The text of PostgreSQL and MySQL   never encloses a cell, and never escapes a quote.
 *   MySQL's ENCLOSED BY                encloses whole columns, and escapes each quote.
 *   Spark's CSV                        encloses the cells that need it, and escapes only there.
 *
 * So a sample is split as if quotes enclosed cells, to see whether they fit.
 */
#include "readers/csv_dialect.h"

enum {
    SAMPLE_BYTES = 256 << 10
};

typedef struct quote_signs {
    size_t row_count;
    size_t misfit_count; /* This many rows have a misfit of their own. */
    size_t quoted_count; /* This many rows have a cell that quotes seem to enclose. */
    bool has_misfit;     /* A quote stands where no writer of enclosed cells puts one. */
    bool has_proof;      /* Such a writer has made one of the rows. */
    /* These have a bit for each place in a row, modulo 64, that has had such a cell. */
    uint64_t needlessly_quoted, unquoted;
} quote_signs;

/* The size is fixed, so that the result does not depend on how a pipe delivers the text. */
static span read_sample(input *in)
{
    while (in->end - in->at <= SAMPLE_BYTES && input_more(in)) {
    }
    size_t size = (size_t)(in->end - in->at);
    return (span){in->at, size < SAMPLE_BYTES ? size : SAMPLE_BYTES};
}

static bool needs_quotes(span text, span separator)
{
    return text.size == 0 || span_has(text, '\n') || span_has(text, '\r') ||
           memmem(text.data, text.size, separator.data, separator.size) != NULL;
}

static void add_signs(quote_signs *signs, const csv_row *row, bool may_be_header)
{
    size_t quoted_count = 0, null_count = 0;
    bool has_misfit = row->has_stray_text;
    for (size_t i = 0; i < row->count && i < CSV_CELLS_MAX; i++) {
        const cell *each = &row->cells[i];
        uint64_t place = may_be_header ? 0 : (uint64_t)1 << i % 64;
        null_count += each->is_null;
        if (each->is_quoted) {
            quoted_count++;
            signs->needlessly_quoted |=
                needs_quotes(each->text, row->dialect.separator) ? 0 : place;
        } else if (each->text.size > 0) {
            has_misfit |= span_has(each->text, '"');
            signs->unquoted |= place;
        }
    }
    bool is_all_quoted = quoted_count >= 2 && quoted_count + null_count == row->count;
    signs->row_count++;
    signs->misfit_count += has_misfit;
    signs->quoted_count += quoted_count > 0 && !has_misfit;
    signs->has_misfit |= has_misfit || (signs->needlessly_quoted & signs->unquoted) != 0;
    signs->has_proof |=
        !has_misfit && (row->has_escaped_quote || (is_all_quoted && !signs->has_misfit));
}

static quote_signs read_signs(const input *in, span sample, csv_row *row, bool has_header)
{
    quote_signs signs = {0};
    for (const char *at = sample.data; at < sample.data + sample.size && !signs.has_proof;
         at = row->next) {
        bool is_split = csv_row_split(row, in, at);
        if (!is_split || row->next > sample.data + sample.size) {
            signs.has_misfit |= sample.size < SAMPLE_BYTES; /* A quote is never closed. */
            break;
        }
        add_signs(&signs, row, has_header && signs.row_count == 0);
    }
    return signs;
}

/* Tabs are the default of the databases' text, so with them quotes need proof to count. */
static quoting guess_quoting(quote_signs signs, span sample, bool has_tabs)
{
    if (signs.has_proof || (!has_tabs && signs.quoted_count > 0 && !signs.has_misfit)) {
        return QUOTING_MYSQL;
    }
    if (signs.quoted_count == 0) {
        return has_tabs || signs.has_misfit || span_has(sample, '\\') ? QUOTING_NONE
                                                                      : QUOTING_UNKNOWN;
    }
    bool are_few = has_tabs ? signs.has_misfit && signs.quoted_count <= signs.row_count / 2
                            : signs.quoted_count <= signs.misfit_count / 4;
    return are_few ? QUOTING_NONE : QUOTING_UNKNOWN;
}

/* MySQL escapes only the first byte of its line end, so the other of CR and LF is text. */
static bool ends_in_crlf(span sample)
{
    size_t crlf_count = 0, lf_count = 0;
    for (size_t i = 0; i < sample.size; i++) {
        bool is_crlf = sample.data[i] == '\r' && i + 1 < sample.size && sample.data[i + 1] == '\n';
        crlf_count += is_crlf;
        lf_count += sample.data[i] == '\n';
        i += is_crlf || sample.data[i] == '\\';
    }
    return crlf_count > lf_count;
}

csv_dialect csv_dialect_of(input *in, const reading_rules *rules, span separator, csv_row *row)
{
    csv_dialect dialect = {separator, rules->quoting, .has_escapes = rules->has_escapes};
    if (!rules->has_escapes) {
        dialect.quoting = rules->quoting == QUOTING_NONE ? QUOTING_NONE : QUOTING_RFC;
    } else if (rules->quoting == QUOTING_UNKNOWN) {
        span sample = read_sample(in);
        row->dialect = (csv_dialect){separator, QUOTING_MYSQL, .has_escapes = true};
        dialect.quoting = guess_quoting(read_signs(in, sample, row, rules->header_line != 0),
                                        sample, csv_has_tabs(&dialect));
        dialect.is_guessed = true;
    }
    dialect.ends_in_crlf = csv_is_database_text(&dialect) && ends_in_crlf(read_sample(in));
    return dialect;
}

empty_meaning csv_dialect_empty(const csv_dialect *dialect)
{
    if (!csv_is_database_text(dialect)) {
        return EMPTY_IS_NULL;
    }
    return dialect->quoting == QUOTING_NONE || csv_has_tabs(dialect) ? EMPTY_IS_TEXT
                                                                     : EMPTY_IS_UNCLEAR;
}

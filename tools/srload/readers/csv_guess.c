#include "readers/csv_guess.h"

#include "readers/cell_guess.h"
#include "readers/csv_names.h"

enum {
    SAMPLE_ROWS = 100,
    SAMPLE_MAX_BYTES = 1 << 20,
};

/* This is how one dialect splits the first rows. Blank ones are left out. */
typedef struct sample {
    const csv_dialect *dialect;
    size_t count;
    const char *starts[SAMPLE_ROWS];
    size_t widths[SAMPLE_ROWS];
    size_t width;         /* Most rows have this many cells. */
    size_t fitting_count; /* This many rows have them. */
} sample;

static const char *next_line(const input *in, const char *at)
{
    while (!is_line_end(*at)) {
        at++;
    }
    const char *next = input_after_line_end(in, at);
    return next != NULL ? next : in->end;
}

static bool split(const input *in, csv_row *row, const char *at)
{
    return csv_row_split(row, in, at) && row->count <= CSV_CELLS_MAX && !row->has_stray_text;
}

static void take_sample(sample *self, const reader *base, csv_row *row, const char *start)
{
    const input *in = base->in;
    row->dialect = *self->dialect;
    for (const char *at = start; at < in->end && self->count < SAMPLE_ROWS;) {
        bool is_split = split(in, row, at);
        if (is_split && (!csv_row_is_blank(row) || (row->count > 1 && base->rules->has_escapes))) {
            self->starts[self->count] = at;
            self->widths[self->count++] = row->count;
        }
        at = is_split ? row->next : next_line(in, at);
    }
    /* Where the user has placed the header, or rows may be short, the first row sets the width. */
    uint64_t header_line = base->rules->header_line;
    bool is_first_decisive =
        (header_line != HEADER_BY_NAMES && header_line != 0) || base->rules->allows_short_rows;
    for (size_t i = 0; i < (is_first_decisive ? self->count > 0 : self->count); i++) {
        size_t count = 0;
        for (size_t j = 0; j < self->count; j++) {
            count += self->widths[j] == self->widths[i];
        }
        if (count > self->fitting_count ||
            (count == self->fitting_count && self->widths[i] > self->width)) {
            self->fitting_count = count;
            self->width = self->widths[i];
        }
    }
}

static bool is_better(const sample *one, const sample *other)
{
    return one->width > 1 &&
           (other->width <= 1 || one->fitting_count > other->fitting_count ||
            (one->fitting_count == other->fitting_count && one->width > other->width));
}

/* A title fills few cells. A header may lack its first name, as that of a frame's index. */
static bool may_be_header(const csv_row *row, size_t width)
{
    size_t filled_count = 0;
    for (size_t i = 0; i < row->count; i++) {
        filled_count += span_trim(row->cells[i].text).size > 0;
    }
    return filled_count > width / 2 || (row->count >= width && row->cells[0].text.size == 0);
}

static bool add_numbered(const reader *base, size_t index)
{
    csv_name name = csv_numbered_name(index);
    return csv_add_column(base, span_of(name.text));
}

/* Whether any row below the header has something in this cell. */
static bool has_values(const sample *self, const input *in, size_t header, size_t cell_index)
{
    csv_row *row = check_alloc(calloc(1, sizeof *row));
    row->dialect = *self->dialect;
    bool is_filled = false;
    for (size_t i = header + 1; i < self->count && !is_filled; i++) {
        is_filled = split(in, row, self->starts[i]) && cell_index < row->count &&
                    span_trim(row->cells[cell_index].text).size > 0;
    }
    csv_row_clear(row);
    free(row);
    return is_filled;
}

static bool is_repeat(const csv_row *row, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (csv_names_clash(row->cells[i].text, row->cells[index].text)) {
            return true;
        }
    }
    return false;
}

static bool add_header(const sample *self, const reader *base, csv_row *row)
{
    bool is_placed = base->rules->header_line != HEADER_BY_NAMES;
    size_t header = 0;
    while (split(base->in, row, self->starts[header]) && !is_placed &&
           !may_be_header(row, self->width) && header + 1 < self->count) {
        header++;
    }
    for (size_t i = 0; i < row->count; i++) {
        span name = row->cells[i].text = renamed(base->rules, span_trim(row->cells[i].text));
        if (!is_placed && cell_looks_like_data(name)) {
            input_fail(base->in, EXIT_BAD_INPUT,
                       "the header would have \"%.*s\", which looks like a value; pass --header "
                       "none if the file has none, or --header and its line",
                       EXCERPT(name));
            return false;
        }
    }
    for (size_t i = 0; i < row->count; i++) {
        span name = row->cells[i].text;
        /* A separator at the end of each line makes no column. */
        if (name.size == 0 && i + 1 == row->count && !has_values(self, base->in, header, i)) {
            break;
        }
        if (!(name.size == 0 || is_repeat(row, i) ? add_numbered(base, i)
                                                  : csv_add_column(base, name))) {
            return false;
        }
    }
    return true;
}

bool csv_guess_columns(const csv_search *search)
{
    const reader *base = search->base;
    csv_row *row = search->row;
    input *in = base->in;
    while (in->end - in->at < SAMPLE_MAX_BYTES && input_more(in)) {
    }
    const char *start = in->at;
    uint64_t header_line = base->rules->header_line;
    for (uint64_t line = in->line;
         header_line != HEADER_BY_NAMES && line < header_line && start < in->end; line++) {
        start = next_line(in, start);
    }
    sample best = {.dialect = search->dialects};
    take_sample(&best, base, row, start);
    for (size_t i = 1; i < search->dialect_count; i++) {
        sample each = {.dialect = &search->dialects[i]};
        take_sample(&each, base, row, start);
        best = is_better(&each, &best) ? each : best;
    }
    if (best.count == 0) {
        input_fail(in, EXIT_BAD_INPUT, "found no line that could be a header or a row");
        return false;
    }
    row->dialect = *best.dialect;
    for (size_t i = 0; header_line == 0 && i < best.width; i++) {
        if (!add_numbered(base, i)) {
            return false;
        }
    }
    return header_line == 0 || add_header(&best, base, row);
}

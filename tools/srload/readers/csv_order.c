#include "readers/csv_order.h"

#include "readers/csv_backslashes.h"

/* A first row fits the columns in one of these ways. The later ones are better. */
typedef enum fit {
    FIT_NONE,
    FIT_BY_FLAG,
    FIT_WITH_LAST_SEPARATOR,
    FIT_EXACT
} fit;

static fit fit_of(const csv_search *self, const csv_dialect *dialect)
{
    while (!csv_row_try(self->row, self->in, 0, dialect)) {
        if (self->in->end - self->in->at >= INPUT_CHUNK_BYTES || !input_more(self->in)) {
            return FIT_NONE;
        }
    }
    size_t count = self->row->count, wanted = self->header->count;
    if (count == wanted) {
        return FIT_EXACT;
    }
    if (count == wanted + 1 && csv_row_ends_in_separator(self->row)) {
        return FIT_WITH_LAST_SEPARATOR;
    }
    bool is_allowed = count > wanted ? self->rules->ignores_unknown_names
                                     : count > 1 && self->rules->allows_short_rows;
    return is_allowed ? FIT_BY_FLAG : FIT_NONE;
}

/* Without a header, the separator is the one that gives the first row a cell for each column. */
static const csv_dialect *find_fitting_dialect(const csv_search *self)
{
    const csv_dialect *found = NULL;
    fit best = FIT_NONE;
    bool is_tied = false;
    for (size_t i = 0; i < self->dialect_count; i++) {
        fit each = fit_of(self, &self->dialects[i]);
        is_tied = each == best ? found != NULL : is_tied && each < best;
        found = each > best ? &self->dialects[i] : found;
        best = each > best ? each : best;
    }
    if (found != NULL && !is_tied) {
        return found;
    }
    const char *at = self->in->at;
    input_fail(self->in, EXIT_BAD_INPUT,
               "%s separator splits this row into the %zu columns; pass --separator%s%s",
               is_tied ? "more than one" : "no usual", self->header->count,
               is_tied ? "" : ", or name the file's columns with --columns",
               csv_escapes_hint(self->rules, span_between(at, rawmemchr(at, '\n'))));
    return NULL;
}

static void list_cells(const csv_search *self, bool has_path_columns)
{
    csv_header *header = self->header;
    const reading_rules *rules = self->rules;
    size_t count =
        rules->cell_name_count > 0 ? rules->cell_name_count : srload_sink_column_count(self->sink);
    header->count = 0;
    for (size_t i = 0, column = 0; i < count; i++) {
        bool is_spare = rules->cell_name_count > 0 && rules->is_spare[i];
        size_t target = is_spare ? TARGET_SPARE : column++;
        if (is_spare || has_path_columns ||
            path_columns_find(&header->path,
                              span_of(srload_sink_column_name(self->sink, target))) == NULL) {
            header->targets[header->count++] = target;
        }
    }
}

static fit best_fit(const csv_search *self)
{
    fit best = FIT_NONE;
    for (size_t i = 0; i < self->dialect_count; i++) {
        fit each = fit_of(self, &self->dialects[i]);
        best = each > best ? each : best;
    }
    return best;
}

/*
 * Hive leaves the path's columns out of its files, and other programs do not, so the first row
 * tells. In doubt, a file that the user has named is taken to have every column.
 */
static bool has_path_columns(const csv_search *self)
{
    list_cells(self, true);
    fit with = best_fit(self);
    list_cells(self, false);
    fit without = best_fit(self);
    bool is_named = !self->in->file->is_in_folder;
    return self->header->count == 0 || with > without ||
           (is_named && (with != FIT_NONE || without == FIT_NONE));
}

/*
 * A table that was made for such a file has column_1, column_2 and so on, but its keys come first.
 * Its other columns are the path's, and perhaps a sort key that no cell fills.
 */
static bool list_numbered_cells(const csv_search *self)
{
    csv_header *header = self->header;
    size_t column_count = srload_sink_column_count(self->sink), count = 0;
    while (count < column_count && count < CSV_CELLS_MAX &&
           (header->targets[count] = csv_numbered_target(self->sink, count)) < column_count) {
        count++;
    }
    bool has_spare_key = csv_target_of(self->sink, span_of("sort_key"), 0) == 0;
    header->count = count;
    return count > 0 && self->rules->cell_name_count == 0 &&
           count + header->path.count + has_spare_key == column_count;
}

bool csv_order_read(const csv_search *self)
{
    const reading_rules *rules = self->rules;
    path_columns *path = &self->header->path;
    if (!list_numbered_cells(self)) {
        bool has_all = path->count == 0 || has_path_columns(self);
        while (has_all && path->count > 0) {
            path_columns_yield(path, self->base, span_of(path->items[0].name));
        }
        list_cells(self, has_all);
    }
    size_t count = self->header->count;
    /* Commas are the default, but those in a database's text are mostly part of a value. */
    const csv_dialect *dialect = self->dialect_count == 1 ? self->dialects
                                 : count == 1             ? &self->dialects[rules->has_escapes]
                                                          : find_fitting_dialect(self);
    if (dialect == NULL) {
        return false;
    }
    self->row->dialect = *dialect;
    return true;
}

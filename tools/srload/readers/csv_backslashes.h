/*
 * Watches a file that is read without --backslash-escapes for signs that it needs that flag. A
 * backslash in an ordinary file is text, so only the very shape of a database's export stops a run.
 */
#ifndef READERS_CSV_BACKSLASHES_H
#define READERS_CSV_BACKSLASHES_H

#include "readers/csv_row.h"
#include "readers/reader.h"

typedef struct csv_backslashes {
    bool is_watching;
    bool has_warned;
    bool has_export_shape; /* The file has tabs and no header. */
    const char *clean_end; /* The window has no backslash between the last row and here. */
} csv_backslashes;

/*
 * Starts at the file's first row, and uses `row` as scratch. If the rows in the window are those
 * of an export, it makes the input fail and returns false, so that none of them is loaded.
 */
bool csv_backslashes_start(csv_backslashes *self, const reader *base, csv_row *row);

/* Looks at a row that is read alone, and may warn. Returns false if it has made the input fail. */
bool csv_backslashes_check(csv_backslashes *self, const reader *base, const csv_row *row);

bool csv_backslashes_search(csv_backslashes *self, const input *in, const csv_row *row);

/* Whether the next row of a batch must be read alone, for csv_backslashes_check(). */
static inline bool csv_backslashes_matter(csv_backslashes *self, const input *in,
                                          const csv_row *row)
{
    return self->is_watching && row->next > self->clean_end &&
           csv_backslashes_search(self, in, row);
}

/* Returns a hint to add to the refusal of a row with this text, or "". */
const char *csv_escapes_hint(const reading_rules *rules, span text);

#endif

/* Matches the names in a CSV header to the sink's columns. */
#ifndef READERS_CSV_NAMES_H
#define READERS_CSV_NAMES_H

#include "readers/csv_row.h"

/* A cell's target is the index of the column that it fills, or one of these. */
#define TARGET_OP SIZE_MAX
#define TARGET_UNKNOWN (SIZE_MAX - 1)
#define TARGET_UNNAMED (SIZE_MAX - 2)
#define TARGET_SPARE                                                                               \
    (SIZE_MAX - 3) /* --columns names the cell, but the table has no such column. */

/* Names mostly stand in the order of the columns, so column `index` is tried first. */
size_t csv_target_of(const srload_sink *sink, span name, size_t index);

/* A cell without a name of its own goes by its place: the third fills `column_3`, if there is one.
 */
typedef struct csv_name {
    char text[32];
} csv_name;

csv_name csv_numbered_name(size_t index);
size_t csv_numbered_target(const srload_sink *sink, size_t index);

/* Gives a sink that infers the column that this name matches. If it fails, the input has an error.
 */
bool csv_add_column(const reader *base, span name);

/* Whether csv_add_column() makes one column of the two names. */
bool csv_names_clash(span one, span other);

/* Whether a cell of the row names the target, which is a column or TARGET_OP. */
bool csv_names_target(const csv_row *row, const srload_sink *sink, size_t target);

/* These are the bytes with which a cell that names a column or __op can begin. */
typedef struct csv_initials {
    bool has[UCHAR_MAX + 1];
} csv_initials;

void csv_initials_fill(csv_initials *initials, const srload_sink *sink);

/* Whether `count` cells may be names. For a row of data, its first cells nearly always say no. */
static inline bool csv_may_have_names(const csv_initials *initials, const csv_row *row,
                                      size_t count)
{
    size_t possible_count = row->count;
    for (size_t i = 0; i < row->count && possible_count >= count; i++) {
        span text = row->cells[i].text;
        possible_count -= text.size == 0 || !initials->has[(unsigned char)text.data[0]];
    }
    return possible_count >= count;
}

#endif

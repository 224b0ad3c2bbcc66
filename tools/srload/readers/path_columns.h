/*
 * Decides which columns a file's path fills, by one set of rules for every format. Where the file
 * has such a column itself, its own values are loaded.
 */
#ifndef READERS_PATH_COLUMNS_H
#define READERS_PATH_COLUMNS_H

#include "readers/reader.h"

typedef struct path_column {
    const char *name;
    size_t target; /* This is the sink's column, or TARGET_UNKNOWN if the sink takes any name. */
    char *text;    /* The library reads this as the value. It is NULL for a NULL. */
    char *spelt;   /* A file that is read with the run's flags spells the value so. */
    bool
        is_integer; /* The column's type is being inferred, and the text is to count as a number. */
    bool is_named;  /* The user named the folder, as part of an operand. */
} path_column;

/* These are in the order of the sink's columns. They last no longer than the input's source. */
typedef struct path_columns {
    path_column *items;
    size_t count;
} path_columns;

/* The input has an error if this returns false. Clear the columns in either case. */
bool path_columns_choose(path_columns *out, const reader *base);
void path_columns_clear(path_columns *self);

/* Returns the column of this name, in any case, or NULL. */
const path_column *path_columns_find(const path_columns *self, span name);

/* Drops the column of this name, if there is one, since the file has it. */
void path_columns_yield(path_columns *self, const reader *base, span name);

/* Tell the user, once for a file, that it has the column, or that the path fills it. */
void path_column_note_unused(const path_column *column, const reader *base);
void path_column_note_used(const path_column *column, const reader *base);

#endif

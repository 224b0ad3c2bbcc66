/* Reads the values that a path gives its rows, in folders such as `day=2024-01-02/`. */
#ifndef READERS_PATH_VALUES_H
#define READERS_PATH_VALUES_H

#include "cli/text.h"

typedef struct path_value {
    char *key;
    char *text; /* It has no escapes left, and is NULL for a NULL. */
    /* The folder is part of an operand, so it may have nothing to do with the table. */
    bool is_named;
} path_value;

/* These are in the path's order. Where a key comes twice, only the innermost folder counts. */
typedef struct path_values {
    path_value *items;
    size_t count;
} path_values;

/*
 * Adds the values of `path`, whose first `named_size` bytes are an operand. The file's own name
 * gives no value.
 */
void path_values_read(path_values *out, const char *path, size_t named_size);
void path_values_copy(path_values *out, const path_values *from);
void path_values_free(path_values *values);

#endif

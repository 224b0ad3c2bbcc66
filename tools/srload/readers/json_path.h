/* Gives JSON objects the members that their file's path fills, unless they have them. */
#ifndef READERS_JSON_PATH_H
#define READERS_JSON_PATH_H

#include "cli/buffer.h"
#include "readers/path_columns.h"
#include "readers/value_type.h"

typedef struct json_path {
    const reader *base;
    const value_type *table;
    path_columns columns;
    struct path_member *members; /* There is one for each column. */
    buffer out, name;
} json_path;

/* The input has an error if this returns false. Clear the struct in either case. */
bool json_path_open(json_path *self, const reader *base, const value_type *table);
void json_path_clear(json_path *self);

/* Points each object, which is ready for the library, to a copy that lasts until the next call. */
void json_path_complete(json_path *self, const char **objects, size_t *sizes, size_t count);

/* Returns such a copy of a row as it stands in the file, for the file of rejects. */
span json_path_complete_refused(json_path *self, span row);

#endif

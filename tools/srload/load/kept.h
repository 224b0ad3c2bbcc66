/*
 * Tells the user which files hold the rows that were not loaded, and lists them for --json. Any
 * thread may announce one, since that holds the lock of stderr.
 */
#ifndef LOAD_KEPT_H
#define LOAD_KEPT_H

#include <stddef.h>
#include <stdint.h>

typedef enum kept_kind {
    KEPT_REJECTS,
    KEPT_DEAD_LETTERS
} kept_kind;

typedef struct kept_file {
    kept_kind kind;
    char *path;
    uint64_t row_count;
} kept_file;

/* A file that got no rows is passed over. */
void kept_announce(kept_kind kind, const char *path, uint64_t row_count);

/* Returns the files in the order of their announcement, and NULL past the last. */
const kept_file *kept_file_at(size_t index);

#endif

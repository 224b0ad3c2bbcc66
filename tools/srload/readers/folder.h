/* Finds the files of rows in a folder and in the folders below it. */
#ifndef READERS_FOLDER_H
#define READERS_FOLDER_H

#include <stdbool.h>
#include <sys/stat.h>

#include "cli/exit_code.h"

/* The files and folders that a run writes. Any path may be NULL, or not exist yet. */
typedef struct output_paths {
    const char *const *paths;
    size_t count;
} output_paths;

bool is_output(output_paths outputs, const struct stat *file);

typedef exit_code folder_visitor(void *context, const char *path, const struct stat *status);

/*
 * Visits each file in the order of the names' bytes, and a folder's files where its name comes.
 * It prints why if the folder cannot be loaded whole, with each row once.
 */
exit_code folder_walk(const char *path, output_paths outputs, folder_visitor *visit, void *context);

#endif

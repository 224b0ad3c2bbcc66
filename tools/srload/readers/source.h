/*
 * The inputs of a command: its operands, with each folder replaced by the files in it. The list is
 * made before any row is read, and does not change afterwards.
 */
#ifndef READERS_SOURCE_H
#define READERS_SOURCE_H

#include <sys/stat.h>

#include "cli/exit_code.h"
#include "readers/path_values.h"

typedef struct source {
    char *path;         /* It is "-" for standard input. */
    const char *name;   /* Messages call the file this. */
    struct stat status; /* This is as it was when the list was made. */
    bool is_in_folder;  /* The user named a folder, and not this file. */
    path_values values;
} source;

typedef struct source_list {
    source *items;
    size_t count; /* It is 0 if the operands are folders without files. */
    size_t capacity;
} source_list;

/*
 * Lists `operands`, or standard input if there are none, and prints why if one cannot be read.
 * `outputs` are the paths that the run writes, of which any may be NULL. They are passed over in a
 * folder, and are an error as operands. Free the list after a failure too.
 */
exit_code source_list_make(source_list *list, char *const *operands, size_t operand_count,
                           const char *const *outputs, size_t output_count);
void source_list_free(source_list *list);

/* Describes a member of a zip file, as if that were a folder. */
void source_of_member(source *out, const source *zip, const char *member);
void source_clear(source *file);

static inline bool source_is_standard_input(const source *file)
{
    return strcmp(file->path, "-") == 0;
}

/* Whether the file has a size, and can be opened and read again, as a pipe cannot. */
static inline bool source_is_regular(const source *file)
{
    return S_ISREG(file->status.st_mode) && !source_is_standard_input(file);
}

/* Returns the size as stored, so before any decompression. It is 0 for a pipe. */
static inline uint64_t source_size(const source *file)
{
    return S_ISREG(file->status.st_mode) ? (uint64_t)file->status.st_size : 0;
}

#endif

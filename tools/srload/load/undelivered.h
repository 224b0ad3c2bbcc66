/*
 * Keeps the rows that a sink hands back when the user has named no dead-letter file. It creates a
 * file when the first row comes, and the library writes to it. The monitor's lock guards it.
 */
#ifndef LOAD_UNDELIVERED_H
#define LOAD_UNDELIVERED_H

#include <srload.h>

typedef struct undelivered {
    const char *prefix; /* The file's path begins with this. */
    char *path;         /* It is NULL until the file has been created. */
    uint64_t count;
} undelivered;

/* Creates an empty file with a new name, and returns its path. On failure it returns NULL. */
char *undelivered_make_file(const char *prefix);

/* Removes such a file if it is still empty, and frees its path, which may be NULL. */
void undelivered_drop_if_empty(char *path);

/* Adds the event's rows to the file, or prints them to standard error if that fails. */
void undelivered_keep(undelivered *self, srload_sink *sink, const srload_event *event);

/* Tells the user which file has the rows. Later rows would go to a new file. */
void undelivered_close(undelivered *self);

#endif

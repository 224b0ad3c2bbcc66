/*
 * Keeps the rows that a sink hands back. Unless it is given a dead-letter file, it creates one when
 * the first row comes. The monitor's lock guards it.
 */
#ifndef LOAD_UNDELIVERED_H
#define LOAD_UNDELIVERED_H

#include <srload.h>
#include <stdbool.h>

typedef struct undelivered {
    const char *prefix; /* The file's path begins with this. */
    char *path;         /* It is NULL until the file has been created. */
    bool is_given;      /* The user has named the file, so it stays even if it is empty. */
    uint64_t count;
} undelivered;

/* Creates an empty file with a new name, and returns its path. On failure it returns NULL. */
char *undelivered_make_file(const char *prefix);

/* Removes such a file if it is still empty, and frees its path, which may be NULL. */
void undelivered_drop_if_empty(char *path);

/* Returns the path of the file, which it creates if need be; or NULL with errno. */
const char *undelivered_path(undelivered *self);

/* Returns the event's rows as dead letters, for srload_text_free(), and adds their number. */
char *undelivered_format(srload_sink *sink, const srload_event *event, uint64_t *count);

/* Adds lines to the file, or prints them to standard error if that fails. */
void undelivered_write(undelivered *self, const char *lines, uint64_t count);

/* Does both. */
void undelivered_keep(undelivered *self, srload_sink *sink, const srload_event *event);

/* Tells the user which file has the rows. Later rows would go to a new file. */
void undelivered_close(undelivered *self);

#endif

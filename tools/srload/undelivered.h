/* Keeps the rows that a sink hands back, in a dead-letter file that is made only if needed. */
#ifndef UNDELIVERED_H
#define UNDELIVERED_H

#include <srload.h>
#include <stdio.h>

typedef struct undelivered {
    const char *prefix; /* Of the file's path. */
    char *path;
    FILE *file;
    uint64_t count;
} undelivered;

/* Makes such a file for someone else to write, and returns its path or NULL. */
char *undelivered_make_file(const char *prefix);
/* Frees that path, and removes the file if it has stayed empty. */
void undelivered_drop_if_empty(char *path);

/* Where the file cannot be written, the rows go to standard error. */
void undelivered_keep(undelivered *self, const srload_event *event);
/* Says where the rows are. */
void undelivered_close(undelivered *self);

#endif

/*
 * Writes the file of --rejects. Refused rows keep their own format, so that the user can correct
 * the file and load it. Only the main thread uses it.
 */
#ifndef LOAD_REJECTS_H
#define LOAD_REJECTS_H

#include <stdio.h>

#include "readers/reader.h"

typedef struct rejects {
    /* This is the path as given. Rows that need another header go to PATH.2, PATH.3 and so on. */
    const char *path;
    unsigned part;
    char *part_path;
    FILE *file;
    uint64_t count; /* The current part has this many rows. */
    char *preamble;
    size_t preamble_size;
    /* The reader's `append` identifies the format of this part. */
    srload_status (*kind)(reader *);
} rejects;

exit_code rejects_open(rejects *self, const char *path);
exit_code rejects_add(rejects *self, const reader *from);
/* Closes the current part, and tells the user which file has the rows. */
void rejects_close(rejects *self);

#endif

/*
 * Writes the file of --rejects. Refused rows keep their own format, so that the user can correct
 * the file and load it. Only the main thread uses it.
 */
#ifndef LOAD_REJECTS_H
#define LOAD_REJECTS_H

#include <stdio.h>

#include "load/journal.h"
#include "readers/reader.h"

typedef struct rejects {
    /* This is the path as given. Rows that need another header go to PATH.2, PATH.3 and so on. */
    const char *path;
    char *part_path;
    FILE *file;
    rejects_mark mark; /* This describes the current part. */
    journal *journal;  /* It is NULL for a run without a state. */
    bool is_in_journal;
} rejects;

/* The file must be empty, unless the journal's state says that an earlier run has written it. */
exit_code rejects_open(rejects *self, const char *path, journal *kept);
exit_code rejects_add(rejects *self, const reader *from);
/* Closes the current part, and tells the user which file has the rows. */
void rejects_close(rejects *self);

/* Cuts off the rows that an earlier run wrote after its last mark, since they will be read again.
 */
exit_code rejects_rewind(const char *path, rejects_mark *mark);

#endif

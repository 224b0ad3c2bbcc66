/*
 * A part is a range of the rows of a large call, which a thread encodes ahead of their turn. It
 * keeps only what makes a run (buffer/run.h), and stops before the first row that is anything else:
 * refused, a delete, too large, or news to the sink. The caller's thread stages the rest of the
 * range when its turn comes, so every error and every rule is that of a call on one thread.
 *
 * A part belongs to one thread at a time, and needs no lock.
 */
#ifndef SRL_PART_H
#define SRL_PART_H

#include "append/stage.h"

typedef struct srl_part {
    size_t first, end;

    /* The run has the first rows of the range, as of this version of the sink's shapes. */
    srl_run run;
    uint64_t version;

    /* This memory is borrowed. There is an entry for each row of the range. */
    char *bytes;
    size_t capacity;
    srl_run_entry *entries;
} srl_part;

/* Encodes as many of the part's rows as it can. It leaves `workspace->staged` as it was. */
void srl_part_fill(srl_part *part, srl_workspace *workspace, srl_stage *stage, void *input);

#endif

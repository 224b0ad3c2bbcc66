/*
 * Remembers how many rows of a message were taken before the buffer was full, so that the message
 * goes on from there when it is given again. Otherwise one that is larger than the free room would
 * fill it with its first rows each time, and never end. The sink's lock guards it.
 */
#ifndef SRL_UNFINISHED_H
#define SRL_UNFINISHED_H

#include "report/counters.h"

/* It starts zeroed. */
typedef struct srl_unfinished {
    srl_buf message;
    size_t taken;
    uint64_t appended_count; /* The sink had taken so many rows in all. */
    uint64_t lost_count;     /* It had lost so many before the message's first row. */
} srl_unfinished;

uint64_t srl_lost_row_count(const srl_counters *counters);

/*
 * Returns the number of the row to start at. That is 0 if any row has come since, or has been lost,
 * because the caller may then be replaying its stream.
 */
size_t srl_unfinished_resume(srl_unfinished *unfinished, srl_span message,
                             const srl_counters *counters);

void srl_unfinished_note(srl_unfinished *unfinished, srl_span message, size_t taken,
                         uint64_t lost_count, const srl_counters *counters);

void srl_unfinished_free(srl_unfinished *unfinished);

#endif

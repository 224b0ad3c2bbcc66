/* Compares what becomes of a row on a fast path with what becomes of it on the general one. */
#ifndef TEST_OUTCOME_H
#define TEST_OUTCOME_H

#include "unit/table.h"

/* These are options for Stream Load, but the last stands for standard JSON. */
extern const char *const fast_formats[7];

void open_in_format(const char *definition, int format);

typedef struct outcome {
    char text[4096]; /* The bytes, or the message. */
    size_t size;
} outcome;

outcome outcome_of(srload_status status, srl_span row);
outcome encode_the_general_way(const srload_value *values);
void require_same_outcome(const outcome *quick, const outcome *general);

#endif

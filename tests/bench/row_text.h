/* A row of the workload as JSON, made without libsrload. */
#ifndef BENCH_ROW_TEXT_H
#define BENCH_ROW_TEXT_H

#include "workload.h"

enum {
    ROW_MAX_BYTES = 8192
};

/* Writes one object with no line break, and returns its size. `out` has ROW_MAX_BYTES. */
size_t write_json_row(char *out, const workload *load, uint64_t index);

#endif

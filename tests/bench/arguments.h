/* Reading the command line. */
#ifndef BENCH_ARGUMENTS_H
#define BENCH_ARGUMENTS_H

#include <stdint.h>

typedef struct plan {
    uint64_t rows, repeats;
} plan;

/* Takes --rows and --repeats, and exits on any other argument. */
plan parse_arguments(int argc, char **argv, plan defaults);

#endif

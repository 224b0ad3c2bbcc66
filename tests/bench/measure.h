/* The runs of one contender, and their summary. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "contenders.h"

enum {
    REPEATS_MAX = 99
};

typedef struct figures {
    uint64_t rows, bytes, loads; /* As the server counted them. */
    double wall_s, cpu_s;
    double start_mib, peak_mib; /* Resident in the whole process: when the clock starts; at most. */
    latency timed;
} figures;

typedef struct series {
    size_t count;
    figures runs[REPEATS_MAX];
} series;

/* Runs in a new process, so that the CPU time and the peak of memory are this run's alone. */
figures run_in_child(job work);

/* Adds a run. Exits if the contender fails, or if the server did not get exactly its rows. */
void measure(const contender *who, uint64_t rows, const char *fe_address, series *all);

/* The median of the times, but the worst of the memory, since that is held to a limit. */
figures summarize(const series *all);

double million_rows_per_s(const figures *summary);
double cpu_s_per_million(const figures *summary);
double bytes_per_row(const figures *summary);

#endif

/* The ways to load a workload. Each runs in a process of its own, and exits on any failure. */
#ifndef BENCH_CONTENDERS_H
#define BENCH_CONTENDERS_H

#include <stdbool.h>
#include <stdint.h>

#include "workload.h"

/* Of one append, with one reading of the clock in it; and of that reading alone. */
typedef struct latency {
    double median_ns, tail_ns, clock_ns;
} latency;

typedef struct job {
    const struct contender *who;
    const char *fe_address;
    uint64_t rows;
    latency *timed; /* Filled by time_each_append() alone. */
} job;

typedef struct contender {
    const char *name;
    const workload *load;
    const char *format;           /* NULL leaves the choice to the sink. */
    void (*run)(const job *);     /* Returns once every row is committed. */
    void (*prepare)(const job *); /* Before the clock starts. May be NULL. */
    double rows_factor;           /* Times the rows that were asked for; 0 stands for 1. */
    int commit_delay_ms, link_mbit;
    const char *option, *value; /* One option of the sink, or NULL. */
    bool has_spool, is_dry_run;
} contender;

void append_typed_rows(const job *work);
void append_from_two_threads(const job *work);
void append_many_rows(const job *work);
void time_each_append(const job *work);

void prepare_json_rows(const job *work);
void append_json_rows(const job *work);

#endif

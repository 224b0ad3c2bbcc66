#include "measure.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "process.h"
#include "server.h"

static double peak_resident_mib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static void run_here(job work, figures *out)
{
    work.timed = &out->timed;
    workload_generate(work.who->load);
    if (work.who->prepare != NULL) {
        work.who->prepare(&work);
    }
    out->start_mib = peak_resident_mib();
    int64_t wall_start_ns = nanoseconds_on(CLOCK_MONOTONIC);
    int64_t cpu_start_ns = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    work.who->run(&work);
    out->wall_s = (double)(nanoseconds_on(CLOCK_MONOTONIC) - wall_start_ns) / 1e9;
    out->cpu_s = (double)(nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_start_ns) / 1e9;
    out->peak_mib = peak_resident_mib();
}

figures run_in_child(job work)
{
    figures *shared = shared_memory(sizeof *shared);
    pid_t child = fork_named(work.who->name);
    if (child == 0) {
        run_here(work, shared);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (waitpid(child, &status, 0) != child || status != 0) {
        errx(EXIT_FAILURE, "%s did not finish", work.who->name);
    }
    figures result = *shared;
    munmap(shared, sizeof *shared);
    return result;
}

void measure(const contender *who, uint64_t rows, const char *fe_address, series *all)
{
    if (who->rows_factor > 0) {
        rows = (uint64_t)fmax(1, round((double)rows * who->rows_factor));
    }
    server_expect(who->load, who->commit_delay_ms, who->link_mbit);
    figures result = run_in_child((job){.who = who, .fe_address = fe_address, .rows = rows});
    totals counted = server_take_totals();
    if (counted.rows != (who->is_dry_run ? 0 : rows)) {
        errx(EXIT_FAILURE, "%s had %" PRIu64 " rows to send, but the server counted %" PRIu64,
             who->name, rows, counted.rows);
    }
    result.rows = rows;
    result.bytes = counted.bytes;
    result.loads = counted.loads;
    all->runs[all->count++] = result;
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Of the member of `figures` at that offset. */
static double median(const series *all, size_t offset)
{
    double numbers[REPEATS_MAX];
    for (size_t i = 0; i < all->count; i++) {
        memcpy(&numbers[i], (const char *)&all->runs[i] + offset, sizeof *numbers);
    }
    qsort(numbers, all->count, sizeof *numbers, compare_numbers);
    return all->count > 0 ? (numbers[(all->count - 1) / 2] + numbers[all->count / 2]) / 2 : 0;
}

figures summarize(const series *all)
{
    figures summary = all->runs[0];
    summary.wall_s = median(all, offsetof(figures, wall_s));
    summary.cpu_s = median(all, offsetof(figures, cpu_s));
    summary.timed.median_ns = median(all, offsetof(figures, timed.median_ns));
    summary.timed.tail_ns = median(all, offsetof(figures, timed.tail_ns));
    summary.timed.clock_ns = median(all, offsetof(figures, timed.clock_ns));
    for (size_t i = 0; i < all->count; i++) {
        summary.peak_mib = fmax(summary.peak_mib, all->runs[i].peak_mib);
    }
    return summary;
}

double million_rows_per_s(const figures *summary)
{
    return (double)summary->rows / 1e6 / summary->wall_s;
}

double cpu_s_per_million(const figures *summary)
{
    return summary->cpu_s / ((double)summary->rows / 1e6);
}

double bytes_per_row(const figures *summary)
{
    return (double)summary->bytes / (double)summary->rows;
}

/* `sim FIRST_SEED COUNT` runs histories, and `sim SEED` prints the trace of one. */
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stress/sim/fibers.h"
#include "stress/sim/host.h"
#include "stress/sim/server.h"

enum {
    REPLAY_INTERVAL = 200
};

static char directory[32];
char spool_path[sizeof directory + sizeof "/spool"];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_directory(void)
{
    nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* In memory where that can be had, since a spool syncs. */
static bool make_directory(void)
{
    snprintf(directory, sizeof directory, "%s/srload-sim-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    if (mkdtemp(directory) == NULL) {
        return false;
    }
    snprintf(spool_path, sizeof spool_path, "%s/spool", directory);
    return atexit(remove_directory) == 0;
}

static void report_crash(int number)
{
    /* The process is lost anyway, and the seed is worth the risk. */
    break_promise("signal %d", number); /* NOLINT(bugprone-signal-handler) */
}

/* Returns a last roll, which any other course of the history would have changed. */
static uint64_t run_history(uint64_t seed)
{
    current_seed = seed;
    draw_plan();
    tally(plan.has_spool          ? "history: spool"
          : plan.is_transactional ? "history: transactional"
                                  : "history: plain");
    if (plan.store == RECEIVER) {
        tally("history: no labels");
    }
    if (!plan.polls) {
        tally("history: host does not poll");
    }
    row_count = 0;
    start_server();
    run_fibers(run_host);
    stop_server();
    judge_history();
    if (plan.has_spool) {
        nftw(spool_path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    }
    return roll() + (uint64_t)now_ms;
}

int main(int argument_count, char **arguments)
{
    if (argument_count < 2 || !make_directory()) {
        fputs("usage: sim SEED [COUNT]; it needs /dev/shm or /tmp\n", stderr);
        return 2;
    }
    uint64_t first = strtoull(arguments[1], NULL, 10);
    is_tracing = argument_count == 2;
    if (is_tracing) {
        setvbuf(stdout, NULL, _IOLBF, 0);
        run_history(first);
        return 0;
    }
    signal(SIGSEGV, report_crash);
    signal(SIGABRT, report_crash);
    uint64_t count = strtoull(arguments[2], NULL, 10);
    for (uint64_t seed = first; seed < first + count; seed++) {
        uint64_t course = run_history(seed);
        is_tallying = false;
        promise(seed % REPLAY_INTERVAL != 0 || run_history(seed) == course, "it does not replay");
        is_tallying = true;
    }
    printf("%" PRIu64 " histories kept every promise.\n", count);
    return report_tallies() ? 0 : 1;
}

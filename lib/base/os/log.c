#include "base/os/log.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/fork.h"
#include "base/os/output.h"
#include "base/os/thread.h"

enum {
    PERIOD_MS = 1000,
    WAIT_MS_PER_PERIOD = 100,
};

/* The lock holds 1 + the fork generation of its holder, so a child does not wait for its parent. */
static atomic_uint holder;
static _Atomic uint64_t dropped_count;

/* The lock guards these. */
static int64_t period_end_ms, wait_left_ms;
static bool is_within_line;

static bool lock(void)
{
    unsigned own = 1 + srl_fork_generation;
    for (int64_t deadline_ms = srl_deadline_after(PERIOD_MS); atomic_exchange(&holder, own) == own;
         srl_sleep_ms(1)) {
        if (srl_now_ms() >= deadline_ms) {
            return false;
        }
    }
    return true;
}

static bool write_whole(const srl_output *output, const char *text)
{
    for (srl_span rest = srl_span_of(text); rest.size > 0;) {
        ssize_t count = srl_output_write(output, rest, 0);
        if (count == 0 && wait_left_ms > 0) {
            int64_t start_ms = srl_now_ms();
            count = srl_output_write(output, rest, (int)wait_left_ms);
            wait_left_ms -= srl_now_ms() - start_ms;
        } else if (count == 0) {
            return false;
        }
        if (count < 0) {
            return false;
        }
        rest = (srl_span){rest.data + count, rest.size - (size_t)count};
        is_within_line = count > 0 ? rest.size > 0 : is_within_line;
    }
    return true;
}

static bool write_line(const srl_output *output, const char *line)
{
    if (srl_now_ms() >= period_end_ms) {
        period_end_ms = srl_deadline_after(PERIOD_MS);
        wait_left_ms = WAIT_MS_PER_PERIOD;
    }
    if (is_within_line && !write_whole(output, "\n")) {
        return false;
    }
    uint64_t count = dropped_count;
    if (count > 0) {
        char notice[80];
        snprintf(notice, sizeof notice, "srload: lines that nobody read in time: %" PRIu64 "\n",
                 count);
        if (!write_whole(output, notice)) {
            return false;
        }
        dropped_count -= count;
    }
    return write_whole(output, line);
}

/* Standard error is looked up for each line, since the host may redirect it at any time. */
void srl_log_line(const char *line)
{
    srl_output output;
    if (!srl_output_open_standard(&output, STDERR_FILENO)) {
        return;
    }
    bool is_written = false;
    if (lock()) {
        sigset_t signals;
        srl_hold_sigpipe(&signals);
        is_written = write_line(&output, line);
        srl_drop_sigpipe(&signals);
        holder = 0;
    }
    dropped_count += !is_written;
    close(output.file);
}

/* Makes an append wait for room, with the GIL released and with signal handlers running. */
#include "native.h"

#include <time.h>

enum {
    PAUSE_MAX_MS = 16,
    RETRY_MAX_MS = 256,
};

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static uint64_t bytes_in_use(const sink_object *self)
{
    uint64_t buffered = 0;
    uint64_t spooled = 0;
    srload_sink_stat(self->sink, "bytes_buffered", &buffered, NULL);
    srload_sink_stat(self->sink, "bytes_spooled", &spooled, NULL);
    return buffered + spooled;
}

/* Sleeps briefly. Returns false if a signal's handler has raised. */
static bool pause_briefly(room_wait *wait)
{
    PyThreadState *thread = PyEval_SaveThread();
    nanosleep(&(struct timespec){.tv_nsec = wait->pause_ms * 1000000}, NULL);
    PyEval_RestoreThread(thread);
    wait->pause_ms *= wait->pause_ms < PAUSE_MAX_MS ? 2 : 1;
    return PyErr_CheckSignals() == 0;
}

static bool has_timed_out(const sink_object *self, const room_wait *wait)
{
    return self->append_timeout_ms >= 0 && now_ms() - wait->started_ms >= self->append_timeout_ms;
}

/*
 * Each try encodes the row again, so the next one waits until the sink has released memory. The
 * counters do not show room that another sink of the pool or a disk has made, so it also tries
 * after pauses that double.
 */
bool await_room(const sink_object *self, room_wait *wait, srload_status status, srload_error *error)
{
    if (wait->pause_ms == 0) {
        *wait = (room_wait){now_ms(), 1, 1};
    }
    if (status != SRLOAD_ERR_FULL || has_timed_out(self, wait)) {
        return succeeded(status, error);
    }
    srload_error_free(error);
    int64_t retry_at_ms = now_ms() + wait->retry_ms;
    wait->retry_ms *= wait->retry_ms < RETRY_MAX_MS ? 2 : 1;
    for (uint64_t before = bytes_in_use(self); pause_briefly(wait);) {
        uint64_t after = bytes_in_use(self);
        if (after < before || now_ms() >= retry_at_ms || has_timed_out(self, wait)) {
            return true;
        }
        before = after;
    }
    return false;
}

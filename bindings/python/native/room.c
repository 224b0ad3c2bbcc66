/* An append's wait for room, without the GIL and open to signals. */
#include "native.h"

#include <time.h>

enum {
    NAP_MAX_MS = 16,
    BLIND_MAX_MS = 256,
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

/* False if a signal's handler has raised. */
static bool nap(room_wait *wait)
{
    PyThreadState *thread = PyEval_SaveThread();
    nanosleep(&(struct timespec){.tv_nsec = wait->nap_ms * 1000000}, NULL);
    PyEval_RestoreThread(thread);
    wait->nap_ms *= wait->nap_ms < NAP_MAX_MS ? 2 : 1;
    return PyErr_CheckSignals() == 0;
}

static bool is_late(const sink_object *self, const room_wait *wait)
{
    return self->append_timeout_ms >= 0 && now_ms() - wait->started_ms >= self->append_timeout_ms;
}

/*
 * Each try encodes the row again, so the next comes when the sink has given memory back. The
 * counters do not show room that another sink of the pool or a disk has made, so it also comes
 * after pauses that double.
 */
bool await_room(const sink_object *self, room_wait *wait, srload_status status, srload_error *error)
{
    if (wait->nap_ms == 0) {
        *wait = (room_wait){now_ms(), 1, 1};
    }
    if (status != SRLOAD_ERR_FULL || is_late(self, wait)) {
        return succeeded(status, error);
    }
    srload_error_free(error);
    int64_t blind_end_ms = now_ms() + wait->blind_ms;
    wait->blind_ms *= wait->blind_ms < BLIND_MAX_MS ? 2 : 1;
    for (uint64_t before = bytes_in_use(self); nap(wait);) {
        uint64_t after = bytes_in_use(self);
        if (after < before || now_ms() >= blind_end_ms || is_late(self, wait)) {
            return true;
        }
        before = after;
    }
    return false;
}

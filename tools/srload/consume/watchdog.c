#include "consume/watchdog.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/signals.h"

enum {
    TICK_MS = 20
};

int64_t now_ms(void)
{
    struct timespec now;
    /* This clock also counts while the machine is suspended, as Kafka's session does. */
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *watch(void *argument)
{
    watchdog *self = argument;
    while (!self->is_over && !self->has_fired) {
        usleep(TICK_MS * 1000);
        int64_t deadline_ms = self->deadline_ms;
        self->has_fired = deadline_ms != 0 && now_ms() >= deadline_ms;
    }
    if (self->has_fired) {
        for (size_t i = 0; i < self->sink_count; i++) {
            srload_sink_close(self->sinks[i], 0, NULL);
        }
        self->stopped_ms = now_ms();
    }
    return NULL;
}

void watchdog_add(watchdog *self, srload_sink *sink)
{
    self->sinks =
        check_alloc(reallocarray(self->sinks, self->sink_count + 1, sizeof(srload_sink *)));
    self->sinks[self->sink_count++] = sink;
}

void watchdog_start(watchdog *self)
{
    signals_start_thread(&self->thread, watch, self);
    self->is_started = true;
}

void watchdog_end(watchdog *self)
{
    self->is_over = true;
    if (self->is_started) {
        pthread_join(self->thread, NULL);
    }
    free(self->sinks);
}

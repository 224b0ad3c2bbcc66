/* Threads on one thread. The dice choose who runs, and time passes only while all of them wait. */
#ifndef SIM_FIBERS_H
#define SIM_FIBERS_H

#include <stdbool.h>
#include <stdint.h>

extern int64_t now_ms;

/* Runs this, from time 0, until it and all that it started have ended. */
void run_fibers(void *(*first)(void *));

/* Returns a number for fiber_join(), which must follow. */
int fiber_start(const char *name, void *(*run)(void *), void *argument);
void fiber_join(int number);
const char *fiber_name(void);

/* A channel is any address. Nobody wakes without a cause, so a lost signal shows as a hang. */
void fiber_wait(const void *channel, int64_t until_ms);
void fiber_sleep(int64_t duration_ms);
void wake_one(const void *channel);
void wake_all(const void *channel);

#endif

#include "base/os/interrupt.h"

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/os/clock.h"

enum {
    CHECK_INTERVAL_MS = 25
};

typedef struct interrupt_state {
    srload_interrupt_check *check;
    void *context;
    int64_t due_ms;
    bool is_interrupted;
} interrupt_state;

/*
 * This is a key and not _Thread_local, because glibc allocates the thread-local variables of a
 * library that was loaded by dlopen() at their first use, and ends the process if that fails.
 */
static pthread_key_t state_key;
static atomic_bool has_key;

static bool create_key(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!has_key) {
        pthread_mutex_lock(&lock);
        has_key = has_key || pthread_key_create(&state_key, NULL) == 0;
        pthread_mutex_unlock(&lock);
    }
    return has_key;
}

static interrupt_state *current_state(void)
{
    return has_key ? pthread_getspecific(state_key) : NULL;
}

srload_status srload_thread_set_interrupt(srload_interrupt_check *check, void *context,
                                          srload_error **err)
{
    interrupt_state *state = current_state();
    if (check == NULL) {
        if (state != NULL) {
            pthread_setspecific(state_key, NULL);
            srl_free(state);
        }
        return SRLOAD_OK;
    }
    if (state == NULL) {
        state = create_key() ? srl_alloc(1, sizeof *state) : NULL;
        if (state == NULL || pthread_setspecific(state_key, state) != 0) {
            srl_free(state);
            return srl_fail_nomem(err);
        }
    }
    *state = (interrupt_state){.check = check, .context = context};
    return SRLOAD_OK;
}

bool srl_thread_is_interrupted(void)
{
    const interrupt_state *state = current_state();
    return state != NULL && state->is_interrupted;
}

bool srl_interrupt_poll(void)
{
    interrupt_state *state = current_state();
    if (state != NULL && !state->is_interrupted && srl_now_ms() >= state->due_ms) {
        /* The check may call the library, and set and remove a check for those calls. */
        pthread_setspecific(state_key, NULL);
        state->is_interrupted = state->check(state->context) != 0;
        srl_free(current_state());
        pthread_setspecific(state_key, state);
        state->due_ms = srl_now_ms() + CHECK_INTERVAL_MS;
    }
    return state != NULL && state->is_interrupted;
}

int64_t srl_interrupt_limit_ms(int64_t duration_ms)
{
    return current_state() != NULL ? SRL_MIN(duration_ms, CHECK_INTERVAL_MS) : duration_ms;
}

void srl_sleep_interruptibly(int64_t duration_ms)
{
    int64_t end_ms = srl_now_ms() + duration_ms;
    for (int64_t left_ms = duration_ms; left_ms > 0 && !srl_interrupt_poll();
         left_ms = end_ms - srl_now_ms()) {
        srl_sleep_ms(srl_interrupt_limit_ms(left_ms));
    }
}

bool srl_wait_interruptibly(pthread_cond_t *signal, pthread_mutex_t *lock, int64_t deadline_ms)
{
    const interrupt_state *state = current_state();
    if (state == NULL) {
        return srl_wait_until(signal, lock, deadline_ms);
    }
    int64_t now_ms = srl_now_ms();
    if (state->is_interrupted || now_ms >= deadline_ms) {
        return false;
    }
    if (now_ms < state->due_ms) {
        srl_wait_until(signal, lock, SRL_MIN(deadline_ms, state->due_ms));
        return true;
    }
    /* A signal that comes meanwhile is not lost, since the caller tests its condition again. */
    pthread_mutex_unlock(lock);
    bool is_interrupted = srl_interrupt_poll();
    pthread_mutex_lock(lock);
    return !is_interrupted;
}

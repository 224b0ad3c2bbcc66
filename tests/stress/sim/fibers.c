/* A fiber starts by ucontext and then switches by _longjmp(), which makes no system call. */
#undef _FORTIFY_SOURCE /* It refuses a jump to another stack. */
#include "stress/sim/fibers.h"

#include <setjmp.h>
#include <ucontext.h>

#include "stress/sim/history.h"

/* Null unless AddressSanitizer is linked, which must be told of each switch. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **, const void *, size_t);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *, const void **, size_t *);
/* NOLINTEND(bugprone-reserved-identifier) */

enum {
    FIBERS_MAX = 8,
    STACK_BYTES = 256 << 10,
    SWITCHES_MAX = 2000000,
    HISTORY_MAX_MS = 3600000,
};

typedef struct fiber {
    enum {
        UNUSED,
        ALIVE,
        ENDED
    } state;
    const char *name;
    void *(*run)(void *);
    void *argument;
    const void *channel;
    int64_t wake_ms;
    bool has_context;
    jmp_buf context;
    const void *stack;
    size_t stack_bytes;
} fiber;

int64_t now_ms;

static fiber fibers[FIBERS_MAX];
static fiber scheduler = {.name = "judge", .has_context = true};
static fiber *current = &scheduler;
static _Alignas(16) char stacks[FIBERS_MAX][STACK_BYTES];

static void switch_to(fiber *next);

static void arrive(void *saved)
{
    if (__sanitizer_finish_switch_fiber != NULL) {
        bool is_from_scheduler = current != &scheduler;
        __sanitizer_finish_switch_fiber(saved, is_from_scheduler ? &scheduler.stack : NULL,
                                        is_from_scheduler ? &scheduler.stack_bytes : NULL);
    }
}

/* A stack serves one fiber after another. */
static void serve(void)
{
    arrive(NULL);
    for (;;) {
        current->run(current->argument);
        current->state = ENDED;
        wake_all(current);
        switch_to(&scheduler);
    }
}

static void enter_first_time(void)
{
    static ucontext_t start;
    getcontext(&start);
    start.uc_stack = (stack_t){.ss_sp = stacks[current - fibers], .ss_size = STACK_BYTES};
    makecontext(&start, serve, 0);
    current->has_context = true;
    setcontext(&start);
}

static void switch_to(fiber *next)
{
    void *saved = NULL;
    if (_setjmp(current->context) != 0) {
        arrive(saved);
        return;
    }
    current = next;
    if (__sanitizer_start_switch_fiber != NULL) {
        __sanitizer_start_switch_fiber(&saved, next->stack, next->stack_bytes);
    }
    if (!next->has_context) {
        enter_first_time();
    }
    _longjmp(next->context, 1);
}

/* One of those who are due first, or NULL. */
static fiber *choose_next(void)
{
    fiber *due[FIBERS_MAX];
    int count = 0;
    for (fiber *each = fibers; each < fibers + FIBERS_MAX; each++) {
        if (each->state == ALIVE && (count == 0 || each->wake_ms <= due[0]->wake_ms)) {
            count = count > 0 && each->wake_ms == due[0]->wake_ms ? count : 0;
            due[count++] = each;
        }
    }
    return count > 0 ? due[between(0, count - 1)] : NULL;
}

void run_fibers(void *(*first)(void *))
{
    now_ms = 0;
    int number = fiber_start("host", first, NULL);
    int switch_count = 0;
    for (fiber *next; (next = choose_next()) != NULL;) {
        promise(next->wake_ms < HISTORY_MAX_MS, "a call never returns");
        promise(switch_count++ < SWITCHES_MAX, "a thread spins");
        now_ms = next->wake_ms;
        next->channel = NULL;
        switch_to(next);
    }
    fiber_join(number);
    for (int i = 0; i < FIBERS_MAX; i++) {
        promise(fibers[i].state == UNUSED, "a thread was never joined");
    }
}

int fiber_start(const char *name, void *(*run)(void *), void *argument)
{
    int number = 0;
    while (fibers[number].state != UNUSED) {
        number++;
        promise(number < FIBERS_MAX, "there are too many threads");
    }
    fiber *started = &fibers[number];
    started->state = ALIVE;
    started->name = name;
    started->run = run;
    started->argument = argument;
    started->wake_ms = now_ms;
    started->stack = stacks[number];
    started->stack_bytes = STACK_BYTES;
    return number;
}

void fiber_join(int number)
{
    while (fibers[number].state != ENDED) {
        fiber_wait(&fibers[number], NEVER);
    }
    fibers[number].state = UNUSED;
}

const char *fiber_name(void)
{
    return current->name;
}

void fiber_wait(const void *channel, int64_t until_ms)
{
    current->channel = channel;
    current->wake_ms = until_ms > now_ms ? until_ms : now_ms;
    switch_to(&scheduler);
}

void fiber_sleep(int64_t duration_ms)
{
    fiber_wait(NULL, now_ms + duration_ms);
}

static void wake(const void *channel, int first, int most)
{
    for (int i = 0; i < FIBERS_MAX && most > 0; i++) {
        fiber *each = &fibers[(first + i) % FIBERS_MAX];
        if (each->channel == channel) {
            each->channel = NULL;
            each->wake_ms = now_ms;
            most--;
        }
    }
}

void wake_one(const void *channel)
{
    wake(channel, between(0, FIBERS_MAX - 1), 1);
}

void wake_all(const void *channel)
{
    wake(channel, 0, FIBERS_MAX);
}

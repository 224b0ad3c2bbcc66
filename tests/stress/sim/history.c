#include "stress/sim/history.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stress/sim/fibers.h"

history_plan plan;
row rows[ROWS_MAX];
int row_count;
int sink_number;
const char *const value_texts[] = {"null", "7", "1.9"};
uint64_t current_seed;
bool is_tracing;

static uint64_t dice;

static void seed_dice(uint64_t seed)
{
    dice = seed;
    dice = roll();
}

/* SplitMix64. */
uint64_t roll(void)
{
    uint64_t bits = dice += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

int between(int low, int high)
{
    return low + (int)((roll() >> 32) * (uint64_t)(high - low + 1) >> 32);
}

bool chance(int percent)
{
    return between(0, 99) < percent;
}

/* One statement for each roll, since C leaves the order of an initializer open. */
static void draw_options(void)
{
    int kind = between(0, 99);
    plan.store = kind >= 5 && kind < 22 ? RECEIVER : STARROCKS;
    plan.has_spool = kind < 7;
    plan.is_transactional = kind >= 85;
    plan.has_keys = chance(60);
    plan.waits_visible = plan.store == STARROCKS && chance(30);
    plan.stops_on_failure = chance(30);
    plan.body = (const char *[]){"row", "array", "lines"}[between(0, 2)];
    plan.isolates = chance(80) || (plan.store == RECEIVER && strcmp(plan.body, "row") == 0);
    plan.batch_max_rows = ONE_OF(2, 5, 12, 100);
    plan.batch_interval_ms = ONE_OF(0, 200, 5000);
    plan.buffer_max_bytes = ONE_OF(4096, 16384, 1 << 20);
    plan.append_timeout_ms = ONE_OF(0, 300, 5000);
    plan.max_in_flight = chance(plan.has_keys ? 85 : 50) ? 0 : between(1, 4);
    plan.max_retries = ONE_OF(-1, -1, -1, 0, 1, 3);
    plan.retry_backoff_ms = ONE_OF(50, 250, 1000);
    plan.load_timeout_ms = ONE_OF(1000, 2500, 8000);
    plan.label_window_ms = ONE_OF(0, 0, 0, 300, 3000, 60000);
    plan.isolate_max_loads = ONE_OF(0, 0, 0, 1, 4);
}

void draw_plan(void)
{
    seed_dice(~(current_seed / SEEDS_PER_CONFIG));
    draw_options();
    seed_dice(current_seed);
    plan.step_count = between(1, 20);
    plan.bad_row_percent = ONE_OF(0, 0, 0, 5, 5, 20, 90);
    plan.polls = plan.is_transactional || chance(75);
    plan.acknowledges = plan.polls || chance(50);
    plan.fault_percent = ONE_OF(0, 10, 25, 25, 50);
    plan.eviction_percent = ONE_OF(0, 20, 100);
    plan.late_percent = ONE_OF(0, 15, 15, 80);
    plan.change_count = plan.store == STARROCKS ? ONE_OF(0, 0, 0, 0, 0, 1, 3) : 0;
    plan.change_percent = ONE_OF(2, 10);
    plan.on_repeat = ONE_OF(STORES_REPEATS, STORES_REPEATS, DROPS_REPEATS, REJECTS_REPEATS);
    plan.post_max_rows = ONE_OF(3, ROWS_MAX, ROWS_MAX, ROWS_MAX);
    plan.preemption_percent = ONE_OF(0, 2, 20);
    plan.drops_questions = chance(25);
    plan.passes_statements = chance(20);
    plan.passes_transactions = plan.is_transactional || chance(80);
    plan.calm_from_ms = ONE_OF(3000, 15000, 40000);
}

int number_of(const row *self)
{
    return (int)(self - rows);
}

static bool has_given_value(const row *self, const char *object, size_t size)
{
    const char name[] = {'"', self->value_column, '"', ':'};
    const char *at = memmem(object, size, name, sizeof name);
    if (at == NULL) {
        return self->value == NO_VALUE;
    }
    at += sizeof name + (at[sizeof name] == '"');
    const char *given = value_texts[self->value];
    return strcspn(at, "\",}") == strlen(given) && memcmp(at, given, strlen(given)) == 0;
}

static int number_after(const char *object, size_t size, const char *name)
{
    const char *at = memmem(object, size, name, strlen(name));
    at = at != NULL ? at + strlen(name) : "";
    return *at >= '0' && *at <= '9' ? (int)strtol(at, NULL, 10) : -1;
}

/* On the wire a row's `id` is its number plus one, since a delete may have 0 as a filler. */
int identify_row(const char *object, size_t size)
{
    int key = number_after(object, size, "\"k\":");
    int number = number_after(object, size, "\"id\":") - 1;
    bool is_delete = number_after(object, size, "\"__op\":") == 1;
    for (int i = 0; number < 0 && i < row_count; i++) {
        number = rows[i].is_anonymous && rows[i].key == key ? i : number;
    }
    promise(number >= 0 && number < row_count && rows[number].key == key &&
                rows[number].is_delete == is_delete,
            "%.*s was never appended", (int)size, object);
    promise(has_given_value(&rows[number], object, size), "%.*s has not the value that was given",
            (int)size, object);
    return number;
}

const row *successor_of(const row *earlier)
{
    for (const row *later = earlier + 1; later < rows + row_count; later++) {
        if (later->key == earlier->key) {
            return later;
        }
    }
    return NULL;
}

void write_trace(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%7" PRId64 " ms  %-9s ", now_ms, fiber_name());
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

void break_promise(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("Seed %" PRIu64 " fails at %" PRId64 " ms: ", current_seed, now_ms);
    vprintf(format, arguments);
    printf("\nFor its trace: make sim-replay SEED=%" PRIu64 "\n", current_seed);
    va_end(arguments);
    exit(EXIT_BROKEN_PROMISE);
}

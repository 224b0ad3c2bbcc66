#include "stress/sim/proxy.h"

#include <string.h>

#include "stress/sim/fibers.h"

enum {
    HELD_MAX = 16
};

typedef struct held_request {
    txn received;
    int64_t arrival_ms;
    int64_t kept_until_ms;
    bool has_arrived;
} held_request;

static held_request held[HELD_MAX];
static int held_count;

void clear_proxy(void)
{
    held_count = 0;
}

/* One that is full loses the request, as a proxy may. */
void hold_request(const txn *received)
{
    if (held_count < HELD_MAX) {
        int longest_ms = ONE_OF(100, plan.load_timeout_ms - 1, plan.load_timeout_ms - 1);
        held[held_count++] =
            (held_request){.received = *received, .arrival_ms = now_ms + between(1, longest_ms)};
        tally("proxy: holds a request");
    }
}

static held_request *next_to_arrive(void)
{
    held_request *next = NULL;
    for (held_request *each = held; each < held + held_count; each++) {
        if (!each->has_arrived && (next == NULL || each->arrival_ms < next->arrival_ms)) {
            next = each;
        }
    }
    return next;
}

int64_t next_delivery_ms(void)
{
    const held_request *next = next_to_arrive();
    return next != NULL ? next->arrival_ms : NEVER;
}

void deliver_next_request(void)
{
    held_request *next = next_to_arrive();
    next->has_arrived = true;
    trace("  at %d ms, the proxy delivers %s", (int)next->arrival_ms, next->received.label);
    if (is_in_use(next->received.label)) {
        tally("proxy: late request refused");
        return;
    }
    txn *self = begin_copy(&next->received, next->arrival_ms);
    self->is_late = true;
    int longest_ms = plan.store == RECEIVER ? 0 : ONE_OF(0, 30, plan.load_timeout_ms);
    schedule_txn(self, self->bad_count > 0 ? ABORTED : COMMITTED, bad_rows,
                 next->arrival_ms + between(0, longest_ms));
}

void hurry_held_requests(void)
{
    held_request *next = next_to_arrive();
    if (next != NULL && chance(25)) {
        next->arrival_ms = now_ms;
        catch_up(now_ms);
    }
}

#define FOR_EACH_WITH_LABEL(each, wanted)                                                          \
    for (held_request * (each) = held; (each) < held + held_count; (each)++)                       \
        if (strcmp((each)->received.label, wanted) == 0)

bool is_held(const char *label)
{
    FOR_EACH_WITH_LABEL(each, label)
    {
        if (!each->has_arrived) {
            return true;
        }
    }
    return false;
}

/* The sink waits a tenth and a second longer than its timeout, and trusts an answer for a second.
 */
void note_label_free(const char *label)
{
    FOR_EACH_WITH_LABEL(each, label)
    {
        each->kept_until_ms = now_ms + plan.load_timeout_ms * 11 / 10 + 2000;
    }
}

bool must_keep_label(const char *label)
{
    FOR_EACH_WITH_LABEL(each, label)
    {
        if (!each->has_arrived || now_ms < each->kept_until_ms) {
            return true;
        }
    }
    return false;
}

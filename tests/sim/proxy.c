#include "sim/proxy.h"

#include <string.h>

#include "sim/fibers.h"

enum {
    HELD_MAX = 16
};

typedef struct held_request {
    txn received;
    int64_t arrival_ms;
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
        held[held_count++] = (held_request){*received, now_ms + between(1, longest_ms), false};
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

bool is_held_lately(const char *label)
{
    for (const held_request *each = held; each < held + held_count; each++) {
        if (now_ms < each->arrival_ms + plan.load_timeout_ms &&
            strcmp(each->received.label, label) == 0) {
            return true;
        }
    }
    return false;
}

/*
 * A store without labels: a receiver for destination=http. It takes a request whole or not at all,
 * and nobody can ask it afterwards which of the two it did.
 */
#include <string.h>

#include "stress/sim/calls.h"
#include "stress/sim/fibers.h"

enum {
    POSTS_MAX = 2048
};

/* Every whole request, so that a warning that names a load can be traced to its rows. */
static struct post {
    char key[sizeof((txn){0}).label];
    uint64_t row_bits;
} posts[POSTS_MAX];
static int post_count;

void clear_receiver(void)
{
    post_count = 0;
}

/* A key is the load's label, a dash, and the number of the request's first row. */
bool was_posted_under(const char *label, const row *self)
{
    size_t size = strlen(label);
    for (const struct post *each = posts; each < posts + post_count; each++) {
        if ((each->row_bits >> number_of(self) & 1) != 0 && strncmp(each->key, label, size) == 0 &&
            each->key[size] == '-') {
            return true;
        }
    }
    return false;
}

static void answer_status(exchange *request, int status)
{
    answer(request, "status %d", status);
    request->status = status;
}

/* Each of these answers says that the receiver has not taken the rows. */
static void decline(exchange *request)
{
    bool is_for_good = chance(10);
    tally(is_for_good ? "receiver: refuses" : "receiver: declines");
    answer_status(request, is_for_good ? 404 : ONE_OF(401, 403, 408, 429, 503));
    request->retry_after_seconds = request->status == 503 ? 1 : 0;
}

/* None of these answers says whether it has. Only a 500 is its own, and says that it has finished.
 */
static void give_unclear_answer(exchange *request, bool has_finished)
{
    tally("receiver: unclear answer");
    if (chance(70)) {
        give_no_answer(request);
    } else {
        answer_status(request, has_finished && chance(50) ? 500 : ONE_OF(503, 504));
    }
}

static void confirm(exchange *request, const txn *self)
{
    for (int i = 0; i < self->row_count; i++) {
        rows[self->row_numbers[i]].confirmed_to_sink = sink_number;
    }
    answer_status(request, ONE_OF(200, 201, 204));
}

/* The first request with this key has arrived. Its body is not compared with this one's. */
static void serve_repeat(exchange *request, const txn *first, const txn *repeat)
{
    if (plan.on_repeat == DROPS_REPEATS && first->state != PREPARE) {
        tally("receiver: drops a repeat");
        confirm(request, repeat);
    } else {
        tally("receiver: rejects a repeat");
        answer_status(request, plan.on_repeat == DROPS_REPEATS ? 409 : ONE_OF(409, 422));
    }
}

static void take_rows(exchange *request, const txn *received)
{
    bool is_slow = plan.late_percent > 0 && is_faulty(40);
    txn *self = begin_copy(received, now_ms);
    schedule_txn(self, self->bad_count > 0 ? ABORTED : COMMITTED, bad_rows,
                 now_ms + (is_slow ? between(0, plan.load_timeout_ms - 1) : 0));
    catch_up(now_ms);
    if (is_faulty(80)) {
        give_unclear_answer(request, self->state != PREPARE);
    } else if (!wait_until(request, self->state == PREPARE ? self->next_ms : now_ms + 5)) {
        return;
    } else if (self->state == ABORTED) {
        tally("receiver: bad rows");
        answer_status(request, ONE_OF(400, 422));
    } else {
        confirm(request, self);
    }
}

static void note_sending(const txn *received)
{
    promise(post_count < POSTS_MAX, "the sink floods the receiver with requests");
    struct post *noted = &posts[post_count++];
    memcpy(noted->key, received->label, sizeof noted->key);
    noted->row_bits = 0;
    for (int i = 0; i < received->row_count; i++) {
        row *each = &rows[received->row_numbers[i]];
        promise(each->confirmed_to_sink != sink_number,
                "row %d goes again, though the sink knows that it is stored", number_of(each));
        each->last_sender = sink_number;
        noted->row_bits |= UINT64_C(1) << number_of(each);
    }
}

void serve_post(exchange *request, const char *key)
{
    if (is_faulty(15)) {
        tally("server: cut body");
        take_part_of_body(request);
        return;
    }
    const char *body = take_body(request);
    if (body == NULL) {
        return;
    }
    txn received = read_request(key, request->headers, body);
    note_sending(&received);
    hurry_held_requests();
    if (is_faulty(25)) {
        decline(request);
    } else if (is_faulty(15)) {
        give_unclear_answer(request, true);
    } else if (received.row_count <= plan.post_max_rows && is_faulty(plan.late_percent)) {
        hold_request(&received);
        give_unclear_answer(request, false);
    } else if (received.row_count > plan.post_max_rows) {
        tally("receiver: too large");
        answer_status(request, 413);
    } else if (is_in_use(key)) {
        serve_repeat(request, find_txn(key), &received);
    } else {
        take_rows(request, &received);
    }
}

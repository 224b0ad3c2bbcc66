/* The model server's loads, plain and in two phases, and what can go wrong on their way. */
#include <stdlib.h>
#include <string.h>

#include "stress/sim/calls.h"
#include "stress/sim/fibers.h"

static bool is_transaction_call(const exchange *request)
{
    return strstr(request->path, "/transaction/") != NULL;
}

static void fail(exchange *request, const char *message)
{
    answer(request, "{\"Status\":\"%s\",\"Message\":\"%s\"}",
           is_transaction_call(request) ? "INTERNAL_ERROR" : "Fail", message);
}

/* The id shows that the request has reached the BE. */
static void fail_txn(exchange *request, const txn *self, const char *message)
{
    answer(request, "{\"TxnId\":%d,\"Status\":\"%s\",\"Message\":\"%s\"}", self->id + 1,
           is_transaction_call(request) ? "INTERNAL_ERROR" : "Fail", message);
}

static void refuse_duplicate(exchange *request, const char *label)
{
    tally("server: label in use");
    if (chance(25)) {
        fail(request, "Label [x] has already been used");
        return;
    }
    answer(request, "{\"Status\":\"%s\",\"ExistingJobStatus\":\"%s\"}",
           is_transaction_call(request) ? "LABEL_ALREADY_EXISTS" : "Label Already Exists",
           find_txn(label)->state >= COMMITTED ? "FINISHED" : "RUNNING");
}

/* NULL where it has been refused. */
static txn *try_begin(exchange *request, const char *label)
{
    if (is_in_use(label)) {
        refuse_duplicate(request, label);
        return NULL;
    }
    if (is_faulty(15)) {
        tally("server: overload");
        fail(request, "current running txns on db 1 is 1000, larger than limit 1000");
        return NULL;
    }
    const char *timeout = strstr(request->headers, "timeout: ");
    promise(timeout != NULL, "%s has no timeout", label);
    return begin_txn(label, 1000 * (int)strtol(timeout + strlen("timeout: "), NULL, 10));
}

static void schedule_end(txn *self, txn_state success)
{
    if (self->state != PREPARE) {
        return;
    }
    const char *reason = self->bad_count > 0 ? bad_rows : NULL;
    if (is_faulty(15)) {
        tally("server: overload");
        reason = "Too many versions";
    } else if (is_faulty(10)) {
        tally("server: unlisted error");
        reason = "something new went wrong";
    }
    bool is_late = is_faulty(80);
    int64_t end_ms = now_ms + between(0, is_late ? plan.load_timeout_ms * 5 / 4 : 30);
    schedule_txn(self, reason != NULL ? ABORTED : success, reason, end_ms);
    if (is_late && self->next_state == COMMITTED) {
        tally("server: late commit");
    }
}

static bool receive_rows(exchange *request, txn *self)
{
    if (!wait_until(request, now_ms + between(0, 10))) {
        return false;
    }
    if (is_faulty(15)) {
        tally("server: cut body");
        take_part_of_body(request);
        if (self->state == PREPARE && chance(50)) {
            move_txn(self, ABORTED, "the connection closed");
        }
        return false;
    }
    const char *body = take_body(request);
    if (body != NULL) {
        read_rows(self, request->headers, body);
    }
    return body != NULL;
}

/* A failed prepare never has counts. */
static void report_bad_rows(exchange *request, const txn *self)
{
    bool is_counted = !plan.is_transactional && chance(60);
    tally(is_counted ? "server: bad rows counted" : "server: bad rows uncounted");
    tally(self->log[0] != '\0' ? "server: bad rows named" : "server: bad rows unnamed");
    answer(request,
           "{\"Status\":\"%s\",\"Message\":\"%s\",\"NumberFilteredRows\":%d,"
           "\"ErrorURL\":\"http://127.0.0.1:3/api/_load_error_log?file=%d\"}",
           plan.is_transactional ? "INTERNAL_ERROR" : "Fail", bad_rows,
           is_counted ? self->bad_count : 0, self->id);
}

static void report_end(exchange *request, txn *self)
{
    if (self->state == PREPARE && !wait_until(request, self->next_ms)) {
        return;
    }
    if (self->state == ABORTED && self->reason == bad_rows) {
        report_bad_rows(request, self);
    } else if (self->state == ABORTED) {
        fail_txn(request, self, self->reason);
    } else if (is_faulty(10)) {
        tally("server: lost reply");
        fail_txn(request, self, "FE RPC failure");
    } else {
        bool is_miscounted = is_faulty(2);
        if (is_miscounted) {
            tally("server: miscount");
        }
        answer(request, "{\"Status\":\"%s\",\"NumberLoadedRows\":%d}",
               self->state == PREPARED  ? "OK"
               : self->state == VISIBLE ? "Success"
                                        : "Publish Timeout",
               self->row_count - is_miscounted);
    }
}

/* A proxy takes the whole body before it asks the server, and may then repeat, hold or lose it. */
static void play_proxy(exchange *request, const char *label)
{
    const char *body = take_body(request);
    if (body == NULL) {
        return;
    }
    txn received = read_request(label, request->headers, body);
    if (is_in_use(label)) {
        refuse_duplicate(request, label);
    } else if (chance(20)) {
        tally("proxy: repeats a request");
        txn *self = begin_copy(&received, now_ms);
        if (self->bad_count == 0 && chance(50)) {
            move_txn(self, COMMITTED, NULL);
        } else {
            schedule_end(self, COMMITTED);
        }
        refuse_duplicate(request, label);
    } else {
        if (plan.late_percent > 0 && chance(80)) {
            hold_request(&received);
        }
        give_no_answer(request);
    }
}

/* Under a negative max_filter_ratio every load aborts, and its reply counts the bad rows. */
static void serve_trial(exchange *request, const char *label)
{
    txn *self = try_begin(request, label);
    if (self == NULL || !receive_rows(request, self) || self->state != PREPARE) {
        return;
    }
    tally("server: trial load");
    move_txn(self, ABORTED, bad_rows);
    if (is_faulty(30)) {
        give_no_answer(request);
        return;
    }
    answer(request,
           "{\"TxnId\":%d,\"Status\":\"Fail\",\"Message\":\"%s\",\"NumberTotalRows\":%d,"
           "\"NumberFilteredRows\":%d}",
           self->id + 1, bad_rows, self->row_count, self->bad_count);
}

void serve_load(exchange *request, const char *label)
{
    hurry_held_requests();
    if (strstr(request->headers, "max_filter_ratio: -1") != NULL) {
        serve_trial(request, label);
        return;
    }
    if (is_faulty(10 + plan.late_percent)) {
        play_proxy(request, label);
        return;
    }
    txn *self = try_begin(request, label);
    if (self == NULL || !receive_rows(request, self)) {
        return;
    }
    schedule_end(self, COMMITTED);
    if (is_faulty(80)) {
        tally("server: lost reply");
        give_no_answer(request);
    } else {
        report_end(request, self);
    }
}

void serve_begin(exchange *request, const char *label)
{
    if (try_begin(request, label) != NULL) {
        answer(request, "{\"Status\":\"OK\"}");
    }
}

static txn *find_running(exchange *request, const char *label)
{
    txn *found = find_txn(label);
    if (found == NULL || found->state != PREPARE) {
        answer(request, "{\"Status\":\"TXN_NOT_EXISTS\","
                        "\"Message\":\"Transaction with label x not exists\"}");
        return NULL;
    }
    return found;
}

void serve_rows(exchange *request, const char *label)
{
    txn *self = find_running(request, label);
    if (self != NULL && receive_rows(request, self)) {
        answer(request, "{\"Status\":\"OK\"}");
    }
}

void serve_prepare(exchange *request, const char *label)
{
    txn *self = find_running(request, label);
    if (self == NULL) {
        return;
    }
    promise(self->row_count > 0, "%s is prepared without its whole body", label);
    schedule_end(self, PREPARED);
    if (is_faulty(20)) {
        give_no_answer(request);
    } else {
        report_end(request, self);
    }
}

void serve_commit(exchange *request, const char *label)
{
    txn *self = find_txn(label);
    promise(self == NULL || self->state != PREPARE, "%s is committed before it is prepared", label);
    if (self != NULL && self->state == PREPARED && is_faulty(30)) {
        tally("server: late commit");
        schedule_txn(self, COMMITTED, NULL, now_ms + between(1, 3000));
        give_no_answer(request);
        return;
    }
    if (self != NULL && self->state == PREPARED) {
        move_txn(self, COMMITTED, NULL);
    }
    answer(request, "{\"Status\":\"%s\"}",
           self != NULL && self->state == VISIBLE ? "OK" : "FAILED");
}

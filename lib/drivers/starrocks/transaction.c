#include "drivers/starrocks/transaction.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "drivers/starrocks/load.h"
#include "drivers/starrocks/load_request.h"
#include "drivers/starrocks/reply.h"
#include "drivers/starrocks/request.h"
#include "drivers/starrocks/verdict.h"

enum {
    /* The timeout for leaving a label is short, since a load is waiting and can go without one. */
    LEAVE_LABEL_MS = 2000
};

static void put_names(srl_buf *headers, const srl_starrocks *starrocks)
{
    srl_buf_printf(headers, "db: %s\ntable: %s\n", starrocks->target.database,
                   starrocks->target.table);
}

static void post(srl_connection *connection, const char *call, const char *label,
                 srl_request request, srl_reply *reply)
{
    const srl_starrocks *starrocks = srl_starrocks_of(connection);
    srl_buf headers = {0};
    put_names(&headers, starrocks);
    srl_buf_printf(&headers, "label: %s\n%s%s", label,
                   request.headers != NULL ? request.headers : "", starrocks->web.headers);
    request.headers = srl_buf_text(&headers);
    request.post_text = "";
    if (headers.failed) {
        *reply = (srl_reply){.problem = srl_error_nomem()};
    } else {
        srl_starrocks_request(connection, request, reply, "/api/transaction/%s", call);
    }
    srl_wipe_free(srl_buf_take(&headers));
}

/* Judges the reply, and frees it. With `load`, it also counts the rows and explains bad ones. */
static srl_verdict judge(srl_connection *connection, const srl_whole_load *load, srl_reply *reply)
{
    json_t *object = srl_reply_object(reply);
    srl_verdict verdict = srl_starrocks_judge_transaction(
        srl_starrocks_of(connection), reply, object, load != NULL ? load->row_count : 0);
    if (load != NULL) {
        srl_starrocks_explain_bad_rows(connection, load, reply, object, &verdict);
    }
    json_decref(object);
    srl_reply_free(reply);
    return verdict;
}

void srl_starrocks_roll_back(srl_connection *connection, const char *label)
{
    srl_reply reply;
    post(connection, "rollback", label, (srl_request){.needs_leader = true}, &reply);
    srl_reply_free(&reply);
}

static bool is_running(srl_connection *connection, const char *label)
{
    srl_verdict state = srl_starrocks_ask(connection, label);
    srl_verdict_free(&state);
    return state.kind == SRL_VERDICT_LABEL_RUNNING;
}

static srl_verdict begin(srl_connection *connection, const char *label)
{
    srl_reply reply;
    post(connection, "begin", label,
         (srl_request){.headers = srl_starrocks_of(connection)->timeout_header}, &reply);
    srl_verdict verdict = judge(connection, NULL, &reply);

    /*
     * A label that was never begun is used again, since recovery stops at a long gap in the labels'
     * numbers. If it had begun after all, the next begin finds it in use.
     */
    verdict.has_begun = verdict.kind == SRL_VERDICT_LABEL_RUNNING ||
                        (verdict.kind == SRL_VERDICT_UNCLEAR && is_running(connection, label));
    return verdict;
}

static srl_verdict load_and_prepare(srl_connection *connection, srl_buf *headers,
                                    const srl_whole_load *load)
{
    int64_t timeout_ms = srl_reply_timeout_ms(&srl_starrocks_of(connection)->web.settings);
    put_names(headers, srl_starrocks_of(connection));
    srl_request request = {
        .headers = srl_buf_text(headers), .put_body = load->body, .timeout_ms = timeout_ms};
    if (headers->failed) {
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    srl_reply reply;
    srl_starrocks_request(connection, request, &reply, "/api/transaction/load");
    srl_verdict verdict = judge(connection, NULL, &reply);
    if (verdict.kind != SRL_VERDICT_COMMITTED) {
        return verdict;
    }
    post(connection, "prepare", load->base.label, (srl_request){.timeout_ms = timeout_ms}, &reply);
    return judge(connection, load, &reply);
}

srl_verdict srl_starrocks_prepare(srl_connection *connection, const srl_whole_load *load)
{
    srl_load_request load_request;
    srl_verdict verdict = {0};
    if (srl_load_request_init(&load_request, connection, load, &verdict)) {
        verdict = begin(connection, load->base.label);
    }
    if (verdict.kind == SRL_VERDICT_COMMITTED) {
        verdict = load_and_prepare(connection, &load_request.headers, load);
        verdict.has_begun = true;
    }
    if (verdict.is_too_large) {
        /* A BE aborts a transaction that has bad rows, but not one whose body it never took. */
        srl_starrocks_roll_back(connection, load->base.label);
    }
    srl_load_request_free(&load_request);
    return verdict;
}

srl_verdict srl_starrocks_commit(srl_connection *connection, const char *label)
{
    srl_reply reply;
    post(connection, "commit", label, (srl_request){.needs_leader = true}, &reply);
    bool is_from_server = reply.status == 200;
    srl_verdict verdict = judge(connection, NULL, &reply);

    /* A proxy that refuses the request says nothing about the transaction. */
    verdict.kind = is_from_server ? verdict.kind : SRL_VERDICT_UNCLEAR;
    return verdict;
}

static bool succeeds(srl_connection *connection, const char *call, const char *label,
                     const char *headers)
{
    srl_reply reply;
    post(connection, call, label, (srl_request){.headers = headers, .timeout_ms = LEAVE_LABEL_MS},
         &reply);
    srl_verdict verdict = judge(connection, NULL, &reply);
    srl_verdict_free(&verdict);
    return verdict.kind == SRL_VERDICT_COMMITTED;
}

/*
 * Begins a transaction and rolls it back, which adds no version to the table. If the rollback is
 * lost, the transaction's timeout ends it.
 */
bool srl_starrocks_leave_label(srl_connection *connection, const char *label)
{
    return succeeds(connection, "begin", label, "timeout: 10\n") &&
           succeeds(connection, "rollback", label, NULL);
}

/*
 * An aborted label can be used again, so only a running one keeps a load out. This begins a
 * transaction and leaves it to its timeout. A BE that still has an earlier transaction of the label
 * may answer for that one, so the FE is asked too.
 */
bool srl_starrocks_block_label(srl_connection *connection, const char *label, int64_t duration_ms)
{
    char timeout[40];
    snprintf(timeout, sizeof timeout, "timeout: %" PRId64 "\n", (duration_ms + 999) / 1000);
    if (succeeds(connection, "begin", label, timeout) && is_running(connection, label)) {
        return true;
    }
    srl_starrocks_roll_back(connection, label);
    return false;
}

/*
 * Cancels first, since that needs no BE. If the transaction is prepared by then, the FE can roll it
 * back by itself.
 */
void srl_starrocks_cancel(srl_connection *connection, const char *label)
{
    srl_reply reply;
    srl_starrocks_request(connection, (srl_request){.post_text = "", .needs_leader = true}, &reply,
                          "/api/%s/%s/_cancel?label=%s",
                          srl_starrocks_of(connection)->database_part,
                          srl_starrocks_of(connection)->table_part, label);
    srl_reply_free(&reply);
    if (srl_starrocks_of(connection)->web.settings.is_transactional) {
        srl_starrocks_roll_back(connection, label);
    }
}

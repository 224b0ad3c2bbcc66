/* The transaction interface. Each transaction has one load, since none can be repeated. */
#include "base/alloc.h"
#include "drivers/starrocks/starrocks.h"

enum {
    LEAVE_LABEL_MS = 2000 /* A load is waiting, and can go without the label. */
};

static void put_names(srl_buf *headers, const srl_starrocks *starrocks)
{
    srl_buf_printf(headers, "db: %s\ntable: %s\n", starrocks->target.database,
                   starrocks->target.table);
}

static void post(const srl_starrocks_link *link, const char *call, const char *label,
                 srl_request request, srl_reply *reply)
{
    const srl_starrocks *starrocks = link->starrocks;
    srl_buf headers = {0};
    put_names(&headers, starrocks);
    srl_buf_printf(&headers, "label: %s\n%s%s", label,
                   request.headers != NULL ? request.headers : "", starrocks->web.headers);
    request.headers = srl_buf_text(&headers);
    request.post_text = "";
    if (headers.failed) {
        *reply = (srl_reply){.problem = srl_error_nomem()};
    } else {
        srl_starrocks_request(link, request, reply, "/api/transaction/%s", call);
    }
    srl_wipe_free(srl_buf_take(&headers));
}

/* Frees the reply. SRL_VERDICT_COMMITTED stands for OK. */
static srl_verdict judge(const srl_starrocks_link *link, const srl_whole_load *load,
                         srl_reply *reply)
{
    json_t *object = srl_reply_object(reply);
    srl_verdict verdict = srl_starrocks_judge_transaction(link->starrocks, reply, object,
                                                          load != NULL ? load->row_count : 0);
    if (load != NULL) {
        srl_starrocks_explain_bad_rows(link, load, reply, object, &verdict);
    }
    json_decref(object);
    srl_reply_free(reply);
    return verdict;
}

static bool is_running(srl_connection *link, const char *label)
{
    srl_verdict state = srl_starrocks_ask(link, label);
    srl_verdict_free(&state);
    return state.kind == SRL_VERDICT_LABEL_RUNNING;
}

static srl_verdict begin(srl_connection *opaque, const char *label)
{
    const srl_starrocks_link *link = SRL_STARROCKS_LINK(opaque);
    srl_reply reply;
    post(link, "begin", label, (srl_request){.headers = link->starrocks->timeout_header}, &reply);
    srl_verdict verdict = judge(link, NULL, &reply);

    /*
     * A label that was never begun is kept, since recovery stops at a long gap in their numbers.
     * Where this is wrong, the next begin finds the label in use.
     */
    verdict.has_begun = verdict.kind == SRL_VERDICT_LABEL_RUNNING ||
                        (verdict.kind == SRL_VERDICT_UNCLEAR && is_running(opaque, label));
    return verdict;
}

static srl_verdict load_and_prepare(const srl_starrocks_link *link, srl_buf *headers,
                                    const srl_whole_load *load)
{
    int64_t patience_ms = srl_reply_timeout_ms(&link->starrocks->web.settings);
    put_names(headers, link->starrocks);
    srl_request request = {
        .headers = srl_buf_text(headers), .put_body = load->body, .timeout_ms = patience_ms};
    if (headers->failed) {
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    srl_reply reply;
    srl_starrocks_request(link, request, &reply, "/api/transaction/load");
    srl_verdict verdict = judge(link, NULL, &reply);
    if (verdict.kind != SRL_VERDICT_COMMITTED) {
        return verdict;
    }
    post(link, "prepare", load->base.label, (srl_request){.timeout_ms = patience_ms}, &reply);
    return judge(link, load, &reply);
}

srl_verdict srl_starrocks_prepare(srl_connection *opaque, const srl_whole_load *load)
{
    const srl_starrocks_link *link = SRL_STARROCKS_LINK(opaque);
    srl_starrocks_put put;
    srl_verdict verdict = {0};
    if (srl_starrocks_put_init(&put, link, load, &verdict)) {
        verdict = begin(opaque, load->base.label);
    }
    if (verdict.kind == SRL_VERDICT_COMMITTED) {
        verdict = load_and_prepare(link, &put.headers, load);
        verdict.has_begun = true;
    }
    if (verdict.is_too_large) {
        /* A BE aborts a transaction that has bad rows, but not one whose body it never took. */
        srl_starrocks_roll_back(link, load->base.label);
    }
    srl_starrocks_put_free(&put);
    return verdict;
}

srl_verdict srl_starrocks_commit(srl_connection *opaque, const char *label)
{
    const srl_starrocks_link *link = SRL_STARROCKS_LINK(opaque);
    srl_reply reply;
    post(link, "commit", label, (srl_request){.needs_leader = true}, &reply);
    bool is_servers_own = reply.status == 200;
    srl_verdict verdict = judge(link, NULL, &reply);

    /* A proxy that refuses the request says nothing about the transaction. */
    verdict.kind = is_servers_own ? verdict.kind : SRL_VERDICT_UNCLEAR;
    return verdict;
}

void srl_starrocks_roll_back(const srl_starrocks_link *link, const char *label)
{
    srl_reply reply;
    post(link, "rollback", label, (srl_request){.needs_leader = true}, &reply);
    srl_reply_free(&reply);
}

static bool succeeds(const srl_starrocks_link *link, const char *call, const char *label,
                     const char *headers)
{
    srl_reply reply;
    post(link, call, label, (srl_request){.headers = headers, .timeout_ms = LEAVE_LABEL_MS},
         &reply);
    srl_verdict verdict = judge(link, NULL, &reply);
    srl_verdict_free(&verdict);
    return verdict.kind == SRL_VERDICT_COMMITTED;
}

/* An aborted transaction makes no version. Its timeout ends it where the rollback is lost. */
bool srl_starrocks_leave_label(srl_connection *opaque, const char *label)
{
    const srl_starrocks_link *link = SRL_STARROCKS_LINK(opaque);
    return succeeds(link, "begin", label, "timeout: 10\n") &&
           succeeds(link, "rollback", label, NULL);
}

#include "drivers/starrocks/verdict.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "drivers/starrocks/messages.h"
#include "drivers/starrocks/reply.h"

static const srl_meaning unlisted = SRL_MEANS(UNCLEAR, "server_error", "");

static const srl_meaning *meaning_of_message(const json_t *object)
{
    const srl_meaning *found = srl_starrocks_meaning_of(srl_starrocks_message(object));
    return found != NULL ? found : &unlisted;
}

/* Only the message tells a missing privilege from a wrong password. */
static const srl_meaning *meaning_of_denial(const json_t *object)
{
    static const srl_meaning denied = SRL_MEANS(RETRY, "access_denied", SRL_LOGIN_HINT);
    const srl_meaning *found = meaning_of_message(object);
    return found->special_case == SRL_CASE_DENIED ? found : &denied;
}

/* This is for a reply that is not in the form of a load's result. */
static const srl_meaning *meaning_of_http_status(long status, const json_t *object, bool is_from_fe)
{
    static const srl_meaning too_large = SRL_TOO_LARGE(
        "batch_too_large",
        "lower batch_max_bytes, or raise the proxy's limit (for nginx, client_max_body_size)");
    static const srl_meaning malformed = SRL_MEANS(
        REFUSED, "bad_request",
        "an FE takes 32768 bytes of headers, columns included, unless http_max_header_size "
        "is raised");
    static const srl_meaning fe_error = SRL_MEANS(RETRY, "unavailable", "");
    static const srl_meaning garbled = SRL_MEANS(UNCLEAR, "bad_reply", "");

    switch (status) {
    case 400:
    case 431:
        return &malformed;
    case 401:
        return meaning_of_denial(object);
    case 413:
        return &too_large;
    case 408:
    case 429:
        return &garbled;
    default:
        return status == 500 && is_from_fe      ? &fe_error
               : status == 200 || status >= 500 ? &garbled
                                                : &unlisted;
    }
}

static int64_t counter(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Rows may go missing only through the user's own `where` or filter ratio. */
static void count_rows(const srl_starrocks *starrocks, const json_t *object, uint64_t sent,
                       srl_verdict *verdict)
{
    if (!json_is_integer(json_object_get(object, "NumberLoadedRows"))) {
        return;
    }
    uint64_t loaded = (uint64_t)counter(object, "NumberLoadedRows");
    uint64_t filtered =
        starrocks->has_filter_ratio ? (uint64_t)counter(object, "NumberFilteredRows") : 0;
    uint64_t unselected =
        starrocks->has_where ? (uint64_t)counter(object, "NumberUnselectedRows") : 0;
    if (loaded <= sent && filtered + unselected == sent - loaded) {
        verdict->rows_filtered = sent - loaded;
        return;
    }
    verdict->kind = SRL_VERDICT_MISCOUNTED;
    verdict->detail = srl_error_new("row_count_mismatch",
                                    "of %" PRIu64 " rows sent the server counts %" PRIu64
                                    " loaded, %" PRId64 " filtered and %" PRId64 " unselected",
                                    sent, loaded, counter(object, "NumberFilteredRows"),
                                    counter(object, "NumberUnselectedRows"));
}

static const srl_meaning *meaning_of_failure(const srl_reply *reply, const json_t *object,
                                             bool takes_any_status)
{
    static const srl_meaning finished = SRL_MEANS(LABEL_COMMITTED, "label_in_use", "");
    static const srl_meaning running = SRL_MEANS(LABEL_RUNNING, "label_in_use", "");
    static const srl_meaning no_reply = SRL_MEANS(UNCLEAR, "no_reply", "");
    static const srl_meaning bad_certificate = SRL_MEANS(RETRY, "tls", SRL_CERTIFICATE_HINT);

    const char *status = reply->status == 200 ? srl_json_member(object, "Status") : "";
    bool is_from_fe = strcmp(srl_json_member(object, "status"), "FAILED") == 0;
    if (reply->problem != NULL) {
        return srl_error_is(reply->problem, SRL_ERROR_REDIRECT_REFUSED) ? &unlisted : &no_reply;
    }
    if (srl_reply_refuses_certificate(reply)) {
        return &bad_certificate;
    }
    if (strcmp(status, "Label Already Exists") == 0) {
        return strcmp(srl_json_member(object, "ExistingJobStatus"), "FINISHED") == 0 ? &finished
                                                                                     : &running;
    }
    if (strcmp(status, "LABEL_ALREADY_EXISTS") == 0) {
        return &running;
    }
    if (strcmp(status, "Fail") == 0 || strcmp(status, "FAILED") == 0 ||
        (takes_any_status && status[0] != '\0') || (is_from_fe && reply->status == 200)) {
        return meaning_of_message(object);
    }
    return meaning_of_http_status(reply->status, object, is_from_fe);
}

static srl_verdict judge_failure(const srl_starrocks *starrocks, srl_reply *reply,
                                 const json_t *object, const srl_meaning *found, uint64_t row_count)
{
    srl_verdict verdict = {.kind = found->kind,
                           .body_sent = reply->body_sent,
                           .is_unlisted = found == &unlisted,
                           .is_too_large = found->is_too_large};
    if (row_count > 0 && found->special_case == SRL_CASE_NO_ROWS &&
        (starrocks->has_where || starrocks->has_filter_ratio)) {
        verdict.kind = SRL_VERDICT_COMMITTED;
        verdict.is_visible = true;
        verdict.rows_filtered = row_count;
        return verdict;
    }
    verdict.has_arrived = reply->status == 200 && json_object_get(object, "TxnId") != NULL;
    verdict.rows_rejected = (uint64_t)SRL_MAX(counter(object, "NumberFilteredRows"), 0);
    verdict.detail = srl_starrocks_reply_error(starrocks, reply, object, found->cause, found->hint);
    return verdict;
}

/*
 * A plain load includes its commit, which the BE may have sent twice. And where the FE can never
 * commit the transaction, the load can still go again in a new one.
 */
static bool needs_label_check(const srl_meaning *found, const json_t *object)
{
    return (found->is_rechecked_at_commit && counter(object, "TxnId") > 0) ||
           found->special_case == SRL_CASE_UNCOMMITTABLE;
}

srl_verdict srl_starrocks_judge_load(const srl_starrocks *starrocks, srl_reply *reply,
                                     const json_t *object, uint64_t row_count)
{
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED, .body_sent = reply->body_sent};
    const char *status = reply->status == 200 ? srl_json_member(object, "Status") : "";
    verdict.is_visible = strcmp(status, "Success") == 0;

    /* A claim of success counts only if the server took the whole body. */
    if ((verdict.is_visible || strcmp(status, "Publish Timeout") == 0) && reply->body_sent) {
        count_rows(starrocks, object, row_count, &verdict);
        if (verdict.detail != NULL) {
            srl_error_prefix(&verdict.detail, "the load committed with other rows");
        }
        return verdict;
    }
    const srl_meaning *found = meaning_of_failure(reply, object, false);
    srl_meaning adjusted;
    if (needs_label_check(found, object)) {
        adjusted = (srl_meaning){.kind = SRL_VERDICT_UNCLEAR,
                                 .cause = found->cause,
                                 .hint = found->is_rechecked_at_commit ? found->hint : ""};
        found = &adjusted;
    }
    return judge_failure(starrocks, reply, object, found, row_count);
}

/* The member Status can hold any of the server's status codes here. */
srl_verdict srl_starrocks_judge_transaction(const srl_starrocks *starrocks, srl_reply *reply,
                                            const json_t *object, uint64_t row_count)
{
    static const srl_meaning missing =
        SRL_MEANS(REFUSED, "bad_request", "transactional needs StarRocks 2.4 or later");
    if (reply->status == 501 && strcmp(srl_json_member(object, "status"), "FAILED") == 0) {
        return judge_failure(starrocks, reply, object, &missing, row_count);
    }
    if (reply->status != 200 || strcmp(srl_json_member(object, "Status"), "OK") != 0) {
        return judge_failure(starrocks, reply, object, meaning_of_failure(reply, object, true),
                             row_count);
    }
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED};
    if (row_count > 0) {
        count_rows(starrocks, object, row_count, &verdict);
    }
    return verdict;
}

srl_verdict srl_starrocks_judge_state(const srl_starrocks *starrocks, srl_reply *reply,
                                      const json_t *object)
{
    static const struct {
        const char *state;
        srl_verdict verdict;
    } states[] = {
        {"VISIBLE", {.kind = SRL_VERDICT_LABEL_COMMITTED, .is_visible = true}},
        {"COMMITTED", {.kind = SRL_VERDICT_LABEL_COMMITTED}},
        {"PREPARE", {.kind = SRL_VERDICT_LABEL_RUNNING}},
        {"PREPARED", {.kind = SRL_VERDICT_LABEL_RUNNING, .is_prepared = true}},
        {"ABORTED", {.kind = SRL_VERDICT_LABEL_ABORTED}},
        {"UNKNOWN", {.kind = SRL_VERDICT_LABEL_UNKNOWN}},
    };
    for (size_t i = 0; reply->status == 200 && i < SRL_COUNT(states); i++) {
        if (strcmp(srl_json_member(object, "state"), states[i].state) == 0) {
            return states[i].verdict;
        }
    }
    srl_verdict verdict = {.kind = SRL_VERDICT_UNCLEAR};
    verdict.detail = srl_starrocks_reply_error(
        starrocks, reply, object, reply->status == 401 ? "access_denied" : "bad_reply", "");
    srl_error_prefix(&verdict.detail, "asking for the label's state");
    return verdict;
}

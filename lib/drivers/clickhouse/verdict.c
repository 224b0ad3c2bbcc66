#include "drivers/clickhouse/verdict.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/post.h"

typedef struct meaning {
    short codes[32];
    const char *cause;
    srl_verdict_kind kind;
    bool may_have_stored;
} meaning;

static const meaning meanings[] = {
    {{6,   25,  26,  27,  36,  38,  41,  69,  70,  72,  117, 128, 131,
      153, 190, 321, 349, 376, 395, 407, 441, 467, 469, 675, 676, 691},
     "bad_rows",
     SRL_VERDICT_BAD_ROWS,
     false},
    {{164, 192, 193, 194, 195, 497, 516}, "access_denied", SRL_VERDICT_RETRY, false},
    {{16, 60, 81}, "unknown_table", SRL_VERDICT_RETRY, false},
    {{202, 252}, "overloaded", SRL_VERDICT_OVERLOADED, false},
    {{201}, "quota", SRL_VERDICT_RETRY, false},
    {{285, 286}, "unavailable", SRL_VERDICT_RETRY, false},
    {{241, 243}, "overloaded", SRL_VERDICT_OVERLOADED, true},
    {{3, 32, 159, 209, 210, 216, 236, 242, 279, 319, 394, 999},
     "unavailable",
     SRL_VERDICT_RETRY,
     true},
    {{44, 47, 62, 115, 452}, "bad_request", SRL_VERDICT_REFUSED, false},
};

static const meaning unlisted = {{0}, "aborted", SRL_VERDICT_RETRY, true};
static const meaning failed_midway = {{0}, "bad_request", SRL_VERDICT_REFUSED, true};

long srl_clickhouse_code(const srl_reply *reply)
{
    static const char opening[] = "Code: ";
    srl_span body = srl_buf_span(&reply->body);
    const char *at = memmem(body.data, body.size, opening, strlen(opening));
    char digits[8] = "";
    if (reply->problem == NULL && at != NULL) {
        at += strlen(opening);
        memcpy(digits, at, SRL_MIN(sizeof digits - 1, (size_t)(body.data + body.size - at)));
    }
    return strtol(digits, NULL, 10);
}

static bool says(const srl_reply *reply, const char *words)
{
    srl_span body = srl_buf_span(&reply->body);
    return memmem(body.data, body.size, words, strlen(words)) != NULL;
}

static const meaning *meaning_of(const srl_reply *reply)
{
    long code = srl_clickhouse_code(reply);
    const meaning *found = &unlisted;
    for (size_t i = 0; i < SRL_COUNT(meanings); i++) {
        for (const short *each = meanings[i].codes; *each != 0; each++) {
            found = *each == code ? &meanings[i] : found;
        }
    }
    /*
     * An old server has no code of its own for some bad values. The last two errors are cured by
     * sending fewer rows.
     */
    if (says(reply, " the value of key ") || says(reply, "Unknown element '") ||
        says(reply, "Too many partitions for single INSERT") ||
        says(reply, "Max query size exceeded")) {
        return &meanings[0];
    }
    /* A computed column can fail with the code of any function. */
    return found == &unlisted && says(reply, "while executing 'FUNCTION") ? &meanings[0] : found;
}

srload_status srl_clickhouse_fail(const srl_clickhouse *store, const srl_reply *reply,
                                  srload_error **err)
{
    if (srl_clickhouse_code(reply) == 0) {
        return srl_web_fail(&store->web, reply, err);
    }
    srload_error *problem = srl_web_reply_error(&store->web, reply, meaning_of(reply)->cause);
    srl_error_kind kind = problem->kind;
    srl_error_give(err, problem);
    return kind == SRL_ERROR_OUT_OF_MEMORY                                    ? SRLOAD_ERR_NOMEM
           : kind == SRL_ERROR_ACCESS_DENIED                                  ? SRLOAD_ERR_AUTH
           : kind == SRL_ERROR_BAD_REQUEST || kind == SRL_ERROR_UNKNOWN_TABLE ? SRLOAD_ERR_USAGE
                                                                              : SRLOAD_ERR_CONNECT;
}

bool srl_clickhouse_stop_after_query(srl_verdict *verdict, srload_error *problem)
{
    verdict->is_unlisted = problem == NULL || srl_error_is(problem, SRL_ERROR_ABORTED) ||
                           srl_error_is(problem, SRL_ERROR_BAD_REQUEST);
    return srl_verdict_stop(
        verdict,
        srl_error_is(problem, SRL_ERROR_BAD_ROWS) ? SRL_VERDICT_BAD_ROWS : SRL_VERDICT_RETRY,
        problem != NULL ? problem : srl_error_new("bad_reply", "the server's answer is not whole"));
}

/* The last match counts, since the error quotes the row's own text first. */
size_t srl_clickhouse_row_number(const srl_reply *reply)
{
    static const char words[] = "(at row ";
    srl_span rest = srl_buf_span(&reply->body);
    size_t number = 0;
    for (const char *at; (at = memmem(rest.data, rest.size, words, strlen(words))) != NULL;) {
        const char *end = rest.data + rest.size;
        size_t digits = 0;
        for (at += strlen(words); at < end && srl_is_digit(*at) && digits < INT32_MAX; at++) {
            digits = digits * 10 + (size_t)(*at - '0');
        }
        rest = (srl_span){at, (size_t)(end - at)};
        number = rest.size >= 2 && memcmp(at, ")\n", 2) == 0 ? digits : number;
    }
    return number;
}

bool srl_clickhouse_judge(const srl_clickhouse_attempt *attempt, const srl_reply *reply,
                          srl_row_list rows, const char *side_effect)
{
    const srl_web *web = &attempt->store->web;
    srl_verdict *verdict = attempt->verdict;
    if (srl_clickhouse_code(reply) == 0) {
        if (srl_web_retry_if_transient(web, reply, attempt->load, rows, verdict)) {
            return false;
        }
        if (reply->status == 200 && reply->body.size == 0) {
            return true;
        }
        if (reply->status == 413) {
            verdict->is_too_large = true;
            return srl_verdict_stop(verdict, SRL_VERDICT_BAD_ROWS,
                                    srl_web_reply_error(web, reply, "batch_too_large"));
        }
        if (reply->status != 200) { /* Only a proxy answers so. */
            bool is_denied = reply->status == 401 || reply->status == 403;
            return srl_verdict_stop(
                verdict, is_denied ? SRL_VERDICT_RETRY : SRL_VERDICT_REFUSED,
                srl_web_reply_error(web, reply, is_denied ? "access_denied" : "bad_request"));
        }
    }
    /*
     * The server writes to views after the table, and to one shard after another, so such an error
     * leaves some rows stored.
     */
    const meaning *found = meaning_of(reply);
    bool is_midway =
        says(reply, "while pushing to view") || says(reply, "Exception: Received from ");
    found = is_midway && found->kind == SRL_VERDICT_BAD_ROWS ? &failed_midway : found;
    if (found->may_have_stored || is_midway) {
        srl_mark_rows(attempt->load, rows, SRL_ROW_MAYBE_WRITTEN);
    }
    verdict->is_unlisted = found == &unlisted;
    srl_verdict_stop(verdict, found->kind, srl_web_reply_error(web, reply, found->cause));
    srl_error_suffix(&verdict->detail, "%s",
                     found->kind == SRL_VERDICT_BAD_ROWS ? side_effect : "");
    size_t number = found->kind == SRL_VERDICT_BAD_ROWS ? srl_clickhouse_row_number(reply) : 0;
    if (number > 0 && number <= rows.count) {
        srl_verdict_reject(verdict, rows.items[number - 1].index, srl_error_copy(verdict->detail));
    }
    return false;
}

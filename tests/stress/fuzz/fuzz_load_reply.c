/*
 * Replies to a load, to a call of a transaction, and to a question about a label. The input is a
 * line of an HTTP status and letters (w: a where clause, f: a filter ratio, u: the body was
 * unsent), and then the body.
 */
#include <stdlib.h>

#include "drivers/starrocks/reply.h"
#include "drivers/starrocks/verdict.h"
#include "stress/fuzz/destination.h"

#define PASSWORD "hush-hush"

enum {
    ROW_COUNT = 10
};

static bool says(const json_t *object, const char *key, const char *word)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL && strcmp(text, word) == 0;
}

static void require_explained(const srl_verdict *verdict)
{
    require_legible(verdict->detail);
    require(strstr(srload_error_message(verdict->detail), PASSWORD) == NULL);
}

static void require_grounds_for_commit(const srl_starrocks *starrocks, const srl_reply *reply,
                                       const json_t *object, const srl_verdict *verdict)
{
    bool may_filter = starrocks->has_where || starrocks->has_filter_ratio;
    require(reply->status == 200);
    require(verdict->rows_filtered <= (may_filter ? ROW_COUNT : 0));
    if (verdict->rows_filtered == ROW_COUNT) {
        return; /* The server calls a load with no row left a failure. */
    }
    require(reply->body_sent);
    require(says(object, "Status", verdict->is_visible ? "Success" : "Publish Timeout"));
    const json_t *loaded = json_object_get(object, "NumberLoadedRows");
    require(!json_is_integer(loaded) ||
            json_integer_value(loaded) == ROW_COUNT - (json_int_t)verdict->rows_filtered);
}

static void try_as_load(const srl_starrocks *starrocks, srl_reply *reply, const json_t *object)
{
    srl_verdict verdict = srl_starrocks_judge_load(starrocks, reply, object, ROW_COUNT);
    require(verdict.body_sent == reply->body_sent);
    if (verdict.kind == SRL_VERDICT_COMMITTED) {
        require_grounds_for_commit(starrocks, reply, object, &verdict);
    } else {
        require_explained(&verdict);
    }

    /* Either mistake would store the rows twice, or not at all. */
    if (reply->status == 200 && reply->body_sent && says(object, "Status", "Success")) {
        require(verdict.kind == SRL_VERDICT_COMMITTED || verdict.kind == SRL_VERDICT_MISCOUNTED);
    }
    if (object == NULL && (reply->status == 200 || reply->status >= 500)) {
        require(verdict.kind == SRL_VERDICT_UNCLEAR);
    }
    if (verdict.kind == SRL_VERDICT_LABEL_COMMITTED) {
        require(says(object, "ExistingJobStatus", "FINISHED"));
    }
    srload_error_free(verdict.detail);
}

/* `row_count` is 0 for every call but prepare. */
static void try_as_transaction(const srl_starrocks *starrocks, srl_reply *reply,
                               const json_t *object, uint64_t row_count)
{
    srl_verdict verdict = srl_starrocks_judge_transaction(starrocks, reply, object, row_count);
    bool may_filter = starrocks->has_where || starrocks->has_filter_ratio;
    bool is_ok = reply->status == 200 && says(object, "Status", "OK");
    bool is_prepared = verdict.kind == SRL_VERDICT_COMMITTED && !verdict.is_visible;
    const json_t *loaded = json_object_get(object, "NumberLoadedRows");

    require(is_ok == (is_prepared || verdict.kind == SRL_VERDICT_MISCOUNTED));
    require(verdict.rows_filtered <= (may_filter ? row_count : 0));
    if (verdict.kind != SRL_VERDICT_COMMITTED) {
        require_explained(&verdict);
    } else if (!is_prepared) {
        /* Only a prepare can find that no row is left; any other call has failed. */
        require(row_count > 0 && verdict.rows_filtered == row_count);
    } else if (row_count > 0 && json_is_integer(loaded)) {
        require((uint64_t)json_integer_value(loaded) == row_count - verdict.rows_filtered);
    }
    srload_error_free(verdict.detail);
}

static void try_as_state(const srl_starrocks *starrocks, srl_reply *reply, const json_t *object)
{
    srl_verdict verdict = srl_starrocks_judge_state(starrocks, reply, object);
    const json_t *answer = reply->status == 200 ? object : NULL;
    require((verdict.kind == SRL_VERDICT_LABEL_COMMITTED) ==
            (says(answer, "state", "VISIBLE") || says(answer, "state", "COMMITTED")));
    require(verdict.is_visible == says(answer, "state", "VISIBLE"));
    require(verdict.is_prepared == says(answer, "state", "PREPARED"));
    require((verdict.kind == SRL_VERDICT_LABEL_ABORTED) == says(answer, "state", "ABORTED"));
    require((verdict.kind == SRL_VERDICT_LABEL_UNKNOWN) == says(answer, "state", "UNKNOWN"));
    if (verdict.kind == SRL_VERDICT_UNCLEAR) {
        require_explained(&verdict);
    }
    srload_error_free(verdict.detail);
}

void fuzz(srl_span input)
{
    static fuzz_table table;
    static srl_starrocks *starrocks;
    if (starrocks == NULL) {
        srl_span options = srl_span_of("url=fe1\ndatabase=d\ntable=t\npassword=" PASSWORD);
        require(table_take_options(&table, &options));
        starrocks = destination_open(&table.config);
        require(starrocks != NULL);
    }
    const char *head = text_of(take_until(&input, '\n'));
    starrocks->has_where = strchr(head, 'w') != NULL;
    starrocks->has_filter_ratio = strchr(head, 'f') != NULL;
    srl_reply reply = {.status = (long)(strtoul(head, NULL, 10) % 1000),
                       .body_sent = strchr(head, 'u') == NULL,
                       .from = {"http", "be1", 8040}};
    srl_buf_put_span(&reply.body, input);

    json_t *object = srl_reply_object(&reply);
    try_as_load(starrocks, &reply, object);
    try_as_transaction(starrocks, &reply, object, 0);
    try_as_transaction(starrocks, &reply, object, ROW_COUNT);
    try_as_state(starrocks, &reply, object);
    json_decref(object);
    srl_reply_free(&reply);
}

#include "drivers/clickhouse/request.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/clickhouse/verdict.h"
#include "drivers/common/post.h"
#include "drivers/common/request_body.h"

enum {
    ANSWER_MAX_BYTES = 16 << 20
};

srload_status srl_clickhouse_select(srl_connection *connection, const srl_address *server,
                                    srl_buf *sql, json_t **rows, srload_error **err)
{
    srl_buf path = {0};
    srl_buf_put_text(&path, "/?wait_end_of_query=1");
    srl_buf_put_text(sql, " FORMAT JSONCompact");
    srl_request request = {
        .post_text = srl_buf_text(sql), .server = server, .reply_max_bytes = ANSWER_MAX_BYTES};
    path.failed |= sql->failed;
    srl_reply reply;
    srl_web_send(connection, request, SRL_COMPRESSION_NONE, &path, &reply);
    srl_buf_free(sql);

    json_t *answer = NULL;
    if (reply.problem == NULL && reply.status == 200 &&
        srl_json_tree(srl_buf_span(&reply.body), &answer, NULL) == SRLOAD_ERR_NOMEM) {
        reply.problem = srl_error_nomem();
    }
    *rows = json_incref(json_object_get(answer, "data"));
    srload_status status = json_is_array(*rows) && json_object_get(answer, "exception") == NULL
                               ? SRLOAD_OK
                               : srl_clickhouse_fail(srl_web_of(connection), &reply, err);
    json_decref(answer);
    srl_reply_free(&reply);
    return status;
}

void srl_clickhouse_run(srl_connection *connection, srl_request request, const srl_buf *sql,
                        srl_buf *path, srl_reply *reply)
{
    srl_request_body body = {0};
    srl_request_body_borrow(&body, srl_buf_span(sql));
    request.post_body = srl_request_body_finish(&body);
    path->failed |= sql->failed || request.post_body == NULL;
    srl_web_send(connection, request, SRL_COMPRESSION_NONE, path, reply);
    srl_request_body_free(&body);
}

const char *srl_clickhouse_cell(const json_t *rows, size_t row, size_t column)
{
    const char *text = json_string_value(json_array_get(json_array_get(rows, row), column));
    return text != NULL ? text : "";
}

/* The server refuses a query_id that is still running, so a retry cannot overtake its first try. */
srl_buf srl_clickhouse_path(const srl_clickhouse_attempt *attempt, const char *step)
{
    const srl_web *web = &attempt->store->web;
    srl_buf path = {0};
    srl_buf_printf(&path, "/?wait_end_of_query=1&query_id=%s%s&max_execution_time=%" PRId64 "%s%s",
                   attempt->id, step, (web->settings.load_timeout_ms + 999) / 1000,
                   attempt->data->settings, web->query);
    return path;
}

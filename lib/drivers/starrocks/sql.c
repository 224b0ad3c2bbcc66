#include "drivers/starrocks/sql.h"

#include "base/alloc.h"
#include "base/text/json.h"
#include "drivers/starrocks/reply.h"
#include "drivers/starrocks/request.h"

enum {
    REPLY_MAX_BYTES = 16 << 20
};

static void send_statement(srl_connection *connection, const char *statement, srl_reply *reply)
{
    srl_buf body = {0};
    srl_buf_put_text(&body, "{\"query\":");
    srl_json_put_string(&body, srl_span_of(statement));
    srl_buf_put_char(&body, '}');
    srl_buf headers = {0};
    srl_buf_printf(&headers, "Content-Type: application/json\n%s",
                   srl_starrocks_of(connection)->web.headers);

    /*
     * A statement opens a session, of which an account may have 1,024. Some FEs never free it if
     * another kind of request follows on the connection.
     */
    srl_request request = {.headers = srl_buf_text(&headers),
                           .post_text = srl_buf_text(&body),
                           .reply_max_bytes = REPLY_MAX_BYTES,
                           .closes_connection = true,
                           .needs_leader = true};
    if (body.failed || headers.failed) {
        *reply = (srl_reply){.problem = srl_error_nomem()};
    } else {
        srl_starrocks_request(connection, request, reply, "/api/v1/catalogs/default_catalog/sql");
    }
    srl_wipe_free(srl_buf_take(&headers));
    srl_buf_free(&body);
}

srload_status srl_starrocks_show(srl_connection *connection, const char *statement, json_t **rows,
                                 srload_error **err)
{
    srl_reply reply;
    send_statement(connection, statement, &reply);
    json_t *object = srl_reply_object(&reply);
    json_t *data = reply.status == 200 ? json_object_get(object, "data") : NULL;
    *rows = json_is_array(data) ? json_incref(data) : NULL;

    /* A 400 in JSON is the FE's own, about this statement. */
    bool is_closed =
        srl_reply_is_closed_endpoint(&reply) && (object == NULL || reply.status != 400);
    srload_status status =
        *rows != NULL || is_closed
            ? SRLOAD_OK
            : srl_starrocks_fail_query(srl_starrocks_of(connection), &reply, object,
                                       "grant the account INSERT on the table", err);
    json_decref(object);
    srl_reply_free(&reply);
    return status;
}

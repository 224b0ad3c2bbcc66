#include "drivers/starrocks/load_request.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/starrocks/columns.h"
#include "drivers/starrocks/headers.h"
#include "drivers/starrocks/reply.h"
#include "drivers/starrocks/request.h"
#include "drivers/starrocks/verdict.h"

static void warn_of_unknown_zone(const srl_starrocks *starrocks, const srl_server *server,
                                 const srl_whole_load *load)
{
    bool may_need_zone =
        (load->traits & SRL_ROW_HAS_DEFAULT_MARKER) != 0 || load->base.layout->mapping_count > 0;
    if (may_need_zone && server->time_zone[0] == '\0' &&
        srl_starrocks_user_zone(starrocks, load->base.layout) == NULL) {
        srload_error *warning = srl_server_warn_of_zone(starrocks->server_cache);
        if (warning != NULL) {
            load->base.warn(&load->base, warning);
        }
    }
}

bool srl_load_request_init(srl_load_request *load_request, srl_connection *connection,
                           const srl_whole_load *load, srl_verdict *verdict)
{
    *load_request = (srl_load_request){0};
    srload_error *problem = NULL;
    if (srl_server_get(connection, &load_request->server, &problem) != SRLOAD_OK) {
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, problem);
    }
    warn_of_unknown_zone(srl_starrocks_of(connection), &load_request->server, load);
    srload_status status =
        srl_starrocks_put_load_headers(&load_request->headers, srl_starrocks_of(connection),
                                       &load_request->server, load, &problem);
    if (status != SRLOAD_OK) {
        return srl_verdict_stop(
            verdict, status == SRLOAD_ERR_NOMEM ? SRL_VERDICT_RETRY : SRL_VERDICT_REFUSED, problem);
    }
    return srl_starrocks_check_raw_rows(load, verdict);
}

void srl_load_request_free(srl_load_request *load_request)
{
    srl_wipe_free(srl_buf_take(&load_request->headers));
}

/* Every BE decodes the names in a query once, and the newer ones do so a second time. */
static void put_name_parameter(srl_buf *out, const char *start, const char *part, int release)
{
    srl_buf_put_text(out, start);
    if (srl_release_decodes_names(release)) {
        srl_put_url_part(out, part);
    } else {
        srl_buf_put_text(out, part);
    }
}

/*
 * An older BE does not decode the names in a path, and so finds no table whose name needs escapes.
 * Any BE prefers the names in the query, which it does decode.
 */
void srl_load_request_perform(srl_connection *connection, srl_load_request *load_request,
                              srl_request request, srl_reply *reply)
{
    const char *database = srl_starrocks_of(connection)->database_part;
    const char *table = srl_starrocks_of(connection)->table_part;
    srl_buf query = {0};
    if (strchr(database, '%') != NULL || strchr(table, '%') != NULL) {
        put_name_parameter(&query, "?db=", database, load_request->server.release);
        put_name_parameter(&query, "&table=", table, load_request->server.release);
    }
    request.headers = srl_buf_text(&load_request->headers);
    const char *query_text = srl_buf_text(&query);
    if (query.failed || load_request->headers.failed) {
        *reply = (srl_reply){.problem = srl_error_nomem()};
    } else {
        srl_starrocks_request(connection, request, reply, "/api/%s/%s/_stream_load%s", database,
                              table, query_text);
    }
    srl_buf_free(&query);
}

json_t *srl_load_request_send(srl_connection *connection, srl_load_request *load_request,
                              const srl_whole_load *load, srl_reply *reply, srl_verdict *verdict)
{
    srl_request request = {.put_body = load->body,
                           .timeout_ms =
                               srl_reply_timeout_ms(&srl_starrocks_of(connection)->web.settings)};
    srl_load_request_perform(connection, load_request, request, reply);
    json_t *object = srl_reply_object(reply);
    *verdict =
        srl_starrocks_judge_load(srl_starrocks_of(connection), reply, object, load->row_count);
    return object;
}

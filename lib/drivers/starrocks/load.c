#include "drivers/starrocks/load.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/quote.h"
#include "drivers/starrocks/error_log.h"
#include "drivers/starrocks/load_request.h"
#include "drivers/starrocks/reply.h"
#include "drivers/starrocks/request.h"
#include "drivers/starrocks/trials.h"
#include "drivers/starrocks/verdict.h"

enum {
    ERROR_LOG_MAX_BYTES = 4 << 20
};

void srl_starrocks_explain_bad_rows(srl_connection *connection, const srl_whole_load *load,
                                    const srl_reply *reply, const json_t *object,
                                    srl_verdict *verdict)
{
    const char *url = srl_json_member(object, "ErrorURL");
    if (verdict->kind != SRL_VERDICT_BAD_ROWS || url[0] == '\0') {
        return;
    }
    srl_reply log;
    srl_http_fetch(srl_web_http(connection), &reply->from, url, ERROR_LOG_MAX_BYTES, &log);
    srl_span entries = srl_buf_span(&log.body);
    if (log.problem != NULL) {
        /* The last entry was cut, and might read as another row. */
        const char *end = memrchr(entries.data, '\n', entries.size);
        entries.size = end != NULL ? (size_t)(end - entries.data) : 0;
    }
    srl_log_summary summary = {0};
    if (log.status == 200) {
        summary = srl_starrocks_summarize_error_log(entries);
        srl_starrocks_read_error_log(srl_starrocks_of(connection), entries, load, verdict);
    }
    const char *host = strstr(url, "://");
    const char *path = host != NULL ? strchr(host + strlen("://"), '/') : NULL;
    if (path != NULL && log.from.port != 0) {
        srl_error_suffix(&verdict->detail, "; its log is at %s%s", srl_address_show(&log.from).text,
                         srl_web_quote(&srl_starrocks_of(connection)->web, srl_span_of(path)).text);
    }
    srl_reply_free(&log);
    if (summary.is_count_inflated) {
        verdict->rows_rejected = 0;
    } else {
        srl_starrocks_run_trials(connection, load, summary, verdict);
    }
}

srl_verdict srl_starrocks_send(srl_connection *connection, const srl_whole_load *load)
{
    srl_load_request load_request;
    srl_verdict verdict = {0};
    if (srl_load_request_init(&load_request, connection, load, &verdict)) {
        srl_reply reply;
        json_t *object = srl_load_request_send(connection, &load_request, load, &reply, &verdict);
        srl_starrocks_explain_bad_rows(connection, load, &reply, object, &verdict);
        json_decref(object);
        srl_reply_free(&reply);
    }
    srl_load_request_free(&load_request);
    return verdict;
}

srl_verdict srl_starrocks_ask(srl_connection *connection, const char *label)
{
    srl_reply reply;
    srl_starrocks_request(connection, (srl_request){.needs_leader = true}, &reply,
                          "/api/%s/get_load_state?label=%s",
                          srl_starrocks_of(connection)->database_part, label);
    json_t *object = srl_reply_object(&reply);
    srl_verdict verdict = srl_starrocks_judge_state(srl_starrocks_of(connection), &reply, object);
    json_decref(object);
    srl_reply_free(&reply);
    return verdict;
}

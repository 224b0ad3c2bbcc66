/* A plain load, the probe that begins none, and the questions about a label. */
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/starrocks/trials.h"

enum {
    ERROR_LOG_MAX_BYTES = 4 << 20,

    /* An FE names a BE at random, so it takes many tries to be sure of meeting each. */
    PROBE_TRIES_FOR_EACH_BE = 20,
    PROBE_BES_MAX = 50,
    PROBE_TRIES_AT_FE = 3,
};

static void warn_of_unknown_zone(const srl_starrocks *starrocks, const srl_server *server,
                                 const srl_whole_load *load)
{
    bool may_need_zone =
        (load->traits & SRL_ROW_HAS_DEFAULT_MARKER) != 0 || load->base.layout->mapping_count > 0;
    if (may_need_zone && server->time_zone[0] == '\0' &&
        srl_starrocks_users_zone(starrocks, load->base.layout) == NULL) {
        srload_error *warning = srl_server_warn_of_zone(starrocks->server_cache);
        if (warning != NULL) {
            load->base.warn(&load->base, warning);
        }
    }
}

bool srl_starrocks_put_init(srl_starrocks_put *put, const srl_starrocks_link *link,
                            const srl_whole_load *load, srl_verdict *verdict)
{
    *put = (srl_starrocks_put){0};
    srload_error *problem = NULL;
    if (srl_server_get(link, &put->server, &problem) != SRLOAD_OK) {
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, problem);
    }
    warn_of_unknown_zone(link->starrocks, &put->server, load);
    srload_status status = srl_starrocks_put_load_headers(&put->headers, link->starrocks,
                                                          &put->server, load, &problem);
    if (status != SRLOAD_OK) {
        return srl_verdict_stop(
            verdict, status == SRLOAD_ERR_NOMEM ? SRL_VERDICT_RETRY : SRL_VERDICT_REFUSED, problem);
    }
    return srl_starrocks_check_raw_rows(load, verdict);
}

void srl_starrocks_put_free(srl_starrocks_put *put)
{
    srl_wipe_free(srl_buf_take(&put->headers));
}

/* The query's names are decoded once by every BE, and then once more by the newer ones. */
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
static void send_load(const srl_starrocks_link *link, srl_starrocks_put *put, srl_request request,
                      srl_reply *reply)
{
    const char *database = link->starrocks->database_part;
    const char *table = link->starrocks->table_part;
    srl_buf query = {0};
    if (strchr(database, '%') != NULL || strchr(table, '%') != NULL) {
        put_name_parameter(&query, "?db=", database, put->server.release);
        put_name_parameter(&query, "&table=", table, put->server.release);
    }
    request.headers = srl_buf_text(&put->headers);
    const char *query_text = srl_buf_text(&query);
    if (query.failed || put->headers.failed) {
        *reply = (srl_reply){.problem = srl_error_nomem()};
    } else {
        srl_starrocks_request(link, request, reply, "/api/%s/%s/_stream_load%s", database, table,
                              query_text);
    }
    srl_buf_free(&query);
}

/* Adds the BE to the failures if it is one that cannot be reached. */
static srload_status judge_probe(const srl_starrocks *starrocks, srl_reply *reply,
                                 srl_addresses *failures, srload_error **err)
{
    json_t *object = srl_reply_object(reply);
    srl_verdict verdict = srl_starrocks_judge_load(starrocks, reply, object, 0);

    /* A proxy may have followed the redirect itself, and then it is a BE that answers. */
    bool reached_be = reply->problem == NULL &&
                      (reply->status == 307 || json_object_get(object, "TxnId") != NULL);
    bool is_denied = srl_error_is(verdict.detail, SRL_ERROR_ACCESS_DENIED);
    json_decref(object);
    if (verdict.detail == NULL || (reached_be && !is_denied)) {
        srload_error_free(verdict.detail);
        return SRLOAD_OK;
    }
    if (reply->problem != NULL && reply->status == 307 &&
        !srl_addresses_have(failures, &reply->from)) {
        srl_address *added = srl_push(&failures->items, &failures->count, sizeof *added);
        if (added == NULL) {
            srl_error_replace(&verdict.detail, srl_error_nomem());
        } else {
            *added = reply->from;
        }
    }
    srload_status status = srl_error_is_nomem(verdict.detail) ? SRLOAD_ERR_NOMEM
                           : is_denied                        ? SRLOAD_ERR_AUTH
                                                              : SRLOAD_ERR_CONNECT;
    srl_error_give(err, verdict.detail);
    return status;
}

/* The first failure is the one to report: a later one of the same BE says less. */
static srload_status find_be(const srl_starrocks_link *link, srl_starrocks_put *put,
                             const srl_whole_load *load, srload_error **err)
{
    srl_addresses failures = {0};
    srload_error *reported = NULL;
    srload_status status = SRLOAD_ERR_CONNECT;
    size_t be_tries = 0;
    for (int fe_tries = 0;
         status == SRLOAD_ERR_CONNECT && fe_tries < PROBE_TRIES_AT_FE &&
         be_tries < PROBE_TRIES_FOR_EACH_BE * SRL_MIN(failures.count + 1, PROBE_BES_MAX);) {
        srl_reply reply;
        srload_error *problem = NULL;
        send_load(link, put, (srl_request){.put_body = load->body, .probe_failures = &failures},
                  &reply);
        status = judge_probe(link->starrocks, &reply, &failures, &problem);
        if (reply.status == 307) {
            be_tries++;
        } else {
            fe_tries++;
        }
        srl_reply_free(&reply);
        if (reported == NULL || status != SRLOAD_ERR_CONNECT) {
            srl_error_replace(&reported, problem);
        } else {
            srload_error_free(problem);
        }
    }
    srl_free(failures.items);
    if (status != SRLOAD_OK) {
        srl_error_give(err, reported);
    }
    return status;
}

srload_status srl_starrocks_probe(srl_connection *opaque, srload_error **err)
{
    const srl_starrocks_link *link = SRL_STARROCKS_LINK(opaque);
    const srl_starrocks *starrocks = link->starrocks;
    srl_source nothing = {0};
    srl_whole_load load = {.base.layout = starrocks->layout,
                           .base.format = starrocks->format,
                           .body = &nothing,
                           .traits = SRL_ROW_HAS_DEFAULT_MARKER};

    /* The probe begins no load, so it needs neither the cluster's zone nor its release. */
    srl_starrocks_put put = {0};
    srload_status status =
        srl_starrocks_put_load_headers(&put.headers, starrocks, &put.server, &load, err);
    if (status == SRLOAD_OK) {
        status = find_be(link, &put, &load, err);
    }
    srl_starrocks_put_free(&put);
    return status;
}

void srl_starrocks_explain_bad_rows(const srl_starrocks_link *link, const srl_whole_load *load,
                                    const srl_reply *reply, const json_t *object,
                                    srl_verdict *verdict)
{
    const char *url = srl_json_member(object, "ErrorURL");
    if (verdict->kind != SRL_VERDICT_BAD_ROWS || url[0] == '\0') {
        return;
    }
    srl_reply log;
    srl_http_fetch(link->http, &reply->from, url, ERROR_LOG_MAX_BYTES, &log);
    srl_span entries = srl_buf_span(&log.body);
    if (log.problem != NULL) {
        /* The last entry was cut, and might read as another row. */
        const char *end = memrchr(entries.data, '\n', entries.size);
        entries.size = end != NULL ? (size_t)(end - entries.data) : 0;
    }
    srl_log_summary summary = {0};
    if (log.status == 200) {
        summary = srl_starrocks_summarize_error_log(entries);
        srl_starrocks_read_error_log(link->starrocks, entries, load, verdict);
    }
    const char *host = strstr(url, "://");
    const char *path = host != NULL ? strchr(host + strlen("://"), '/') : NULL;
    if (path != NULL && log.from.port != 0) {
        srl_error_suffix(&verdict->detail, "; its log is at %s%s", srl_address_show(&log.from).text,
                         srl_web_quote(&link->starrocks->web, srl_span_of(path)).text);
    }
    srl_reply_free(&log);
    if (summary.is_count_inflated) {
        verdict->rows_rejected = 0;
    } else {
        srl_starrocks_run_trials(link, load, summary, verdict);
    }
}

/* A BE fails a load whose share of bad rows is above this ratio, as even a share of 0 is. */
static void forbid_commit(srl_buf *headers)
{
    static const char name[] = "max_filter_ratio:";
    const char *text = srl_buf_text(headers);
    for (size_t at = 0, size; !headers->failed && at < headers->size; at += size) {
        size = SRL_MIN(strcspn(text + at, "\n") + 1, headers->size - at);
        if (size >= strlen(name) && srl_span_is((srl_span){text + at, strlen(name)}, name)) {
            memmove(headers->data + at, text + at + size, headers->size - at - size + 1);
            headers->size -= size;
            size = 0;
        }
    }
    srl_buf_printf(headers, "%s -1\n", name);
}

/* The caller frees the reply, and its object, which is returned. */
static json_t *send_and_judge(const srl_starrocks_link *link, srl_starrocks_put *put,
                              const srl_whole_load *load, srl_reply *reply, srl_verdict *verdict)
{
    srl_request request = {.put_body = load->body,
                           .timeout_ms = srl_reply_timeout_ms(&link->starrocks->web.settings)};
    send_load(link, put, request, reply);
    json_t *object = srl_reply_object(reply);
    *verdict = srl_starrocks_judge_load(link->starrocks, reply, object, load->row_count);
    return object;
}

srl_verdict srl_starrocks_send_trial(const srl_starrocks_link *link, const srl_whole_load *load)
{
    srl_starrocks_put put;
    srl_verdict verdict = {0};
    bool has_count = false;
    if (srl_starrocks_put_init(&put, link, load, &verdict)) {
        forbid_commit(&put.headers);
        srl_reply reply;
        json_t *object = send_and_judge(link, &put, load, &reply, &verdict);

        /* A load whose rows were all left out by header.where has no share, and stores nothing. */
        bool is_empty =
            verdict.kind == SRL_VERDICT_COMMITTED && verdict.rows_filtered == load->row_count;
        json_int_t total = json_integer_value(json_object_get(object, "NumberTotalRows"));
        has_count = is_empty ||
                    (verdict.kind == SRL_VERDICT_BAD_ROWS && (uint64_t)total == load->row_count);
        verdict.kind = is_empty ? SRL_VERDICT_NO_ROWS : verdict.kind;
        json_decref(object);
        srl_reply_free(&reply);
    }
    srl_starrocks_put_free(&put);
    verdict.rows_rejected = has_count ? verdict.rows_rejected : UINT64_MAX;
    return verdict;
}

srl_verdict srl_starrocks_send(srl_connection *opaque, const srl_whole_load *load)
{
    const srl_starrocks_link *link = SRL_STARROCKS_LINK(opaque);
    srl_starrocks_put put;
    srl_verdict verdict = {0};
    if (srl_starrocks_put_init(&put, link, load, &verdict)) {
        srl_reply reply;
        json_t *object = send_and_judge(link, &put, load, &reply, &verdict);
        srl_starrocks_explain_bad_rows(link, load, &reply, object, &verdict);
        json_decref(object);
        srl_reply_free(&reply);
    }
    srl_starrocks_put_free(&put);
    return verdict;
}

srl_verdict srl_starrocks_ask(srl_connection *opaque, const char *label)
{
    const srl_starrocks_link *link = SRL_STARROCKS_LINK(opaque);
    srl_reply reply;
    srl_starrocks_request(link, (srl_request){.needs_leader = true}, &reply,
                          "/api/%s/get_load_state?label=%s", link->starrocks->database_part, label);
    json_t *object = srl_reply_object(&reply);
    srl_verdict verdict = srl_starrocks_judge_state(link->starrocks, &reply, object);
    json_decref(object);
    srl_reply_free(&reply);
    return verdict;
}

/* First the one that needs no BE. Whatever is prepared by then is the FE's alone to roll back. */
void srl_starrocks_cancel(srl_connection *opaque, const char *label)
{
    const srl_starrocks_link *link = SRL_STARROCKS_LINK(opaque);
    srl_reply reply;
    srl_starrocks_request(link, (srl_request){.post_text = "", .needs_leader = true}, &reply,
                          "/api/%s/%s/_cancel?label=%s", link->starrocks->database_part,
                          link->starrocks->table_part, label);
    srl_reply_free(&reply);
    if (link->starrocks->web.settings.is_transactional) {
        srl_starrocks_roll_back(link, label);
    }
}

#include "drivers/elasticsearch/bulk.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text/text.h"
#include "base/text/utf8.h"
#include "drivers/common/post.h"
#include "drivers/common/quote.h"
#include "drivers/common/request_body.h"
#include "drivers/elasticsearch/action.h"

enum {
    ITEM_MAX_BYTES = 2048 /* The size of a reply's item, besides what it quotes of its row. */
};

static srload_error *describe(const srl_bulk *bulk, long status, srl_span error, const char *cause)
{
    srl_json_token reason = srl_json_find(error, "reason");
    srl_span type = srl_json_find(error, "type").text;
    bulk->text->size = 0;
    srl_span words = reason.kind == SRL_JSON_STRING ? srl_json_string(&reason, bulk->text) : error;
    return srl_error_new(cause, "the server answered %ld %s: %s", status,
                         srl_web_quote(&bulk->store->web, type).text,
                         srl_web_quote(&bulk->store->web, words).text);
}

/* Says why a document is not in its index although its item reports success, or returns NULL. */
static const char *find_diversion(srl_span action, srl_span item)
{
    if (srl_span_is_nocase(srl_json_find(item, "failure_store").text, "\"used\"")) {
        return "the server could not index the document, and put it in the data stream's failure "
               "store, which has the reason";
    }
    return srl_span_is_nocase(srl_json_find(item, "result").text, "\"noop\"") &&
                   !srl_span_is_nocase(action, "\"update\"")
               ? "an ingest pipeline dropped the document"
               : NULL;
}

static void judge_item(const srl_bulk *bulk, const srl_row_ref *row, srl_span action, srl_span item,
                       srl_verdict *verdict)
{
    long status = strtol(srl_json_find(item, "status").text.data, NULL, 10);
    srl_span error = srl_json_find(item, "error").text;
    srl_span type = srl_json_find(error, "type").text;
    const char *diversion = status / 100 == 2 ? find_diversion(action, item) : NULL;
    if (diversion != NULL) {
        srl_verdict_reject(verdict, row->index, srl_error_new("bad_rows", "%s", diversion));
        return;
    }

    /* A pipeline or a time series may replace the _id, and then clash with another document. */
    bool exists = status == 409 && srl_span_is_nocase(action, "\"create\"");
    bool is_repeat = srl_row_state_of(bulk->load, row) == SRL_ROW_MAYBE_WRITTEN;
    if (status / 100 == 2 ||
        (exists && is_repeat && srl_span_contains(error, bulk->load->base.label)) ||
        (status == 404 && error.size == 0 && srl_span_is_nocase(action, "\"delete\""))) {
        srl_mark_row(bulk->load, row, SRL_ROW_WRITTEN);
        return;
    }
    bool is_about_index = status == 404 || srl_span_is_nocase(type, "\"index_closed_exception\"");
    bool is_bad = status == 400 || (exists && !is_repeat) ||
                  srl_span_is_nocase(type, "\"fail_processor_exception\"");
    if (is_about_index ? bulk->store->index.fields.count > 0 : is_bad) {
        srl_verdict_reject(verdict, row->index, describe(bulk, status, error, "bad_rows"));
        return;
    }
    bool is_busy = status == 429 || status == 503;
    bool is_denied = status == 401 || status == 403;
    if (status / 100 != 4) {
        /* The primary may have it, and not its replicas. */
        srl_mark_row(bulk->load, row, SRL_ROW_MAYBE_WRITTEN);
    }
    if (verdict->kind == SRL_VERDICT_COMMITTED) {
        verdict->is_unlisted = !is_busy && !is_denied && !is_about_index;
        srl_verdict_stop(verdict, is_busy ? SRL_VERDICT_OVERLOADED : SRL_VERDICT_RETRY,
                         describe(bulk, status, error,
                                  is_busy          ? "overloaded"
                                  : is_denied      ? "access_denied"
                                  : is_about_index ? "unknown_table"
                                                   : "aborted"));
    }
}

static size_t count_items(srl_span items)
{
    size_t count = 0;
    srl_json_reader reader = srl_json_read(items);
    srl_json_token item;
    for (srl_json_enter(&reader, '['); srl_json_next(&reader, NULL, &item); count++) {
    }
    return count;
}

bool srl_elasticsearch_judge_items(const srl_bulk *bulk, srl_row_list rows, srl_reply *reply,
                                   srl_verdict *verdict)
{
    srl_utf8_repair(reply->body.data, reply->body.size);
    srl_span body = srl_span_of(srl_buf_text(&reply->body));
    srl_span items = srl_json_find(body, "items").text;
    if (count_items(items) != rows.count) {
        srl_mark_rows(bulk->load, rows, SRL_ROW_MAYBE_WRITTEN);
        verdict->is_unlisted = true;
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                                srl_web_reply_error(&bulk->store->web, reply, "bad_reply"));
    }
    if (srl_span_is_nocase(srl_json_find(body, "errors").text, "false") &&
        !srl_span_contains(items, "failure_store") && !srl_span_contains(items, "noop")) {
        srl_mark_rows(bulk->load, rows, SRL_ROW_WRITTEN);
        return true;
    }
    srl_json_reader reader = srl_json_read(items);
    srl_json_enter(&reader, '[');
    srl_json_token item;
    for (size_t i = 0; srl_json_next(&reader, NULL, &item); i++) {
        srl_json_reader members = srl_json_read_row(item.text);
        srl_json_token action = {.text = {"", 0}};
        srl_json_token result = action;
        srl_json_next(&members, &action, &result);
        judge_item(bulk, &rows.items[i], action.text, result.text, verdict);
    }
    return verdict->kind == SRL_VERDICT_COMMITTED;
}

/* Adds the row's action line and, unless it is a delete, its document. */
static void put_row(const srl_bulk *bulk, const srl_row_ref *row, srl_request_body *body)
{
    srl_buf *out = &body->text;
    bool is_partial = bulk->load->base.layout->options.partial_update;
    bool is_delete = srl_row_is_delete(&bulk->load->base, row);
    out->failed |= srl_elasticsearch_put_action(bulk, row, is_delete, out, NULL) != SRLOAD_OK;
    if (!is_delete) {
        srl_buf_put_text(out, is_partial ? "{\"doc_as_upsert\":true,\"doc\":" : "");
        srl_request_body_borrow(body, srl_row_text(row));
        srl_buf_put_text(out, is_partial ? "}\n" : "\n");
    }
}

static void post(srl_connection *connection, const srl_bulk *bulk, srl_row_list rows,
                 srl_reply *reply)
{
    const srl_elasticsearch *store = bulk->store;
    srl_buf path = {0};
    if (store->index.fields.count == 0) {
        srl_buf_put_char(&path, '/');
        srl_put_url_part(&path, store->target.table);
    }
    srl_buf_printf(&path,
                   "/_bulk?filter_path=errors,items.*.status,items.*.error,items.*.result,"
                   "items.*.failure_store&timeout=%" PRId64 "ms%s%s",
                   store->web.settings.load_timeout_ms,
                   store->web.settings.waits_visible ? "&refresh=wait_for" : "", store->web.query);
    srl_request request = {.headers = "Content-Type: application/x-ndjson\n"};
    srl_request_body body = {0};
    for (size_t i = 0; i < rows.count; i++) {
        put_row(bulk, &rows.items[i], &body);
        request.reply_max_bytes += ITEM_MAX_BYTES + 4 * (size_t)rows.items[i].size;
    }
    srl_web_post(connection, &bulk->load->base, srl_request_body_finish(&body), request, &path,
                 reply);
    srl_request_body_free(&body);
}

/*
 * Whether the whole request was refused for a row that the reply does not name. That happens if it
 * is too large, or if the document of an update cannot be parsed.
 */
static bool blames_some_row(const srl_reply *reply)
{
    return reply->status == 413 ||
           (reply->status == 400 &&
            srl_span_contains(srl_buf_span(&reply->body), "[UpdateRequest]"));
}

static bool judge(const srl_bulk *bulk, srl_row_list rows, srl_reply *reply, srl_verdict *verdict)
{
    const srl_web *web = &bulk->store->web;
    if (srl_web_retry_if_transient(web, reply, bulk->load, rows, verdict)) {
        return false;
    }
    if (blames_some_row(reply)) {
        return srl_verdict_reject(verdict, rows.items[0].index,
                                  srl_web_reply_error(web, reply, "bad_rows"));
    }
    switch (reply->status) {
    case 200:
        return srl_elasticsearch_judge_items(bulk, rows, reply, verdict);
    case 401:
    case 403:
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                                srl_web_reply_error(web, reply, "access_denied"));
    default:
        return srl_verdict_stop(verdict, SRL_VERDICT_REFUSED,
                                srl_web_reply_error(web, reply, "bad_request"));
    }
}

bool srl_elasticsearch_send_rows(srl_connection *connection, const srl_bulk *bulk,
                                 srl_row_list rest, srl_verdict *verdict)
{
    bool can_continue = true;
    for (srl_bisect search = srl_bisect_begin(rest.count);
         search.first < search.end && can_continue;) {
        srl_row_list rows = srl_rows_in_range(rest, &search);
        srl_reply reply;
        post(connection, bulk, rows, &reply);
        if (srl_bisect_take_reply(&search, blames_some_row(&reply))) {
            can_continue = judge(bulk, rows, &reply, verdict);
        }
        srl_reply_free(&reply);
    }
    return can_continue;
}

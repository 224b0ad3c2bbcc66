/* What the gateway's answer to a put or a delete means. A failure comes with Java's exception. */
#include "base/text/text.h"
#include "drivers/hbase/hbase.h"

static const char *find(const srl_reply *reply, const char *words)
{
    srl_span body = srl_buf_span(&reply->body);
    return memmem(body.data, body.size, words, strlen(words));
}

bool srl_hbase_reply_has(const srl_reply *reply, const char *words)
{
    return find(reply, words) != NULL;
}

void srl_hbase_trim_reply(srl_reply *reply)
{
    const char *trace = find(reply, "\n\tat ");
    if (trace != NULL) {
        srl_buf_end_at(&reply->body, trace);
    }
    for (size_t i = 0; i < reply->body.size; i++) {
        if (srl_is_space(reply->body.data[i])) {
            reply->body.data[i] = ' ';
        }
    }
}

bool srl_hbase_blames_some_row(const srl_reply *reply)
{
    switch (reply->problem == NULL ? reply->status : 0) {
    case 400:
        return srl_hbase_reply_has(reply, "IllegalArgumentException");
    case 413:
    case 414:
        return true;
    case 503: /* The gateway's answer to all that a region server refuses, even for good. */
        return srl_hbase_reply_has(reply, "DoNotRetryIOException: Cell") ||
               srl_hbase_reply_has(reply, "ConstraintException");
    default:
        return false;
    }
}

/* Once HBase itself has had the request, some regions may have taken their rows. */
static bool may_have_stored(const srl_reply *reply)
{
    return reply->status / 100 == 2 || (srl_hbase_reply_has(reply, "Exception") &&
                                        !srl_hbase_reply_has(reply, "TableNotFoundException"));
}

static bool try_again(const srl_web *web, const srl_reply *reply, srl_verdict *verdict)
{
    bool is_denied = reply->status == 401 || reply->status == 403;
    bool is_missing = reply->status == 404 && srl_hbase_reply_has(reply, "Exception");
    const char *cause = is_denied ? "access_denied" : is_missing ? "unknown_table" : "bad_reply";
    verdict->is_unlisted = !is_denied && !is_missing;
    return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_web_complaint(web, reply, cause));
}

bool srl_hbase_judge(const srl_hbase_writer *writer, srl_row_list rows, srl_reply *reply,
                     srl_verdict *verdict)
{
    const srl_web *web = &writer->store->web;
    bool is_success = reply->status == 200 && reply->body.size == 0; /* A page is some proxy's. */
    bool is_delete = srl_row_is_delete(&writer->load->base, rows.items);
    bool is_blamed = rows.count == 1 &&
                     (srl_hbase_blames_some_row(reply) || (is_delete && reply->status == 405));
    srl_hbase_trim_reply(reply);
    if (is_blamed) {
        return srl_verdict_reject(verdict, rows.items[0].index,
                                  srl_web_complaint(web, reply, "bad_rows"));
    }
    if (is_delete && srl_hbase_lacks_base64(writer->store, srl_buf_span(&writer->key), reply)) {
        return srl_verdict_reject(
            verdict, rows.items[0].index,
            srl_error_new("bad_rows", "to delete this row key, the gateway must take keys in "
                                      "Base64, as that of HBase 2.6 does"));
    }
    if (srl_web_is_passing_trouble(web, reply, writer->load, rows, verdict)) {
        return false;
    }
    if (is_success) {
        srl_mark_rows(writer->load, rows, SRL_ROW_WRITTEN);
        return true;
    }
    if (may_have_stored(reply)) {
        srl_mark_rows(writer->load, rows, SRL_ROW_MAYBE_WRITTEN);
    }
    return try_again(web, reply, verdict);
}

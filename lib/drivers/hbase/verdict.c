#include "drivers/hbase/verdict.h"

#include "drivers/common/post.h"
#include "drivers/hbase/reply.h"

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
    return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_web_reply_error(web, reply, cause));
}

bool srl_hbase_judge(const srl_hbase *store, const srl_row_load *load, srl_row_list rows,
                     const srl_hbase_delete *delete, srl_reply *reply, srl_verdict *verdict)
{
    const srl_web *web = &store->web;

    /* The gateway's success has no body, so a page comes from some proxy. */
    bool is_success = reply->status == 200 && reply->body.size == 0;
    bool is_delete = delete != NULL;
    bool is_blamed = rows.count == 1 &&
                     (srl_hbase_blames_some_row(reply) || (is_delete && reply->status == 405));
    srl_hbase_trim_reply(reply);
    if (is_blamed) {
        return srl_verdict_reject(verdict, rows.items[0].index,
                                  srl_web_reply_error(web, reply, "bad_rows"));
    }
    if (is_delete && srl_hbase_lacks_base64(delete, reply)) {
        return srl_verdict_reject(
            verdict, rows.items[0].index,
            srl_error_new("bad_rows", "to delete this row key, the gateway must take keys in "
                                      "Base64, as that of HBase 2.6 does"));
    }
    if (srl_web_retry_if_transient(web, reply, load, rows, verdict)) {
        return false;
    }
    if (is_success) {
        srl_mark_rows(load, rows, SRL_ROW_WRITTEN);
        return true;
    }
    if (may_have_stored(reply)) {
        srl_mark_rows(load, rows, SRL_ROW_MAYBE_WRITTEN);
    }
    return try_again(web, reply, verdict);
}

#include "drivers/starrocks/reply.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "drivers/common/quote.h"

json_t *srl_reply_object(srl_reply *reply)
{
    if (reply->problem != NULL || reply->body.size == 0) {
        return NULL;
    }
    /* A message may quote bytes that are not UTF-8, which would spoil the whole reply. */
    srl_utf8_repair(reply->body.data, reply->body.size);
    json_t *object;
    if (srl_json_tree(srl_buf_span(&reply->body), &object, NULL) == SRLOAD_ERR_NOMEM) {
        reply->problem = srl_error_nomem();
    }
    if (!json_is_object(object)) {
        json_decref(object);
        return NULL;
    }
    return object;
}

bool srl_reply_refuses_certificate(const srl_reply *reply)
{
    static const char words[] = "SSL certificate";
    srl_span summary = srl_reply_summary(reply);
    return reply->status / 100 == 4 &&
           memmem(summary.data, summary.size, words, strlen(words)) != NULL;
}

bool srl_reply_is_closed_endpoint(const srl_reply *reply)
{
    long status = reply->status;
    return reply->problem == NULL && !srl_reply_refuses_certificate(reply) &&
           (status == 400 || status == 403 || status == 404 || status == 405 || status == 501);
}

const char *srl_starrocks_message(const json_t *object)
{
    static const char *const keys[] = {"Message", "msg", "message", "exception"};
    const char *message = "";
    for (size_t i = 0; i < SRL_COUNT(keys) && message[0] == '\0'; i++) {
        message = srl_json_member(object, keys[i]);
    }
    return message;
}

srload_error *srl_starrocks_reply_error(const srl_starrocks *starrocks, srl_reply *reply,
                                        const json_t *object, const char *cause, const char *hint)
{
    if (reply->problem != NULL) {
        return srl_error_copy(reply->problem);
    }
    const char *message = srl_starrocks_message(object);
    bool has_message = message[0] != '\0';
    srl_quotation shown = srl_web_quote(&starrocks->web, has_message ? srl_span_of(message)
                                                                     : srl_reply_summary(reply));
    srl_address_text from = srl_address_show(&reply->from);
    const char *separator = hint[0] != '\0' ? "; " : "";
    return has_message && reply->status == 200
               ? srl_error_new(cause, "%s answered \"%s\"%s%s", from.text, shown.text, separator,
                               hint)
               : srl_error_new(cause, "%s answered HTTP %ld \"%s\"%s%s", from.text, reply->status,
                               shown.text, separator, hint);
}

static bool names_missing_table(const srl_reply *reply, const json_t *object)
{
    const char *message = srl_starrocks_message(object);
    return object != NULL && (reply->status == 403 || reply->status == 404 ||
                              srl_text_has_nocase(message, "Unknown database") ||
                              srl_text_has_nocase(message, "Unknown table") ||
                              srl_text_has_nocase(message, " is not found") ||
                              srl_text_has_nocase(message, "Unknown storage engine"));
}

srload_status srl_starrocks_fail_query(const srl_starrocks *starrocks, srl_reply *reply,
                                       const json_t *object, const char *grant_hint,
                                       srload_error **err)
{
    const char *message = srl_starrocks_message(object);
    srload_status status = SRLOAD_ERR_CONNECT;
    const char *cause = "bad_reply";
    const char *hint = object == NULL ? "url must name an FE's HTTP port, usually 8030" : "";
    if (reply->problem != NULL) {
        status = srl_error_is_nomem(reply->problem) ? SRLOAD_ERR_NOMEM : SRLOAD_ERR_CONNECT;
    } else if (srl_reply_refuses_certificate(reply)) {
        cause = "tls";
        hint = SRL_CERTIFICATE_HINT;
    } else if (reply->status == 401 || srl_text_has_nocase(message, "Access denied")) {
        status = SRLOAD_ERR_AUTH;
        cause = "access_denied";
        hint = srl_text_has_nocase(message, "ask the admin") ||
                       srl_text_has_nocase(message, "privilege(s)") ||
                       srl_text_is_nocase(message, "Access denied.")
                   ? grant_hint
                   : "check user and password";
    } else if (names_missing_table(reply, object)) {
        status = SRLOAD_ERR_USAGE;
        cause = "unknown_table";
        hint = "check the options database and table";
    }
    srl_error_give(err, srl_starrocks_reply_error(starrocks, reply, object, cause, hint));
    return status;
}

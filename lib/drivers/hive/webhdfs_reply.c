#include "drivers/hive/webhdfs_reply.h"

#include "base/text/text.h"
#include "drivers/common/post.h"
#include "drivers/common/quote.h"

static const char *exception_member(const json_t *answer, const char *name)
{
    return srl_json_member(json_object_get(answer, "RemoteException"), name);
}

/* A wrong parameter gets a plain IOException too, so only the message shows that one will pass. */
static bool mentions_nodes(const char *message)
{
    return srl_text_has_nocase(message, "datanode") || srl_text_has_nocase(message, "node(s)") ||
           srl_text_has_nocase(message, "connect") || srl_text_has_nocase(message, "pipeline") ||
           srl_text_has_nocase(message, "replicas") || srl_text_has_nocase(message, "EOF") ||
           srl_text_has_nocase(message, "not started") || srl_text_has_nocase(message, "startup");
}

/* Nearly every exception comes as 403. Returns NULL for one that is not known to be temporary. */
static const char *cause_of(long status, const char *exception, const char *message)
{
    if (status == 401 || srl_text_has_nocase(exception, "AccessControl") ||
        srl_text_has_nocase(exception, "Security") ||
        srl_text_has_nocase(exception, "Authorization") ||
        srl_text_has_nocase(exception, "InvalidToken") || (status == 403 && exception[0] == '\0')) {
        return "access_denied";
    }
    if (srl_text_has_nocase(exception, "QuotaExceeded")) {
        return "quota";
    }
    bool is_transient =
        (srl_text_is_nocase(exception, "IOException") && mentions_nodes(message)) ||
        srl_text_has_nocase(exception, "Standby") || srl_text_has_nocase(exception, "Retriable") ||
        srl_text_has_nocase(exception, "SafeMode") || srl_text_has_nocase(exception, "Connect") ||
        srl_text_has_nocase(exception, "Timeout") || srl_text_has_nocase(exception, "EOF");
    return is_transient ? "unavailable" : NULL;
}

static bool stop_at_failure(const srl_web *web, const srl_reply *reply, const json_t *answer,
                            srl_verdict *verdict)
{
    if (srl_web_retry_if_transient(web, reply, NULL, (srl_row_list){0}, verdict)) {
        return false;
    }
    const char *exception = exception_member(answer, "exception");
    const char *message = exception_member(answer, "message");
    const char *cause = cause_of(reply->status, exception, message);
    verdict->is_unlisted = cause == NULL;
    cause = cause != NULL ? cause : "server_error";

    /* A stack trace may follow the first line. */
    srload_error *detail =
        exception[0] == '\0'
            ? srl_web_reply_error(web, reply, cause)
            : srl_error_new(cause, "%s answered %s \"%s\"", srl_address_show(&reply->from).text,
                            srl_web_quote(web, srl_span_of(exception)).text,
                            srl_web_quote(web, (srl_span){message, strcspn(message, "\n")}).text);
    if (reply->status == 401) {
        srl_error_suffix(&detail, "; set user or query.delegation, as the sink has no SPNEGO");
    }
    return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, detail);
}

static bool parse(const srl_reply *reply, json_t **answer, srl_verdict *verdict)
{
    *answer = NULL;
    return reply->problem != NULL ||
           srl_json_tree(srl_buf_span(&reply->body), answer, NULL) != SRLOAD_ERR_NOMEM ||
           srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_error_nomem());
}

static bool is_success(const srl_reply *reply)
{
    return reply->problem == NULL && (reply->status == 200 || reply->status == 201);
}

bool srl_webhdfs_judge(const srl_web *web, const srl_reply *reply, json_t **answer,
                       srl_verdict *verdict)
{
    if (parse(reply, answer, verdict) &&
        (is_success(reply) || stop_at_failure(web, reply, *answer, verdict))) {
        return true;
    }
    json_decref(*answer);
    *answer = NULL;
    return false;
}

bool srl_webhdfs_stop_at_bad_reply(srl_verdict *verdict)
{
    verdict->is_unlisted = true;
    return srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                            srl_error_new("bad_reply", "the answer is not one of WebHDFS"));
}

static bool read_status(const json_t *status, srl_hive_entry *entry, srl_verdict *verdict)
{
    const char *type = srl_json_member(status, "type");
    const json_t *length = json_object_get(status, "length");
    *entry = (srl_hive_entry){strcmp(type, "DIRECTORY") == 0 ? SRL_HIVE_DIRECTORY : SRL_HIVE_FILE,
                              json_integer_value(length),
                              json_integer_value(json_object_get(status, "modificationTime"))};
    return (type[0] != '\0' && json_is_integer(length)) || srl_webhdfs_stop_at_bad_reply(verdict);
}

/* A proxy's own 404 does not say that a file is absent. */
bool srl_webhdfs_read_entry(const srl_web *web, const srl_reply *reply, srl_hive_entry *entry,
                            srl_verdict *verdict)
{
    json_t *answer;
    *entry = (srl_hive_entry){.kind = SRL_HIVE_ABSENT};
    bool is_known = parse(reply, &answer, verdict);
    if (is_known && is_success(reply)) {
        is_known = read_status(json_object_get(answer, "FileStatus"), entry, verdict);
    } else if (is_known && (reply->status != 404 || strcmp(exception_member(answer, "exception"),
                                                           "FileNotFoundException") != 0)) {
        is_known = stop_at_failure(web, reply, answer, verdict);
    }
    json_decref(answer);
    return is_known;
}

bool srl_webhdfs_read_listing(const json_t *answer, srl_hive_visitor *visitor, srl_verdict *verdict)
{
    const json_t *page =
        json_object_get(json_object_get(answer, "DirectoryListing"), "partialListing");
    const json_t *items = json_object_get(json_object_get(page, "FileStatuses"), "FileStatus");
    bool can_continue = json_is_array(items) || srl_webhdfs_stop_at_bad_reply(verdict);
    for (size_t i = 0; i < json_array_size(items) && can_continue; i++) {
        const json_t *item = json_array_get(items, i);
        const char *name = srl_json_member(item, "pathSuffix");
        srl_hive_entry entry;
        can_continue =
            strchr(name, '/') == NULL && json_is_integer(json_object_get(item, "modificationTime"))
                ? read_status(item, &entry, verdict) && visitor->visit(visitor, name, &entry)
                : srl_webhdfs_stop_at_bad_reply(verdict);
    }
    return can_continue;
}

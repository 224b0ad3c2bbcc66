/* The file operations for a table on HDFS, by the REST calls of its name nodes. */
#include <inttypes.h>

#include "base/alloc.h"
#include "drivers/hive/path.h"
#include "drivers/hive/webhdfs_reply.h"

enum {
    REPLY_MAX_BYTES = 4 << 20 /* A page of a listing has 1,000 entries. */
};

/* Begins a request's path, to which its caller may add parameters. */
static srl_buf url_of(const char *path, const char *operation)
{
    srl_buf url = {0};
    srl_buf_put_text(&url, "/webhdfs/v1");
    srl_put_url_path(&url, path);
    srl_buf_printf(&url, "?op=%s", operation);
    return url;
}

/* The whole body is searched, since with a delegation token the exception is wrapped in another. */
static bool is_standby(const srl_reply *reply)
{
    static const char name[] = "StandbyException";
    srl_span body = srl_buf_span(&reply->body);
    return reply->status >= 400 && memmem(body.data, body.size, name, strlen(name)) != NULL;
}

/* Only a request for a file's bytes may be sent on to a data node. */
static srl_request to_name_node(const char *method)
{
    return (srl_request){.method = method, .takes_no_redirect = true};
}

/* Sends a request with the user's headers and parameters, and frees the URL. */
static void send_request(srl_connection *connection, srl_request request, srl_buf *url,
                         srl_reply *reply)
{
    const srl_web *web = srl_web_of(connection);
    srl_buf headers = {0};
    srl_buf_printf(&headers, "%s%s", web->headers,
                   request.put_body != NULL ? "Content-Type: application/octet-stream\n" : "");
    srl_buf_put_text(url, web->query);
    request.headers = srl_buf_text(&headers);
    request.path = srl_buf_text(url);
    request.is_for_another = is_standby;
    request.reply_max_bytes = REPLY_MAX_BYTES;
    if (headers.failed || url->failed) {
        *reply = (srl_reply){.problem = srl_error_nomem()};
    } else {
        srl_http_send(srl_web_http(connection), &request, reply);
    }
    srl_wipe_free(srl_buf_take(&headers));
    srl_wipe_free(srl_buf_take(url));
}

static bool ask(srl_connection *connection, srl_request request, srl_buf url, json_t **answer,
                srl_verdict *verdict)
{
    srl_reply reply;
    send_request(connection, request, &url, &reply);
    bool is_answered = srl_webhdfs_judge(srl_web_of(connection), &reply, answer, verdict);
    srl_reply_free(&reply);
    return is_answered;
}

/*
 * Asks for a change. One that fails may still be answered with 200 and false, which is reported in
 * the words of `refusal`, or ignored if that is NULL.
 */
static bool change(srl_connection *connection, const char *method, srl_buf url, const char *refusal,
                   srl_verdict *verdict)
{
    json_t *answer;
    if (!ask(connection, to_name_node(method), url, &answer, verdict)) {
        return false;
    }
    const json_t *result = json_object_get(answer, "boolean");
    bool is_clear = json_is_boolean(result);
    bool is_done = json_is_true(result);
    json_decref(answer);
    if (!is_clear) {
        return srl_webhdfs_stop_at_bad_reply(verdict);
    }
    if (is_done || refusal == NULL) {
        return true;
    }
    verdict->is_unlisted = true;
    return srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                            srl_error_new("server_error", "%s", refusal));
}

static bool get_status(srl_connection *connection, const char *path, srl_hive_entry *entry,
                       srl_verdict *verdict)
{
    srl_buf url = url_of(path, "GETFILESTATUS");
    srl_reply reply;
    send_request(connection, to_name_node(NULL), &url, &reply);
    bool is_answered = srl_webhdfs_read_entry(srl_web_of(connection), &reply, entry, verdict);
    srl_reply_free(&reply);
    return is_answered;
}

/* No sync is needed, since a name node answers only once its journal is synced. */
static bool make_directory(srl_connection *connection, const char *base, const char *path,
                           srl_verdict *verdict)
{
    return strcmp(path, base) == 0 ||
           change(connection, "PUT", url_of(path, "MKDIRS"),
                  "HDFS would not make a partition's directory", verdict);
}

/* The name node redirects to a data node, which alone asks for the body. */
static bool write_file(srl_connection *connection, const char *path, srl_source *bytes,
                       srl_verdict *verdict)
{
    const srl_hive *hive = srl_web_of(connection);
    srl_request request = {.put_body = bytes,
                           .timeout_ms = srl_reply_timeout_ms(&hive->web.settings)};
    json_t *answer;
    bool is_written =
        ask(connection, request,
            url_of(path, "CREATE&overwrite=false&createflag=create,sync_block"), &answer, verdict);
    json_decref(answer);
    return is_written;
}

static bool rename_file(srl_connection *connection, const char *from, const char *to,
                        srl_verdict *verdict)
{
    srl_buf url = url_of(from, "RENAME&destination=");
    srl_put_url_part(&url, to);
    return change(connection, "PUT", url, "HDFS would not rename a file into its place", verdict);
}

static bool remove_staging(srl_connection *connection, const char *path, srl_verdict *verdict)
{
    return change(connection, "DELETE", url_of(path, "DELETE&recursive=true"), NULL, verdict);
}

/* A listing is sorted by name, so its first page has the staging directories. */
static bool list(srl_connection *connection, const char *path, srl_hive_visitor *visitor,
                 srl_verdict *verdict)
{
    json_t *answer;
    bool is_listed =
        ask(connection, to_name_node(NULL), url_of(path, "LISTSTATUS_BATCH"), &answer, verdict) &&
        srl_webhdfs_read_listing(answer, visitor, verdict);
    json_decref(answer);
    return is_listed;
}

static bool read_file(srl_connection *connection, const char *path, int64_t offset, size_t size,
                      srl_buf *out, srl_verdict *verdict)
{
    srl_buf url = url_of(path, "OPEN");
    srl_buf_printf(&url, "&offset=%" PRId64 "&length=%zu", offset, size);
    srl_reply reply;
    json_t *answer;
    send_request(connection, (srl_request){0}, &url, &reply);
    bool is_read = srl_webhdfs_judge(srl_web_of(connection), &reply, &answer, verdict);
    srl_buf_put_span(out, srl_buf_span(&reply.body));
    json_decref(answer);
    srl_reply_free(&reply);
    return is_read &&
           (!out->failed || srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_error_nomem()));
}

const srl_hive_filesystem srl_hive_webhdfs = {
    get_status, make_directory, write_file, rename_file, remove_staging, list, read_file};

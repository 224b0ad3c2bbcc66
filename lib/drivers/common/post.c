#include "drivers/common/post.h"

#include "base/alloc.h"
#include "base/gzip_frame.h"
#include "drivers/common/quote.h"

enum {
    REPLY_MAX_BYTES = 1 << 20,
    REST_MAX_SECONDS = 900,
};

srload_status srl_web_check_compression(const srl_web *web, srload_error **err)
{
    return web->settings.compression == SRL_COMPRESSION_NONE ||
                   web->settings.compression == SRL_COMPRESSION_GZIP
               ? SRLOAD_OK
               : srl_bad_option(err, "for this destination, compression is none or gzip");
}

void srl_web_send(srl_connection *connection, srl_request request, srl_compression compression,
                  srl_buf *path, srl_reply *reply)
{
    const srl_web *web = srl_web_of(connection);
    srl_buf headers = {0};
    srl_buf_printf(&headers, "%s%s%s", request.headers != NULL ? request.headers : "",
                   compression != SRL_COMPRESSION_NONE ? "Content-Encoding: gzip\n" : "",
                   web->headers);
    request.headers = srl_buf_text(&headers);
    request.path = srl_buf_text(path);
    request.takes_no_redirect = true;
    request.reply_max_bytes += REPLY_MAX_BYTES;
    if (headers.failed || path->failed) {
        *reply = (srl_reply){.problem = srl_error_nomem()};
    } else {
        srl_http_send((srl_http *)connection, &request, reply);
    }
    srl_wipe_free(srl_buf_take(&headers));
    srl_wipe_free(srl_buf_take(path));
}

void srl_web_post(srl_connection *connection, const srl_load *load, srl_source *body,
                  srl_request request, srl_buf *path, srl_reply *reply)
{
    const srl_web *web = srl_web_of(connection);
    srl_compression compression = SRL_COMPRESSION_NONE;
    srl_gzip_frame frame;
    path->failed |= body == NULL;
    request.post_body = path->failed ? NULL : load->make_body(load, body, &compression);
    if (web->always_gzips && request.post_body != NULL && compression == SRL_COMPRESSION_NONE) {
        request.post_body = srl_gzip_frame_init(&frame, request.post_body);
        compression = SRL_COMPRESSION_GZIP;
    }
    request.timeout_ms = srl_reply_timeout_ms(&web->settings);
    srl_web_send(connection, request, compression, path, reply);
}

srload_error *srl_web_reply_error(const srl_web *web, const srl_reply *reply, const char *cause)
{
    return reply->problem != NULL
               ? srl_error_copy(reply->problem)
               : srl_error_new(cause, "%s answered HTTP %ld \"%s\"",
                               srl_address_show(&reply->from).text, reply->status,
                               srl_web_quote(web, srl_reply_summary(reply)).text);
}

srload_status srl_web_fail(const srl_web *web, const srl_reply *reply, srload_error **err)
{
    bool is_denied = reply->problem == NULL && (reply->status == 401 || reply->status == 403);
    srload_error *error =
        srl_web_reply_error(web, reply, is_denied ? "access_denied" : "unavailable");
    srload_status status = srl_error_is_nomem(error) ? SRLOAD_ERR_NOMEM
                           : is_denied               ? SRLOAD_ERR_AUTH
                                                     : SRLOAD_ERR_CONNECT;
    srl_error_give(err, error);
    return status;
}

bool srl_web_retry_if_transient(const srl_web *web, const srl_reply *reply,
                                const srl_row_load *load, srl_row_list rows, srl_verdict *verdict)
{
    long status = reply->problem == NULL ? reply->status : 0;
    /* A success cannot be true if the server never took the whole body. */
    bool is_cut = status / 100 == 2 && !reply->body_sent;
    if (status != 0 && status != 408 && status != 429 && status < 500 && !is_cut) {
        return false;
    }
    bool is_busy = status == 429 || status == 503;
    /* Some proxies answer 503 when they have lost a request that they had passed on. */
    bool is_declined =
        status == 408 || status == 429 || (is_busy && reply->retry_after_seconds > 0);
    if (reply->body_sent && !is_declined) {
        srl_mark_rows(load, rows, SRL_ROW_MAYBE_WRITTEN);
        verdict->body_sent = true;
        verdict->has_arrived = status == 500; /* Any other status may be a proxy's. */
    }
    verdict->rest_ms = 1000 * SRL_MIN(reply->retry_after_seconds, REST_MAX_SECONDS);
    verdict->is_unlisted = is_cut || srl_error_is(reply->problem, SRL_ERROR_REPLY_TOO_LARGE);
    srl_verdict_stop(verdict, is_busy ? SRL_VERDICT_OVERLOADED : SRL_VERDICT_RETRY,
                     srl_web_reply_error(web, reply, is_busy ? "overloaded" : "unavailable"));
    return true;
}

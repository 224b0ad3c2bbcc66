#include "net/transfer.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/text/text.h"
#include "net/curl_options.h"

enum {
    UPLOAD_BUFFER_BYTES = 256 << 10,

    /* Recent releases of libcurl wait at most this long for 100 Continue, and then send unasked. */
    LIBCURL_CONTINUE_MAX_MS = 65535,
    CONTINUE_MAX_MS = 60000,
};

typedef struct transfer {
    srl_http *http;
    const srl_request *request;
    srl_reply *reply;
    size_t sent_bytes;
    size_t received_bytes; /* This counts the headers too. */
    bool has_go_ahead;
    bool is_too_large;
    bool is_late;
    int64_t limit_ms; /* This is the limit that applies now. */
    char curl_error[CURL_ERROR_SIZE];
} transfer;

static void start_curl(void)
{
    /* This is never undone, since the host may use libcurl too. A failure shows in the handles. */
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

srload_status srl_http_new(srl_http **out, srload_error **err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);

    srl_http *http = srl_alloc(1, sizeof *http);
    if (http == NULL || (http->multi = curl_multi_init()) == NULL ||
        (http->easy = curl_easy_init()) == NULL) {
        srl_http_free(http);
        return srl_fail_nomem(err);
    }

    /* The default keeps four connections, which is fewer than most clusters have nodes. */
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, 16L);
    *out = http;
    return SRLOAD_OK;
}

void srl_http_free(srl_http *http)
{
    if (http != NULL) {
        curl_easy_cleanup(http->easy);
        curl_multi_cleanup(http->multi);
        srl_free(http);
    }
}

void srl_http_bind(srl_http *http, srl_routes *routes, int64_t deadline_ms)
{
    http->routes = routes;
    http->deadline_ms = deadline_ms;
    atomic_store(&http->is_interrupted, false);
}

void srl_http_interrupt(srl_http *http)
{
    atomic_store(&http->is_interrupted, true);
    curl_multi_wakeup(http->multi);
}

static srl_source *body_of(const srl_request *request)
{
    return request->put_body != NULL ? request->put_body : request->post_body;
}

static size_t on_read(char *out, size_t size, size_t count, void *context)
{
    transfer *self = context;
    srl_source *body = body_of(self->request);
    size_t taken = body->size > 0 ? body->read(body, out, size * count) : 0;
    self->sent_bytes += taken;
    self->reply->body_sent =
        body->size == SRL_HTTP_SIZE_UNKNOWN ? taken == 0 : self->sent_bytes == body->size;
    return taken > 0 || self->reply->body_sent ? taken : CURL_READFUNC_ABORT;
}

static bool is_body_unsent(const transfer *self)
{
    return body_of(self->request) != NULL && !self->reply->body_sent;
}

static bool admit(transfer *self, size_t size)
{
    self->received_bytes += size;
    self->is_too_large = self->received_bytes > self->request->reply_max_bytes;
    return !self->is_too_large;
}

static size_t on_header(char *line, size_t size, size_t count, void *context)
{
    transfer *self = context;
    if (srl_span_trim((srl_span){line, size * count}).size == 0) {
        long status = 0;
        curl_easy_getinfo(self->http->easy, CURLINFO_RESPONSE_CODE, &status);
        self->has_go_ahead |= status == 100;
        self->reply->status = status >= 200 ? status : 0;

        /* The server would take the next request on this connection for the missing body. */
        if (status >= 200 && is_body_unsent(self)) {
            curl_easy_setopt(self->http->easy, CURLOPT_FORBID_REUSE, 1L);
        }
    }
    return admit(self, size * count) ? size * count : 0;
}

static size_t on_write(char *data, size_t size, size_t count, void *context)
{
    transfer *self = context;
    srl_buf_put(&self->reply->body, data, size * count);
    return admit(self, size * count) && !self->reply->body.failed ? size * count : 0;
}

static void set_request_options(CURL *easy, transfer *self)
{
    const srl_request *request = self->request;
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, self->curl_error);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_write);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)request->closes_connection);
    if (request->post_text != NULL) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->post_text);
    }
    if (body_of(request) != NULL) {
        bool is_put = request->put_body != NULL;
        size_t size = body_of(request)->size;
        curl_easy_setopt(easy, is_put ? CURLOPT_UPLOAD : CURLOPT_POST, 1L);
        curl_easy_setopt(easy, is_put ? CURLOPT_INFILESIZE_LARGE : CURLOPT_POSTFIELDSIZE_LARGE,
                         size == SRL_HTTP_SIZE_UNKNOWN ? -1 : (curl_off_t)size);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
        curl_easy_setopt(easy, CURLOPT_READDATA, self);
        curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)UPLOAD_BUFFER_BYTES);

        /* libcurl would send the body unasked after a second. run() keeps the real limit. */
        curl_easy_setopt(easy, CURLOPT_EXPECT_100_TIMEOUT_MS, (long)LIBCURL_CONTINUE_MAX_MS);
    }
}

static void free_headers(struct curl_slist *headers)
{
    for (struct curl_slist *header = headers; header != NULL; header = header->next) {
        explicit_bzero(header->data, strlen(header->data));
    }
    curl_slist_free_all(headers);
}

static bool make_headers(const transfer *self, const srl_target *target,
                         struct curl_slist **headers)
{
    const srl_request *request = self->request;
    const char *credentials = target->gets_credentials ? self->http->routes->credentials : NULL;
    srl_buf lines = {0};
    srl_buf_printf(&lines, "%sExpect:%s\n%s%s", request->headers != NULL ? request->headers : "",
                   request->put_body != NULL ? " 100-continue" : "",
                   credentials != NULL ? "Authorization: Basic " : "",
                   credentials != NULL ? credentials : "");
    char *text = srl_buf_take(&lines);
    size_t size = text != NULL ? strlen(text) : 0;
    bool is_whole = text != NULL;
    char *rest = NULL;
    for (char *line = is_whole ? strtok_r(text, "\n", &rest) : NULL; line != NULL && is_whole;
         line = strtok_r(NULL, "\n", &rest)) {
        struct curl_slist *longer = curl_slist_append(*headers, line);
        is_whole = longer != NULL;
        *headers = is_whole ? longer : *headers;
    }
    if (text != NULL) {
        explicit_bzero(text, size);
        srl_free(text);
    }
    return is_whole;
}

static bool has_whole_reply(const transfer *self)
{
    curl_off_t announced = -1;
    curl_easy_getinfo(self->http->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    return self->reply->status != 0 && !self->is_too_large &&
           announced == (curl_off_t)self->reply->body.size;
}

/* A server that never asks for the body gets less time than a whole load would. */
static int64_t current_limit_ms(const transfer *self)
{
    int64_t question_ms = 2 * self->http->routes->options.connect_timeout_ms;
    int64_t whole_ms = self->request->timeout_ms != 0 ? self->request->timeout_ms : question_ms;
    int64_t continue_ms = SRL_MIN(SRL_MAX(question_ms, whole_ms / 4), CONTINUE_MAX_MS);
    return self->has_go_ahead || self->request->put_body == NULL ? whole_ms
                                                                 : SRL_MIN(whole_ms, continue_ms);
}

static CURLcode run(transfer *self)
{
    srl_http *http = self->http;
    int64_t start_ms = srl_now_ms();
    while (!atomic_load(&http->is_interrupted) && !srl_interrupt_poll()) {
        int count;
        if (curl_multi_perform(http->multi, &count) != CURLM_OK) {
            return CURLE_OUT_OF_MEMORY;
        }
        const CURLMsg *done = curl_multi_info_read(http->multi, &count);
        if (done != NULL) {
            return done->data.result;
        }
        if (self->request->put_body != NULL && is_body_unsent(self) && self->reply->status == 200 &&
            has_whole_reply(self)) {
            /* The server refused early, and libcurl may still be waiting to send. */
            return CURLE_OK;
        }
        self->limit_ms = SRL_MIN(current_limit_ms(self), SRL_MAX(http->deadline_ms - start_ms, 0));
        int64_t left_ms = start_ms + self->limit_ms - srl_now_ms();
        if (left_ms <= 0) {
            self->is_late = true;
            return CURLE_OPERATION_TIMEDOUT;
        }
        curl_multi_poll(http->multi, NULL, 0, (int)srl_interrupt_limit_ms(SRL_MIN(left_ms, 1000)),
                        NULL);
    }
    return CURLE_ABORTED_BY_CALLBACK;
}

static srload_error *describe(const transfer *self, CURLcode code)
{
    srl_address_text address = srl_address_show(&self->reply->from);
    const char *detail = self->curl_error[0] != '\0' ? self->curl_error : curl_easy_strerror(code);
    double ready_seconds = 0;
    curl_easy_getinfo(self->http->easy, CURLINFO_PRETRANSFER_TIME, &ready_seconds);

    if (self->reply->body.failed) {
        return srl_error_nomem();
    }
    if (self->is_too_large) {
        return srl_error_new("reply_too_large",
                             "the reply of %s is larger than the limit of %zu bytes", address.text,
                             self->request->reply_max_bytes);
    }
    if (self->is_late && ready_seconds > 0) {
        return srl_error_new("no_reply", "%s did not answer within %" PRId64 " ms", address.text,
                             self->limit_ms);
    }
    switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
        return srl_error_new("interrupted", "%s had not answered yet", address.text);
    case CURLE_OUT_OF_MEMORY:
        return srl_error_nomem();
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
        return srl_error_new("unreachable", "cannot connect to %s%s: %s", address.text,
                             self->http->routes->options.proxy != NULL ? " by the proxy" : "",
                             detail);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return srl_error_new(
            "tls", "TLS with %s failed: %s; check the scheme in url, tls_ca_file and tls_cert_file",
            address.text, detail);
    default:
        return srl_error_new("no_reply", "the connection to %s broke: %s", address.text, detail);
    }
}

bool srl_transfer(srl_http *http, const srl_target *target, const srl_request *request,
                  srl_reply *reply)
{
    transfer self = {.http = http, .request = request, .reply = reply};
    CURL *easy = http->easy;
    reply->from = target->address;
    srl_source *body = body_of(request);
    if (body != NULL && body->size > 0) {
        body->rewind(body);
    }
    curl_easy_reset(easy);
    srl_curl_set_connection_options(easy, &http->routes->options);
    set_request_options(easy, &self);
    curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, (long)target->only_connects);

    srl_buf url = {0};
    srl_buf_printf(&url, "%s%s", srl_address_show(&target->address).text, target->path);
    struct curl_slist *headers = NULL;
    CURLcode code = CURLE_OUT_OF_MEMORY;
    if (!url.failed && make_headers(&self, target, &headers) &&
        curl_easy_setopt(easy, CURLOPT_URL, srl_buf_text(&url)) == CURLE_OK &&
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers) == CURLE_OK &&
        curl_multi_add_handle(http->multi, easy) == CURLM_OK) {
        code = run(&self);
        curl_multi_remove_handle(http->multi, easy);
    }

    double ready_seconds = 0;
    curl_easy_getinfo(easy, CURLINFO_PRETRANSFER_TIME, &ready_seconds);
    reply->body_sent |= body == NULL && (request->post_text != NULL || request->method != NULL) &&
                        ready_seconds > 0;

    /* A server that answers early and hangs up fails the upload, but its answer stands. */
    if (code != CURLE_OK && !has_whole_reply(&self)) {
        reply->problem = describe(&self, code);
    }
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &retry_after);
    reply->retry_after_seconds = retry_after;
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, NULL);
    free_headers(headers);
    srl_buf_free(&url);
    return self.has_go_ahead || (request->post_body != NULL && reply->body_sent);
}

const char *srl_transfer_location(const srl_http *http)
{
    char *location = NULL;
    curl_easy_getinfo(http->easy, CURLINFO_REDIRECT_URL, &location);
    return location;
}

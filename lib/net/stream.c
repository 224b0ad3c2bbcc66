#include "net/stream.h"

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "net/curl_options.h"
#include "net/transfer.h"

struct srl_stream {
    srl_http *http;
    srl_routes *routes;
    size_t endpoint;
    CURL *easy;
    int64_t end_ms;  /* The connection, or the current request, must be done by then. */
    srl_span unread; /* This part of `received` has not been taken yet. */
    char received[16 << 10];
};

/* The next stream starts with another endpoint. */
static srload_status fail(const srl_stream *self, const char *cause, const char *problem,
                          srload_error **err)
{
    const srl_addresses *endpoints = &self->routes->endpoints;
    const srl_address *address = &endpoints->items[self->endpoint];
    atomic_store(&self->routes->preferred, (self->endpoint + 1) % endpoints->count);
    return srl_fail(err, SRLOAD_ERR_CONNECT, cause, "%s:%d: %s", address->host, address->port,
                    problem);
}

static srload_status fail_with_code(const srl_stream *self, const char *cause, CURLcode code,
                                    srload_error **err)
{
    return code == CURLE_OUT_OF_MEMORY ? srl_fail_nomem(err)
                                       : fail(self, cause, curl_easy_strerror(code), err);
}

static bool is_interrupted(const srl_stream *self)
{
    return srl_http_is_interrupted(self->http) || srl_interrupt_poll();
}

static void allow_time(srl_stream *self, int64_t duration_ms)
{
    self->end_ms = SRL_MIN(srl_now_ms() + duration_ms, self->http->deadline_ms);
}

/* Waits a while for these events of the socket or, with none, for libcurl to get on. */
static srload_status wait_for(const srl_stream *self, short events, srload_error **err)
{
    int64_t left_ms = self->end_ms - srl_now_ms();
    if (is_interrupted(self)) {
        return srl_fail(err, SRLOAD_ERR_CONNECT, "interrupted", "it had not answered yet");
    }
    if (left_ms <= 0) {
        return fail(self, events != 0 ? "no_reply" : "unreachable", "no answer in time", err);
    }
    struct curl_waitfd watched = {.fd = CURL_SOCKET_BAD, .events = events};
    if (events != 0) {
        curl_easy_getinfo(self->easy, CURLINFO_ACTIVESOCKET, &watched.fd);
    }
    curl_multi_poll(self->http->multi, &watched, events != 0,
                    (int)srl_interrupt_limit_ms(SRL_MIN(left_ms, 1000)), NULL);
    return SRLOAD_OK;
}

static void disconnect(srl_stream *self)
{
    if (self->easy != NULL) {
        curl_multi_remove_handle(self->http->multi, self->easy);
        curl_easy_cleanup(self->easy);
        self->easy = NULL;
    }
}

static srload_status connect_to_endpoint(srl_stream *self, srload_error **err)
{
    CURLM *multi = self->http->multi;
    srl_address_text url = srl_address_show(&self->routes->endpoints.items[self->endpoint]);
    disconnect(self);
    if ((self->easy = curl_easy_init()) == NULL) {
        return srl_fail_nomem(err);
    }
    srl_curl_set_connection_options(self->easy, &self->routes->options);
    curl_easy_setopt(self->easy, CURLOPT_CONNECT_ONLY, 1L);
    if (curl_easy_setopt(self->easy, CURLOPT_URL, url.text) != CURLE_OK ||
        curl_multi_add_handle(multi, self->easy) != CURLM_OK) {
        return srl_fail_nomem(err);
    }
    allow_time(self, self->routes->options.connect_timeout_ms);
    for (int count; curl_multi_perform(multi, &count) == CURLM_OK;) {
        const CURLMsg *done = curl_multi_info_read(multi, &count);
        if (done != NULL) {
            CURLcode code = done->data.result;
            return code == CURLE_OK ? SRLOAD_OK : fail_with_code(self, "unreachable", code, err);
        }
        SRL_TRY(wait_for(self, 0, err));
    }
    return srl_fail_nomem(err);
}

srload_status srl_stream_open(srl_http *http, srl_routes *routes, srl_stream **out,
                              srload_error **err)
{
    srl_stream *self = *out = srl_alloc(1, sizeof *self);
    if (self == NULL) {
        return srl_fail_nomem(err);
    }
    self->http = http;
    self->routes = routes;
    size_t first = atomic_load(&routes->preferred);
    size_t count = routes->endpoints.count;
    for (size_t tried = 0;; tried++) {
        srload_error *problem = NULL;
        self->endpoint = (first + tried) % count;
        srload_status status = connect_to_endpoint(self, &problem);
        if (status == SRLOAD_OK) {
            return SRLOAD_OK;
        }
        if (tried + 1 == count || !srl_error_is(problem, SRL_ERROR_UNREACHABLE)) {
            srl_error_give(err, problem);
            return status;
        }
        srload_error_free(problem);
    }
}

void srl_stream_close(srl_stream *stream)
{
    if (stream != NULL) {
        disconnect(stream);
        srl_free(stream);
    }
}

srload_status srl_stream_send(srl_stream *stream, srl_span request, srload_error **err)
{
    allow_time(stream, 2 * stream->routes->options.connect_timeout_ms);
    while (request.size > 0) {
        size_t size = 0;
        SRL_TRY(wait_for(stream, CURL_WAIT_POLLOUT, err));
        CURLcode code = curl_easy_send(stream->easy, request.data, request.size, &size);
        if (code != CURLE_OK && code != CURLE_AGAIN) {
            return fail_with_code(stream, "no_reply", code, err);
        }
        request = (srl_span){request.data + size, request.size - size};
    }
    return SRLOAD_OK;
}

static srload_status receive_more(srl_stream *self, srload_error **err)
{
    size_t size = 0;
    SRL_TRY(wait_for(self, CURL_WAIT_POLLIN, err));
    CURLcode code = curl_easy_recv(self->easy, self->received, sizeof self->received, &size);
    if (code != CURLE_OK) {
        return code == CURLE_AGAIN ? SRLOAD_OK : fail_with_code(self, "no_reply", code, err);
    }
    self->unread = (srl_span){self->received, size};
    return size > 0 ? SRLOAD_OK : fail(self, "no_reply", "it closed the connection", err);
}

srload_status srl_stream_receive(srl_stream *stream, char *out, size_t size, srload_error **err)
{
    srl_span *unread = &stream->unread;
    while (size > 0) {
        if (unread->size == 0) {
            SRL_TRY(receive_more(stream, err));
            continue;
        }
        size_t taken = SRL_MIN(size, unread->size);
        out = mempcpy(out, unread->data, taken);
        size -= taken;
        *unread = (srl_span){unread->data + taken, unread->size - taken};
    }
    return SRLOAD_OK;
}

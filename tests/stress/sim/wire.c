/* Linked in place of lib/net/transfer.c: hands each request to the model server. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "net/transfer.h"
#include "stress/sim/fibers.h"
#include "stress/sim/server.h"

typedef struct connection {
    srl_http http;
    exchange exchange;
    const srl_request *request;
    srl_reply *reply;
    int64_t limit_ms;
    bool has_go_ahead;
} connection;

static connection *connection_of(exchange *request)
{
    return (connection *)((char *)request - offsetof(connection, exchange));
}

srload_status srl_http_new(srl_http **out, srload_error **err)
{
    connection *made = calloc(1, sizeof *made);
    *out = (srl_http *)made;
    return *out != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_http_free(srl_http *http)
{
    free(http);
}

void srl_http_bind(srl_http *http, srl_routes *routes, int64_t deadline_ms)
{
    http->routes = routes;
    http->deadline_ms = deadline_ms;
    http->is_interrupted = false;
}

void srl_http_interrupt(srl_http *http)
{
    http->is_interrupted = true;
    wake_all(http);
}

bool client_stays_until(exchange *request, int64_t until_ms)
{
    connection *self = connection_of(request);
    if (!self->http.is_interrupted) {
        fiber_wait(&self->http, SRL_MIN(until_ms, self->limit_ms));
    }
    return !self->http.is_interrupted && now_ms >= until_ms;
}

static srl_source *body_of(const connection *self)
{
    return self->request->put_body != NULL ? self->request->put_body : self->request->post_body;
}

static const char *read_body(connection *self, size_t wanted)
{
    static char text[ROWS_MAX * 64];
    srl_source *body = body_of(self);
    promise(body->size < sizeof text, "a body is larger than all the rows");
    self->has_go_ahead = body == self->request->put_body;
    body->rewind(body);
    size_t size = 0;
    for (size_t more = 1; size < wanted && more > 0; size += more) {
        more = body->read(body, text + size, wanted - size);
    }
    text[size] = '\0';
    self->reply->body_sent = size == body->size;
    trace("  body %s", text);
    return self->reply->body_sent ? text : NULL;
}

const char *take_body(exchange *request)
{
    connection *self = connection_of(request);
    return read_body(self, body_of(self)->size);
}

void take_part_of_body(exchange *request)
{
    connection *self = connection_of(request);
    read_body(self, body_of(self)->size / 2);
}

static srload_error *describe_silence(const connection *self)
{
    if (self->http.is_interrupted) {
        tally("sink: request interrupted");
        return srl_error_new("interrupted", "the server had not answered yet");
    }
    return self->exchange.is_refused  ? srl_error_new("unreachable", "cannot connect")
           : now_ms >= self->limit_ms ? srl_error_new("no_reply", "no answer in time")
                                      : srl_error_new("no_reply", "the connection broke");
}

bool srl_transfer(srl_http *http, const srl_target *target, const srl_request *request,
                  srl_reply *reply)
{
    connection *self = (connection *)http;
    int64_t timeout_ms = request->timeout_ms != 0 ? request->timeout_ms
                                                  : 2 * http->routes->options.connect_timeout_ms;
    self->limit_ms = now_ms + SRL_MIN(timeout_ms, http->deadline_ms - srl_now_ms());
    self->request = request;
    self->reply = reply;
    self->has_go_ahead = false;
    exchange *asked = &self->exchange;
    *asked = (exchange){.port = target->address.port,
                        .path = target->only_connects ? "" : target->path,
                        .text = request->post_text,
                        .headers = request->headers != NULL ? request->headers : ""};
    reply->from = target->address;

    serve_request(asked);

    reply->status = asked->status;
    reply->retry_after_seconds = asked->retry_after_seconds;
    srl_buf_put_text(&reply->body, asked->reply);
    if (asked->status == 0) {
        reply->problem = describe_silence(self);
    }
    trace("  node %d answers %d %s", asked->port, asked->status,
          asked->status != 0 ? asked->reply : reply->problem->message);
    return self->has_go_ahead || (request->post_body != NULL && reply->body_sent);
}

const char *srl_transfer_location(const srl_http *http)
{
    return ((const connection *)http)->exchange.reply;
}

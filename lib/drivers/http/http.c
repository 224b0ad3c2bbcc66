/* The HTTP driver, which POSTs rows to any receiver: singly, as a JSON array, or as lines. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/crc32c.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "drivers/common/post.h"
#include "drivers/common/request_body.h"
#include "drivers/common/secret_values.h"
#include "drivers/common/web.h"
#include "format/standard_json.h"

#define FIELD_PREFIX "field."

enum {
    BODY_ROW,
    BODY_ARRAY,
    BODY_LINES
};

typedef struct receiver {
    srl_web web;
    int body;
    char *identity;
} receiver;

static const srl_option options[] = {
    {SRL_OPTION(receiver, body, CHOICE), .choices = "row|array|lines", .fallback = "row",
     .help = "What a request holds: one JSON object, or a batch as an array or as lines."},
    {.key = FIELD_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .secret_names = SRL_SECRET_NAMES,
     .help = "A string that each row gets as its field NAME, unless it has one."},
};

static const srl_option_table option_table = {"HTTP", options, SRL_COUNT(options)};

static const srl_reserved reserved_headers[] = {{"idempotency-key", "each request has its own"},
                                                {0}};

/* Splits the option url into its server, which the caller frees, and the rest. */
static srload_status split_url(const srload_config *config, char **server, srl_buf *path,
                               srload_error **err)
{
    srl_net_options given = {0};
    SRL_TRY(srl_options_read(&srl_net_option_table, config, &given, err));
    srl_span url = srl_span_trim(srl_span_of(given.url));
    const char *host = strstr(url.data, "://");
    if (host == NULL) {
        return srl_bad_option(err, "url must start with http:// or https://");
    }
    const char *rest = SRL_MIN(host + 3 + strcspn(host + 3, "/?#"), url.data + url.size);
    srl_span given_server = {url.data, (size_t)(rest - url.data)};
    if (strchr(rest, '@') != NULL && !srl_address_parse(given_server, &(srl_address){0})) {
        /* The server's part ends within a password, so no message may quote it. */
        return srl_bad_option(err, "url cannot hold credentials; set user and password");
    }
    srl_buf_put_text(path, *rest == '/' ? "" : "/");
    for (const char *at = rest; at < url.data + url.size; at++) {
        if (*at <= ' ' || *at > '~' || *at == '#') {
            return srl_bad_option(err, "in url, percent-encode spaces, '#' and what is not ASCII");
        }
        srl_buf_put_char(path, *at);
    }
    *server = srl_strndup(given_server.data, given_server.size);
    return *server != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static srload_status check_fields(const srload_config *config, srload_error **err)
{
    srl_setting field;
    for (size_t i = 0; srl_config_next(config, FIELD_PREFIX, &i, &field);) {
        SRL_TRY(srl_name_check(field.key, err));
        if (srl_utf8_valid_size(srl_span_of(field.value)) < strlen(field.value)) {
            return srl_bad_option(err, FIELD_PREFIX "%s must be UTF-8", field.key);
        }
    }
    return SRLOAD_OK;
}

static srload_status read_options(receiver *self, const srload_config *config,
                                  const srl_driver_settings *settings, srl_buf *path,
                                  srload_error **err)
{
    char *server = NULL;
    SRL_TRY(split_url(config, &server, path, err));
    srl_web_rules rules = {
        .headers = reserved_headers, .takes_content_type = true, .servers = server};
    srload_status status = srl_web_init(&self->web, config, settings, &rules, err);
    srl_wipe_free(server);
    SRL_TRY(status);
    SRL_TRY(srl_web_check_compression(&self->web, err));
    SRL_TRY(srl_options_read(&option_table, config, self, err));
    if (self->body == BODY_ROW &&
        (settings->fails_whole_batches || srl_config_has(config, "isolate_max_loads"))) {
        return srl_bad_option(err,
                              "on_bad_row and isolate_max_loads need body=array or body=lines");
    }
    return check_fields(config, err);
}

static void close_receiver(srl_destination *destination)
{
    receiver *self = (receiver *)destination;
    srl_web_free(&self->web);
    srl_free(self->identity);
    srl_free(self);
}

/* The probe only connects, since any request might have an effect. */
static srload_status probe(srl_connection *connection, srload_error **err)
{
    srl_reply reply;
    srl_web_send(connection, (srl_request){.only_connects = true}, SRL_COMPRESSION_NONE,
                 &(srl_buf){0}, &reply);
    srload_status status =
        reply.problem != NULL ? srl_web_fail(srl_web_of(connection), &reply, err) : SRLOAD_OK;
    srl_reply_free(&reply);
    return status;
}

static void put_row(const receiver *self, const srl_load *load, const srl_row_ref *row,
                    srl_request_body *body)
{
    srl_buf *out = &body->text;
    srl_span object = srl_span_trim(srl_row_text(row));
    srl_span members =
        srl_span_trim((srl_span){object.data + 1, object.size - SRL_MIN(object.size, 2)});
    srl_buf_put_char(out, '{');
    srl_request_body_borrow(body, members);
    bool has_member = members.size > 0;
    srl_setting field;
    for (size_t i = 0; srl_config_next(self->web.config, FIELD_PREFIX, &i, &field);) {
        if (srl_row_value(load, row, field.key).text.size == 0) {
            srl_buf_put_text(out, has_member ? "," : "");
            srl_json_put_string(out, srl_span_of(field.key));
            srl_buf_put_char(out, ':');
            srl_json_put_string(out, srl_span_of(field.value));
            has_member = true;
        }
    }
    srl_buf_put_text(out, self->body == BODY_LINES ? "}\n" : "}");
}

static void post(srl_connection *connection, const srl_row_load *load, srl_row_list rows,
                 srl_reply *reply)
{
    const receiver *self = srl_web_of(connection);
    srl_request_body body = {0};
    bool is_array = self->body == BODY_ARRAY;
    for (size_t i = 0; i < rows.count; i++) {
        srl_buf_put_text(&body.text, !is_array ? "" : i == 0 ? "[" : ",");
        put_row(self, &load->base, &rows.items[i], &body);
    }
    srl_buf_put_text(&body.text, is_array ? "]" : "");

    char headers[256];
    const char *type = self->web.has_content_type ? ""
                       : self->body == BODY_LINES ? "Content-Type: application/x-ndjson\n"
                                                  : "Content-Type: application/json\n";
    snprintf(headers, sizeof headers, "%sIdempotency-Key: %s-%u\n", type, load->base.label,
             (unsigned)rows.items[0].index);
    srl_buf path = {0};
    srl_buf_put_text(&path, self->web.path);
    srl_web_post(connection, &load->base, srl_request_body_finish(&body),
                 (srl_request){.headers = headers}, &path, reply);
    srl_request_body_free(&body);
    if (reply->status != 0) { /* The status counts even if the reply's body was cut. */
        srl_error_replace(&reply->problem, NULL);
    }
}

/*
 * Only the body of a 207 says which rows were stored, in a form of the receiver's own. To send them
 * again would double those, so all end in doubt.
 */
static bool doubt(const receiver *self, const srl_reply *reply, const srl_row_load *load,
                  srl_row_list rows, srl_verdict *verdict)
{
    srl_mark_rows(load, rows, SRL_ROW_MAYBE_WRITTEN);
    srload_error *reason = srl_web_reply_error(&self->web, reply, "bad_reply");
    return self->body == BODY_ROW ? srl_verdict_reject(verdict, rows.items[0].index, reason)
                                  : srl_verdict_stop(verdict, SRL_VERDICT_REFUSED, reason);
}

/* Records what the reply says of these rows, and returns whether the next request may go. */
static bool judge(const receiver *self, const srl_reply *reply, const srl_row_load *load,
                  srl_row_list rows, srl_verdict *verdict)
{
    const srl_web *web = &self->web;
    long status = reply->status;
    if (srl_web_retry_if_transient(web, reply, load, rows, verdict)) {
        return false;
    }
    if (status == 207) {
        return doubt(self, reply, load, rows, verdict);
    }
    if (status / 100 == 2) {
        srl_mark_rows(load, rows, SRL_ROW_WRITTEN);
        return true;
    }
    if (status == 409 && srl_row_state_of(load, &rows.items[0]) == SRL_ROW_MAYBE_WRITTEN) {
        verdict->is_unlisted = true; /* The receiver may still be at work on this key. */
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                                srl_web_reply_error(web, reply, "unavailable"));
    }
    if (status == 401 || status == 403 || status == 407) {
        /* Someone can repair a login. A 403 may be about this one request, so its wait ends. */
        verdict->is_unlisted = status == 403;
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                                srl_web_reply_error(web, reply, "access_denied"));
    }
    if (status != 400 && status != 409 && status != 413 && status != 422) {
        return srl_verdict_stop(verdict, SRL_VERDICT_REFUSED,
                                srl_web_reply_error(web, reply, "bad_request"));
    }
    srload_error *reason = srl_web_reply_error(web, reply, "bad_rows");
    verdict->is_too_large = status == 413;
    return self->body == BODY_ROW ? srl_verdict_reject(verdict, rows.items[0].index, reason)
                                  : srl_verdict_stop(verdict, SRL_VERDICT_BAD_ROWS, reason);
}

static srl_verdict send_rows(srl_connection *connection, const srl_row_load *load)
{
    const receiver *self = srl_web_of(connection);
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED};
    size_t step = self->body == BODY_ROW ? 1 : load->pending.count;
    bool can_continue = true;
    for (size_t i = 0; i < load->pending.count && can_continue; i += step) {
        srl_row_list rows = {load->pending.items + i, step};
        srl_reply reply;
        post(connection, load, rows, &reply);
        can_continue = judge(self, &reply, load, rows, &verdict);
        srl_reply_free(&reply);
    }
    return verdict;
}

static const srl_row_ops by_row = {.send = send_rows};

static srload_status open_receiver(const srload_config *config, const srl_driver_settings *settings,
                                   srl_store *out, srload_error **err)
{
    receiver *self = srl_alloc(1, sizeof *self);
    if ((out->destination = (srl_destination *)self) == NULL) {
        return srl_fail_nomem(err);
    }
    srl_buf text = {0};
    srload_status status = read_options(self, config, settings, &text, err);
    if (status == SRLOAD_OK && self->web.query[0] != '\0') {
        srl_buf_printf(&text, "%c%s", strchr(srl_buf_text(&text), '?') != NULL ? '&' : '?',
                       self->web.query + 1);
    }
    self->web.path = srl_buf_take(&text);
    SRL_TRY(status);
    if (self->web.path == NULL) {
        return srl_fail_nomem(err);
    }
    /* A webhook's path can be its secret, and the spool shows the start of this. */
    srl_buf_printf(&text, "/http/%s/%08x",
                   srl_address_show(&self->web.routes.endpoints.items[0]).text,
                   (unsigned)srl_crc32c(0, srl_span_of(self->web.path)));
    self->identity = srl_buf_take(&text);
    *out = (srl_store){
        .destination = out->destination,
        .connections = &srl_web_connections,
        .table = {.probe = probe},
        .by_row = &by_row,
        .capabilities = {.requests_may_be_late = true,
                         .may_reject_repeats = true,
                         .wants_every_change = true},
        .identity = self->identity,
    };
    return self->identity != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

const srl_driver srl_http_driver = {
    .option_tables = (const srl_option_table *const[]){&srl_target_option_table,
                                                       &srl_net_option_table, &option_table, NULL},
    .supported_options =
        (const char *const[]){"enable_upsert_delete", "header.", "proxy", "query.", "compression",
                              "max_in_flight", "on_bad_row", "isolate_max_loads", NULL},
    .row_format = &srl_standard_json_format,
    .defaults = (const char *const[][2]){{"batch_max_rows", "1000"},
                                         {"batch_max_bytes", "512KiB"},
                                         {"batch_interval_ms", "1000"},
                                         {NULL}},
    .guarantee = "`at_least_once`. A request that goes again has the same `Idempotency-Key`, by "
                 "which the receiver can drop it",
    .open = open_receiver,
    .close = close_receiver,
};

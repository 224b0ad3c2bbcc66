#include "drivers/common/web.h"

#include "base/alloc.h"
#include "base/text/text.h"

static srload_status check_key(const char *prefix, const char *name, const srl_reserved *reserved,
                               srload_error **err)
{
    if (!srl_text_is_made_of(name, "-_.")) {
        /* "Name: token=" is split at the wrong place, and has the secret in its name. */
        return srl_bad_option(err, "%s%.*s: its name has letters, digits, '-', '_' and '.'", prefix,
                              (int)strcspn(name, ": "), name);
    }
    return srl_reserved_check(reserved, prefix, name, err);
}

static srload_status put_headers(srl_web *web, const srl_reserved *reserved, srl_buf *out,
                                 srload_error **err)
{
    static const srl_reserved of_transport[] = {
        {"expect,host,connection,transfer-encoding,content-*", "the transport sets it"}, {0}};
    srl_setting header;
    for (size_t i = 0; srl_config_next(web->config, SRL_HEADER_PREFIX, &i, &header);) {
        SRL_TRY(check_key(SRL_HEADER_PREFIX, header.key, reserved, err));
        if (web->takes_content_type && srl_text_is(header.key, "content-type")) {
            web->has_content_type = true;
        } else {
            SRL_TRY(check_key(SRL_HEADER_PREFIX, header.key, of_transport, err));
        }
        if (srl_text_is(header.key, "authorization") && web->routes.credentials != NULL) {
            return srl_bad_option(
                err, "header.%s cannot be set: the transport sets it from user and password",
                header.key);
        }
        srl_span value = srl_span_trim(srl_span_of(header.value));
        if (value.size == 0 || !srl_span_is_one_line(value)) {
            return srl_bad_option(err, "header.%s must be one line of UTF-8 text", header.key);
        }
        srl_buf_printf(out, "%s: %.*s\n", header.key, (int)value.size, value.data);
    }
    return SRLOAD_OK;
}

static srload_status put_query(const srl_web *web, const srl_reserved *reserved, srl_buf *out,
                               srload_error **err)
{
    srl_setting parameter;
    for (size_t i = 0; srl_config_next(web->config, SRL_QUERY_PREFIX, &i, &parameter);) {
        SRL_TRY(check_key(SRL_QUERY_PREFIX, parameter.key, reserved, err));
        srl_buf_printf(out, "&%s=", parameter.key);
        srl_put_url_part(out, parameter.value);
    }
    return SRLOAD_OK;
}

srload_status srl_web_init(srl_web *web, const srload_config *config,
                           const srl_destination_needs *needs, const srl_web_rules *rules,
                           srload_error **err)
{
    web->config = config;
    web->needs = *needs;
    SRL_TRY(srl_routes_init(&web->routes, config, rules->default_port, err));
    srl_buf text = {0};
    srload_status status = put_headers(web, rules->headers, &text, err);
    web->headers = srl_buf_take(&text);
    SRL_TRY(status);
    status = put_query(web, rules->parameters, &text, err);
    web->query = srl_buf_take(&text);
    SRL_TRY(status);
    return web->headers != NULL && web->query != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_web_free(srl_web *web)
{
    srl_routes_free(&web->routes);
    srl_wipe_free(web->headers);
    srl_wipe_free(web->query);
    srl_wipe_free(web->path);
}

srload_status srl_web_link(srl_link **out, srload_error **err)
{
    srl_http *http;
    SRL_TRY(srl_http_new(&http, err));
    *out = (srl_link *)http;
    return SRLOAD_OK;
}

void srl_web_unlink(srl_link *link)
{
    srl_http_free((srl_http *)link);
}

void srl_web_bind(srl_link *link, srl_destination *destination, int64_t deadline_ms)
{
    srl_http_bind((srl_http *)link, &((srl_web *)destination)->routes, deadline_ms);
}

void srl_web_interrupt(srl_link *link)
{
    srl_http_interrupt((srl_http *)link);
}

void *srl_web_of(srl_link *link)
{
    return srl_http_routes((srl_http *)link);
}

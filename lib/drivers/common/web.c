#include "drivers/common/web.h"

#include "base/alloc.h"
#include "base/text/text.h"

static srload_status check_key(const char *prefix, const char *name, const srl_reserved *reserved,
                               srload_error **err)
{
    if (!srl_text_is_made_of(name, "-_.")) {
        /*
         * The name is cut short: a line such as "Name: token=" is split at the wrong place, and has
         * its secret in the name.
         */
        return srl_bad_option(err, "%s%.*s: its name has letters, digits, '-', '_' and '.'", prefix,
                              (int)strcspn(name, ": "), name);
    }
    return srl_reserved_check(reserved, prefix, name, err);
}

static srload_status put_headers(srl_web *web, const srl_web_rules *rules, srl_buf *out,
                                 srload_error **err)
{
    static const srl_reserved of_transport[] = {
        {"expect,host,connection,transfer-encoding,content-*", "the transport sets it"}, {0}};
    srl_setting header;
    for (size_t i = 0; srl_config_next(web->config, SRL_HEADER_PREFIX, &i, &header);) {
        SRL_TRY(check_key(SRL_HEADER_PREFIX, header.key, rules->headers, err));
        if (rules->takes_content_type && srl_text_is_nocase(header.key, "content-type")) {
            web->has_content_type = true;
        } else {
            SRL_TRY(check_key(SRL_HEADER_PREFIX, header.key, of_transport, err));
        }
        if (srl_text_is_nocase(header.key, "authorization") && web->routes.credentials != NULL) {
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

static void put_parameter(srl_buf *out, const char *name, const char *value)
{
    srl_buf_printf(out, "&%s=", name);
    srl_put_url_part(out, value);
}

/*
 * `user` is NULL unless it goes in a parameter, which then overrides the user's own of that name.
 */
static srload_status put_query(const srl_web *web, const srl_web_rules *rules, const char *user,
                               srl_buf *out, srload_error **err)
{
    srl_setting parameter;
    for (size_t i = 0; srl_config_next(web->config, SRL_QUERY_PREFIX, &i, &parameter);) {
        SRL_TRY(check_key(SRL_QUERY_PREFIX, parameter.key, rules->parameters, err));
        if (user == NULL || !srl_text_is_nocase(parameter.key, rules->user_parameter)) {
            put_parameter(out, parameter.key, parameter.value);
        }
    }
    if (user != NULL) {
        put_parameter(out, rules->user_parameter, user);
    }
    return SRLOAD_OK;
}

srload_status srl_web_init(srl_web *web, const srload_config *config,
                           const srl_driver_settings *settings, const srl_web_rules *rules,
                           srload_error **err)
{
    web->config = config;
    web->settings = *settings;
    srl_net_options net = {0};
    SRL_TRY(srl_options_read(&srl_net_option_table, config, &net, err));
    const char *user_in_query = NULL;
    if (rules->user_parameter != NULL) {
        user_in_query = net.user;
        net.user = NULL;
    }
    const char *servers = rules->servers != NULL ? rules->servers : net.url;
    SRL_TRY(srl_routes_init(&web->routes, &net, servers, rules->default_port, err));
    srl_buf text = {0};
    srload_status status = put_headers(web, rules, &text, err);
    web->headers = srl_buf_take(&text);
    SRL_TRY(status);
    status = put_query(web, rules, user_in_query, &text, err);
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

static srload_status create_connection(srl_connection **out, srload_error **err)
{
    srl_http *http;
    SRL_TRY(srl_http_new(&http, err));
    *out = (srl_connection *)http;
    return SRLOAD_OK;
}

static void destroy_connection(srl_connection *connection)
{
    srl_http_free((srl_http *)connection);
}

static void bind_connection(srl_connection *connection, srl_destination *destination,
                            int64_t deadline_ms)
{
    srl_http_bind((srl_http *)connection, &((srl_web *)destination)->routes, deadline_ms);
}

static void interrupt(srl_connection *connection)
{
    srl_http_interrupt((srl_http *)connection);
}

const srl_connection_ops srl_web_connections = {
    .create = create_connection,
    .destroy = destroy_connection,
    .bind = bind_connection,
    .interrupt = interrupt,
};

void *srl_web_of(srl_connection *connection)
{
    return srl_http_routes((srl_http *)connection);
}

#include "net/routes.h"

#include <curl/curl.h>
#include <errno.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"

static srload_status add_address(srl_addresses *list, const char *option, srl_span text,
                                 srload_error **err)
{
    srl_address *address = srl_push(&list->items, &list->count, sizeof *address);
    if (address == NULL) {
        return srl_fail_nomem(err);
    }
    if (!srl_address_parse(srl_span_trim(text), address)) {
        return srl_bad_option(err, "%s: \"%s\" is not of the form [http[s]://]host[:port]", option,
                              srl_excerpt_of(text).text);
    }
    return SRLOAD_OK;
}

static srload_status add_pair(srl_routes *routes, srl_span pair, srload_error **err)
{
    const char *equals = memchr(pair.data, '=', pair.size);
    if (equals == NULL) {
        return srl_bad_option(err, "redirect_map: \"%s\" is not of the form from=to",
                              srl_excerpt_of(pair).text);
    }
    size_t size = (size_t)(equals - pair.data);
    SRL_TRY(add_address(&routes->map_from, "redirect_map", (srl_span){pair.data, size}, err));
    return add_address(&routes->map_to, "redirect_map",
                       (srl_span){equals + 1, pair.size - size - 1}, err);
}

static srload_status read_list(srl_routes *routes, srl_addresses *list, const char *option,
                               const char *text, srload_error **err)
{
    srl_span rest = srl_span_of(text != NULL ? text : "");

    /* This is refused first, before any part of the text can be quoted in a message. */
    if (memchr(rest.data, '@', rest.size) != NULL) {
        return srl_bad_option(err, "%s cannot hold credentials; set user and password", option);
    }
    for (srl_span item; srl_next_item(&rest, ',', &item);) {
        SRL_TRY(list == &routes->map_from ? add_pair(routes, item, err)
                                          : add_address(list, option, item, err));
    }
    return text == NULL || list->count > 0 ? SRLOAD_OK
                                           : srl_bad_option(err, "%s names no address", option);
}

static srload_status complete_endpoints(srl_routes *routes, int default_port, srload_error **err)
{
    for (size_t i = 0; i < routes->endpoints.count; i++) {
        srl_address *endpoint = &routes->endpoints.items[i];
        if (endpoint->host[0] == '\0') {
            return srl_bad_option(err, "url needs a host, not *");
        }
        int port = endpoint->scheme[0] == '\0'       ? default_port
                   : srl_address_is_secure(endpoint) ? 443
                                                     : 80;
        srl_address whole = {.scheme = "http", .port = port};
        srl_address_overlay(&whole, endpoint);
        *endpoint = whole;
    }
    return SRLOAD_OK;
}

static srload_status encode_credentials(srl_routes *routes, srload_error **err)
{
    const char *user = routes->options.user != NULL ? routes->options.user : "";
    const char *password = routes->options.password != NULL ? routes->options.password : "";
    if (user[0] == '\0' && password[0] == '\0') {
        return SRLOAD_OK;
    }
    if (strchr(user, ':') != NULL) {
        return srl_bad_option(err, "user cannot hold a colon: the server would end the name there");
    }
    srl_buf pair = {0};
    srl_buf encoded = {0};
    srl_buf_printf(&pair, "%s:%s", user, password);
    srl_put_base64(&encoded, srl_buf_span(&pair));
    encoded.failed |= pair.failed;
    srl_wipe_free(srl_buf_take(&pair));
    routes->credentials = srl_buf_take(&encoded);
    return routes->credentials != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static srload_status check_file(const char *option, const char *path, srload_error **err)
{
    if (path != NULL && access(path, R_OK) != 0) {
        return srl_fail(err, SRLOAD_ERR_IO, "io", "%s: cannot read %s: %s", option, path,
                        srl_describe_errno(errno).text);
    }
    return SRLOAD_OK;
}

/* libcurl would quote a malformed proxy, password and all, in each of its errors. */
static srload_status check_proxy(const char *proxy, srload_error **err)
{
    if (proxy == NULL) {
        return SRLOAD_OK;
    }
    CURLU *url = curl_url();
    if (url == NULL) {
        return srl_fail_nomem(err);
    }
    char *scheme = NULL;
    bool is_valid = curl_url_set(url, CURLUPART_URL, proxy,
                                 CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
                    curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK;
    static const char *const schemes[] = {"http",    "https",  "socks4",
                                          "socks4a", "socks5", "socks5h"};
    bool is_known = false;
    for (size_t i = 0; is_valid && i < SRL_COUNT(schemes); i++) {
        is_known |= srl_text_is_nocase(scheme, schemes[i]);
    }
    curl_free(scheme);
    curl_url_cleanup(url);
    return is_known ? SRLOAD_OK : srl_bad_option(err, "proxy is not an http, https or socks URL");
}

srload_status srl_routes_init(srl_routes *routes, const srl_net_options *options,
                              const char *servers, int default_port, srload_error **err)
{
    routes->options = *options;
    SRL_TRY(read_list(routes, &routes->endpoints, "url", servers, err));
    SRL_TRY(complete_endpoints(routes, default_port, err));
    SRL_TRY(read_list(routes, &routes->map_from, "redirect_map", options->redirect_map, err));
    SRL_TRY(read_list(routes, &routes->allowed, "redirect_hosts", options->redirect_hosts, err));
    SRL_TRY(check_proxy(options->proxy, err));
    SRL_TRY(check_file("tls_ca_file", options->tls_ca_file, err));
    SRL_TRY(check_file("tls_cert_file", options->tls_cert_file, err));
    SRL_TRY(check_file("tls_key_file", options->tls_key_file, err));
    return encode_credentials(routes, err);
}

void srl_routes_free(srl_routes *routes)
{
    srl_free(routes->endpoints.items);
    srl_free(routes->map_from.items);
    srl_free(routes->map_to.items);
    srl_free(routes->allowed.items);
    srl_wipe_free(routes->credentials);
}

bool srl_addresses_have(const srl_addresses *patterns, const srl_address *address)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (srl_address_matches(address, &patterns->items[i])) {
            return true;
        }
    }
    return false;
}

bool srl_routes_has_endpoint(const srl_routes *routes, const srl_address *address)
{
    return srl_addresses_have(&routes->endpoints, address);
}

/*
 * A bare * does not apply to the leader: it stands for the nodes that take loads, and a question
 * sent there would never reach the leader.
 */
void srl_routes_map(const srl_routes *routes, bool is_leader, srl_address *address)
{
    for (size_t i = 0; i < routes->map_from.count; i++) {
        const srl_address *from = &routes->map_from.items[i];
        bool is_bare = from->host[0] == '\0' && from->port == 0;
        if (!(is_leader && is_bare) && srl_address_matches(address, from)) {
            srl_address_overlay(address, &routes->map_to.items[i]);
            return;
        }
    }
}

srload_status srl_routes_admit(const srl_routes *routes, const srl_address *from, bool is_leader,
                               srl_address *to, srload_error **err)
{
    srl_routes_map(routes, is_leader, to);
    return srl_routes_allow(routes, from, to, err);
}

srload_status srl_routes_allow(const srl_routes *routes, const srl_address *from,
                               const srl_address *to, srload_error **err)
{
    const char *problem = NULL;
    if (routes->allowed.count > 0 && !srl_addresses_have(&routes->allowed, to) &&
        !srl_routes_has_endpoint(routes, to)) {
        problem = "is not in redirect_hosts";
    } else if (srl_address_is_secure(from) && !srl_address_is_secure(to) &&
               !routes->options.allow_insecure_redirect) {
        problem = "would get the password unencrypted; point redirect_map at an https:// address, "
                  "or set allow_insecure_redirect=true";
    }
    return problem == NULL ? SRLOAD_OK
                           : srl_fail(err, SRLOAD_ERR_CONNECT, "redirect_refused",
                                      "%s redirects to %s, which %s", srl_address_show(from).text,
                                      srl_address_show(to).text, problem);
}

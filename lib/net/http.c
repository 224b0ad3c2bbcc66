/* Redirects are followed here, because libcurl drops the credentials when the port changes. */
#include "net/http.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "net/transfer.h"

enum {
    REDIRECTS_MAX = 5
};

void srl_reply_free(srl_reply *reply)
{
    srload_error_free(reply->problem);
    srl_buf_free(&reply->body);
    *reply = (srl_reply){0};
}

srl_routes *srl_http_routes(const srl_http *http)
{
    return http->routes;
}

bool srl_http_is_interrupted(const srl_http *http)
{
    return atomic_load(&http->is_interrupted);
}

static void put_encoded(srl_buf *out, const char *text, const char *kept)
{
    for (; *text != '\0'; text++) {
        if (srl_is_letter(*text) || srl_is_digit(*text) || strchr(kept, *text) != NULL) {
            srl_buf_put_char(out, *text);
        } else {
            srl_buf_printf(out, "%%%02X", (unsigned char)*text);
        }
    }
}

void srl_put_url_part(srl_buf *out, const char *text)
{
    put_encoded(out, text, "-._~");
}

void srl_put_url_path(srl_buf *out, const char *path)
{
    put_encoded(out, path, "-._~/");
}

/*
 * Writes the path of a redirect. A proxy may have added a prefix or a query, and those stay. But
 * what follows a name with escapes may be the rest of that name, since a server may write a '?' for
 * each character that is not ASCII.
 */
static void put_path(srl_buf *out, const char *named, const char *query, const srl_request *request)
{
    const char *start = request->own_path_start;
    const char *own = start != NULL ? strstr(named, start) : NULL;
    if (own == NULL) {
        srl_buf_put_text(out, named);
    } else {
        srl_buf_put(out, named, (size_t)(own - named));
        srl_buf_put(out, request->path, strcspn(request->path, "?"));
        if (strchr(request->path, '%') != NULL) {
            const char *own_query = strchr(request->path, '?');
            query = own_query != NULL ? own_query + 1 : NULL;
        }
    }
    srl_buf_printf(out, "%s%s", query != NULL ? "?" : "", query != NULL ? query : "");
}

/* Splits an absolute URL. Credentials in it are dropped, and never shown. */
static bool split_url(const char *text, const srl_request *request, srl_address *address,
                      srl_buf *path)
{
    static const CURLUPart wanted[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT,
                                       CURLUPART_PATH, CURLUPART_QUERY};
    char *parts[SRL_COUNT(wanted)] = {0};
    CURLU *url = curl_url();
    if (url != NULL && text != NULL &&
        curl_url_set(url, CURLUPART_URL, text, CURLU_PATH_AS_IS) == CURLUE_OK) {
        for (size_t i = 0; i < SRL_COUNT(wanted); i++) {
            curl_url_get(url, wanted[i], &parts[i], CURLU_DEFAULT_PORT);
        }
    }
    bool is_valid = parts[0] != NULL && parts[1] != NULL && parts[2] != NULL && parts[3] != NULL;
    if (is_valid) {
        srl_buf_reset(path);
        srl_buf_printf(path, "%s://%s:%s", parts[0], parts[1], parts[2]);
        is_valid = srl_address_parse(srl_buf_span(path), address) && address->host[0] != '\0';
        path->size = 0;
        put_path(path, parts[3], parts[4], request);
    }
    for (size_t i = 0; i < SRL_COUNT(wanted); i++) {
        curl_free(parts[i]);
    }
    curl_url_cleanup(url);
    return is_valid && !path->failed;
}

/* Aims the target at a URL that `from` named. `named` is its address before redirect_map. */
static srload_status aim(const srl_http *http, const srl_request *request, const srl_address *from,
                         const char *url, srl_target *target, srl_address *named, srl_buf *path,
                         srload_error **err)
{
    if (!split_url(url, request, named, path)) {
        return path->failed ? srl_fail_nomem(err)
                            : srl_fail(err, SRLOAD_ERR_CONNECT, "redirect_refused",
                                       "%s redirects to something that is no HTTP address",
                                       srl_address_show(from).text);
    }
    target->address = *named;
    target->path = srl_buf_text(path);
    return srl_routes_admit(http->routes, from, request->needs_leader, &target->address, err);
}

static void suggest_map(const srl_address *from, const srl_address *named, srl_reply *reply)
{
    if (!srl_error_is(reply->problem, SRL_ERROR_UNREACHABLE)) {
        return;
    }
    srl_error_replace(&reply->problem,
                      srl_error_new("unreachable",
                                    "%s redirects to %s, but %s. If that node is up under another "
                                    "address, set redirect_map, such as %s:%d=%s:%d",
                                    srl_address_show(from).text, srl_address_show(named).text,
                                    reply->problem->message, named->host, named->port,
                                    strcmp(from->host, named->host) != 0 ? from->host : "HOST",
                                    named->port));
}

static bool is_redirect(const srl_reply *reply)
{
    return reply->problem == NULL && (reply->status == 307 || reply->status == 308);
}

/* A server that has failed the probe once is not waited for again. */
static void probe_target(srl_http *http, const srl_request *request, srl_target *target,
                         srl_reply *reply)
{
    target->only_connects = !srl_routes_has_endpoint(http->routes, &target->address);
    if (srl_addresses_have(request->probe_failures, &target->address)) {
        reply->from = target->address;
        reply->problem = srl_error_new("unreachable", "cannot connect to %s",
                                       srl_address_show(&target->address).text);
    } else {
        srl_transfer(http, target, request, reply);
    }
}

static void follow_redirects(srl_http *http, const srl_request *request, srl_reply *reply)
{
    srl_buf path = {0};
    srl_target target = {.gets_credentials = true};
    for (int count = 0; is_redirect(reply) && !target.only_connects && !request->takes_no_redirect;
         count++) {
        srl_address from = reply->from;
        srl_address named;
        srl_reply_free(reply);
        reply->from = from;
        if (count == REDIRECTS_MAX) {
            reply->problem =
                srl_error_new("redirect_refused", "%s still redirects after %d redirects",
                              srl_address_show(&from).text, REDIRECTS_MAX);
        } else if (aim(http, request, &from, srl_transfer_location(http), &target, &named, &path,
                       &reply->problem) == SRLOAD_OK) {
            if (request->probe_failures != NULL) {
                probe_target(http, request, &target, reply);
            } else {
                srl_transfer(http, &target, request, reply);
            }
            suggest_map(&from, &named, reply);
        }
    }
    if (target.only_connects) {
        reply->status = 307;
    }
    srl_buf_free(&path);
}

static bool is_trouble(const srl_reply *reply)
{
    return reply->problem != NULL || reply->status >= 500;
}

void srl_http_send(srl_http *http, const srl_request *request, srl_reply *reply)
{
    srl_routes *routes = http->routes;
    size_t count = routes->endpoints.count;
    size_t first = atomic_load(&routes->preferred);
    srload_error *earlier = NULL;
    *reply = (srl_reply){0};
    if (request->server != NULL) {
        srl_transfer(http, &(srl_target){*request->server, request->path, .gets_credentials = true},
                     request, reply);
        return;
    }

    for (size_t tried = 0;; tried++) {
        size_t index = (first + tried) % count;
        srl_target target = {routes->endpoints.items[index], request->path,
                             .gets_credentials = true, .only_connects = request->only_connects};
        bool has_begun = srl_transfer(http, &target, request, reply);

        bool blames_endpoint = is_trouble(reply) ||
                               (request->is_for_another != NULL && request->is_for_another(reply));

        /* Past this endpoint a load may have begun, and only the retry policy may repeat it. */
        bool may_fail_over = !has_begun && tried + 1 < count;
        if (reply->problem != NULL && earlier != NULL) {
            srl_error_prefix(&reply->problem, "%s; next", earlier->message);
        }
        follow_redirects(http, request, reply);

        /*
         * Trouble at a redirect's target is no reason to leave the endpoint, unless the request
         * needs an endpoint that reaches the leader.
         */
        blames_endpoint |= request->needs_leader && is_trouble(reply);
        atomic_store(&routes->preferred, (index + blames_endpoint) % count);
        if (!blames_endpoint || !may_fail_over || srl_http_is_interrupted(http)) {
            break;
        }
        srl_error_replace(&earlier, reply->problem);
        reply->problem = NULL;
        srl_reply_free(reply);
    }
    srload_error_free(earlier);
}

void srl_http_fetch(srl_http *http, const srl_address *named_by, const char *url,
                    size_t reply_max_bytes, srl_reply *reply)
{
    srl_request request = {.reply_max_bytes = reply_max_bytes};
    srl_target target = {0};
    srl_address named;
    srl_buf path = {0};
    *reply = (srl_reply){0};
    if (aim(http, &request, named_by, url, &target, &named, &path, &reply->problem) == SRLOAD_OK) {
        target.gets_credentials = srl_address_matches(&target.address, named_by);
        srl_transfer(http, &target, &request, reply);
    }
    srl_buf_free(&path);
}

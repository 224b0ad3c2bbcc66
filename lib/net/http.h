/* HTTP requests with failover between endpoints, and redirects that keep the credentials. */
#ifndef SRL_HTTP_H
#define SRL_HTTP_H

#include "base/source.h"
#include "net/routes.h"

/* One thread's connections. */
typedef struct srl_http srl_http;

/* The size of a put_body that is sent in chunks, until it has no more. */
#define SRL_HTTP_SIZE_UNKNOWN SIZE_MAX

struct srl_reply;

typedef struct srl_request {
    const char *path;    /* Percent-encoded, with its query. */
    const char *headers; /* Lines of "name: value\n", or NULL. */

    /* With none, a GET. A PUT waits for 100 Continue, so a redirect costs no body. */
    srl_source *put_body;
    srl_source *post_body;
    const char *post_text;
    const char *method; /* In place of the one that those imply; or NULL. */

    const srl_address *server; /* In place of the endpoints; or NULL. */
    bool takes_no_redirect;
    bool only_connects;
    bool closes_connection;

    /* Whether an endpoint's reply only says that another is in charge; or NULL. */
    bool (*is_for_another)(const struct srl_reply *reply);

    /* For each server asked. The default is twice connect_timeout_ms. */
    int64_t timeout_ms;
    size_t reply_max_bytes;

    /* An FE garbles names in a Location. From this text on, the request keeps its own path. */
    const char *own_path_start;

    /* Only an FE can answer it, so a redirect leads to the leader. */
    bool stays_with_fe;

    /*
     * Makes the request a probe, which asks nothing of a server outside `url`: it only connects,
     * and reports the redirect. The servers in this list count as unreachable without a try.
     */
    const srl_addresses *probe_failures;
} srl_request;

typedef struct srl_reply {
    srload_error *problem; /* Why there is no whole answer, or NULL. */
    long status;
    srl_buf body;     /* What arrived, also after a problem. */
    bool body_sent;   /* The last server asked may have the whole request. */
    srl_address from; /* That server. */
    int64_t retry_after_seconds;
} srl_reply;

srload_status srl_http_new(srl_http **out, srload_error **err);
void srl_http_free(srl_http *http);

/* The requests that follow take these routes, and end by the deadline. */
void srl_http_bind(srl_http *http, srl_routes *routes, int64_t deadline_ms);

srl_routes *srl_http_routes(const srl_http *http);

/* From any thread: ends the request under way, and all until the next bind, at once. */
void srl_http_interrupt(srl_http *http);
bool srl_http_is_interrupted(const srl_http *http);

/* Always fills the reply, which srl_reply_free() releases. */
void srl_http_send(srl_http *http, const srl_request *request, srl_reply *reply);

/*
 * GETs a URL that a server named, by the rules for redirects. Credentials go only to that same
 * server, which has had them already.
 */
void srl_http_fetch(srl_http *http, const srl_address *named_by, const char *url,
                    size_t reply_max_bytes, srl_reply *reply);

void srl_reply_free(srl_reply *reply);

/* Adds text percent-encoded. Only unreserved bytes stay: an FE reads a bare '+' as a space. */
void srl_put_url_part(srl_buf *out, const char *text);

/* The same for each step of a path. */
void srl_put_url_path(srl_buf *out, const char *path);

#endif

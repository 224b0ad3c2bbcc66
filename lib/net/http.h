/*
 * This module sends HTTP requests, with failover between endpoints and with redirects that keep the
 * credentials. An srl_http owns one thread's connections, and needs no lock. Other threads may only
 * interrupt it.
 */
#ifndef SRL_HTTP_H
#define SRL_HTTP_H

#include "base/source.h"
#include "net/routes.h"

typedef struct srl_http srl_http;

/* A put_body of this size is sent in chunks, until it has no more. */
#define SRL_HTTP_SIZE_UNKNOWN SIZE_MAX

struct srl_reply;

typedef struct srl_request {
    const char *path;    /* It is percent-encoded, and includes the query. */
    const char *headers; /* These are lines of "name: value\n", or NULL. */

    /*
     * A request without a body is a GET. A PUT waits for 100 Continue, so that no body is wasted on
     * a redirect.
     */
    srl_source *put_body;
    srl_source *post_body;
    const char *post_text;
    const char *method; /* If set, this replaces the method that the bodies imply. */

    const srl_address *server; /* If set, the request goes here and to no endpoint. */
    bool takes_no_redirect;
    bool only_connects;
    bool closes_connection;

    /* If set, this tells whether an endpoint's reply only says that another is in charge. */
    bool (*is_for_another)(const struct srl_reply *reply);

    /* This limit holds for each server that is asked. The default is twice connect_timeout_ms. */
    int64_t timeout_ms;
    size_t reply_max_bytes;

    /*
     * A server may garble names in a Location, so from this text on the request keeps its own path.
     */
    const char *own_path_start;

    /* Only the cluster's leader can answer this request, so a redirect leads to the leader. */
    bool needs_leader;

    /*
     * Makes the request a probe, which asks nothing of a server outside `url`: it only connects,
     * and reports the redirect. The servers in this list count as unreachable without a try.
     */
    const srl_addresses *probe_failures;
} srl_request;

typedef struct srl_reply {
    srload_error *problem; /* This says why there is no whole answer, or is NULL. */
    long status;
    srl_buf body;     /* This is what arrived, also after a problem. */
    bool body_sent;   /* The last server asked may have the whole request. */
    srl_address from; /* This is the last server that was asked. */
    int64_t retry_after_seconds;
} srl_reply;

srload_status srl_http_new(srl_http **out, srload_error **err);
void srl_http_free(srl_http *http);

/* The requests that follow take these routes, and end by the deadline. */
void srl_http_bind(srl_http *http, srl_routes *routes, int64_t deadline_ms);

srl_routes *srl_http_routes(const srl_http *http);

/* Ends the request under way, and all others until the next bind. Any thread may call it. */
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

/*
 * Adds text percent-encoded. Only unreserved bytes stay: a server may read a bare '+' as a space.
 */
void srl_put_url_part(srl_buf *out, const char *text);

/* Encodes each segment of a path in the same way. */
void srl_put_url_path(srl_buf *out, const char *path);

#endif

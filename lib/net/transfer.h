/* Makes one request to one server, on libcurl, and follows no redirect. */
#ifndef SRL_TRANSFER_H
#define SRL_TRANSFER_H

#include <curl/curl.h>

#include "net/http.h"

struct srl_http {
    srl_routes *routes;
    int64_t deadline_ms;
    CURLM *multi; /* It keeps the connections, and another thread can wake it. */
    CURL *easy;
    atomic_bool is_interrupted;
};

typedef struct srl_target {
    srl_address address;
    const char *path;
    bool gets_credentials;
    bool only_connects;
} srl_target;

/* Fills an empty reply. Returns whether the server asked for the body, or may have had it. */
bool srl_transfer(srl_http *http, const srl_target *target, const srl_request *request,
                  srl_reply *reply);

/*
 * Returns the absolute URL that the last reply redirected to, or NULL. It lasts until the next
 * transfer.
 */
const char *srl_transfer_location(const srl_http *http);

#endif

/*
 * The routes say where requests may go, and with what credentials. All of a sink's threads share
 * them. Only the preferred endpoint changes after open, and that is atomic.
 */
#ifndef SRL_ROUTES_H
#define SRL_ROUTES_H

#include <stdatomic.h>

#include "base/options.h"
#include "net/address.h"

typedef struct srl_net_options {
    const char *url;
    const char *user;
    const char *password;
    int64_t connect_timeout_ms;
    const char *redirect_map;
    const char *redirect_hosts;
    bool allow_insecure_redirect;
    const char *proxy;
    const char *tls_ca_file;
    const char *tls_cert_file;
    const char *tls_key_file;
    bool tls_verify;
} srl_net_options;

extern const srl_option_table srl_net_option_table;

/* Returns whether any tls_ option is set, which asks for TLS where a URL has no scheme for it. */
bool srl_net_wants_tls(const srload_config *config);

typedef struct srl_addresses {
    srl_address *items;
    size_t count;
} srl_addresses;

/* Returns whether the address matches any pattern in the list. */
bool srl_addresses_have(const srl_addresses *patterns, const srl_address *address);

typedef struct srl_routes {
    srl_net_options options;
    srl_addresses endpoints;
    atomic_size_t preferred; /* This endpoint is tried first. */
    srl_addresses map_from, map_to;
    srl_addresses allowed;
    char *credentials; /* This is user:password in base64, or NULL if both are empty. */
} srl_routes;

/* `servers` is the list of addresses in the option url. Free the routes even after a failure. */
srload_status srl_routes_init(srl_routes *routes, const srl_net_options *options,
                              const char *servers, int default_port, srload_error **err);
void srl_routes_free(srl_routes *routes);

bool srl_routes_has_endpoint(const srl_routes *routes, const srl_address *address);

/* Applies redirect_map to an address that `from` named, and refuses one that is not allowed. */
srload_status srl_routes_admit(const srl_routes *routes, const srl_address *from, bool is_leader,
                               srl_address *to, srload_error **err);

/* These are the two steps of srl_routes_admit(). */
void srl_routes_map(const srl_routes *routes, bool is_leader, srl_address *address);
srload_status srl_routes_allow(const srl_routes *routes, const srl_address *from,
                               const srl_address *to, srload_error **err);

#endif

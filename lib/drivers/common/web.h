/*
 * What the drivers on HTTP share: the addresses, the user's headers and parameters, and the
 * connection, which is an srl_http. Such a driver's own struct starts with an srl_web. It is filled
 * at open and then only read, so no lock guards it. post.h sends requests with it.
 */
#ifndef SRL_WEB_H
#define SRL_WEB_H

#include "drivers/common/reserved.h"
#include "drivers/common/rows.h"
#include "drivers/common/target.h"
#include "drivers/driver.h"
#include "net/http.h"

typedef struct srl_web {
    srl_routes routes;
    const srload_config *config;
    srl_driver_settings settings;
    bool always_gzips;     /* Even a plain body gets a gzip frame, for the checksum at its end. */
    bool has_content_type; /* The user has set header.content-type. */
    char *headers;         /* The options header.NAME, a line each. */
    char *query;           /* The options query.NAME, with & before each. */
    char *path; /* The path and query of the option url, or NULL. They may be a secret. */
} srl_web;

/* How one store differs from the others. Any member may be left zero. */
typedef struct srl_web_rules {
    int default_port;
    const srl_reserved *headers, *parameters; /* The user may not set these. */
    bool takes_content_type;                  /* The user may set header.content-type. */
    const char *servers;        /* The list of servers, if the option url holds more than that. */
    const char *user_parameter; /* The user's name goes in this parameter, and not in a header. */
} srl_web_rules;

/* Free the srl_web even after a failure. */
srload_status srl_web_init(srl_web *web, const srload_config *config,
                           const srl_driver_settings *settings, const srl_web_rules *rules,
                           srload_error **err);
void srl_web_free(srl_web *web);

extern const srl_connection_ops srl_web_connections;

static inline srl_http *srl_web_http(srl_connection *connection)
{
    return (srl_http *)connection;
}

/* Returns the driver's struct to which the connection is bound. */
void *srl_web_of(srl_connection *connection);

#endif

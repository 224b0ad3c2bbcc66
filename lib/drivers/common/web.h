/* What the drivers on HTTP share. Their link is an srl_http, and their struct starts with srl_web.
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
    bool always_gzips; /* Uncompressed too, for the checksum at its end. */

    bool has_content_type;
    char *headers; /* The user's, as lines. */
    char *query;   /* The user's, with & before each. */
    char *path;    /* The user's, with the query; or NULL. A webhook's can be its secret. */
} srl_web;

typedef struct srl_web_rules {
    int default_port;
    const srl_reserved *headers, *parameters; /* Each ends in NULL, or is NULL. */
    bool takes_content_type;                  /* The user may set header.content-type. */
    const char *servers; /* In place of the option url, where that holds more than servers. */
    const char *user_parameter; /* The user's name goes in this parameter, and not in a header. */
} srl_web_rules;

/* Free it even after a failure. */
srload_status srl_web_init(srl_web *web, const srload_config *config,
                           const srl_driver_settings *settings, const srl_web_rules *rules,
                           srload_error **err);
void srl_web_free(srl_web *web);

extern const srl_connection_ops srl_web_connections;

static inline srl_http *srl_web_http(srl_connection *connection)
{
    return (srl_http *)connection;
}

/* The destination to which the link is bound. */
void *srl_web_of(srl_connection *link);

/* quote.c */

/* A server's words, fit for a message: it may have echoed a secret. */
typedef struct srl_quotation {
    char text[600];
} srl_quotation;

srl_quotation srl_web_quote(const srl_web *web, srl_span words);

/* Of a proxy's page, the title; else the whole body. */
srl_span srl_reply_gist(const srl_reply *reply);

/* post.c, for stores that do not redirect. */

/* Such a store takes gzip, if anything. */
srload_status srl_web_check_compression(const srl_web *web, srload_error **err);

/* Adds the user's headers, and sends to the path, which it frees. A body makes it a POST. */
void srl_web_send(srl_connection *link, srl_request request, srl_compression compression,
                  srl_buf *path, srl_reply *reply);

/* The same with rows of a load as its body. A NULL body means that memory ran out. */
void srl_web_post(srl_connection *link, const srl_load *load, srl_source *body, srl_request request,
                  srl_buf *path, srl_reply *reply);

/* Why the reply is not the one hoped for, in the server's words. */
srload_error *srl_web_complaint(const srl_web *web, const srl_reply *reply, const char *cause);

/* The same for a question at open. */
srload_status srl_web_fail(const srl_web *web, const srl_reply *reply, srload_error **err);

/* Stops the verdict if the reply, or its lack, means the same from any server: try again. */
bool srl_web_is_passing_trouble(const srl_web *web, const srl_reply *reply,
                                const srl_row_load *load, srl_row_list rows, srl_verdict *verdict);

#endif

/* The StarRocks driver's own parts. docs/protocol.md has the facts about the server. */
#ifndef SRL_STARROCKS_H
#define SRL_STARROCKS_H

#include "base/text/json_tree.h"
#include "drivers/common/web.h"
#include "drivers/starrocks/columns.h"
#include "drivers/starrocks/server.h"

extern const srl_driver srl_starrocks_driver;
extern const srl_option_table srl_routine_load_option_table;

typedef struct srl_starrocks {
    srl_web web;
    srl_target_options target;

    char *identity;
    char *database_part; /* Percent-encoded. */
    char *table_part;
    srl_server_cache *server_cache;

    char timeout_header[32]; /* A line. */

    /* Those of open. */
    const srl_layout *layout;
    const srl_format *format;

    bool has_where;
    bool has_filter_ratio;
} srl_starrocks;

typedef struct srl_starrocks_link {
    const srl_starrocks *starrocks;
    srl_http *http;
} srl_starrocks_link;

#define SRL_STARROCKS_LINK(opaque) (&(srl_starrocks_link){srl_web_of(opaque), (srl_http *)(opaque)})

/* load.c. The first four are the driver's. */
srload_status srl_starrocks_probe(srl_connection *link, srload_error **err);
srl_verdict srl_starrocks_send(srl_connection *link, const srl_whole_load *load);
srl_verdict srl_starrocks_ask(srl_connection *link, const char *label);
void srl_starrocks_cancel(srl_connection *link, const char *label);

/* A load that is ready to be sent. */
typedef struct srl_starrocks_put {
    srl_server server;
    srl_buf headers;
} srl_starrocks_put;

/* False where the load cannot go, with the reason in the verdict. Free it either way. */
bool srl_starrocks_put_init(srl_starrocks_put *put, const srl_starrocks_link *link,
                            const srl_whole_load *load, srl_verdict *verdict);
void srl_starrocks_put_free(srl_starrocks_put *put);

/* Completes a verdict of bad rows from the error log that the reply names. */
void srl_starrocks_explain_bad_rows(const srl_starrocks_link *link, const srl_whole_load *load,
                                    const srl_reply *reply, const json_t *object,
                                    srl_verdict *verdict);

/* error_log.c: pure, but for allocation. */
void srl_starrocks_read_error_log(const srl_starrocks *starrocks, srl_span text,
                                  const srl_whole_load *load, srl_verdict *verdict);

/* transaction.c. The first two are the driver's. */
srl_verdict srl_starrocks_prepare(srl_connection *link, const srl_whole_load *load);
srl_verdict srl_starrocks_commit(srl_connection *link, const char *label);
bool srl_starrocks_leave_label(srl_connection *link, const char *label);
void srl_starrocks_roll_back(const srl_starrocks_link *link, const char *label);

/* identify.c: the driver's. */
srload_status srl_starrocks_identify(srl_connection *link, srl_buf *description,
                                     srload_error **err);

/* headers.c */
extern const srl_reserved srl_starrocks_reserved_headers[];
srload_status srl_starrocks_read_user_headers(srl_starrocks *starrocks, srload_error **err);
srload_status srl_starrocks_check_layout(const srl_starrocks *starrocks, const srl_layout *layout,
                                         const srl_format *format, srload_error **warnings,
                                         srload_error **err);
srload_status srl_starrocks_put_load_headers(srl_buf *out, const srl_starrocks *starrocks,
                                             const srl_server *server, const srl_whole_load *load,
                                             srload_error **err);

/* The value of the option header.NAME, or NULL. */
const char *srl_starrocks_user_header(const srl_starrocks *starrocks, const char *name);

/* The zone that the user has set by either option, as the server spells it; or NULL. */
const char *srl_starrocks_users_zone(const srl_starrocks *starrocks, const srl_layout *layout);

/* reply.c: reading a reply's body. */

/* The body as a JSON object, or NULL. It repairs the body first, and may set `problem`. */
json_t *srl_reply_object(srl_reply *reply);

/* A proxy may finish the handshake, and refuse the client's certificate only in a page. */
bool srl_reply_refuses_certificate(const srl_reply *reply);
#define SRL_CERTIFICATE_HINT "check tls_cert_file and tls_key_file"

/* Whether the release lacks that endpoint, or a proxy keeps it closed. */
bool srl_reply_is_closed_endpoint(const srl_reply *reply);

/* Why the reply is not the one hoped for, in the server's words. `hint` may be "". */
srload_error *srl_starrocks_complaint(const srl_starrocks *starrocks, srl_reply *reply,
                                      const json_t *object, const char *cause, const char *hint);

/*
 * The same for a question about the table or the cluster, with the status that fits. The hint is
 * for an account that lacks a privilege.
 */
srload_status srl_starrocks_fail_question(const srl_starrocks *starrocks, srl_reply *reply,
                                          const json_t *object, const char *grant_hint,
                                          srload_error **err);

/* The server's own message, in any of its shapes; or "". */
const char *srl_starrocks_message(const json_t *object);

/* verdict.c: pure, but for allocation. */
srl_verdict srl_starrocks_judge_load(const srl_starrocks *starrocks, srl_reply *reply,
                                     const json_t *object, uint64_t row_count);
srl_verdict srl_starrocks_judge_transaction(const srl_starrocks *starrocks, srl_reply *reply,
                                            const json_t *object, uint64_t row_count);
srl_verdict srl_starrocks_judge_state(const srl_starrocks *starrocks, srl_reply *reply,
                                      const json_t *object);

/* schema.c */
srload_status srl_starrocks_read_schema(const srl_starrocks_link *link, srl_schema *schema,
                                        srload_error **warnings, srload_error **err);

/* schema_reply.c: each fills a schema from one kind of reply. */
srload_status srl_starrocks_parse_v2_schema(const json_t *result, srl_schema *schema,
                                            srload_error **err);
srload_status srl_starrocks_parse_v1_schema(const json_t *properties, srl_schema *schema,
                                            srload_error **err);
srload_status srl_starrocks_parse_description(const json_t *rows, srl_schema *schema,
                                              srload_error **err);

/*
 * definition.c: completes a schema from the rows of SHOW CREATE TABLE. It sets `*has_flat_json`
 * only where the table has that property.
 */
srload_status srl_starrocks_parse_definition(const json_t *rows, srl_schema *schema,
                                             bool *has_flat_json, srload_error **err);

/*
 * sql.c: runs a statement. The caller releases `*rows`, an array of objects. It is NULL after a
 * failure, and where the server takes no SQL.
 */
srload_status srl_starrocks_show(const srl_starrocks_link *link, const char *statement,
                                 json_t **rows, srload_error **err);

/* Sends a request to the path that the format makes. */
SRL_PRINTF(4)
void srl_starrocks_request(const srl_starrocks_link *link, srl_request request, srl_reply *reply,
                           const char *path_format, ...);

#endif

/* Reads what is common to the server's replies, whose shapes differ by node and by release. */
#ifndef SRL_STARROCKS_REPLY_H
#define SRL_STARROCKS_REPLY_H

#include "base/text/json_tree.h"
#include "drivers/starrocks/starrocks.h"

#define SRL_CERTIFICATE_HINT "check tls_cert_file and tls_key_file"

/*
 * Returns the body as a JSON object, or NULL. It first repairs the body's UTF-8, and may set the
 * reply's `problem`.
 */
json_t *srl_reply_object(srl_reply *reply);

/* A proxy may finish the TLS handshake, and refuse the client's certificate only in a page. */
bool srl_reply_refuses_certificate(const srl_reply *reply);

/* Whether the release lacks the endpoint that was asked, or a proxy keeps it closed. */
bool srl_reply_is_closed_endpoint(const srl_reply *reply);

/* Returns the server's own message from any shape of reply, or "". */
const char *srl_starrocks_message(const json_t *object);

/* Makes an error that quotes the reply. The hint names the cure, and may be "". */
srload_error *srl_starrocks_reply_error(const srl_starrocks *starrocks, srl_reply *reply,
                                        const json_t *object, const char *cause, const char *hint);

/*
 * Fails a query about the table or the cluster with the status that fits the reply. The hint is for
 * an account that lacks a privilege.
 */
srload_status srl_starrocks_fail_query(const srl_starrocks *starrocks, srl_reply *reply,
                                       const json_t *object, const char *grant_hint,
                                       srload_error **err);

#endif

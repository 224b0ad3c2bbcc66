/* One request to the Stream Load endpoint, as loads, trials and probes all make it. */
#ifndef SRL_STARROCKS_LOAD_REQUEST_H
#define SRL_STARROCKS_LOAD_REQUEST_H

#include "base/text/json_tree.h"
#include "drivers/starrocks/starrocks.h"

typedef struct srl_load_request {
    srl_server server;
    srl_buf headers;
} srl_load_request;

/*
 * Writes the load's headers. Returns false if the load cannot go, with the reason in the verdict.
 * Free the result either way.
 */
bool srl_load_request_init(srl_load_request *load_request, srl_connection *connection,
                           const srl_whole_load *load, srl_verdict *verdict);
void srl_load_request_free(srl_load_request *load_request);

/* Sends the request with those headers. */
void srl_load_request_perform(srl_connection *connection, srl_load_request *load_request,
                              srl_request request, srl_reply *reply);

/*
 * Sends the load's body, and judges the reply. The caller frees the reply, and releases the JSON
 * object that is returned.
 */
json_t *srl_load_request_send(srl_connection *connection, srl_load_request *load_request,
                              const srl_whole_load *load, srl_reply *reply, srl_verdict *verdict);

#endif

/* Sends one request to the cluster. */
#ifndef SRL_STARROCKS_REQUEST_H
#define SRL_STARROCKS_REQUEST_H

#include "drivers/starrocks/starrocks.h"

/* The format makes the path. The caller frees the reply, which says if the request failed. */
SRL_PRINTF(4)
void srl_starrocks_request(srl_connection *connection, srl_request request, srl_reply *reply,
                           const char *path_format, ...);

#endif

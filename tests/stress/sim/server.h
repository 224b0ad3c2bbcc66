/*
 * The model server: two FEs and a BE, or a receiver of POSTs. It runs on its client's fiber, and
 * uses none of the library.
 */
#ifndef SIM_SERVER_H
#define SIM_SERVER_H

#include "stress/sim/history.h"

/* The ports only tell the nodes apart: no socket is ever opened. */
#define SERVER_URL "127.0.0.1:1,127.0.0.1:2"
#define RECEIVER_URL "http://127.0.0.1:3/rows"

/* One request. Where the server returns without an answer, the connection has broken. */
typedef struct exchange {
    int port;
    const char *path;
    const char *headers;
    const char *text; /* Of a statement. */
    bool is_refused;
    int status;
    int retry_after_seconds;
    char reply[2048]; /* For a 307, the location. */
} exchange;

/* wire.c: the client's side. */

/* False where the client stops waiting before then. */
bool client_stays_until(exchange *request, int64_t until_ms);

/* The whole body, until the next call; or NULL where the client gave it up. */
const char *take_body(exchange *request);
void take_part_of_body(exchange *request);

/* receiver.c: whether a request of this load has carried the row. */
bool was_posted_under(const char *label, const row *self);

/* server.c */
void start_server(void);
void serve_request(exchange *request);

/* Lets all that is still under way take its course. */
void stop_server(void);

#endif

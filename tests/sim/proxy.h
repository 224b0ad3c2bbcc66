/*
 * A proxy that has taken a whole request, has failed its client, and still delivers the request.
 *
 * No client could cope with a proxy that holds a request for ever, so this one holds it for less
 * than load_timeout_ms. The load then begins, and has the whole of its own timeout to commit.
 * A receiver has no timeout, and stores the rows as they arrive.
 */
#ifndef SIM_PROXY_H
#define SIM_PROXY_H

#include "sim/store.h"

void clear_proxy(void);
void hold_request(const txn *received);

/* When the next held request arrives, or NEVER. */
int64_t next_delivery_ms(void);
void deliver_next_request(void);

/* By lot, delivers what is held now, just ahead of the request that is being served. */
void hurry_held_requests(void);

/* Whether a request with this label is held, or has arrived within the last load_timeout_ms. */
bool is_held_lately(const char *label);

#endif

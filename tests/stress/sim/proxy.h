/*
 * A proxy that has taken a whole request, has failed its client, and still delivers the request.
 *
 * No client could cope with a proxy that holds a request for ever, so this one holds it for less
 * than load_timeout_ms. The load then begins, and has the whole of its own timeout to commit.
 * A receiver has no timeout, and stores the rows as they arrive.
 */
#ifndef SIM_PROXY_H
#define SIM_PROXY_H

#include "stress/sim/store.h"

void clear_proxy(void);
void hold_request(const txn *received);

/* When the next held request arrives, or NEVER. */
int64_t next_delivery_ms(void);
void deliver_next_request(void);

/* By lot, delivers what is held now, just ahead of the request that is being served. */
void hurry_held_requests(void);

bool is_held(const char *label);

/*
 * Only its label keeps a late request and its repeat from both being stored, and no client can ask
 * and send in one instant. So such a label outlasts the request that is held, and one attempt from
 * each moment at which the client has sent under it or been told that it is free.
 */
void note_label_free(const char *label);
bool must_keep_label(const char *label);

#endif

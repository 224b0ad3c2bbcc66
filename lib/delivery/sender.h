/*
 * A worker's turn with a sink: it chooses one thing that is due, does it, and says when to come
 * again. A worker never sleeps on a batch, so a backoff is only a later due time.
 */
#ifndef SRL_SENDER_H
#define SRL_SENDER_H

#include "delivery/pool.h"

/* The pool calls this with an srl_delivery. It takes the monitor itself. */
srl_pool_turn srl_sender_take_turn;

#endif

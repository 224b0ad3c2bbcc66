/*
 * The batches that have no outcome yet, as the sink's callers see them: whether they are moving,
 * what they wait for, and the waits of flush and close. Every function here needs the monitor.
 */
#ifndef SRL_BACKLOG_H
#define SRL_BACKLOG_H

#include "delivery/delivery.h"

/* Whether a batch that was sealed now would only wait in line, behind a slow or failing server. */
bool srl_backlog_has_waiting_loads(const srl_delivery *delivery);

/* Whether on_failure=stop keeps this batch from being sent. */
bool srl_backlog_is_held_back(const srl_delivery *delivery, const srl_batch *batch);

/*
 * Frees the memory of the undelivered rows that can do without it, and says whether there were any.
 */
bool srl_backlog_free_undelivered(srl_delivery *delivery);

/* For an append that has found no room: frees some, or starts a load where that would help. */
void srl_backlog_make_room(srl_delivery *delivery);

/*
 * Seals what has been appended, and waits until it has an outcome or cannot go on without the host.
 * The deadline or an interrupt ends the wait early. Returns the last sequence number that it
 * covers.
 */
uint64_t srl_backlog_drain(srl_delivery *delivery, int64_t deadline_ms);

/* After srl_delivery_stop(): waits until no batch is left. Returns false if the host interrupts. */
bool srl_backlog_await_empty(srl_delivery *delivery, int64_t deadline_ms);

/* Adds to an error what the first batch is waiting for, and the last error that any has met. */
void srl_backlog_explain(const srl_delivery *delivery, srload_error **err);

#endif

/*
 * Settles a load that a dead sink had announced to its journal (delivery/journal.h). It runs on the
 * caller's thread without a lock, and any number of sinks may do it for one load, again and again.
 */
#ifndef SRL_AFTERMATH_H
#define SRL_AFTERMATH_H

#include "delivery/ticket.h"
#include "txn/resolver.h"

/* For a store with labels. On success the load has committed, or never will. */
srload_status srl_aftermath_settle(const srl_resolver *resolver, const srl_ticket *ticket,
                                   bool *is_loaded, srload_error **err);

#endif

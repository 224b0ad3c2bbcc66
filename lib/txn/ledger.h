/*
 * The ledger owns the list of transactions that this sink has prepared and has not seen end. Their
 * rows count as pending until then. Every function needs the sink's monitor.
 */
#ifndef SRL_LEDGER_H
#define SRL_LEDGER_H

#include "delivery/policy.h"
#include "delivery/prepared.h"
#include "report/reporter.h"

typedef struct srl_ledger {
    srl_reporter *reporter;
    srl_prepared *first; /* The list is in the order of the rows. */
} srl_ledger;

/* Takes over the prepared loads of one batch. */
void srl_ledger_add(srl_ledger *ledger, srl_prepared *loads);

/* Reports the end of a transaction, if it is this sink's. It takes `detail` over. */
void srl_ledger_end(srl_ledger *ledger, const char *label, srl_outcome outcome,
                    srload_error *detail);

/* Returns whether the transaction is in a checkpoint that the host has been given. */
bool srl_ledger_is_listed(srl_ledger *ledger, const char *label);

#endif

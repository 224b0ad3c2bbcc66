/*
 * These functions end the transactions of one checkpoint, and record each end in the ledger. They
 * make requests, so the caller must not hold the sink's monitor.
 */
#ifndef SRL_COMMIT_H
#define SRL_COMMIT_H

#include "txn/checkpoint.h"
#include "txn/ledger.h"
#include "txn/resolver.h"

srload_status srl_commit_checkpoint(const srl_resolver *resolver, srl_ledger *ledger,
                                    const srl_checkpoint *checkpoint, srload_error **err);
srload_status srl_roll_back_checkpoint(const srl_resolver *resolver, srl_ledger *ledger,
                                       const srl_checkpoint *checkpoint, srload_error **err);

/* Aborts what a dead sink prepared after its checkpoint, and then commits the checkpoint. */
srload_status srl_recover_checkpoint(const srl_resolver *resolver, srl_ledger *ledger,
                                     const srl_checkpoint *checkpoint, srload_error **err);

#endif

/*
 * Two-phase commit. This module owns the loads that delivery has prepared, lists them in the
 * checkpoints that the host stores, and ends them when the host says so. The sink's monitor guards
 * its state. Requests are made on the caller's thread, without the monitor.
 */
#ifndef SRL_TXN_H
#define SRL_TXN_H

#include "delivery/policy.h"
#include "delivery/prepared.h"
#include "delivery/store.h"
#include "report/reporter.h"

typedef struct srl_txn srl_txn;

/* All of these must outlive the module. */
typedef struct srl_txn_settings {
    const srl_store *store;
    const srl_policy *policy;
    const srl_labels *labels;
    srl_reporter *reporter;
} srl_txn_settings;

srload_status srl_txn_new(const srl_txn_settings *settings, srl_txn **out, srload_error **err);
void srl_txn_free(srl_txn *txn);

/* ---- The caller must hold the monitor ------------------------------------------------------ */

/* Takes over the prepared loads of one batch. */
void srl_txn_add_prepared(srl_txn *txn, srl_prepared *loads);

/* Moves a mark's limit, and the time of the oldest pending row, back to cover prepared rows. */
void srl_txn_include_prepared(const srl_txn *txn, srl_mark_limit *limit, int64_t *oldest_ms);

/* This is where a checkpoint ends. Rows appended later get later batches, and so later labels. */
typedef struct srl_txn_boundary {
    uint64_t last_sequence;
    uint64_t next_label_number;
} srl_txn_boundary;

/* Take the boundary before the flush that prepares the batches up to it. */
srl_txn_boundary srl_txn_boundary_at(const srl_txn *txn, uint64_t last_sequence);

/* Writes the handle for the loads up to the boundary that no checkpoint lists yet. */
srload_status srl_txn_make_checkpoint(srl_txn *txn, srl_txn_boundary boundary, bool has_later_rows,
                                      char **handle, srload_error **err);

/* At close, aborts the transactions that no checkpoint lists. It releases the monitor meanwhile. */
void srl_txn_roll_back_unlisted(srl_txn *txn, int64_t deadline_ms);

/* ---- The caller must not hold the monitor -------------------------------------------------- */

typedef enum srl_txn_action {
    SRL_TXN_COMMIT,
    SRL_TXN_ROLL_BACK,
    SRL_TXN_RECOVER, /* It commits the checkpoint, and aborts what its sink prepared later. */
} srl_txn_action;

srload_status srl_txn_end_checkpoint(srl_txn *txn, const char *handle, srl_txn_action action,
                                     int64_t deadline_ms, srload_error **err);

#endif

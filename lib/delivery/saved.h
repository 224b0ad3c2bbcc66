/*
 * A job and its record in the buffer, from which another sink can go on after a crash. Where the
 * buffer keeps its rows in memory, saving does nothing and succeeds. Except for srl_saved_resume(),
 * these functions run without the monitor, on a claimed batch.
 */
#ifndef SRL_SAVED_H
#define SRL_SAVED_H

#include "delivery/job.h"

/*
 * Starts the job of an adopted batch where the dead sink had got to. The caller holds the monitor.
 */
void srl_saved_resume(srl_job *job, const srl_saved_load *saved);

/* Sees that the batch's rows are in memory. If they must wait, it defers the step and is false. */
bool srl_saved_fetch_rows(srl_job *job);

/*
 * At close: whether a later sink will find the batch. If not, it fetches what is left of the rows.
 */
bool srl_saved_keep_at_close(srl_job *job);

/* Saves the rows' outcomes and the state of the current load. */
srload_status srl_save(srl_job *job, srl_saved_phase phase, srload_error **err);

/* Saves what must be on record before an attempt begins, if it is not there yet. */
srload_status srl_save_before_attempt(srl_job *job, srload_error **err);

/*
 * After a step: saves again if the record says that the whole load may have arrived, and it has
 * not.
 */
void srl_save_if_resolved(srl_job *job);

#endif

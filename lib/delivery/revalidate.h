/*
 * Checks a batch's encoded rows against the table as it is now. After a change to the table, a
 * server may alter or discard values and still report success, so the table is checked both before
 * a load and after it. A row that the change would spoil fails if it is still unsent. If it may be
 * stored already it is in doubt, since nobody can tell whether the change or the load came first.
 *
 * These functions run without the monitor, on a claimed batch.
 */
#ifndef SRL_REVALIDATE_H
#define SRL_REVALIDATE_H

#include "delivery/job.h"

/* Before an attempt: skips the rows that `table`, which may be NULL, would spoil. */
srload_status srl_revalidate_unsent(srl_job *job, srl_table *table, srload_error **err);

/*
 * After each attempt. If the table changed while the load was prepared, the verdict becomes a
 * retry.
 */
void srl_revalidate_end_attempt(const srl_work_item *work, srl_job *job, srl_verdict *verdict);

/* Takes the step SRL_STEP_REVALIDATE. The load stays in it if the table cannot be read yet. */
void srl_revalidate_committed(const srl_work_item *work, srl_job *job);

/* For a load that has ended without a commit: checks once, if it has written some of its rows. */
void srl_revalidate_partial_load(const srl_work_item *work, srl_job *job);

/* When the sink stops: puts in doubt the stored rows that no check has followed. */
void srl_revalidate_at_close(srl_job *job);

#endif

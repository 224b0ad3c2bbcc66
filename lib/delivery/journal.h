/*
 * With the option `journal`, each attempt is announced to the host and waits for its permit, so
 * that the host's record of a load is always written ahead of the load. The host also hears how
 * each load ends. txn/aftermath.h settles the loads whose end it never heard of.
 *
 * A job's entry belongs to whoever owns the job, but for `permit`, which the monitor guards.
 */
#ifndef SRL_JOURNAL_H
#define SRL_JOURNAL_H

#include "delivery/job.h"

/*
 * Sets `*may_send`. If the attempt has no permit, this announces it, and the job is not due again
 * until it has one. It takes the monitor.
 */
srload_status srl_journal_admit(srl_job *job, bool *may_send, srload_error **err);

/* For a load that is DONE: tells the host which rows it stored, unless nobody knows. */
void srl_journal_end_load(srl_job *job);

/* The caller of these two holds the monitor. A label that nothing waits under is ignored. */
void srl_journal_permit(srl_delivery *delivery, const char *label);

static inline bool srl_journal_holds_back(const srl_job *job)
{
    return job->entry != NULL && job->entry->permit == SRL_PERMIT_AWAITED;
}

#endif

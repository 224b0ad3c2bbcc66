/*
 * What follows the end of a load: it is counted, and another is started if some of the batch's rows
 * are left. These functions run without the monitor, on a claimed batch.
 */
#ifndef SRL_NEXT_LOAD_H
#define SRL_NEXT_LOAD_H

#include "delivery/job.h"

/* Takes the verdict that ended the current load. The job stays done, or has a new load due. */
void srl_conclude_load(srl_job *job, srl_verdict *verdict);

/* Returns how many trial loads the driver may make if the current load is rejected. */
int64_t srl_trial_loads_max(const srl_job *job);

#endif

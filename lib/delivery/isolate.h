/* Decides whether a batch needs another load after one has ended, and when. */
#ifndef SRL_ISOLATE_H
#define SRL_ISOLATE_H

#include "delivery/job.h"

/* Takes the verdict that ended the current load. The batch stays done, or has a new load due. */
void srl_isolate_advance(srload_sink *sink, srl_job *job, srl_verdict *verdict);

/* How many trial loads the driver may make if the batch's current load is rejected. */
int64_t srl_isolate_trials_max(const srload_sink *sink, const srl_job *job);

#endif

/*
 * One step of a load: the I/O around the policy. It runs without the monitor, on a claimed batch.
 */
#ifndef SRL_STEP_H
#define SRL_STEP_H

#include "delivery/job.h"

/*
 * Does what the load's state calls for, in at most one request, and has the policy choose the next.
 */
void srl_take_step(const srl_work_item *work, srl_job *job);

#endif

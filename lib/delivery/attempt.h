/*
 * One attempt at a load, with all that must hold before its rows may go. It runs without the
 * monitor.
 */
#ifndef SRL_ATTEMPT_H
#define SRL_ATTEMPT_H

#include "delivery/job.h"

/*
 * Sends the current load of a claimed batch. Returns false, with the verdict untouched, if the
 * attempt must wait for an earlier batch or for a fresh answer about its label.
 */
bool srl_attempt(const srl_work_item *work, srl_job *job, srl_verdict *verdict);

#endif

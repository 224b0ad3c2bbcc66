/* The end of a batch: its outcome becomes counters, events, and perhaps dead letters. */
#ifndef SRL_SETTLE_H
#define SRL_SETTLE_H

#include "delivery/job.h"

/*
 * Reports a claimed batch that is done, and removes it or leaves it as a fence. The caller holds
 * the monitor, which this releases while it writes files and the log.
 */
void srl_settle(srl_job *job);

#endif

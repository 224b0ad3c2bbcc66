/*
 * A server forgets its oldest labels first. If it still knows a label that finished before a load
 * was sent, it cannot have forgotten that load, so the answer "unknown" means that the load never
 * began. This file keeps such an earlier label at hand. The monitor guards the sink's copy of it.
 */
#ifndef SRL_PREVIOUS_LABEL_H
#define SRL_PREVIOUS_LABEL_H

#include "delivery/job.h"

/* Records a label that has just finished. The caller holds the monitor. */
void srl_previous_label_set(srl_delivery *delivery, const srl_label *label);

/* Gives a load that is about to go an earlier label. It may make a request, without the monitor. */
void srl_previous_label_choose(const srl_work_item *work, srl_job *job);

#endif

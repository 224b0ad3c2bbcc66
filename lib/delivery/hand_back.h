/*
 * Turns the undelivered rows of a finished batch into events: one for each run that shares a
 * reason. The module has no state, and works on a batch that the caller has claimed.
 */
#ifndef SRL_HAND_BACK_H
#define SRL_HAND_BACK_H

#include "delivery/job.h"

/* Returns a list of events, which take the rows out of the batch. It cannot fail. */
srl_event *srl_hand_back(srl_job *job);

#endif

/*
 * Turns the undelivered rows of a finished batch into events: one for each run that shares a
 * reason.
 */
#ifndef SRL_HAND_BACK_H
#define SRL_HAND_BACK_H

#include "delivery/job.h"

/* Returns a list of events, which take the rows out of the batch. It cannot fail. */
srl_event *srl_hand_back(srl_job *job);

#endif

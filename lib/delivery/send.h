/*
 * The call to the driver: it presents the rows of a load through one of the two interfaces in
 * store.h, and takes in what the driver has learnt of them. It runs without the monitor.
 */
#ifndef SRL_SEND_H
#define SRL_SEND_H

#include "delivery/job.h"

/* Sends the current load, which must have a row and a label. `table` may be NULL. */
srl_verdict srl_send(const srl_work_item *work, srl_job *job, const srl_table *table);

#endif

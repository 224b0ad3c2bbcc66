/*
 * Lends the buffer a connection, so that it can tell whose rows dead sinks have left in the spool,
 * and reports what it finds there.
 */
#ifndef SRL_SURVEY_H
#define SRL_SURVEY_H

#include "delivery/job.h"

/* At open, without the monitor: opens the buffer, and adds to `warnings`. */
srload_status srl_survey_open_buffer(srl_delivery *delivery, srl_attach_job *attach,
                                     srload_error **warnings, srload_error **err);

/* Runs a survey that the buffer says is due. The caller holds the monitor, which this releases. */
void srl_survey_run(const srl_work_item *work);

#endif

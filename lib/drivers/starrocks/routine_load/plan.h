/* Decides the events' shape, and each column's field and recipe, from the hints and the sample. */
#ifndef SRL_ROUTINE_LOAD_PLAN_H
#define SRL_ROUTINE_LOAD_PLAN_H

#include "drivers/starrocks/routine_load/job.h"

/* The sample may be NULL. */
srload_status srl_routine_plan(srl_routine_job *job, const srl_span *sample, srload_error **err);

/* Whether the option `columns` leaves this column out although a generated column reads it. */
bool srl_routine_must_fill(const srl_layout *layout, const srl_column *column);

#endif

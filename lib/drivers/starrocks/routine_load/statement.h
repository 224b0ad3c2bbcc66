/* Writes CREATE ROUTINE LOAD around its columns: the names, the job's properties and Kafka's. */
#ifndef SRL_ROUTINE_LOAD_STATEMENT_H
#define SRL_ROUTINE_LOAD_STATEMENT_H

#include "drivers/starrocks/routine_load/job.h"

/* Checks the names and the properties that the statement will hold. */
srload_status srl_routine_check_names(const srl_routine_job *job, srload_error **err);
void srl_routine_put_statement(const srl_routine_job *job, srl_buf *out);

#endif

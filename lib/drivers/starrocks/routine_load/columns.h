/*
 * Writes a job's COLUMNS clause. A column that needs no expression is read by its own name, where
 * strict mode checks it. Strict mode does not check an expression, but a NULL in __op rejects the
 * row; so __op is NULL for each event that the job cannot apply as it is.
 */
#ifndef SRL_ROUTINE_LOAD_COLUMNS_H
#define SRL_ROUTINE_LOAD_COLUMNS_H

#include "drivers/starrocks/routine_load/job.h"

/* Writes the items of COLUMNS, and the JSON paths that line up with them. */
void srl_routine_put_columns(const srl_routine_job *job, srl_buf *columns, srl_buf *paths);

#endif

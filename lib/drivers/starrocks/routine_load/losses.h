/*
 * Writes the SQL that detects a value which its column would round or cut. Only __op holds this
 * SQL, and no generated column reads that, so it may have a CAST. As in a recipe, only string
 * functions get a bare field.
 */
#ifndef SRL_ROUTINE_LOAD_LOSSES_H
#define SRL_ROUTINE_LOAD_LOSSES_H

#include "drivers/starrocks/routine_load/job.h"

/* Writes a condition on the field's text, @. It writes nothing if the column loses nothing. */
void srl_routine_put_loss(const srl_routine_column *column, srl_buf *template);

/* A condition that holds of a DATETIME, @, if a DATE would cut it. */
extern const char srl_loss_of_time_of_day[];

#endif

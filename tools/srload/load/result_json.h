/*
 * Writes the result of --json, whose members docs/load.md lists. It is printed last of all, when
 * the exit code is final, and also if the run has never begun. Only the main thread uses it.
 */
#ifndef LOAD_RESULT_JSON_H
#define LOAD_RESULT_JSON_H

#include <stdio.h>

#include "load/monitor.h"
#include "load/position.h"

/* Takes note of a run that has ended. `stop` is NULL if it has read every row. */
void result_json_record(const load_plan *plan, const monitor *watched, const position *stop);

void result_json_print(FILE *out, exit_code code);

#endif

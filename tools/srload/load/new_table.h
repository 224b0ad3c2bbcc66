/* Takes the columns from the files, for a load that has no table to tell them. */
#ifndef LOAD_NEW_TABLE_H
#define LOAD_NEW_TABLE_H

#include "cli/command.h"
#include "load/run.h"

/*
 * Under --create-table, creates the table if it is missing. For a dry run without the table, and
 * for the console, it sets the option `schema` instead. Otherwise it does nothing, and reads no
 * file.
 */
exit_code prepare_table(invocation *call, const load_plan *plan);

#endif

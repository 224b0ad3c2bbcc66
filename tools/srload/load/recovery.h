/*
 * Settles what an earlier run has left open: its loads, its dead letters and its rejects. Each step
 * may be repeated, so a run that dies here leaves the same work to the next.
 */
#ifndef LOAD_RECOVERY_H
#define LOAD_RECOVERY_H

#include "load/journal.h"
#include "load/run.h"

/* Asks about each open load, and checks the table. Loads that are in doubt stay open. */
exit_code recovery_ask_server(journal *kept, const load_plan *plan, srload_sink *sink);

/*
 * Does the rest. Afterwards each row is either done or yet to be loaded. `numbers` has the state's
 * number for each of the plan's files.
 */
exit_code recovery_settle(journal *kept, const load_plan *plan, const size_t *numbers);

#endif

/*
 * Finds the state of a run that names none. It lies under $XDG_STATE_HOME, and its name is made of
 * the table and the operands. Where a pattern has matched other files since, or the cluster has
 * another address, the earlier run's state is found by the files in it.
 */
#ifndef LOAD_DEFAULT_STATE_H
#define LOAD_DEFAULT_STATE_H

#include "cli/command.h"
#include "load/journal.h"

/* Locks and reads the state of this very command. Where none can be kept, it only warns. */
exit_code default_state_open(journal *kept, const state_setup *now, const invocation *call,
                             bool restarts);

/*
 * Takes over the state of another command that left some of these files unfinished. Several such
 * states are an error, unless `may_drop` allows all but one to be removed.
 */
exit_code default_state_adopt(journal *kept, const state_setup *now, bool may_drop,
                              srload_sink *sink);

#endif

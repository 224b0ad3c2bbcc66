/* Ends a run: chooses its exit code, and prints its closing messages and its totals. */
#ifndef LOAD_RESULT_H
#define LOAD_RESULT_H

#include "load/monitor.h"
#include "load/position.h"

/* Says what was not loaded, and where its dead letters are. Call this after monitor_finish(). */
void result_summarize(monitor *watched);

/* Call this after that. `reading` says why reading ended, and `stop` where. */
exit_code result_report(const load_plan *plan, const monitor *watched, exit_code reading,
                        const position *stop);

#endif

/*
 * Writes lines to the host's standard error, whose reader may have stalled or gone. All sinks share
 * the module's state, which has a lock of its own.
 */
#ifndef SRL_LOG_H
#define SRL_LOG_H

/*
 * Writes a line, which ends in '\n', or drops it; a later line then says how many were dropped. All
 * threads together wait for the reader for at most a tenth of each second.
 */
void srl_log_line(const char *line);

#endif

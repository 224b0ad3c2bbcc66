/*
 * A sink's siblings are the other sinks, living or dead, that share its spool directory and table.
 *
 * The sink surveys them (survey.h) at open, before each of its batches is first sent, and now and
 * then while there is any. It adopts what the dead ones have left. Where order matters, its loads
 * also wait for older files that stay with others. This header decides when it does each of those.
 *
 * A sink only ever waits for a file that is older than all in its own queue. So the sink that has
 * the oldest file of all never waits, and no number of sinks can wait for one another.
 *
 * All of this needs the sink's lock.
 */
#ifndef SRL_SPOOL_SIBLINGS_H
#define SRL_SPOOL_SIBLINGS_H

#include "buffer/buffer.h"

/* These three are the spool's side of the functions with the same endings in buffer.h. */
int64_t srl_siblings_survey_due_ms(const srl_buffer *buffer);
bool srl_siblings_holds_back(const srl_buffer *buffer, const srl_batch *batch);
bool srl_siblings_explain_wait(const srl_buffer *buffer, srload_error **err);

/* Whether the next survey must begin by asking the cluster which one it is. */
bool srl_siblings_should_identify(const srl_buffer *buffer);

/* Says why some files of dead sinks are neither adopted nor known to be another's. */
srload_error *srl_siblings_describe_undecided(const srl_buffer *buffer);

#endif

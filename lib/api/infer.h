/* A sink with `schema=infer`. The other files of this folder hand their calls over to these. */
#ifndef SRL_API_INFER_H
#define SRL_API_INFER_H

#include "api/sink.h"

/* Refuses the option create_table on any other sink. The settings must have been read. */
srload_status srl_sink_wants_inference(const srload_sink *sink, bool *is_wanted,
                                       srload_error **err);
srload_status srl_sink_start_inference(srload_sink *sink, srload_error **err);

/* Checks that the sink still takes rows, and on success holds its monitor. */
srload_status srl_sink_lock_inference(srload_sink *sink, srload_error **err);

srload_status srl_sink_close_inference(srload_sink *sink, srload_error **err);

#endif

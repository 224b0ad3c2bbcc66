/*
 * A survey of a sink's siblings has three steps: it asks the cluster which one it is, if that is
 * due; it scans their directories (scan.h); and it adopts the files that the scan has moved in
 * (adopt.h). srl_buffer_survey() makes all but the first survey, which is part of open.
 */
#ifndef SRL_SPOOL_SURVEY_H
#define SRL_SPOOL_SURVEY_H

#include "buffer/buffer.h"

/* Sets when the cluster may next be asked which one it is, after an attempt to ask. */
void srl_survey_schedule_identify(srl_buffer *buffer, const srl_cluster_probe *probe,
                                  bool has_succeeded);

/* Without the lock. Unlike a later survey, it fails if a dead sink's files cannot be taken. */
srload_status srl_survey_at_open(srl_buffer *buffer, srl_buffer_findings *findings,
                                 srload_error **err);

#endif

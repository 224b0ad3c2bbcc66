/*
 * The spool's small files about a cluster: its description (identity.h), which is just text here,
 * and the last label that it committed. None of this needs the sink's lock.
 */
#ifndef SRL_SPOOL_CLUSTER_FILES_H
#define SRL_SPOOL_CLUSTER_FILES_H

#include "buffer/spool/directory.h"

/* These keep the last label that any sink saw committed on this table of this cluster, or "". */
void srl_spool_write_last_label(const srl_spool *spool, const char *label);
void srl_spool_read_last_label(const srl_spool *spool, char *label, size_t capacity);

/* Replaces the description in the sink's own directory. */
srload_status srl_spool_write_cluster(const srl_spool *spool, srl_span cluster, srload_error **err);

/* Reads the description in any sink's directory. It leaves `cluster` empty after damage. */
srload_status srl_spool_read_cluster(const char *path, srl_buf *cluster, bool *is_recorded,
                                     srload_error **err);

/* These keep the description that these addresses last gave, for sinks that cannot reach them. */
void srl_spool_write_last_cluster(const srl_spool *spool, srl_span cluster);
void srl_spool_read_last_cluster(const srl_spool *spool, srl_buf *cluster);

#endif

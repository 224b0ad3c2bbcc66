/* Links each row that the buffer has left out to the later change that made it needless. */
#ifndef SRL_SUPERSEDED_H
#define SRL_SUPERSEDED_H

#include "buffer/batch.h"
#include "delivery/row_entry.h"

/*
 * Sets SRL_SKIP_SUPERSEDED and superseded_by in a zeroed entry for each row. It decodes the rows'
 * keys, so that batches which never need to know pay nothing. Returns false without memory.
 */
bool srl_find_superseded(const srl_batch *batch, srl_row_entry *entries);

#endif

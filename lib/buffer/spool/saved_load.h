/*
 * Writes how far a batch has got into its file, and turns what a dead sink wrote back into an
 * srl_saved_load. Files have wall-clock times, because the monotonic clock restarts at a reboot.
 */
#ifndef SRL_SPOOL_SAVED_LOAD_H
#define SRL_SPOOL_SAVED_LOAD_H

#include "buffer/batch.h"
#include "buffer/spool/format.h"

/* These two are the spool's side of srl_buffer_save() and srl_buffer_save_doubt_ended(). */
srload_status srl_spool_save(srl_batch *batch, const srl_saved_load *load, srload_error **err);
void srl_spool_save_doubt_ended(srl_batch *fence);

/* The result borrows its texts from the state. */
srl_saved_load srl_saved_load_of(const srl_spool_state *state, uint64_t row_count);

/* Whether an earlier sink ended the batch because it found the file damaged. */
bool srl_spool_state_tells_of_damage(const srl_spool_state *state);

#endif

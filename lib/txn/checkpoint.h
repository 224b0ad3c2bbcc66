/*
 * Reads and writes a checkpoint's handle, whose format is in docs/transactions.md. It lists the
 * transactions to commit, and says which labels those of later rows would have.
 */
#ifndef SRL_CHECKPOINT_H
#define SRL_CHECKPOINT_H

#include "base/label.h"

typedef struct srl_checkpoint {
    srl_label *labels; /* They are in the order of their rows. */
    size_t count;
    srl_label stem;
    uint64_t next_number;
} srl_checkpoint;

/* Returns NULL without memory. */
char *srl_checkpoint_write(const srl_checkpoint *checkpoint, const char *table);

/* Free `labels` even after a failure. */
srload_status srl_checkpoint_read(const char *handle, const char *table, srl_checkpoint *checkpoint,
                                  srload_error **err);

srload_status srl_checkpoint_add(srl_checkpoint *checkpoint, const srl_label *label,
                                 srload_error **err);
bool srl_checkpoint_lists(const srl_checkpoint *checkpoint, const char *label);

#endif

/* A checkpoint's handle: the transactions to commit, and where those of later rows would be. */
#ifndef SRL_CHECKPOINT_H
#define SRL_CHECKPOINT_H

#include "base/label.h"

typedef struct srl_checkpoint {
    srl_label *labels; /* In the order of their rows. */
    size_t count;
    srl_label stem;
    uint64_t next_number;
} srl_checkpoint;

/* NULL without memory. */
char *srl_checkpoint_write(const srl_checkpoint *checkpoint, const char *table);

/* Free `labels` even after a failure. */
srload_status srl_checkpoint_read(const char *handle, const char *table, srl_checkpoint *checkpoint,
                                  srload_error **err);

srload_status srl_checkpoint_add(srl_checkpoint *checkpoint, const srl_label *label,
                                 srload_error **err);
bool srl_checkpoint_lists(const srl_checkpoint *checkpoint, const char *label);

#endif

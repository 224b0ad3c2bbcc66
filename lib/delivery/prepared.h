/* A load that is prepared, as delivery hands it to the transactions in lib/txn/. */
#ifndef SRL_PREPARED_H
#define SRL_PREPARED_H

#include "base/alloc.h"
#include "report/event_queue.h"

typedef struct srl_prepared {
    struct srl_prepared *next;
    srl_label label;
    uint64_t row_count;
    uint64_t filtered_count;
    srl_mark_limit limit;
    int64_t created_ms;
    bool is_listed; /* The host has been given a checkpoint that lists it. */
} srl_prepared;

static inline void srl_prepared_free_list(srl_prepared *entries)
{
    for (srl_prepared *next; entries != NULL; entries = next) {
        next = entries->next;
        srl_free(entries);
    }
}

#endif

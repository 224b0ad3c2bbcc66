/*
 * The inside of the appender, for appender.c only: its struct, and the passes of a call. A pass
 * stages some rows without the lock, and then takes the lock to add them, waiting if it must.
 */
#ifndef SRL_PASS_H
#define SRL_PASS_H

#include "append/appender.h"
#include "append/compact_choice.h"
#include "append/dropped_fields.h"
#include "append/unfinished.h"
#include "append/workspace_pool.h"

struct srl_appender {
    srl_appender_settings settings;
    srl_appender_parts parts;
    srl_dropped_fields dropped;
    srl_compact_choice compact;
    srl_unfinished unfinished;
    srl_workspace_pool workspaces;
};

/* Begins a pass, without the lock: stages rows from number `first` on. */
static inline void srl_pass_begin(srl_workspace *workspace, srl_stage *stage, void *input,
                                  size_t first)
{
    srl_staged *staged = &workspace->staged;
    *staged = srl_nothing_staged;

    /* A new workspace stages nothing. It is out of sync, so another pass follows. */
    if (workspace->widest != NULL) {
        staged->status = stage(workspace, input, first, &staged->problem);
    }
}

/*
 * Ends the pass that has begun in this slot, makes any that must follow, and gives the slot back.
 * It takes the lock itself.
 */
srload_status srl_pass_finish_call(srl_appender *appender, srl_workspace_slot *slot,
                                   srl_stage *stage, void *input, size_t *taken,
                                   srload_error **err);

/* With the lock, these say whether the sink takes rows, and if not, why. */
static inline bool srl_pass_is_accepting(const srl_appender *appender)
{
    const srl_delivery *delivery = appender->parts.delivery;
    return delivery->phase == SRL_OPEN && !srl_delivery_is_halted(delivery);
}

srload_status srl_pass_check_accepting(const srl_appender *appender, srload_error **err);

#endif

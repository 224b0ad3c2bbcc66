#include "append/appender.h"

#include "append/pass.h"
#include "base/alloc.h"

srload_status srl_appender_new(const srl_appender_settings *settings,
                               const srl_appender_parts *parts, srl_appender **out,
                               srload_error **err)
{
    srl_appender *appender = *out = srl_alloc(1, sizeof *appender);
    if (appender == NULL) {
        return srl_fail_nomem(err);
    }
    appender->settings = *settings;
    appender->parts = *parts;
    appender->dropped = (srl_dropped_fields){.shapes = parts->shapes,
                                             .tables = parts->tables,
                                             .buffer = parts->buffer,
                                             .reporter = parts->reporter,
                                             .delivery = parts->delivery};
    appender->compact = (srl_compact_choice){.shapes = parts->shapes, .buffer = parts->buffer};
    srl_workspace_pool_init(&appender->workspaces, parts->monitor, srl_buffer_memory(parts->buffer),
                            settings->uses_keys ? parts->buffer : NULL);
    return SRLOAD_OK;
}

void srl_appender_free(srl_appender *appender)
{
    if (appender != NULL) {
        srl_workspace_pool_free(&appender->workspaces);
        srl_dropped_fields_free(&appender->dropped);
        srl_unfinished_free(&appender->unfinished);
        srl_free(appender);
    }
}

void srl_appender_free_idle_memory(srl_appender *appender, bool is_room_needed, int64_t *wake_ms)
{
    int64_t expiry_ms = srl_workspace_pool_expire(&appender->workspaces, is_room_needed);
    *wake_ms = SRL_MIN(*wake_ms, expiry_ms);
}

srload_error *srl_appender_follow_check(srl_appender *appender, bool has_passed)
{
    return srl_dropped_fields_follow_check(&appender->dropped, has_passed);
}

srload_status srl_appender_check_accepting(const srl_appender *appender, srload_error **err)
{
    return srl_pass_check_accepting(appender, err);
}

srload_status srl_appender_append(srl_appender *appender, const srl_many_rows *rows, size_t *taken,
                                  srload_error **err)
{
    *taken = 0;
    srl_workspace_slot *slot = srl_workspace_pool_take(&appender->workspaces);
    if (slot == NULL) {
        return srl_fail_nomem(err);
    }
    srl_parallel call = {.rows = rows,
                         .workspaces = &appender->workspaces,
                         .shapes = appender->parts.shapes,
                         .thread_max = appender->settings.thread_max};
    srl_pass_begin(slot->workspace, srl_stage_in_parallel, &call, 0);
    srload_status status =
        srl_pass_finish_call(appender, slot, srl_stage_in_parallel, &call, taken, err);
    srl_parallel_end(&call);
    return status;
}

/*
 * Takes the one row that is staged, if a pass would only copy or count it, and then gives the
 * slot back. A row that is only counted needs no lock, since dry_run has no load that could fail.
 */
static inline bool take_plain_row(srl_appender *appender, srl_workspace_slot *slot)
{
    const srl_appender_parts *parts = &appender->parts;
    const srl_workspace *workspace = slot->workspace;
    const srl_staged *staged = &workspace->staged;
    if (staged->count != 1 || srl_staged_has_news(staged) || staged->dropped != NULL) {
        return false;
    }
    if (appender->settings.is_dry_run) {
        if (parts->delivery->phase != SRL_OPEN || !srl_workspace_slot_is_measured(slot) ||
            !srl_workspace_is_in_sync(workspace, parts->shapes)) {
            return false;
        }
        srl_workspace_slot_count_dry_row(slot);
        srl_workspace_slot_release(slot);
        return true;
    }
    if (!srl_monitor_latch(parts->monitor)) {
        return false;
    }
    bool is_taken = srl_pass_is_accepting(appender) && srl_workspace_slot_is_measured(slot) &&
                    srl_workspace_is_in_sync(workspace, parts->shapes) &&
                    srl_buffer_add_plain(parts->buffer, workspace->rows);
    if (is_taken) {
        srl_workspace_pool_give_back_or_keep(&appender->workspaces, slot);
    }
    srl_monitor_unlatch(parts->monitor);
    return is_taken;
}

srload_status srl_appender_append_one(srl_appender *appender, srl_stage *stage, void *input,
                                      srload_error **err)
{
    srl_workspace_slot *slot = srl_workspace_pool_take(&appender->workspaces);
    if (slot == NULL) {
        return srl_fail_nomem(err);
    }
    srl_pass_begin(slot->workspace, stage, input, 0);
    return take_plain_row(appender, slot)
               ? SRLOAD_OK
               : srl_pass_finish_call(appender, slot, stage, input, &(size_t){0}, err);
}

uint64_t srl_appender_dry_row_count(const srl_appender *appender)
{
    return srl_workspace_pool_dry_row_count(&appender->workspaces);
}

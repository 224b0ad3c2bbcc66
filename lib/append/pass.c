#include "append/pass.h"

#include "base/alloc.h"
#include "delivery/backlog.h"

enum {
    FULL_DISK_POLL_MS = 200, /* Nothing announces that a disk has room again. */
};

/* How far one call has got. It makes a pass for each set of rows that it stages. */
typedef struct progress {
    size_t taken;     /* The number of rows that the earlier passes have added. */
    size_t added;     /* The number of rows that this pass has added. */
    srl_run run;      /* What is left of this pass's run. */
    bool is_outdated; /* The rest of this pass's rows must be staged again. */

    /* Each row may wait for append_timeout_ms, however often it is staged. */
    bool has_deadline;
    size_t waiting_row;
    int64_t deadline_ms;

    const srl_span *message; /* The input is this message of several changes. */
    uint64_t lost_count;     /* The sink had lost so many rows before it. */
} progress;

srload_status srl_pass_check_accepting(const srl_appender *appender, srload_error **err)
{
    if (srl_pass_is_accepting(appender)) {
        return SRLOAD_OK;
    }
    if (appender->parts.delivery->phase != SRL_OPEN) {
        return srl_fail_closed(err);
    }
    srload_status status = srl_event_queue_show_failures(&appender->parts.reporter->events, err);
    srl_error_prefix(err, "the sink takes no row until you acknowledge (on_failure=stop)");
    return status;
}

static srl_field_names dropped_names(const srl_staged *staged)
{
    return (srl_field_names){(const srl_span *)staged->dropped->data,
                             staged->dropped->size / sizeof(srl_span)};
}

static srload_status publish(srl_appender *appender, srl_workspace *workspace, srload_error **err)
{
    /* A column is widened in the source and the table alike, and a refusal would stop a stream. */
    if (workspace->staged.is_change && srl_shape_set_follows_table(appender->parts.shapes)) {
        srl_table_cache_check_periodically(appender->parts.tables);
    }
    return srl_workspace_publish(workspace, appender->parts.shapes, err);
}

/*
 * Whether another thread has added a delete since this row was staged without its key. The buffer
 * would have to end the batch for such a row, so it is staged again.
 */
static inline bool lacks_key(const srl_appender *appender, const srl_staged *staged, size_t index,
                             bool is_delete)
{
    return index < staged->keyless_count && appender->settings.uses_keys &&
           srl_buffer_wants_key(appender->parts.buffer, is_delete);
}

static srload_status add_to_buffer(srl_appender *appender, srl_workspace *workspace, progress *call,
                                   srload_error **err)
{
    srl_staged *staged = &workspace->staged;
    if (call->run.count > 0) {
        if (lacks_key(appender, staged, call->added, false)) {
            call->is_outdated = true;
            return SRLOAD_OK;
        }
        srload_status status = srl_buffer_add_run(appender->parts.buffer, &call->run, err);
        call->added = staged->run.count - call->run.count;
        SRL_TRY(status);
    }
    for (; call->added < staged->count; call->added++) {
        const srl_row *row = &workspace->rows[call->added - staged->run.count];
        if (lacks_key(appender, staged, call->added, row->is_delete)) {
            call->is_outdated = true;
            break;
        }
        SRL_TRY(srl_buffer_add(appender->parts.buffer, row, err));
    }
    return SRLOAD_OK;
}

/*
 * Adds the staged rows that the buffer does not have yet. SRLOAD_ERR_FULL asks for a wait for room,
 * and SRLOAD_ERR_TIMEOUT for a wait for a check of the table.
 */
static inline srload_status try_add(srl_appender *appender, srl_workspace *workspace,
                                    progress *call, srload_error **err)
{
    const srl_staged *staged = &workspace->staged;
    SRL_TRY(srl_pass_check_accepting(appender, err));
    if (!srl_workspace_is_in_sync(workspace, appender->parts.shapes)) {
        call->is_outdated = true;
        return SRLOAD_OK;
    }
    if (srl_staged_has_news(staged)) {
        SRL_TRY(publish(appender, workspace, err));
    }
    if (staged->dropped != NULL) {
        SRL_TRY(srl_dropped_fields_admit(&appender->dropped, dropped_names(staged), err));
    }
    if (appender->settings.is_dry_run) {
        srl_reporter_count(appender->parts.reporter, SRL_COUNTER_ROWS_APPENDED, staged->count);
        srl_reporter_count(appender->parts.reporter, SRL_COUNTER_ROWS_FILTERED, staged->count);
        call->added = staged->count;
        return SRLOAD_OK;
    }
    return add_to_buffer(appender, workspace, call, err);
}

/* Starts the clock for the row that must wait, unless it is running. Returns whether it did. */
static bool start_deadline(const srl_appender *appender, const srl_staged *staged, progress *call)
{
    size_t row = staged->is_change ? 0 : call->taken + call->added; /* An event counts as one. */
    if (call->has_deadline && call->waiting_row == row) {
        return false;
    }
    call->has_deadline = true;
    call->waiting_row = row;
    call->deadline_ms = srl_deadline_after(appender->settings.timeout_ms);
    return true;
}

/* A disk that is full has left its own error in `*err`. */
static srload_status fail_for_room(const srl_appender *appender, srload_error **err)
{
    if (*err == NULL) {
        *err = srl_buffer_describe_full(appender->parts.buffer,
                                        appender->parts.reporter->events.held_bytes);
    }
    srl_error_prefix(err, "no room within append_timeout_ms");
    srl_backlog_explain(appender->parts.delivery, err);
    return SRLOAD_ERR_FULL;
}

/* Tries again and again to add the staged rows, with the lock released in between. */
SRL_RARE static srload_status wait_and_add(srl_appender *appender, srl_workspace_slot *slot,
                                           progress *call, srload_error **err)
{
    srl_budget *budget = srl_buffer_memory(appender->parts.buffer)->budget;
    srl_workspace_pool_make_room(&appender->workspaces, slot);
    for (bool has_time = true;;) {
        uint64_t seen = srl_budget_changes(budget);
        srl_error_replace(err, NULL);
        srload_status status = try_add(appender, slot->workspace, call, err);
        if (status != SRLOAD_ERR_FULL && status != SRLOAD_ERR_TIMEOUT) {
            return status;
        }
        has_time |= start_deadline(appender, &slot->workspace->staged, call);
        if (status == SRLOAD_ERR_TIMEOUT) {
            SRL_TRY(srl_dropped_fields_wait(&appender->dropped, call->deadline_ms, err));
            continue;
        }
        srl_workspace_pool_make_room(&appender->workspaces, slot);
        srl_backlog_make_room(appender->parts.delivery);
        if (!has_time) {
            return fail_for_room(appender, err);
        }
        int64_t until_ms = *err != NULL ? srl_deadline_after(FULL_DISK_POLL_MS) : SRL_NEVER;
        srl_monitor_unlock(appender->parts.monitor);
        srl_budget_await_change(budget, seen, SRL_MIN(until_ms, call->deadline_ms));
        srl_monitor_lock(appender->parts.monitor);
        has_time = srl_now_ms() < call->deadline_ms && !srl_thread_is_interrupted();
    }
}

/* Counts the fields that the added rows have lost. It may release the lock, to warn. */
SRL_OUT_OF_LINE static void count_dropped(srl_appender *appender, const srl_workspace *workspace,
                                          size_t row_count)
{
    size_t upsert_count = row_count;
    for (size_t i = workspace->staged.run.count; i < row_count; i++) {
        upsert_count -= workspace->rows[i - workspace->staged.run.count].is_delete;
    }
    if (upsert_count > 0) {
        srl_dropped_fields_count(&appender->dropped, dropped_names(&workspace->staged),
                                 upsert_count);
    }
}

SRL_RARE static void count_refusal(srl_appender *appender)
{
    srl_reporter_count(appender->parts.reporter, SRL_COUNTER_ROWS_REFUSED, 1);

    /* The table may have changed, and a sink that refuses every row has no load to check it for. */
    if (srl_shape_set_follows_table(appender->parts.shapes)) {
        srl_table_cache_request_check_soon(appender->parts.tables);
    }
}

/* Adds the staged rows. If it succeeds, `has_more` says whether another pass must follow. */
static srload_status add_staged(srl_appender *appender, srl_workspace_slot *slot, progress *call,
                                srload_error **err)
{
    srl_workspace *workspace = slot->workspace;
    srl_staged *staged = &workspace->staged;
    call->added = 0;
    call->run = staged->run;
    call->is_outdated = false;
    srload_status status = try_add(appender, workspace, call, err);
    if (status == SRLOAD_ERR_FULL || status == SRLOAD_ERR_TIMEOUT) {
        status = wait_and_add(appender, slot, call, err);
    }
    call->taken += call->added;
    if (staged->dropped != NULL) {
        count_dropped(appender, workspace, call->added);
    }
    if (status == SRLOAD_OK && !call->is_outdated &&
        !srl_compact_choice_fall_back(&appender->compact, workspace->current, staged->problem)) {
        srl_reporter_count(appender->parts.reporter, SRL_COUNTER_TOMBSTONES_SKIPPED,
                           staged->is_tombstone);
        *err = staged->problem;
        return staged->status;
    }

    /* The pass has not reached the row that could not be staged, or that row gets another try. */
    srload_error_free(staged->problem);
    if (status != SRLOAD_OK) {
        if (srl_staged_has_news(staged)) {
            srl_workspace_invalidate(workspace); /* Its snapshot may have unpublished changes. */
        }
        return status;
    }
    srl_workspace_slot_mark_unmeasured(slot);
    SRL_TRY(srl_workspace_sync(workspace, appender->parts.shapes, err));
    *staged = (srl_staged){.has_more = true};
    return SRLOAD_OK;
}

static srl_counters read_counters(const srl_appender *appender)
{
    return srl_reporter_read_counters(appender->parts.reporter, appender->parts.buffer);
}

/* Returns whether an earlier call has taken the message's first rows, and then skips those. */
SRL_OUT_OF_LINE static bool resume_message(srl_appender *appender, srl_staged *staged,
                                           progress *call)
{
    srl_counters counters = read_counters(appender);
    call->message = staged->message;
    call->lost_count = srl_lost_row_count(&counters);
    call->taken = srl_unfinished_resume(&appender->unfinished, *call->message, &counters);
    return call->taken > 0;
}

srload_status srl_pass_finish_call(srl_appender *appender, srl_workspace_slot *slot,
                                   srl_stage *stage, void *input, size_t *taken, srload_error **err)
{
    progress call = {0};
    for (;;) {
        srl_monitor_lock_with_backoff(appender->parts.monitor);
        srl_compact_choice_review(&appender->compact);
        srload_error *problem = NULL;
        srl_staged *staged = &slot->workspace->staged;
        srload_status status = staged->message != NULL && resume_message(appender, staged, &call)
                                   ? SRLOAD_OK
                                   : add_staged(appender, slot, &call, &problem);
        if (status == SRLOAD_ERR_FULL && call.message != NULL && call.taken > 0) {
            srl_counters counters = read_counters(appender);
            srl_unfinished_note(&appender->unfinished, *call.message, call.taken, call.lost_count,
                                &counters);
        }
        if (status == SRLOAD_ERR_ROW) {
            count_refusal(appender);
        }
        bool has_more = staged->has_more;
        srl_workspace_pool_give_back(&appender->workspaces, slot);
        srl_monitor_unlock(appender->parts.monitor);
        *taken = call.taken;
        if (status != SRLOAD_OK) {
            srl_error_give(err, problem);
            return status;
        }
        if (!has_more) {
            return SRLOAD_OK;
        }
        if ((slot = srl_workspace_pool_take(&appender->workspaces)) == NULL) {
            return srl_fail_nomem(err);
        }
        srl_pass_begin(slot->workspace, stage, input, call.taken);
    }
}

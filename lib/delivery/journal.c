#include "delivery/journal.h"

#include "delivery/ticket.h"

enum {
    /* A ticket says when its request may arrive, so one that is older than this is issued anew. */
    TICKET_FRESH_MS = 10000
};

/* A superseded row is never sent, and shares the outcome of the last change to its key. */
static uint64_t deciding_row(const srl_row_entry *rows, uint64_t index)
{
    while (rows[index].skip_reason == SRL_SKIP_SUPERSEDED && rows[index].superseded_by > index) {
        index = rows[index].superseded_by;
    }
    return index;
}

static bool is_unskipped(const srl_row_entry *row)
{
    return row->skip_reason == SRL_SKIP_NONE;
}

static bool is_written(const srl_row_entry *row)
{
    return row->state == SRL_ROW_WRITTEN;
}

/* Lists the rows of the current load that pass the test. */
static srl_ranges list_rows(const srl_job *job, bool (*test)(const srl_row_entry *))
{
    const srl_batch *batch = job->batch;
    srl_ranges ranges = {0};
    if (job->rows == NULL) {
        srl_ranges_add(&ranges, batch->first_row_number,
                       batch->first_row_number + batch->row_count);
        return ranges;
    }
    const srl_bisect *search = &job->rows->search;
    for (uint64_t i = batch->rows.superseded_count > 0 ? 0 : search->first; i < search->end; i++) {
        uint64_t index = deciding_row(search->rows, i);
        if (index >= search->first && index < search->end && test(&search->rows[index])) {
            srl_ranges_add(&ranges, batch->first_row_number + i, batch->first_row_number + i + 1);
        }
    }
    return ranges;
}

static void post(srl_job *job, srl_event *event, srl_permit permit)
{
    const srl_delivery_parts *parts = &job->delivery->parts;
    event->label = job->entry->label;
    event->row_count = srl_ranges_size(&event->ranges);
    srl_monitor_lock(parts->monitor);
    job->entry->permit = permit;
    srl_event_queue_post(&parts->reporter->events, event);
    srl_monitor_notify(parts->monitor);
    srl_monitor_unlock(parts->monitor);
}

/* Takes `stored` over. Where that lacks rows the host hears nothing, and so keeps its ticket. */
static void end_entry(srl_job *job, srl_ranges stored)
{
    srl_journal_entry *entry = job->entry;
    if (stored.failed) {
        srl_ranges_free(&stored);
    } else {
        *entry->ending =
            (srl_event){.kind = SRLOAD_EVENT_ENDED,
                        .detail = srl_error_new("ended", "load %s has ended", entry->label.text),
                        .ranges = stored};
        post(job, entry->ending, SRL_PERMIT_NONE);
        entry->ending = NULL;
    }
    srl_ranges_free(&entry->rows);
    entry->label.text[0] = '\0';
}

/* The rows stay the same for all attempts under one label, since any of them may commit. */
static bool begin_entry(srl_job *job)
{
    srl_journal_entry *entry = job->entry;
    if (entry->label.text[0] != '\0') {
        end_entry(job, (srl_ranges){0});
    }
    if (entry->ending == NULL && (entry->ending = srl_alloc(1, sizeof *entry->ending)) == NULL) {
        return false;
    }
    entry->rows = list_rows(job, is_unskipped);
    if (entry->rows.failed) {
        srl_ranges_free(&entry->rows);
        return false;
    }
    entry->label = job->load.label;
    return true;
}

static srload_status announce(srl_job *job, srload_error **err)
{
    const srl_delivery *delivery = job->delivery;
    srl_event *event = srl_alloc(1, sizeof *event);
    if (event == NULL) {
        return srl_fail_nomem(err);
    }
    srl_ticket ticket = {.table = srl_ticket_table(delivery->parts.store->identity),
                         .issued_unix_ms = srl_unix_ms(),
                         .arrival_ms =
                             TICKET_FRESH_MS + srl_commit_horizon_ms(&delivery->settings.policy),
                         .label = job->load.label,
                         .previous_label = job->load.previous_label};
    *event = (srl_event){.kind = SRLOAD_EVENT_SENDING,
                         .ticket = srl_ticket_write(&ticket),
                         .ranges = srl_ranges_copy(&job->entry->rows)};
    if (event->ticket == NULL || event->ranges.failed) {
        srl_free(event->ticket);
        srl_ranges_free(&event->ranges);
        srl_free(event);
        return srl_fail_nomem(err);
    }
    event->detail = srl_error_new("sending", "load %s waits for its permit", ticket.label.text);
    job->entry->fresh_until_ms = srl_deadline_after(TICKET_FRESH_MS);
    post(job, event, SRL_PERMIT_AWAITED);
    return SRLOAD_OK;
}

static bool use_permit(srl_job *job)
{
    srl_monitor_lock(job->delivery->parts.monitor);
    bool is_given = job->entry->permit == SRL_PERMIT_GIVEN;
    job->entry->permit = SRL_PERMIT_NONE;
    srl_monitor_unlock(job->delivery->parts.monitor);
    return is_given && srl_now_ms() < job->entry->fresh_until_ms;
}

srload_status srl_journal_admit(srl_job *job, bool *may_send, srload_error **err)
{
    if (job->entry == NULL) {
        *may_send = true;
        return SRLOAD_OK;
    }
    bool is_begun = strcmp(job->entry->label.text, job->load.label.text) == 0;
    *may_send = use_permit(job) && is_begun;
    if (*may_send) {
        return SRLOAD_OK;
    }
    return is_begun || begin_entry(job) ? announce(job, err) : srl_fail_nomem(err);
}

void srl_journal_end_load(srl_job *job)
{
    const srl_load_state *load = &job->load;
    if (job->entry == NULL || job->entry->label.text[0] == '\0') {
        return;
    }
    if (srl_load_is_committed(load) && !job->delivery->settings.policy.has_no_labels) {
        srl_ranges stored = job->entry->rows;
        job->entry->rows = (srl_ranges){0};
        end_entry(job, stored);
    } else if (load->outcome == SRL_IN_DOUBT && !srl_load_is_committed(load)) {
        use_permit(job);
        job->entry->label.text[0] = '\0';
        srl_ranges_free(&job->entry->rows);
    } else if (load->outcome == SRL_LOADED) {
        end_entry(job, list_rows(job, is_unskipped));
    } else {
        end_entry(job, job->rows != NULL ? list_rows(job, is_written) : (srl_ranges){0});
    }
}

void srl_journal_permit(srl_delivery *delivery, const char *label)
{
    for (const srl_batch *batch = srl_buffer_first(delivery->parts.buffer); batch != NULL;
         batch = batch->next) {
        srl_journal_entry *entry = batch->job->entry;
        if (srl_journal_holds_back(batch->job) && strcmp(entry->label.text, label) == 0) {
            entry->permit = SRL_PERMIT_GIVEN;
            srl_delivery_wake(delivery);
        }
    }
}

#include "delivery/send.h"

#include <inttypes.h>

#include "delivery/compressed_body.h"
#include "delivery/next_load.h"
#include "delivery/order.h"
#include "delivery/saved.h"

/* A load as its driver sees it, and the body of its latest request. */
typedef struct sending {
    union {
        srl_load base;
        srl_whole_load whole;
        srl_row_load rows;
    } load;
    srl_job *job;
    srl_compressed_body compressed;

    /*
     * The driver reads `guarded`, which saves the load as sent before it gives a byte of `inner`.
     */
    srl_source guarded;
    srl_source *inner;
    bool is_saved;
    srload_error *save_error;
} sending;

/* The save comes at the last moment, so that a crash during an outage leaves nothing in doubt. */
static bool before_send(const srl_load *load)
{
    sending *self = (sending *)load;
    if (!self->is_saved && self->save_error == NULL) {
        self->is_saved = srl_save(self->job, SRL_SAVED_SENT, &self->save_error) == SRLOAD_OK;
    }
    return self->is_saved;
}

static sending *owner_of(srl_source *guarded)
{
    return (sending *)((char *)guarded - offsetof(sending, guarded));
}

static size_t read_guarded(srl_source *guarded, char *out, size_t max)
{
    sending *self = owner_of(guarded);
    return before_send(&self->load.base) ? self->inner->read(self->inner, out, max) : 0;
}

static void rewind_guarded(srl_source *guarded)
{
    srl_source *inner = owner_of(guarded)->inner;
    inner->rewind(inner);
}

static srl_source *make_body(const srl_load *load, srl_source *plain, srl_compression *used)
{
    sending *self = (sending *)load;
    srl_delivery *delivery = self->job->delivery;
    srl_compressed_body_free(delivery, &self->compressed);
    bool is_compressed = srl_compress_body(delivery, plain, &self->compressed);
    *used = is_compressed ? delivery->settings.compression : SRL_COMPRESSION_NONE;
    self->inner = is_compressed ? &self->compressed.body.source : plain;
    self->guarded = (srl_source){self->inner->size, rewind_guarded, read_guarded};
    return &self->guarded;
}

static void warn(const srl_load *load, srload_error *warning)
{
    srl_job_warn(((const sending *)load)->job, warning);
}

/* ---- A store that takes a load whole ------------------------------------------------------- */

static srl_verdict send_whole(const srl_work_item *work, srl_job *job, srl_body *plain,
                              srl_whole_load *load)
{
    const srl_label_ops *store = work->delivery->parts.store->by_label;
    *load = (srl_whole_load){.base = load->base,
                             .rows = &plain->source,
                             .next_row = srl_body_next_row,
                             .row_count = plain->row_count,
                             .traits = job->batch->traits,
                             .trials_max = srl_trial_loads_max(job)};
    load->body = make_body(&load->base, load->rows, &load->compression);
    return work->delivery->settings.policy.transactional ? store->prepare(work->connection, load)
                                                         : store->send(work->connection, load);
}

/* ---- A store that answers row by row ------------------------------------------------------- */

static void reject(const srl_row_load *load, uint64_t index, srload_error *error)
{
    srl_job *job = ((const sending *)load)->job;
    srl_bisect_skip_row(&job->rows->search, index,
                        srl_row_table_add_failure(job->rows, error, &job->load.label));
}

/* Returns false without memory. */
static bool list_pending_rows(srl_job *job, srl_body *body, srl_row_load *load)
{
    if (!srl_job_track_rows(job)) {
        return false;
    }
    srl_row_table_track_writes(job->rows, srl_load_is_unresolved(&job->load));
    load->entries = job->rows->search.rows;
    if ((load->pending.items = srl_alloc(body->row_count, sizeof(srl_row_ref))) == NULL) {
        return false;
    }
    srl_span row;
    for (uint64_t index; srl_body_next_row(&body->source, &row, &index);) {
        if (srl_row_is_pending(&load->entries[index])) {
            load->pending.items[load->pending.count++] =
                (srl_row_ref){row.data, (uint32_t)row.size, (uint32_t)index};
        }
    }
    return true;
}

static void warn_of_repeats(srl_job *job, const srl_schema *table)
{
    if (job->has_warned_of_repeats || srl_store_drops_repeats(job->delivery->parts.store, table)) {
        return;
    }
    uint64_t count = srl_row_table_count(job->rows).maybe_written;
    if (count > 0) {
        job->has_warned_of_repeats = true;
        srl_job_warn(
            job, srl_error_new("may_repeat",
                               "rows of load %s go again although they may have arrived: %" PRIu64,
                               job->load.label.text, count));
    }
}

static void take_row_states(srl_job *job, srl_verdict *verdict)
{
    srl_row_table *rows = job->rows;

    /* A verdict of bad rows ends the load, and its rows are skipped when the next is chosen. */
    if (verdict->kind != SRL_VERDICT_BAD_ROWS) {
        srl_row_table_skip_named(rows, verdict, &job->load.label);
    }
    srl_row_counts counts = srl_row_table_count(rows);
    counts.has_written_more = counts.written > rows->written_count;
    if (counts.has_written_more) {
        job->progress.last_label = job->load.label;
    }
    job->has_unchecked_rows = counts.written > 0 && counts.written != rows->written_count;
    rows->written_count = counts.written;
    srl_load_count_rows(&job->load, counts);
}

/* The retry waits too, since it would go on to the later rows of its own batch. */
static void outwait_late_request(const srl_delivery *delivery, srl_verdict *verdict)
{
    srl_monitor_lock(delivery->parts.monitor);
    bool must_wait = srl_order_outwaits_late_requests(delivery);
    srl_monitor_unlock(delivery->parts.monitor);
    if (must_wait) {
        verdict->rest_ms =
            SRL_MAX(verdict->rest_ms, srl_commit_horizon_ms(&delivery->settings.policy));
        srl_error_suffix(&verdict->detail, "; the request may yet arrive and overwrite later "
                                           "changes, so nothing is sent for load_timeout_ms");
    }
}

static srl_verdict send_by_row(const srl_work_item *work, srl_job *job, srl_body *plain,
                               srl_row_load *load)
{
    *load = (srl_row_load){.base = load->base, .reject = reject};
    if (!list_pending_rows(job, plain, load)) {
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    if (srl_row_table_count(job->rows).maybe_written == 0) {
        job->first_sent_ms = job->attempt_started_ms;
    } else if (job->first_sent_ms == 0) {
        job->first_sent_ms = job->load.unresolved_since_ms; /* A dead sink has sent them. */
    }
    load->first_sent_ms = job->first_sent_ms;
    warn_of_repeats(job, load->base.table);
    srl_verdict verdict = load->pending.count > 0
                              ? work->delivery->parts.store->by_row->send(work->connection, load)
                              : (srl_verdict){.kind = SRL_VERDICT_COMMITTED};
    srl_free(load->pending.items);
    take_row_states(job, &verdict);
    if (verdict.body_sent && !verdict.has_arrived) {
        outwait_late_request(work->delivery, &verdict);
    }
    return verdict;
}

srl_verdict srl_send(const srl_work_item *work, srl_job *job, const srl_table *table)
{
    const srl_batch *batch = job->batch;
    srl_selection selection = {.end = batch->row_count};
    if (job->rows != NULL) {
        const srl_bisect *search = &job->rows->search;
        selection = (srl_selection){search->first, search->end, search->rows};
    }
    srl_body plain;
    srl_body_init(&plain, &batch->rows, selection, &batch->shape->format);
    sending self = {.load.base = {.label = job->load.label.text,
                                  .layout = &batch->shape->layout,
                                  .format = &batch->shape->format,
                                  .table = table != NULL ? &table->schema : NULL,
                                  .has_raw_rows = (batch->traits & SRL_ROW_IS_RAW) != 0,
                                  .warn = warn,
                                  .before_send = before_send,
                                  .make_body = make_body},
                    .job = job};
    srl_verdict verdict = work->delivery->parts.store->by_label != NULL
                              ? send_whole(work, job, &plain, &self.load.whole)
                              : send_by_row(work, job, &plain, &self.load.rows);
    srl_compressed_body_free(work->delivery, &self.compressed);
    if (self.save_error != NULL) {
        srl_verdict_free(&verdict);
        verdict = (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = self.save_error};
    }
    return verdict;
}

/* One attempt at a load, and all that must hold before its body may go. */
#include "api/sink.h"
#include "base/alloc.h"
#include "delivery/isolate.h"

/* A body that tells the spool before its first byte leaves. */
typedef struct watched_body {
    srl_source source;
    srl_source *inner;
    const srload_sink *sink;
    srl_job *job;
    bool is_going;
    srload_error *problem;
} watched_body;

/* Only at the last moment, so that a crash during an outage leaves nothing in doubt. */
static bool may_go(watched_body *self)
{
    if (!self->is_going && self->problem == NULL) {
        self->is_going =
            srl_job_save(self->sink, self->job, SRL_SAVED_SENT, &self->problem) == SRLOAD_OK;
    }
    return self->is_going;
}

static size_t read_watched(srl_source *source, char *out, size_t max)
{
    watched_body *self = (watched_body *)source;
    return may_go(self) ? self->inner->read(self->inner, out, max) : 0;
}

static void rewind_watched(srl_source *source)
{
    srl_source *inner = ((watched_body *)source)->inner;
    inner->rewind(inner);
}

/* A load, and the body of its latest request. */
typedef struct sending {
    union {
        srl_load base;
        srl_whole_load whole;
        srl_row_load rows;
    } load;
    srload_sink *sink;
    srl_packed packed;
    watched_body watched;
} sending;

static bool before_send(const srl_load *load)
{
    return may_go(&((sending *)load)->watched);
}

static void reject(const srl_row_load *load, uint64_t index, srload_error *reason)
{
    srl_job *job = ((sending *)load)->watched.job;
    srl_sieve_set_aside(&job->sifting->sieve, index, srl_sifting_add_reason(job, reason));
}

static void warn(const srl_load *load, srload_error *warning)
{
    sending *self = (sending *)load;
    srl_report_load(&self->sink->reporter, SRLOAD_EVENT_WARNING, &self->watched.job->label,
                    self->watched.job->batch->row_count, warning);
}

static srl_source *make_body(const srl_load *load, srl_source *plain, srl_compression *used)
{
    sending *self = (sending *)load;
    srl_packed_free(self->sink, &self->packed);
    bool is_packed = srl_pack(self->sink, plain, &self->packed);
    *used = is_packed ? (srl_compression)self->sink->options.compression : SRL_COMPRESSION_NONE;
    self->watched.inner = is_packed ? &self->packed.body.source : plain;
    self->watched.source = (srl_source){self->watched.inner->size, rewind_watched, read_watched};
    return &self->watched.source;
}

static srl_verdict send_whole(const srl_visit *visit, srl_job *job, srl_body *plain,
                              srl_whole_load *load)
{
    const srl_label_ops *store = visit->sink->store.by_label;
    *load = (srl_whole_load){.base = load->base,
                             .rows = &plain->source,
                             .next_row = srl_body_next_row,
                             .row_count = plain->row_count,
                             .traits = job->batch->traits,
                             .trials_max = srl_isolate_trials_max(visit->sink, job)};
    load->body = make_body(&load->base, load->rows, &load->compression);
    return (visit->sink->policy.transactional ? store->prepare : store->send)(visit->connection,
                                                                              load);
}

/* The retry waits too, since it would go on to the later rows of its own batch. */
static void outwait_late_request(srload_sink *sink, srl_verdict *verdict)
{
    srl_monitor_lock(&sink->monitor);
    bool must_wait = srl_order_outwaits_late_requests(sink);
    srl_monitor_unlock(&sink->monitor);
    if (must_wait) {
        verdict->rest_ms = SRL_MAX(verdict->rest_ms, srl_commit_horizon_ms(&sink->policy));
        srl_error_suffix(&verdict->detail, "; the request may yet arrive and overwrite later "
                                           "changes, so nothing is sent for load_timeout_ms");
    }
}

static srl_verdict send_due_rows(const srl_visit *visit, srl_job *job, srl_body *plain,
                                 srl_row_load *load)
{
    *load = (srl_row_load){.base = load->base, .reject = reject};
    if (!srl_fates_list_due(visit->sink, job, plain, load)) {
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    srl_verdict verdict = load->pending.count > 0
                              ? visit->sink->store.by_row->send(visit->connection, load)
                              : (srl_verdict){.kind = SRL_VERDICT_COMMITTED};
    srl_free(load->pending.items);
    srl_fates_take(job, &verdict);
    if (verdict.body_sent && !verdict.has_arrived) {
        outwait_late_request(visit->sink, &verdict);
    }
    return verdict;
}

static srl_verdict send_body(const srl_visit *visit, srl_job *job, const srl_table *table)
{
    srload_sink *sink = visit->sink;
    const srl_shape *shape = job->batch->shape;
    srl_body plain;
    srl_body_init(&plain, &job->batch->rows, srl_job_selection(job), &shape->format);
    sending self = {.load.base = {.label = job->label.text,
                                  .layout = &shape->layout,
                                  .format = &shape->format,
                                  .table = table != NULL ? &table->schema : NULL,
                                  .has_raw_rows = (job->batch->traits & SRL_ROW_IS_RAW) != 0,

                                  .warn = warn,
                                  .before_send = before_send,
                                  .make_body = make_body},
                    .sink = sink,
                    .watched = {.sink = sink, .job = job}};
    srl_verdict verdict = sink->policy.has_no_labels
                              ? send_due_rows(visit, job, &plain, &self.load.rows)
                              : send_whole(visit, job, &plain, &self.load.whole);
    srl_packed_free(sink, &self.packed);
    if (self.watched.problem != NULL) {
        srl_verdict_free(&verdict);
        verdict = (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = self.watched.problem};
    }
    return verdict;
}

static void choose_label(srload_sink *sink, srl_job *job)
{
    if (job->label.text[0] == '\0' || job->delivery.needs_new_label) {
        job->label = srl_label_of(sink->labels.stem, ++sink->labels.last_number);
        job->delivery.needs_new_label = false;
        job->is_label_stored = false;
    }
}

static srload_status screen(srload_sink *sink, srl_job *job, srl_table *table, srload_error **err)
{
    if (table == NULL || job->table == table) {
        return SRLOAD_OK;
    }
    bool has_found = false;
    srload_status status = srl_screen(job, &table->schema, SRL_SCREEN_PENDING,
                                      sink->options.isolate_max_loads, &has_found, err);
    if (status == SRLOAD_OK) {
        srl_monitor_lock(&sink->monitor);
        srl_table_release(job->table);
        job->table = srl_table_hold(table);
        srl_monitor_unlock(&sink->monitor);
    }

    /* Other rows, another label; but only the old keeps a delayed request from doubling them. */
    job->delivery.needs_new_label |= has_found && !job->delivery.has_body_astray;
    return status;
}

static srload_status get_ready(const srl_visit *visit, srl_job *job, srload_error **err)
{
    srload_sink *sink = visit->sink;
    choose_label(sink, job);
    srl_witness_choose(visit, job);
    if (sink->policy.transactional && job->spare_entry == NULL &&
        (job->spare_entry = srl_alloc(1, sizeof *job->spare_entry)) == NULL) {
        return srl_fail_nomem(err);
    }
    /* From here on, what the server says of the label may be about this attempt instead. */
    if (job->delivery.has_body_astray && job->delivery.is_only_attempt) {
        return srl_job_save(sink, job, SRL_SAVED_SENT, err);
    }
    /* The file of an adopted batch must go on saying that a body has gone. */
    return job->is_label_stored || job->delivery.has_body_astray
               ? SRLOAD_OK
               : srl_job_save(sink, job, SRL_SAVED_UNSENT, err);
}

static srl_verdict screen_and_send(const srl_visit *visit, srl_job *job, srl_table *table)
{
    srl_verdict verdict = {.kind = SRL_VERDICT_RETRY};
    if (screen(visit->sink, job, table, &verdict.detail) != SRLOAD_OK) {
        return verdict;
    }
    if (job->sifting != NULL) {
        job->sifting->has_unchecked_rows = false;
        srl_sifting_set_lost_aside(job);
        if (srl_sieve_load_size(&job->sifting->sieve) == 0) {
            return (srl_verdict){.kind = SRL_VERDICT_NO_ROWS};
        }
    }
    return get_ready(visit, job, &verdict.detail) == SRLOAD_OK ? send_body(visit, job, table)
                                                               : verdict;
}

static srl_table *hold_table(srload_sink *sink)
{
    srl_monitor_lock(&sink->monitor);
    srl_table *table = srl_table_hold(sink->tables.table);
    srl_monitor_unlock(&sink->monitor);
    return table;
}

/* Whatever follows an attempt needs a check of the table that began after it. */
static void release_table(srload_sink *sink, srl_job *job, srl_table *table)
{
    srl_monitor_lock(&sink->monitor);
    srl_table_release(table);
    job->last_check_number = sink->tables.begun_count;
    srl_monitor_unlock(&sink->monitor);
}

/*
 * A prepared transaction has not committed, so a change of the table leaves no doubt: it is rolled
 * back, and goes again as the new table needs it.
 */
static void recheck_prepared(const srl_visit *visit, srl_job *job, srl_verdict *verdict)
{
    srload_error *problem = NULL;
    srl_check_need need = {.after_number = job->last_check_number};
    if (srl_schema_refresh_check(&visit->sink->refresh, visit->connection, need, &problem) ==
        SRL_CHECK_PASSED) {
        srl_table *table = hold_table(visit->sink);
        if (table != job->table) {
            problem = srl_error_new("table_changed", "the table changed while it was prepared");
        }
        release_table(visit->sink, job, table);
    }
    if (problem != NULL) {
        srl_verdict_free(verdict);
        *verdict = (srl_verdict){.kind = SRL_VERDICT_RETRY, .has_begun = true, .detail = problem};
    }
}

srl_verdict srl_attempt(const srl_visit *visit, srl_job *job)
{
    srload_sink *sink = visit->sink;
    srl_verdict verdict = {.kind = SRL_VERDICT_REFUSED};
    job->attempt_started_ms = srl_now_ms();
    choose_label(sink, job);
    srl_check_need need = {job->last_check_number, job->batch->sequence};
    srl_delivery *delivery = &job->delivery;

    /* The check came before the last question. On a slow server, another would outlast its answer.
     */
    bool is_checked = delivery->has_asked_again &&
                      !srl_delivery_has_stale_answer(delivery, &sink->policy, srl_now_ms());
    srl_check_result result =
        is_checked
            ? SRL_CHECK_PASSED
            : srl_schema_refresh_check(&sink->refresh, visit->connection, need, &verdict.detail);
    if (result != SRL_CHECK_PASSED) {
        verdict.kind = result == SRL_CHECK_MISMATCH ? SRL_VERDICT_REFUSED : SRL_VERDICT_RETRY;
        return verdict;
    }
    if (srl_delivery_has_stale_answer(delivery, &sink->policy, srl_now_ms())) {
        srl_delivery_ask_again(delivery);
        return (srl_verdict){.is_postponed = true};
    }
    srl_monitor_lock(&sink->monitor);
    if (!srl_order_admits(sink, job)) {
        srl_monitor_unlock(&sink->monitor);
        return (srl_verdict){.is_postponed = true};
    }
    srl_table *table = srl_table_hold(sink->tables.table);
    if (sink->tables.default_mismatch != NULL && (job->batch->traits & SRL_ROW_HAS_ABSENT) != 0) {
        verdict.detail = srl_error_copy(sink->tables.default_mismatch);
    }
    srl_monitor_unlock(&sink->monitor);

    if (verdict.detail == NULL) {
        verdict = screen_and_send(visit, job, table);
    }
    release_table(sink, job, table);
    if (sink->policy.transactional && verdict.kind == SRL_VERDICT_COMMITTED &&
        !verdict.is_visible) {
        recheck_prepared(visit, job, &verdict);
    }
    return verdict;
}

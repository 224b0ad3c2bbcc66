/* A worker's visit: which batch it takes up, and what becomes of that afterwards. */
#include <stdio.h>

#include "api/scratch.h"
#include "api/sink.h"
#include "base/alloc.h"

enum {
    NO_MEMORY_PAUSE_MS = 100,
};

bool srl_sink_has_waiting_loads(const srload_sink *sink)
{
    int64_t count = 0;
    for (const srl_batch *batch = srl_buffer_first(sink->buffer); batch != NULL;
         batch = batch->next) {
        if (!batch->is_claimed || batch->job->last_error != NULL ||
            ++count == sink->in_flight_max) {
            return true;
        }
    }
    return false;
}

static void keep_interval(srload_sink *sink, int64_t now_ms, int64_t *wake_ms)
{
    bool is_hurried = atomic_exchange(&sink->member.is_hurried, false);
    if (is_hurried) {
        srl_sink_free_undelivered(sink);
    }
    srl_scratch_expire(sink, is_hurried, wake_ms);
    if (srl_buffer_filling(sink->buffer) == NULL || srl_sink_has_waiting_loads(sink)) {
        return;
    }
    int64_t due_ms = srl_buffer_filling(sink->buffer)->created_ms + sink->options.batch_interval_ms;
    if (due_ms <= now_ms || is_hurried) {
        srl_buffer_seal(sink->buffer);
    } else {
        *wake_ms = SRL_MIN(*wake_ms, due_ms);
    }
}

/* A batch that is due, or else when to look again. Only the oldest few are ever under way. */
static srl_job *find_due(srload_sink *sink, int64_t *wake_ms)
{
    int64_t now_ms = srl_now_ms();
    keep_interval(sink, now_ms, wake_ms);
    bool is_stopping = sink->phase == SRL_STOPPING;
    const srl_batch *batch = srl_buffer_first(sink->buffer);
    for (int64_t i = 0; batch != NULL && i < sink->in_flight_max; i++, batch = batch->next) {
        srl_job *job = batch->job;
        if (job->batch->is_claimed ||
            (!is_stopping &&
             (srl_sink_holds_back(sink, job) || srl_buffer_holds_back(sink->buffer, batch)))) {
            continue;
        }
        if (is_stopping || job->delivery.due_ms <= now_ms) {
            return job;
        }
        *wake_ms = SRL_MIN(*wake_ms, job->delivery.due_ms);
    }
    return NULL;
}

static void claim(srload_sink *sink, srl_job *job)
{
    job->batch->is_claimed = true;
    job->keeps_order = sink->keeps_order;
    if (job->delivery.step == SRL_STEP_SEND) {
        job->activity = "for the server to take a load";
    }
    srl_sink_wake_sender(sink); /* Another may be due, or the interval free to end one. */
}

static bool is_unread(const srl_job *job)
{
    return srl_batch_needs_read_back(job->batch);
}

static void unclaim(srload_sink *sink, srl_job *job)
{
    const srl_delivery *delivery = &job->delivery;
    job->batch->is_claimed = false;
    srl_job_summarize(job);
    job->activity = is_unread(job)                    ? "to read a batch from the spool"
                    : job->awaits_recheck             ? "to check the table after a load"
                    : delivery->is_committed          ? "for a committed load to become visible"
                    : delivery->step == SRL_STEP_SEND ? "to retry a load"
                                                      : "to learn what became of a load";
    srl_monitor_notify(&sink->monitor);
}

/* Holds the lock on entry and on return, but not while it waits on the network or the disk. */
static void work_on(const srl_visit *visit, srl_job *job)
{
    srload_sink *sink = visit->sink;
    size_t used_bytes = sink->memory->used;
    claim(sink, job);
    srl_monitor_unlock(&sink->monitor);
    srl_take_step(visit, job);
    srl_monitor_lock(&sink->monitor);
    if (job->delivery.step == SRL_STEP_DONE && !is_unread(job) && !job->awaits_recheck &&
        sink->phase != SRL_ABANDONED && srl_order_lets_settle(sink, job)) {
        srl_settle(sink, job);
    } else if (visit->connection == NULL && srl_buffer_park(sink->buffer, job->batch)) {
        srl_job_clear(job);
        srl_free(job);
        srl_sink_wake_callers(sink);
    } else {
        job->crowded_out_bytes = is_unread(job) ? SRL_MAX(used_bytes, sink->memory->used) : 0;
        unclaim(sink, job);
    }
}

typedef struct prober {
    const srload_sink *sink;
    srl_connection *connection; /* With NULL, the probe makes one of its own. */
} prober;

static srload_status identify(void *context, srl_buf *description, srload_error **err)
{
    const prober *self = context;
    const srl_store *store = &self->sink->store;
    srl_connection *own = NULL;
    if (self->connection == NULL) {
        SRL_TRY(srl_store_connect(store, SRL_NEVER, &own, err));
    }
    srload_error *problem = NULL;
    srload_status status =
        store->table.identify(own != NULL ? own : self->connection, description, &problem);
    srl_store_disconnect(store, own);
    if (status != SRLOAD_OK) {
        srl_error_give(srl_error_is(problem, SRL_ERROR_INTERRUPTED) ? NULL : err, problem);
    }
    return status;
}

static int64_t identify_backoff_ms(void *context, int64_t failure_count)
{
    return srl_backoff_ms(&((const prober *)context)->sink->policy, failure_count, 0);
}

static void report_doubts(srload_sink *sink, srload_error *doubts)
{
    while (doubts != NULL) {
        srload_error *doubt = doubts;
        doubts = doubt->next;
        doubt->next = NULL;
        srl_report(&sink->reporter, SRLOAD_EVENT_IN_DOUBT, doubt);
    }
}

srload_status srl_sender_open_buffer(srload_sink *sink, srload_error **warnings, srload_error **err)
{
    srl_cluster_probe probe = {identify, identify_backoff_ms, &(prober){sink, NULL}};
    srl_buffer_findings findings = {0};

    /* With the option schema, open makes no request. */
    bool is_offline = sink->shapes.first->layout.options.schema != NULL;
    srload_status status = srl_buffer_open(sink->buffer, sink->shapes.first, srl_job_attach, sink,
                                           is_offline ? NULL : &probe, &findings, err);
    srl_warn(warnings, findings.warnings);
    report_doubts(sink, findings.doubts);
    snprintf(sink->last_finished_label.text, sizeof sink->last_finished_label.text, "%s",
             srl_buffer_last_label(sink->buffer));
    return status;
}

static void survey(const srl_visit *visit)
{
    srload_sink *sink = visit->sink;
    srl_cluster_probe probe = {identify, identify_backoff_ms, &(prober){sink, visit->connection}};
    srl_buffer_findings findings = {0};
    srl_buffer_survey(sink->buffer, &probe, &findings);
    if (findings.warnings != NULL || findings.doubts != NULL) {
        srl_monitor_unlock(&sink->monitor);
        srl_report_warnings(&sink->reporter, findings.warnings);
        report_doubts(sink, findings.doubts);
        srl_monitor_lock(&sink->monitor);
    }
    srl_buffer_end_survey(sink->buffer);
}

/* Returns when to come again. */
static int64_t do_what_is_due(const srl_visit *visit)
{
    srload_sink *sink = visit->sink;
    int64_t wake_ms = SRL_NEVER;
    if (srl_buffer_survey_due_ms(sink->buffer) <= srl_now_ms()) {
        survey(visit);
        srl_sink_wake_sender(sink);
        return SRL_NEVER;
    }
    srl_job *job = find_due(sink, &wake_ms);
    wake_ms = SRL_MIN(wake_ms, srl_buffer_survey_due_ms(sink->buffer));
    int64_t table_ms =
        sink->phase == SRL_OPEN ? srl_table_cache_idle_check_ms(&sink->tables) : SRL_NEVER;
    if (job != NULL) {
        work_on(visit, job);
    } else if (table_ms <= srl_now_ms()) {
        srl_schema_refresh_check_idle(&sink->refresh, visit->connection);
    } else {
        return SRL_MIN(wake_ms, table_ms);
    }
    srl_sink_wake_sender(sink);
    return SRL_NEVER;
}

static int64_t stay(srl_visit *visit)
{
    srload_sink *sink = visit->sink;
    if (visit->connection != NULL) {
        sink->store.connections->bind(visit->connection, sink->store.destination, SRL_NEVER);
    }
    visit->next = sink->visits;
    sink->visits = visit;
    int64_t wake_ms = do_what_is_due(visit);
    srl_visit **link = &sink->visits;
    while (*link != visit) {
        link = &(*link)->next;
    }
    *link = visit->next;
    return wake_ms;
}

void srl_sender_visit(srl_member *member, srl_worker *worker)
{
    srload_sink *sink = (srload_sink *)member;
    srl_connection *connection = srl_worker_connection(worker, sink->store.connections);
    srl_monitor_lock(&sink->monitor);
    srl_visit visit = {.sink = sink, .worker = worker};
    visit.connection = sink->phase < SRL_STOPPING ? connection : NULL;
    if (visit.connection != NULL || sink->phase == SRL_STOPPING) {
        srl_pool_wake(member, stay(&visit));
    } else {
        srl_pool_wake(member, srl_deadline_after(NO_MEMORY_PAUSE_MS));
    }
    srl_monitor_unlock(&sink->monitor);
}

void srl_sender_stop(srload_sink *sink, srl_phase phase)
{
    sink->phase = phase;
    if (sink->buffer != NULL) { /* Open may have failed before it was made. */
        srl_buffer_stop(sink->buffer);
    }
    for (const srl_visit *visit = sink->visits; visit != NULL; visit = visit->next) {
        if (visit->connection != NULL) {
            sink->store.connections->interrupt(visit->connection);
        }
    }
    srl_sink_wake_sender(sink);
    srl_sink_wake_callers(sink);
}

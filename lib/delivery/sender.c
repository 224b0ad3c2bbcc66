#include "delivery/sender.h"

#include "delivery/backlog.h"
#include "delivery/journal.h"
#include "delivery/order.h"
#include "delivery/settle.h"
#include "delivery/step.h"
#include "delivery/survey.h"

enum {
    NO_MEMORY_PAUSE_MS = 100, /* A worker that cannot make a connection tries again after this. */
};

static void free_memory(srl_delivery *delivery, bool is_memory_wanted, int64_t *wake_ms)
{
    const srl_delivery_hooks *hooks = &delivery->parts.hooks;
    if (is_memory_wanted) {
        srl_backlog_free_undelivered(delivery);
    }
    hooks->free_idle_memory(hooks->context, is_memory_wanted, wake_ms);
}

/* Seals the filling batch once batch_interval_ms has passed, unless it would only wait in line. */
static void keep_interval(srl_delivery *delivery, bool is_memory_wanted, int64_t now_ms,
                          int64_t *wake_ms)
{
    const srl_batch *filling = srl_buffer_filling(delivery->parts.buffer);
    if (filling == NULL || srl_backlog_has_waiting_loads(delivery)) {
        return;
    }
    int64_t due_ms = filling->created_ms + delivery->settings.batch_interval_ms;
    if (due_ms <= now_ms || is_memory_wanted) {
        srl_buffer_seal(delivery->parts.buffer);
    } else {
        *wake_ms = SRL_MIN(*wake_ms, due_ms);
    }
}

/*
 * Returns a job that is due, or brings `*wake_ms` forward. Only the oldest few are ever under way.
 */
static srl_job *find_due(srl_delivery *delivery, int64_t now_ms, int64_t *wake_ms)
{
    const srl_buffer *buffer = delivery->parts.buffer;
    bool is_stopping = delivery->phase == SRL_STOPPING;
    const srl_batch *batch = srl_buffer_first(buffer);
    for (int64_t i = 0; batch != NULL && i < delivery->in_flight_max; i++, batch = batch->next) {
        if (batch->is_claimed || (!is_stopping && (srl_backlog_is_held_back(delivery, batch) ||
                                                   srl_buffer_holds_back(buffer, batch) ||
                                                   srl_journal_holds_back(batch->job)))) {
            continue;
        }
        if (is_stopping || batch->job->load.due_ms <= now_ms) {
            return batch->job;
        }
        *wake_ms = SRL_MIN(*wake_ms, batch->job->load.due_ms);
    }
    return NULL;
}

static void claim(srl_job *job)
{
    job->batch->is_claimed = true;
    job->keeps_order = job->delivery->keeps_order;
    if (job->load.step == SRL_STEP_SEND) {
        job->wait = SRL_WAIT_FOR_REPLY;
    }
    /* Another batch may be due too, or the interval may now be free to seal one. */
    srl_delivery_wake(job->delivery);
}

static void unclaim(srl_job *job)
{
    const srl_load_state *load = &job->load;
    job->batch->is_claimed = false;
    srl_job_publish(job);
    job->wait = srl_batch_needs_read_back(job->batch) ? SRL_WAIT_TO_READ_BACK
                : srl_journal_holds_back(job)         ? SRL_WAIT_FOR_PERMIT
                : load->step == SRL_STEP_REVALIDATE   ? SRL_WAIT_TO_REVALIDATE
                : srl_load_is_committed(load)         ? SRL_WAIT_FOR_VISIBILITY
                : load->step == SRL_STEP_SEND         ? SRL_WAIT_TO_RETRY
                                                      : SRL_WAIT_FOR_LABEL;
    srl_monitor_notify(job->delivery->parts.monitor);
}

/* The monitor is held on entry and on return, but not during the step. */
static void work_on(const srl_work_item *work, srl_job *job)
{
    const srl_delivery_parts *parts = &work->delivery->parts;
    const srl_memory *memory = srl_buffer_memory(parts->buffer);
    size_t used_bytes = memory->used;
    claim(job);
    srl_monitor_unlock(parts->monitor);
    srl_take_step(work, job);
    srl_monitor_lock(parts->monitor);

    bool lacks_rows = srl_batch_needs_read_back(job->batch);
    if (job->load.step == SRL_STEP_DONE && !lacks_rows && work->delivery->phase != SRL_ABANDONED &&
        srl_order_lets_settle(job)) {
        srl_settle(job);
    } else if (work->connection == NULL && srl_buffer_park(parts->buffer, job->batch)) {
        srl_job_free(job);
        srl_reporter_wake_callers(parts->reporter);
    } else {
        job->crowded_out_bytes = lacks_rows ? SRL_MAX(used_bytes, memory->used) : 0;
        unclaim(job);
    }
}

/* Returns false if nothing was due, and then `*wake_ms` says when something will be. */
static bool do_one_thing(const srl_work_item *work, int64_t *wake_ms)
{
    srl_delivery *delivery = work->delivery;
    const srl_delivery_parts *parts = &delivery->parts;
    if (srl_buffer_survey_due_ms(parts->buffer) <= srl_now_ms()) {
        srl_survey_run(work);
        return true;
    }
    int64_t now_ms = srl_now_ms();
    bool is_memory_wanted = atomic_exchange(&parts->client->is_memory_wanted, false);
    free_memory(delivery, is_memory_wanted, wake_ms);
    keep_interval(delivery, is_memory_wanted, now_ms, wake_ms);
    srl_job *job = find_due(delivery, now_ms, wake_ms);
    if (job != NULL) {
        work_on(work, job);
        return true;
    }
    int64_t check_ms =
        delivery->phase == SRL_OPEN ? srl_table_cache_idle_check_ms(parts->tables) : SRL_NEVER;
    if (check_ms <= srl_now_ms()) {
        srl_schema_refresh_check_idle(parts->refresh, work->connection);
        return true;
    }
    *wake_ms = SRL_MIN(SRL_MIN(*wake_ms, check_ms), srl_buffer_survey_due_ms(parts->buffer));
    return false;
}

/* The work item is in the delivery's list meanwhile, so that close can interrupt its request. */
static void run_work_item(srl_work_item *work)
{
    srl_delivery *delivery = work->delivery;
    const srl_store *store = delivery->parts.store;
    if (work->connection != NULL) {
        store->connections->bind(work->connection, store->destination, SRL_NEVER);
    }
    work->next = delivery->work_items;
    delivery->work_items = work;
    int64_t wake_ms = SRL_NEVER;
    if (do_one_thing(work, &wake_ms)) {
        srl_delivery_wake(delivery);
    } else {
        srl_pool_wake(delivery->parts.client, wake_ms);
    }
    srl_work_item **link = &delivery->work_items;
    while (*link != work) {
        link = &(*link)->next;
    }
    *link = work->next;
}

void srl_sender_take_turn(void *context, srl_worker *worker)
{
    srl_delivery *delivery = context;
    srl_connection *connection = srl_worker_connection(worker, delivery->parts.store->connections);
    srl_monitor_lock(delivery->parts.monitor);
    srl_work_item work = {.delivery = delivery,
                          .worker = worker,
                          .connection = delivery->phase < SRL_STOPPING ? connection : NULL};
    if (work.connection != NULL || delivery->phase == SRL_STOPPING) {
        run_work_item(&work);
    } else {
        srl_pool_wake(delivery->parts.client, srl_deadline_after(NO_MEMORY_PAUSE_MS));
    }
    srl_monitor_unlock(delivery->parts.monitor);
}

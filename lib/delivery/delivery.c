#include "delivery/delivery.h"

#include "delivery/order.h"
#include "delivery/saved.h"
#include "delivery/sender.h"
#include "delivery/survey.h"

void srl_delivery_init(srl_delivery *delivery, const srl_delivery_settings *settings,
                       const srl_delivery_parts *parts)
{
    *delivery = (srl_delivery){.settings = *settings, .parts = *parts};
}

static bool attach_job(void *delivery, srl_batch *batch, const srl_saved_load *saved)
{
    srl_job *job = srl_job_new(delivery, batch);
    if (job == NULL) {
        return false;
    }
    if (saved != NULL) {
        srl_saved_resume(job, saved);
    }
    srl_job_publish(job);
    return true;
}

srload_status srl_delivery_start(srl_delivery *delivery, srload_error *warnings, srload_error **err)
{
    const srl_delivery_parts *parts = &delivery->parts;
    srl_order_follow_table(delivery, &warnings);
    srload_status status = srl_survey_open_buffer(delivery, attach_job, &warnings, err);
    if (status != SRLOAD_OK) {
        srload_error_free(warnings);
        return status;
    }
    srl_report_warnings(parts->reporter, warnings);

    /* This is read before there is a worker, since the caller does not hold the monitor. */
    bool has_adopted = srl_buffer_last_sequence(parts->buffer) > 0;
    SRL_TRY(srl_pool_start(parts->client, srl_sender_take_turn, delivery, err));
    if (has_adopted) {
        srl_pool_wake(parts->client, srl_now_ms());
    }
    return SRLOAD_OK;
}

const char *srl_delivery_guarantee(const srl_delivery *delivery)
{
    const srl_delivery_parts *parts = &delivery->parts;
    if (parts->store->capabilities.may_lose_rows) {
        return "at_most_once";
    }
    return srl_store_drops_repeats(parts->store, srl_table_cache_schema(parts->tables))
               ? "exactly_once"
               : "at_least_once";
}

srl_event *srl_delivery_await_event(srl_delivery *delivery, int64_t deadline_ms)
{
    const srl_delivery_parts *parts = &delivery->parts;
    srl_event *event;
    while ((event = srl_event_queue_take(&parts->reporter->events)) == NULL &&
           (delivery->phase < SRL_STOPPING || srl_buffer_first(parts->buffer) != NULL) &&
           srl_monitor_wait_interruptibly(parts->monitor, deadline_ms)) {
    }
    return event;
}

void srl_delivery_begin_close(srl_delivery *delivery)
{
    delivery->phase = delivery->phase == SRL_OPEN ? SRL_CLOSING : delivery->phase;
    srl_buffer_begin_close(delivery->parts.buffer);
    srl_reporter_wake_callers(delivery->parts.reporter);
}

static void stop_requests(srl_delivery *delivery, srl_phase phase)
{
    delivery->phase = phase;
    srl_buffer_stop(delivery->parts.buffer);
    for (const srl_work_item *work = delivery->work_items; work != NULL; work = work->next) {
        if (work->connection != NULL) {
            delivery->parts.store->connections->interrupt(work->connection);
        }
    }
    srl_delivery_wake(delivery);
    srl_reporter_wake_callers(delivery->parts.reporter);
}

void srl_delivery_stop(srl_delivery *delivery)
{
    srl_buffer_seal(delivery->parts.buffer);
    stop_requests(delivery, SRL_STOPPING);
}

void srl_delivery_abandon(srl_delivery *delivery)
{
    const srl_delivery_parts *parts = &delivery->parts;
    if (parts->monitor == NULL) {
        return;
    }
    srl_monitor_lock(parts->monitor);
    srl_dead_letters_stop_waiting(&parts->reporter->dead_letters);
    stop_requests(delivery, SRL_ABANDONED);
    srl_monitor_unlock(parts->monitor);
    srl_pool_end_turns(parts->client);

    /* The rows that the host has given up must leave the spool, before it keeps all the others. */
    srl_event_queue_free_room(&parts->reporter->events);
    srl_buffer_abandon(parts->buffer);
    srl_buffer_seal(parts->buffer);
    for (srl_batch *batch; (batch = srl_buffer_first(parts->buffer)) != NULL;) {
        srl_job *job = batch->job;
        srl_buffer_remove(parts->buffer, batch);
        srl_job_free(job);
    }
}

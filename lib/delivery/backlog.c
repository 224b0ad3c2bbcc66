#include "delivery/backlog.h"

#include "delivery/job.h"

enum {
    /* Sinks that share a dead-letter file often close together, so its lock gets at least this. */
    LOCK_GRACE_MS = 200
};

bool srl_backlog_has_waiting_loads(const srl_delivery *delivery)
{
    int64_t count = 0;
    for (const srl_batch *batch = srl_buffer_first(delivery->parts.buffer); batch != NULL;
         batch = batch->next) {
        if (!batch->is_claimed || batch->job->last_error != NULL ||
            ++count == delivery->in_flight_max) {
            return true;
        }
    }
    return false;
}

/* A batch that has loaded some of its rows goes on to its end, so that it can be reported. */
bool srl_backlog_is_held_back(const srl_delivery *delivery, const srl_batch *batch)
{
    return srl_delivery_is_halted(delivery) && !batch->is_claimed &&
           batch->job->load.step == SRL_STEP_SEND && batch->job->progress.load_count == 0;
}

bool srl_backlog_free_undelivered(srl_delivery *delivery)
{
    bool has_freed = srl_event_queue_free_room(&delivery->parts.reporter->events);
    if (has_freed) {
        srl_reporter_wake_callers(delivery->parts.reporter);
    }
    return has_freed;
}

void srl_backlog_make_room(srl_delivery *delivery)
{
    srl_buffer *buffer = delivery->parts.buffer;
    if (srl_backlog_free_undelivered(delivery)) {
        return;
    }
    /* Beside the loads that are under way, half a batch is worth a load of its own. */
    bool is_idle = srl_buffer_first(buffer) == NULL;
    if (is_idle && srl_buffer_filling(buffer) == NULL) {
        srl_pool_request_memory(delivery->parts.client);
    } else if (is_idle ||
               (srl_buffer_is_half_filled(buffer) && !srl_backlog_has_waiting_loads(delivery))) {
        srl_buffer_seal(buffer);
    }
}

/* Whether the undelivered rows alone leave no room to read the next batch back from the spool. */
static bool awaits_poll(const srl_delivery *delivery)
{
    const srl_event_queue *events = &delivery->parts.reporter->events;
    const srl_memory *memory = srl_buffer_memory(delivery->parts.buffer);
    const srl_batch *oldest = srl_buffer_oldest(delivery->parts.buffer);
    size_t held = events->held_bytes;
    return held > srl_budget_held_max(memory->budget) && held == memory->used &&
           !events->can_free_room && oldest != NULL && oldest->job->crowded_out_bytes > 0 &&
           oldest->job->crowded_out_bytes <= held;
}

/*
 * Whether a batch up to this one is pending, and will go on without the host. After the table has
 * gained keys, a batch that had begun may be out of the workers' reach behind one that is held
 * back.
 */
static bool has_work_up_to(const srl_delivery *delivery, uint64_t sequence)
{
    int64_t held_count = 0;
    for (const srl_batch *batch = srl_buffer_first(delivery->parts.buffer);
         batch != NULL && batch->sequence <= sequence; batch = batch->next) {
        if (batch->is_fence) {
            continue;
        }
        /* The room that this batch lacks may be that of a batch which is held back. */
        bool is_crowded_out = srl_delivery_is_halted(delivery) && !batch->is_claimed &&
                              batch->job->crowded_out_bytes > 0;
        if (srl_backlog_is_held_back(delivery, batch) || is_crowded_out) {
            held_count++;
        } else if (batch->is_claimed || held_count < delivery->in_flight_max) {
            return !awaits_poll(delivery);
        }
    }
    return false;
}

/* Waits until it is known whether the rows that dead sinks have left are this sink's to load. */
static void await_undecided_files(srl_delivery *delivery, int64_t deadline_ms)
{
    srl_buffer *buffer = delivery->parts.buffer;
    if (!srl_buffer_has_undecided_files(buffer)) {
        return;
    }
    srl_buffer_seal(buffer);

    /* The survey that decides may still have to report a file that cannot be read. */
    while ((srl_buffer_has_undecided_files(buffer) || srl_buffer_is_surveying(buffer)) &&
           delivery->phase < SRL_STOPPING &&
           srl_monitor_wait_interruptibly(delivery->parts.monitor, deadline_ms)) {
    }
}

uint64_t srl_backlog_drain(srl_delivery *delivery, int64_t deadline_ms)
{
    await_undecided_files(delivery, deadline_ms);
    uint64_t sequence = srl_buffer_last_sequence(delivery->parts.buffer);
    srl_buffer_seal(delivery->parts.buffer);
    while (has_work_up_to(delivery, sequence) &&
           srl_monitor_wait_interruptibly(delivery->parts.monitor, deadline_ms)) {
    }
    return sequence;
}

/* The workers touch only local files now, so the deadline ends only a wait for a file's lock. */
bool srl_backlog_await_empty(srl_delivery *delivery, int64_t deadline_ms)
{
    const srl_delivery_parts *parts = &delivery->parts;
    deadline_ms = SRL_MAX(deadline_ms, srl_deadline_after(LOCK_GRACE_MS));
    while (srl_buffer_first(parts->buffer) != NULL || srl_buffer_is_surveying(parts->buffer)) {
        if (srl_monitor_wait_interruptibly(parts->monitor, deadline_ms)) {
            continue;
        }
        if (srl_thread_is_interrupted()) {
            return false;
        }
        srl_dead_letters_stop_waiting(&parts->reporter->dead_letters);
        deadline_ms = SRL_NEVER;
    }
    return true;
}

void srl_backlog_explain(const srl_delivery *delivery, srload_error **err)
{
    static const char *const waits[] = {
        [SRL_WAIT_TO_SEND] = "to send",
        [SRL_WAIT_FOR_PERMIT] = "for the host to record a load in its journal",
        [SRL_WAIT_FOR_REPLY] = "for the server to take a load",
        [SRL_WAIT_TO_READ_BACK] = "to read a batch from the spool",
        [SRL_WAIT_TO_RETRY] = "to retry a load",
        [SRL_WAIT_FOR_LABEL] = "to learn what became of a load",
        [SRL_WAIT_TO_REVALIDATE] = "to check the table after a load",
        [SRL_WAIT_FOR_VISIBILITY] = "for a committed load to become visible",
    };
    const srl_batch *head = srl_buffer_first(delivery->parts.buffer);
    if (head == NULL || srl_buffer_explain_wait(delivery->parts.buffer, err)) {
        return;
    }
    const srload_error *last = NULL;
    for (const srl_batch *batch = head; batch != NULL && last == NULL; batch = batch->next) {
        last = batch->job->last_error;
    }
    const char *wait = head->is_fence          ? "until a load in doubt can no longer commit"
                       : awaits_poll(delivery) ? "for poll to collect the undelivered rows"
                                               : waits[head->job->wait];
    srl_error_suffix(err, "; waiting %s%s%s", wait, last != NULL ? "; the last error was: " : "",
                     srload_error_message(last));
}

/* A worker's visit: which batch it takes up, and what becomes of that afterwards. */
#include "api/scratch.h"
#include "api/sink.h"
#include "base/alloc.h"

enum {
    NO_MEMORY_PAUSE_MS = 100,
};

bool srl_sink_has_waiting_loads(const srload_sink *sink)
{
    int64_t count = 0;
    for (const srl_batch *batch = sink->queue; batch != NULL; batch = batch->next) {
        if (!batch->is_claimed || batch->last_error != NULL || ++count == sink->in_flight_max) {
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
    if (sink->filling == NULL || srl_sink_has_waiting_loads(sink)) {
        return;
    }
    int64_t due_ms = sink->filling->created_ms + sink->options.batch_interval_ms;
    if (due_ms <= now_ms || is_hurried) {
        srl_sink_seal(sink);
    } else {
        *wake_ms = SRL_MIN(*wake_ms, due_ms);
    }
}

/* A batch that is due, or else when to look again. Only the oldest few are ever under way. */
static srl_batch *find_due(srload_sink *sink, int64_t *wake_ms)
{
    int64_t now_ms = srl_now_ms();
    keep_interval(sink, now_ms, wake_ms);
    bool is_stopping = sink->phase == SRL_STOPPING;
    srl_batch *batch = sink->queue;
    for (int64_t i = 0; batch != NULL && i < sink->in_flight_max; i++, batch = batch->next) {
        if (batch->is_claimed || (!is_stopping && (srl_sink_holds_back(sink, batch) ||
                                                   srl_siblings_hold_back(sink, batch)))) {
            continue;
        }
        if (is_stopping || batch->delivery.due_ms <= now_ms) {
            return batch;
        }
        *wake_ms = SRL_MIN(*wake_ms, batch->delivery.due_ms);
    }
    return NULL;
}

static void claim(srload_sink *sink, srl_batch *batch)
{
    batch->is_claimed = true;
    batch->keeps_order = sink->keeps_order;
    if (batch->delivery.step == SRL_STEP_SEND) {
        batch->activity = "for the server to take a load";
    }
    srl_sink_wake_sender(sink); /* Another may be due, or the interval free to end one. */
}

static bool is_unread(const srl_batch *batch)
{
    return batch->row_count > 0 && batch->rows.first == NULL;
}

static void unclaim(srload_sink *sink, srl_batch *batch)
{
    const srl_delivery *delivery = &batch->delivery;
    batch->is_claimed = false;
    batch->activity = is_unread(batch)                  ? "to read a batch from the spool"
                      : batch->awaits_recheck           ? "to check the table after a load"
                      : delivery->is_committed          ? "for a committed load to become visible"
                      : delivery->step == SRL_STEP_SEND ? "to retry a load"
                                                        : "to learn what became of a load";
    srl_monitor_notify(&sink->monitor);
}

/* Its rows stay pending here, and its file waits for the next sink. */
static void park(srload_sink *sink, srl_batch *batch)
{
    batch->file->is_kept = true;
    sink->rows_parked += batch->row_count;
    if (batch != &sink->fence) {
        sink->parked_limit = srl_mark_limit_earlier(
            sink->parked_limit, (srl_mark_limit){batch->sequence, batch->mark_before});
    }
    srl_sink_remove_batch(sink, batch);
    srl_sink_wake_callers(sink);
}

/* Holds the lock on entry and on return, but not while it waits on the network or the disk. */
static void work_on(const srl_visit *visit, srl_batch *batch)
{
    srload_sink *sink = visit->sink;
    size_t used_bytes = sink->memory.used;
    claim(sink, batch);
    srl_monitor_unlock(&sink->monitor);
    srl_take_step(visit, batch);
    srl_monitor_lock(&sink->monitor);
    if (batch->delivery.step == SRL_STEP_DONE && !is_unread(batch) && !batch->awaits_recheck &&
        sink->phase != SRL_ABANDONED && srl_order_lets_settle(sink, batch)) {
        srl_settle(sink, batch);
    } else if (visit->connection == NULL && batch->file != NULL) {
        park(sink, batch);
    } else {
        batch->crowded_out_bytes = is_unread(batch) ? SRL_MAX(used_bytes, sink->memory.used) : 0;
        unclaim(sink, batch);
    }
}

/* Returns when to come again. */
static int64_t do_what_is_due(const srl_visit *visit)
{
    srload_sink *sink = visit->sink;
    int64_t wake_ms = SRL_NEVER;
    if (srl_siblings_due_ms(sink) <= srl_now_ms()) {
        srl_siblings_survey(sink, visit->connection);
        srl_sink_wake_sender(sink);
        return SRL_NEVER;
    }
    srl_batch *batch = find_due(sink, &wake_ms);
    wake_ms = SRL_MIN(wake_ms, srl_siblings_due_ms(sink));
    int64_t table_ms =
        sink->phase == SRL_OPEN ? srl_table_cache_idle_check_ms(&sink->tables) : SRL_NEVER;
    if (batch != NULL) {
        work_on(visit, batch);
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
    for (const srl_visit *visit = sink->visits; visit != NULL; visit = visit->next) {
        if (visit->connection != NULL) {
            sink->store.connections->interrupt(visit->connection);
        }
    }
    srl_sink_wake_sender(sink);
    srl_sink_wake_callers(sink);
}

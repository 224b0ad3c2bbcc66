/* The handle, shared by the files that implement its calls and its sender. */
#ifndef SRL_SINK_H
#define SRL_SINK_H

#include "api/dropped.h"
#include "api/options.h"
#include "base/os/clock.h"
#include "base/os/fork.h"
#include "base/os/monitor.h"
#include "delivery/job.h"
#include "delivery/pace.h"
#include "delivery/pool.h"
#include "delivery/schema_refresh.h"
#include "drivers/driver.h"
#include "report/reporter.h"
#include "txn/txn.h"

typedef enum srl_phase {
    SRL_OPEN,
    SRL_CLOSING,   /* No new rows. */
    SRL_STOPPING,  /* No new requests: the workers hand back what is pending. */
    SRL_ABANDONED, /* The workers only leave. */
} srl_phase;

/* A worker's stay with a sink. */
typedef struct srl_visit {
    struct srl_visit *next;
    srload_sink *sink;
    srl_worker *worker;
    srl_connection *connection; /* NULL once the sink is stopping. */
} srl_visit;

struct srload_sink {
    srl_member member;

    /* Fixed once it is open. */
    srload_config config;
    srl_sink_options options;
    srl_policy policy;
    srl_schema_refresh refresh;
    const srl_driver *driver;
    srl_store store;
    unsigned fork_generation;

    srl_labels labels;
    srl_memory *memory; /* It is the buffer's. */

    /* The lock guards everything below it. */
    srl_monitor monitor;
    srl_phase phase;
    srl_visit *visits;

    srl_shape_set shapes;
    srl_table_cache tables;

    /* These follow the table's model. */
    int64_t in_flight_max;
    bool may_have_keys;
    atomic_bool keeps_order;

    srl_buffer *buffer;
    srl_buf key;
    srl_dropped dropped;

    srl_pace pace;
    srl_label last_finished_label;
    int64_t last_label_stale_ms; /* From then on the server may soon forget it. */

    srl_txn *txn;
    srl_reporter reporter;
};

/* How every call starts. On success the caller holds the lock. */
static inline srload_status srl_sink_lock(srload_sink *sink, srload_error **err)
{
    if (sink == NULL) {
        return srl_bad_argument(err, "the sink is NULL");
    }
    /* Before the lock, which a thread that the child does not have may hold. */
    if (sink->fork_generation != srl_fork_generation) {
        return srl_fail(err, SRLOAD_ERR_FORKED, "forked",
                        "the sink belongs to the parent process; open a new one");
    }
    srl_monitor_lock_with_backoff(&sink->monitor);
    return SRLOAD_OK;
}

static inline srload_status srl_sink_unlock(srload_sink *sink, srload_status status)
{
    srl_monitor_unlock(&sink->monitor);
    return status;
}

/* Has the sender look for work. */
static inline void srl_sink_wake_sender(srload_sink *sink)
{
    srl_pool_wake(&sink->member, sink->phase == SRL_STOPPING ? SRL_WAKE_URGENTLY : srl_now_ms());
}

/* Has all callers who wait look again, those who wait for room too. */
static inline void srl_sink_wake_callers(srload_sink *sink)
{
    srl_monitor_notify(&sink->monitor);
    srl_budget_announce(sink->member.budget);
}

static inline bool srl_drops_repeats(const srload_sink *sink, const srl_schema *table)
{
    return sink->store.capabilities.drops_repeats || (table != NULL && table->drops_repeats);
}

static inline bool srl_sink_is_halted(const srload_sink *sink)
{
    return sink->options.on_failure == SRL_ON_FAILURE_STOP &&
           srl_event_queue_has_failure(&sink->reporter.events);
}

/* A batch that is being sifted goes on to its end, so that its outcome can be reported. */
static inline bool srl_sink_holds_back(const srload_sink *sink, const srl_job *job)
{
    return srl_sink_is_halted(sink) && !job->batch->is_claimed &&
           job->delivery.step == SRL_STEP_SEND && job->progress.load_count == 0;
}

static inline srload_status srl_check_timeout(int32_t timeout_ms, srload_error **err)
{
    return timeout_ms >= -1 ? SRLOAD_OK : srl_bad_argument(err, "timeout_ms must be -1 or more");
}

#define srl_fail_closed(err) srl_fail(err, SRLOAD_ERR_CLOSED, "closed", "the sink is closed")

/* ---- With the lock ------------------------------------------------------------------------- */

/* append.c: adds the whole row or nothing. */
static inline srload_status srl_sink_add_row(srload_sink *sink, const srl_row *row,
                                             srload_error **err)
{
    if (sink->options.dry_run) {
        sink->reporter.counters.rows_appended++;
        sink->reporter.counters.rows_filtered++;
        return SRLOAD_OK;
    }
    return srl_buffer_add(sink->buffer, row, err);
}

/* saved.c */
srl_attach_job srl_job_attach;
void srl_job_summarize(const srl_job *job);
void srl_job_clear(srl_job *job);

/* Takes its batch off the queue, and frees both. */
void srl_job_remove(srload_sink *sink, srl_job *job);

/* Takes back what room it may from undelivered rows, and returns whether there was any. */
bool srl_sink_free_undelivered(srload_sink *sink);

/* flush.c */
srload_status srl_sink_flush(srload_sink *sink, int32_t timeout_ms, srload_error **err);

/* Adds to an error what the sink is waiting for. */
void srl_sink_explain_wait(const srload_sink *sink, srload_error **err);

/* sender.c */
void srl_sender_visit(srl_member *member, srl_worker *worker); /* Takes the lock itself. */
void srl_sender_stop(srload_sink *sink, srl_phase phase);

/* Whether a batch sealed now would only join a line, behind a slow or failing server. */
bool srl_sink_has_waiting_loads(const srload_sink *sink);

/* settle.c: reports a claimed batch's outcome and removes it. Lets go of the lock meanwhile. */
void srl_settle(srload_sink *sink, srl_job *job);

/* witness.c: notes a label that has just finished. */
void srl_witness_note(srload_sink *sink, const srl_label *label);

/* order.c */

/* Sets how many loads may be under way, for the table as it is now. */
void srl_order_follow(srload_sink *sink, srload_error **warnings);

/*
 * Whether nothing may be sent while a request that got no answer could still arrive. Without a
 * label to keep it out, it would overwrite every later change to its keys.
 */
bool srl_order_outwaits_late_requests(const srload_sink *sink);

/* Whether a claimed batch may send a load now. It may have been claimed for another table. */
bool srl_order_admits(const srload_sink *sink, srl_job *job);

/* A batch in doubt may have to hold back those behind it, so it settles only as the first. */
bool srl_order_lets_settle(const srload_sink *sink, srl_job *job);

/* ---- Without the lock ---------------------------------------------------------------------- */

/* recheck.c */

/* For a load that has committed. False where the batch must wait, and then try again. */
bool srl_recheck(const srl_visit *visit, srl_job *job);

/* For a load that has ended with only some of its rows stored. */
void srl_recheck_once(const srl_visit *visit, srl_job *job);

/* When the sink stops: puts in doubt the stored rows that no check has followed. */
void srl_recheck_stop(srload_sink *sink, srl_job *job);

/* packed.c */

typedef struct srl_packed {
    srl_body body;
    srl_rows pieces;
} srl_packed;

/* False where the body is to go as it is: without the option, without room, or without gain. */
bool srl_pack(srload_sink *sink, srl_source *plain, srl_packed *packed);
void srl_packed_free(srload_sink *sink, srl_packed *packed);

/* destination.c: also fills the config, from the given one and its driver's defaults. */
srload_status srl_sink_add_extra_keys(srload_sink *sink, srload_error **err);
srload_status srl_sink_choose_driver(srload_sink *sink, const srload_config *given,
                                     srl_spool_settings *spool, srload_error **err);

/* fates.c: lists the load's rows for its driver. Free them. False without memory. */
bool srl_fates_list_due(srload_sink *sink, srl_job *job, srl_body *body, srl_row_load *load);

/* witness.c: gives a load that is about to go a label that finished before it. */
void srl_witness_choose(const srl_visit *visit, srl_job *job);

/* attempt.c: sends the current load of a claimed batch. */
srl_verdict srl_attempt(const srl_visit *visit, srl_job *job);

/* step.c: makes the request that a claimed batch is due, and decides the next. */
void srl_take_step(const srl_visit *visit, srl_job *job);
void srl_report_retry(srload_sink *sink, const srl_job *job, int64_t now_ms);

/* sender.c */
srload_status srl_sender_open_buffer(srload_sink *sink, srload_error **warnings,
                                     srload_error **err);

/* saved.c */

/* Brings a batch's rows into memory. SRLOAD_ERR_FULL, with no error, where they must wait. */
srload_status srl_job_read_back(srload_sink *sink, srl_job *job, srload_error **err);

/* At close: whether a later sink would find a batch. If not, it reads what is left of it. */
bool srl_job_outlives_sink(srload_sink *sink, srl_job *job);

/* Records how far a batch has got, where there is a spool. */
srload_status srl_job_save(const srload_sink *sink, srl_job *job, srl_saved_phase phase,
                           srload_error **err);

#endif

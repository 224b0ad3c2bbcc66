/*
 * Delivery takes sealed batches from the buffer to the store, and reports what became of each row.
 * It owns the sink's phase, its workers' turns, the limit on loads in flight, and a job
 * (job.h) for each batch. The sink's monitor guards all of it, and workers release the monitor
 * while they wait for the network or the disk.
 *
 * A worker's turn goes through these files:
 *
 *   sender.c      claims a batch that is due
 *   step.c        makes the one request that the load's state calls for
 *   attempt.c     checks the table and chooses the label
 *   journal.c     has the host record the load first, if it keeps a journal
 *   send.c        gives the rows to the driver
 *   policy.c      decides the next state and the backoff; policy.h lists the transitions
 *   revalidate.c  checks that the table has not changed under the rows
 *   next_load.c   starts another load where some of the batch's rows are left
 *   settle.c      turns the outcome into counters, events and dead letters
 *
 * backlog.h has the waits of flush and close, and row_table.h the outcomes of single rows.
 */
#ifndef SRL_DELIVERY_H
#define SRL_DELIVERY_H

#include "buffer/buffer.h"
#include "delivery/pace.h"
#include "delivery/policy.h"
#include "delivery/pool.h"
#include "delivery/prepared.h"
#include "delivery/schema_refresh.h"
#include "report/reporter.h"

typedef enum srl_phase {
    SRL_OPEN,
    SRL_CLOSING,   /* The sink takes no new rows. */
    SRL_STOPPING,  /* The workers make no new request, and hand back what is pending. */
    SRL_ABANDONED, /* The workers only leave. */
} srl_phase;

/* These follow from the sink's options. */
typedef struct srl_delivery_settings {
    srl_policy policy;
    srl_compression compression;
    int64_t batch_interval_ms;
    int64_t max_in_flight; /* With 0, the table's keys decide. */
    int64_t isolate_max_loads;
    bool isolates_bad_rows;
    bool stops_on_failure;
    bool has_journal;
} srl_delivery_settings;

/* Delivery calls the modules after it only through these, and holds the monitor when it does. */
typedef struct srl_delivery_hooks {
    /* Takes over the prepared loads of one batch. */
    void (*take_prepared)(void *context, srl_prepared *loads);

    /* Frees memory that has been idle, and brings `*wake_ms` forward to when more will be. */
    void (*free_idle_memory)(void *context, bool is_room_needed, int64_t *wake_ms);
    void *context;
} srl_delivery_hooks;

/* All of these must outlive delivery's last use of them, in srl_delivery_abandon(). */
typedef struct srl_delivery_parts {
    srl_monitor *monitor;
    srl_pool_client *client; /* It has joined its pool, and delivery starts it. */
    const srl_store *store;
    srl_shape *first_shape;
    srl_labels *labels;
    srl_buffer *buffer;
    srl_reporter *reporter;
    srl_table_cache *tables;
    srl_schema_refresh *refresh;
    srl_delivery_hooks hooks;
} srl_delivery_parts;

/*
 * The struct is visible because every append reads the phase inline. Only lib/delivery writes it.
 */
typedef struct srl_delivery {
    srl_delivery_settings settings;
    srl_delivery_parts parts;

    _Atomic srl_phase phase;          /* An append under dry_run reads it without the lock. */
    struct srl_work_item *work_items; /* There is one for each worker that is taking a turn. */
    srl_pace pace;

    /* These three follow the table's keys (order.h). */
    int64_t in_flight_max;
    bool may_have_keys;
    atomic_bool keeps_order;

    /* While the server knows this label, it has forgotten no later one (previous_label.h). */
    srl_label previous_label;
    int64_t previous_label_stale_ms;
} srl_delivery;

/* ---- Opening and freeing, without the monitor ----------------------------------------------- */

void srl_delivery_init(srl_delivery *delivery, const srl_delivery_settings *settings,
                       const srl_delivery_parts *parts);

/*
 * Opens the buffer, takes up the batches that dead sinks have left in it, reports `warnings`, and
 * starts a worker. It takes the warnings over.
 */
srload_status srl_delivery_start(srl_delivery *delivery, srload_error *warnings,
                                 srload_error **err);

/*
 * Ends the workers' turns and drops every batch. What is in the spool stays for the next sink. It
 * accepts a zeroed delivery.
 */
void srl_delivery_abandon(srl_delivery *delivery);

/* ---- With the monitor ----------------------------------------------------------------------- */

/* Has a worker look for something to do. */
static inline void srl_delivery_wake(srl_delivery *delivery)
{
    srl_pool_wake(delivery->parts.client,
                  delivery->phase == SRL_STOPPING ? SRL_WAKE_URGENTLY : srl_now_ms());
}

/* Whether on_failure=stop holds the sink still until the host acknowledges a failure. */
static inline bool srl_delivery_is_halted(const srl_delivery *delivery)
{
    return delivery->settings.stops_on_failure &&
           srl_event_queue_has_failure(&delivery->parts.reporter->events);
}

/* Lets one more worker run than there may be loads, so that a table check need not wait for one. */
static inline void srl_delivery_allow_extra_worker(srl_delivery *delivery)
{
    srl_pool_allow_threads(delivery->parts.client, (int)delivery->in_flight_max + 1);
}

/* Returns "exactly_once", "at_least_once" or "at_most_once", by the store and the cached table. */
const char *srl_delivery_guarantee(const srl_delivery *delivery);

/*
 * Takes the next event from the reporter's queue, and releases the monitor while it waits for one.
 * Returns NULL at the deadline, at an interrupt, or once no more events can come.
 */
srl_event *srl_delivery_await_event(srl_delivery *delivery, int64_t deadline_ms);

#define srl_fail_closed(err) srl_fail(err, SRLOAD_ERR_CLOSED, "closed", "the sink is closed")

/* From now on the sink takes no rows. */
void srl_delivery_begin_close(srl_delivery *delivery);

/*
 * Interrupts the requests under way, and has the workers report each batch or leave it in the
 * spool.
 */
void srl_delivery_stop(srl_delivery *delivery);

#endif

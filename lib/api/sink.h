/*
 * The handle behind the public calls. It only holds the modules, which open.c creates and connects,
 * and no code outside lib/api sees it. A public call checks its arguments, takes the monitor if
 * the module needs that, and calls the module. Each module's header says what the monitor guards.
 */
#ifndef SRL_SINK_H
#define SRL_SINK_H

#include "api/settings.h"
#include "base/os/fork.h"
#include "txn/txn.h"

struct srload_sink {
    unsigned fork_generation;
    srl_sink_settings settings;

    /* With `schema=infer`, the sink has this and its monitor, and none of the modules below. */
    srl_inference *inference;

    /* The modules share these. */
    srl_monitor monitor;
    srl_pool_client pool_client;
    srl_labels labels;

    /* These describe the table, and keep that up to date. */
    srl_table_cache tables;
    srl_shape_set shapes;
    srl_schema_refresh refresh;

    /* A row passes through these, in this order. */
    srl_appender *appender;
    srl_buffer *buffer;
    srl_delivery delivery;
    srl_store store;
    srl_txn *txn;
    srl_reporter reporter;
};

/* Call this before taking any lock: in a forked child, a thread that is gone may hold it. */
static inline srload_status srl_sink_check_owner(const srload_sink *sink, srload_error **err)
{
    if (sink == NULL) {
        return srl_bad_argument(err, "the sink is NULL");
    }
    if (sink->fork_generation != srl_fork_generation) {
        return srl_fail(err, SRLOAD_ERR_FORKED, "forked",
                        "the sink belongs to the parent process; open a new one");
    }
    return SRLOAD_OK;
}

static inline bool srl_sink_infers(const srload_sink *sink)
{
    return sink != NULL && sink->inference != NULL;
}

/* The same check, for a call that needs the modules. */
static inline srload_status srl_sink_check(const srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_check_owner(sink, err));
    return sink->inference == NULL
               ? SRLOAD_OK
               : srl_bad_argument(
                     err, "a sink with schema=infer loads nothing, and does not take this call");
}

/* Checks the sink, and on success holds its monitor. */
static inline srload_status srl_sink_lock(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_check(sink, err));
    srl_monitor_lock_with_backoff(&sink->monitor);
    return SRLOAD_OK;
}

/* Releases the monitor, and returns `status`. */
static inline srload_status srl_sink_unlock(srload_sink *sink, srload_status status)
{
    srl_monitor_unlock(&sink->monitor);
    return status;
}

static inline srload_status srl_check_timeout(int32_t timeout_ms, srload_error **err)
{
    return timeout_ms >= -1 ? SRLOAD_OK : srl_bad_argument(err, "timeout_ms must be -1 or more");
}

#endif

/* The handle, shared by the files that implement its calls and its sender. */
#ifndef SRL_SINK_H
#define SRL_SINK_H

#include "api/options.h"
#include "append/appender.h"
#include "base/os/clock.h"
#include "base/os/fork.h"
#include "base/os/monitor.h"
#include "delivery/backlog.h"
#include "drivers/driver.h"
#include "report/reporter.h"
#include "txn/txn.h"

struct srload_sink {
    srl_pool_client pool_client;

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

    srl_shape_set shapes;
    srl_table_cache tables;

    srl_buffer *buffer;
    srl_appender *appender;

    srl_delivery delivery;
    srl_txn *txn;
    srl_reporter reporter;
};

static inline srload_status srl_sink_check(const srload_sink *sink, srload_error **err)
{
    if (sink == NULL) {
        return srl_bad_argument(err, "the sink is NULL");
    }
    /* Before the lock, which a thread that the child does not have may hold. */
    if (sink->fork_generation != srl_fork_generation) {
        return srl_fail(err, SRLOAD_ERR_FORKED, "forked",
                        "the sink belongs to the parent process; open a new one");
    }
    return SRLOAD_OK;
}

static inline srload_status srl_sink_lock(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_check(sink, err));
    srl_monitor_lock_with_backoff(&sink->monitor);
    return SRLOAD_OK;
}

static inline srload_status srl_sink_unlock(srload_sink *sink, srload_status status)
{
    srl_monitor_unlock(&sink->monitor);
    return status;
}

static inline srload_status srl_check_timeout(int32_t timeout_ms, srload_error **err)
{
    return timeout_ms >= -1 ? SRLOAD_OK : srl_bad_argument(err, "timeout_ms must be -1 or more");
}

/* ---- With the lock ------------------------------------------------------------------------- */

/* flush.c */
srload_status srl_sink_flush(srload_sink *sink, int32_t timeout_ms, srload_error **err);

/* ---- Without the lock ---------------------------------------------------------------------- */

/* destination.c: also fills the config, from the given one and its driver's defaults. */
srload_status srl_sink_choose_driver(srload_sink *sink, const srload_config *given,
                                     srl_spool_settings *spool, srload_error **err);

#endif

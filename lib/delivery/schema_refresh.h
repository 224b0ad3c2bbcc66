/*
 * Asks the store whether the table has changed. If it has, this module replaces the cached copy
 * (schema/table_cache.h) and the shapes of new rows (format/shape_set.h) in one step, and warns
 * the host. It has no state of its own. It takes the sink's lock itself, and never holds that
 * during a request.
 */
#ifndef SRL_SCHEMA_REFRESH_H
#define SRL_SCHEMA_REFRESH_H

#include "buffer/buffer.h"
#include "delivery/store.h"
#include "format/shape_set.h"
#include "report/reporter.h"
#include "schema/table_cache.h"

typedef enum srl_check_result {
    SRL_CHECK_PASSED,   /* The cached copy is as new as the caller needs. */
    SRL_CHECK_FAILED,   /* The table could not be read. */
    SRL_CHECK_NO_TABLE, /* The table is gone, or is no longer one that the driver can load. */
    SRL_CHECK_MISMATCH, /* The option `schema` does not fit the table. */
} srl_check_result;

/* Open fills this in, and it never changes afterwards. */
typedef struct srl_schema_refresh {
    srl_monitor *monitor;
    const srl_store *store;
    srl_table_cache *cache;
    srl_shape_set *shapes;
    const srl_buffer *buffer;
    srl_reporter *reporter;
    bool allow_unchecked;

    /* These are called with the lock. */
    void *context;
    void (*on_table_changed)(void *context, srload_error **warnings);

    /* It may return an error, which is then reported as rows in doubt. */
    srload_error *(*on_check_ended)(void *context, bool has_passed);
} srl_schema_refresh;

/* At open: reads the table into the first shape, which is not yet built, and into the cache. */
srload_status srl_schema_refresh_read_first(const srl_schema_refresh *refresh,
                                            srl_connection *connection, srload_error **warnings,
                                            srload_error **err);

/*
 * Checks the table, unless another check meets the need. Call it without the lock, and with `err`.
 */
srl_check_result srl_schema_refresh_check(const srl_schema_refresh *refresh,
                                          srl_connection *connection, srl_check_need need,
                                          srload_error **err);

/* Runs the idle check that the cache says is due. Call it with the lock, which it releases. */
void srl_schema_refresh_check_idle(const srl_schema_refresh *refresh, srl_connection *connection);

/* After a failure to read the table: names the option allow_unchecked, where that would help. */
void srl_suggest_allow_unchecked(srload_status status, srload_error **err);

#endif

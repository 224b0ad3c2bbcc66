/* Opens a sink, by creating its modules and connecting them, and frees it. */
#include "api/infer.h"
#include "base/alloc.h"
#include "base/os/output.h"
#include "delivery/order.h"
#include "row/unchecked.h"

/* ---- A module reaches those that come after it only through these callbacks ----------------- */

static void wake_sender(void *client, int64_t at_ms)
{
    srl_pool_wake(client, at_ms);
}

static void on_table_changed(void *sink, srload_error **warnings)
{
    srl_order_follow_table(&((srload_sink *)sink)->delivery, warnings);
}

static srload_error *on_check_ended(void *sink, bool has_passed)
{
    return srl_appender_follow_check(((srload_sink *)sink)->appender, has_passed);
}

static void take_prepared(void *sink, srl_prepared *loads)
{
    srl_txn_add_prepared(((srload_sink *)sink)->txn, loads);
}

static void free_idle_memory(void *sink, bool is_room_needed, int64_t *wake_ms)
{
    srl_appender_free_idle_memory(((srload_sink *)sink)->appender, is_room_needed, wake_ms);
}

/* ---- The steps that need no network --------------------------------------------------------- */

static srload_status open_store(srload_sink *sink, srload_error **err)
{
    srl_sink_settings *settings = &sink->settings;
    srl_driver_settings for_driver = srl_settings_for_driver(settings);
    SRL_TRY(settings->driver->open(&settings->config, &for_driver, &sink->store, err));
    return srl_sink_settings_fit_store(settings, &sink->store, err);
}

/* The shape is built later, when the table is known. */
static srload_status begin_first_shape(srload_sink *sink, srload_error **err)
{
    srl_shape_set *shapes = &sink->shapes;
    shapes->table = srl_config_get(&sink->settings.config, "table");
    SRL_TRY(srl_shape_new(sink->settings.driver->row_format, &sink->settings.config, &shapes->first,
                          err));
    shapes->first->format.destination = sink->store.destination;
    return srl_layout_add_keys(&shapes->first->layout, sink->store.extra_keys, err);
}

static srload_status join_pool(srload_sink *sink, srload_error **err)
{
    const srl_sink_options *options = &sink->settings.options;
    size_t limit = (size_t)options->buffer_max_bytes;
    SRL_TRY(srl_pool_join(&sink->pool_client, options->pool, limit, err));
    if (sink->pool_client.budget->limit != limit &&
        srl_config_has(&sink->settings.config, "buffer_max_bytes")) {
        return srl_bad_option(err, "the pool has a buffer_max_bytes of %zu; give the same, or none",
                              sink->pool_client.budget->limit);
    }
    sink->monitor.wake_sender = wake_sender;
    sink->monitor.sender = &sink->pool_client;
    return SRLOAD_OK;
}

static srload_status make_buffer_and_reporter(srload_sink *sink, srload_error **err)
{
    srl_buffer_settings for_buffer = srl_settings_for_buffer(&sink->settings, &sink->store);
    SRL_TRY(
        srl_buffer_new(&for_buffer, &sink->monitor, sink->pool_client.budget, &sink->buffer, err));
    srl_reporter_settings for_reporter = srl_settings_for_reporter(&sink->settings);
    return srl_reporter_init(&sink->reporter, &for_reporter, &sink->monitor,
                             srl_buffer_memory(sink->buffer), err);
}

static void init_table_cache(srload_sink *sink)
{
    srl_table_cache_init(&sink->tables, &sink->monitor, sink->settings.options.schema_refresh_ms);
    sink->refresh = (srl_schema_refresh){.monitor = &sink->monitor,
                                         .store = &sink->store,
                                         .cache = &sink->tables,
                                         .shapes = &sink->shapes,
                                         .buffer = sink->buffer,
                                         .reporter = &sink->reporter,
                                         .allow_unchecked = sink->settings.options.allow_unchecked,
                                         .context = sink,

                                         .on_table_changed = on_table_changed,
                                         .on_check_ended = on_check_ended};
}

static void init_delivery(srload_sink *sink)
{
    srl_delivery_settings settings =
        srl_settings_for_delivery(&sink->settings, &sink->shapes.first->layout.options);
    srl_delivery_parts parts = {.monitor = &sink->monitor,
                                .client = &sink->pool_client,
                                .store = &sink->store,
                                .first_shape = sink->shapes.first,
                                .labels = &sink->labels,
                                .buffer = sink->buffer,
                                .reporter = &sink->reporter,
                                .tables = &sink->tables,
                                .refresh = &sink->refresh,
                                .hooks = {take_prepared, free_idle_memory, sink}};
    srl_delivery_init(&sink->delivery, &settings, &parts);
}

static srload_status make_appender(srload_sink *sink, srload_error **err)
{
    srl_appender_settings settings = srl_settings_for_appender(
        &sink->settings, &sink->shapes.first->layout.options, &sink->store);
    srl_appender_parts parts = {.monitor = &sink->monitor,
                                .shapes = &sink->shapes,
                                .tables = &sink->tables,
                                .buffer = sink->buffer,
                                .reporter = &sink->reporter,
                                .delivery = &sink->delivery};
    return srl_appender_new(&settings, &parts, &sink->appender, err);
}

static srload_status make_modules(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_labels_init(&sink->labels, sink->settings.options.label_prefix, err));
    SRL_TRY(open_store(sink, err));
    SRL_TRY(begin_first_shape(sink, err));
    SRL_TRY(join_pool(sink, err));
    SRL_TRY(make_buffer_and_reporter(sink, err));
    init_table_cache(sink);
    init_delivery(sink);
    SRL_TRY(make_appender(sink, err));
    srl_txn_settings transactions = {.store = &sink->store,
                                     .policy = &sink->settings.policy,
                                     .labels = &sink->labels,
                                     .reporter = &sink->reporter};
    return srl_txn_new(&transactions, &sink->txn, err);
}

/* ---- The table ------------------------------------------------------------------------------ */

static srload_status build_first_shape(srload_sink *sink, srload_error **warnings,
                                       srload_error **err)
{
    const srl_driver *driver = sink->settings.driver;
    srl_shape *shape = sink->shapes.first;
    if (driver->fit_columns != NULL) {
        SRL_TRY(driver->fit_columns(sink->store.destination, &shape->layout, err));
    }
    size_t row_max_bytes = srl_buffer_row_max_bytes(sink->buffer) - shape->format.row_end.size;
    SRL_TRY(srl_shape_build(shape, SRL_MIN(SRL_ROW_MAX_BYTES, row_max_bytes), warnings, err));
    SRL_TRY(srl_layout_refuse_unchecked(&shape->layout, err));
    SRL_TRY(srl_shape_set_start(&sink->shapes, err));
    return driver->set_layout == NULL ? SRLOAD_OK
                                      : driver->set_layout(sink->store.destination, &shape->layout,
                                                           &shape->format, warnings, err);
}

static srload_status prepare_from_server(srload_sink *sink, srl_connection *connection,
                                         srload_error **warnings, srload_error **err)
{
    if (sink->store.table.read_schema != NULL) {
        SRL_TRY(srl_schema_refresh_read_first(&sink->refresh, connection, warnings, err));
    }
    SRL_TRY(build_first_shape(sink, warnings, err));
    return sink->store.table.probe != NULL ? sink->store.table.probe(connection, err) : SRLOAD_OK;
}

/* With the option `schema`, open makes no request, and the first load checks the table. */
static srload_status prepare_table(srload_sink *sink, srload_error **warnings, srload_error **err)
{
    const srl_layout *layout = &sink->shapes.first->layout;
    if (layout->options.schema != NULL) {
        if (layout->schema.count > 0 && sink->store.table.read_schema != NULL) {
            srl_table_cache_require_verification(&sink->tables);
        }
        return build_first_shape(sink, warnings, err);
    }
    srl_connection *connection;
    SRL_TRY(srl_store_connect(&sink->store, SRL_NEVER, &connection, err));
    srload_status status = prepare_from_server(sink, connection, warnings, err);
    srl_store_disconnect(&sink->store, connection);
    return status;
}

/* ---- Open and free -------------------------------------------------------------------------- */

static srload_status start(srload_sink *sink, const srload_config *config, srload_error **err)
{
    bool infers;
    SRL_TRY(srl_sink_settings_read(&sink->settings, config, err));
    SRL_TRY(srl_sink_wants_inference(sink, &infers, err));
    if (infers) {
        return srl_sink_start_inference(sink, err);
    }
    srload_error *warnings = NULL;
    srload_status status = make_modules(sink, err);
    if (status == SRLOAD_OK) {
        status = prepare_table(sink, &warnings, err);
    }
    if (status != SRLOAD_OK) {
        srload_error_free(warnings);
        return status;
    }
    return srl_delivery_start(&sink->delivery, warnings, err);
}

srload_status srload_sink_open(const srload_config *config, srload_sink **out, srload_error **err)
{
    if (out != NULL) {
        *out = NULL;
    }
    if (config == NULL || out == NULL) {
        return srl_bad_argument(err, "the config or out is NULL");
    }
    srl_reserve_standard_descriptors();
    srload_sink *sink = srl_watch_forks() ? srl_alloc(1, sizeof *sink) : NULL;
    if (sink == NULL) {
        return srl_fail_nomem(err);
    }
    sink->fork_generation = srl_fork_generation;
    srl_monitor_init(&sink->monitor);

    srload_status status = start(sink, config, err);
    if (status != SRLOAD_OK) {
        srload_sink_free(sink);
        return status;
    }
    *out = sink;
    return SRLOAD_OK;
}

/* Gives back all that counts against the pool's memory limit. Spooled rows stay on disk. */
static void leave_pool(srload_sink *sink)
{
    srl_delivery_abandon(&sink->delivery);
    if (sink->buffer != NULL) {
        srl_reporter_free(&sink->reporter);
        srl_appender_free(sink->appender);
    }
    srl_pool_leave(&sink->pool_client);
}

void srload_sink_free(srload_sink *sink)
{
    /* A forked child frees nothing: the sink may be half-changed, and shares its sockets. */
    if (sink == NULL || sink->fork_generation != srl_fork_generation) {
        return;
    }
    if (sink->pool_client.pool != NULL) {
        leave_pool(sink);
    }
    srl_inference_free(sink->inference);
    srl_buffer_free(sink->buffer);
    srl_txn_free(sink->txn);
    if (sink->store.destination != NULL) {
        sink->settings.driver->close(sink->store.destination);
    }
    srl_table_cache_free(&sink->tables);
    srl_shape_set_free(&sink->shapes);
    srl_sink_settings_free(&sink->settings);
    srl_monitor_destroy(&sink->monitor);
    srl_free(sink);
}

/* Making a sink, and releasing it. */
#include "api/sink.h"
#include "base/alloc.h"
#include "base/os/output.h"
#include "base/text/text.h"
#include "delivery/order.h"

static srload_status join_pool(srload_sink *sink, srload_error **err)
{
    const srl_sink_options *options = &sink->options;
    size_t limit = (size_t)options->buffer_max_bytes;
    SRL_TRY(srl_pool_join(&sink->pool_client, options->pool, limit, err));
    if (sink->pool_client.budget->limit != limit &&
        srl_config_has(&sink->config, "buffer_max_bytes")) {
        return srl_bad_option(err, "the pool has a buffer_max_bytes of %zu; give the same, or none",
                              sink->pool_client.budget->limit);
    }
    return SRLOAD_OK;
}

static srload_status check_options(const srload_sink *sink, srload_error **err)
{
    const srl_sink_options *options = &sink->options;
    if (sink->policy.transactional && options->spool_dir != NULL) {
        return srl_bad_option(err,
                              "transactional rules out spool_dir: after a crash the host "
                              "replays from its checkpoint, and spooled rows would load twice");
    }
    if (options->dry_run && (sink->policy.transactional || options->spool_dir != NULL)) {
        return srl_bad_option(err, "dry_run rules out spool_dir and transactional, which act on "
                                   "the rows of earlier sinks");
    }
    if (!srl_compression_is_built((srl_compression)options->compression)) {
        return srl_bad_option(err, "this libsrload was built without the library for that "
                                   "compression; install its headers, and build again");
    }
    return SRLOAD_OK;
}

static srload_status open_destination(srload_sink *sink, srload_error **err)
{
    srl_sink_options *options = &sink->options;
    srl_driver_settings settings = {.load_timeout_ms = sink->policy.load_timeout_ms,
                                    .max_in_flight = options->max_in_flight,
                                    .batch_max_rows = options->batch_max_rows,
                                    .is_dry_run = options->dry_run,
                                    .is_transactional = sink->policy.transactional,
                                    .waits_visible = sink->policy.wait_visible,
                                    .fails_whole_batches =
                                        options->on_bad_row == SRL_ON_BAD_ROW_FAIL_BATCH,
                                    .allows_unchecked = options->allow_unchecked,
                                    .compression = (srl_compression)options->compression};
    SRL_TRY(sink->driver->open(&sink->config, &settings, &sink->store, err));
    const srl_capabilities *capabilities = &sink->store.capabilities;
    sink->policy.has_no_labels = sink->store.by_label == NULL;
    sink->policy.requests_may_be_late = capabilities->requests_may_be_late;
    if (capabilities->compresses_itself) {
        options->compression = SRL_COMPRESSION_NONE;
    }
    if (capabilities->ignores_batch_interval) {
        options->batch_interval_ms = INT32_MAX;
    }
    if (options->name == NULL) {
        const char *table = srl_config_get(&sink->config, "table");
        options->name = table != NULL ? table : srl_config_get(&sink->config, "destination");
    }
    return srl_span_is_one_line(srl_span_of(options->name))
               ? SRLOAD_OK
               : srl_bad_option(err, "name must be one line of UTF-8");
}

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

static void connect_table_cache(srload_sink *sink)
{
    sink->monitor.wake_sender = wake_sender;
    sink->monitor.sender = &sink->pool_client;
    srl_table_cache_init(&sink->tables, &sink->monitor, sink->options.schema_refresh_ms);
    sink->refresh = (srl_schema_refresh){.monitor = &sink->monitor,
                                         .store = &sink->store,
                                         .cache = &sink->tables,
                                         .shapes = &sink->shapes,
                                         .buffer = sink->buffer,
                                         .reporter = &sink->reporter,
                                         .allow_unchecked = sink->options.allow_unchecked,
                                         .context = sink,

                                         .on_table_changed = on_table_changed,
                                         .on_check_ended = on_check_ended};
}

static srload_status make_buffer(srload_sink *sink, srl_spool_settings spool, srload_error **err)
{
    const srl_sink_options *options = &sink->options;
    const srl_capabilities *capabilities = &sink->store.capabilities;
    spool.directory = options->spool_dir;
    spool.max_bytes = (uint64_t)options->spool_max_bytes;
    spool.take_over = options->spool_take_over;
    spool.table = sink->store.identity;
    spool.addresses = sink->store.addresses;
    spool.local_place = sink->store.place;
    spool.can_identify_cluster = sink->store.table.identify != NULL;
    spool.commit_horizon_ms = srl_commit_horizon_ms(&sink->policy);
    srl_buffer_settings settings = {.batch_max_rows = (uint64_t)options->batch_max_rows,
                                    .body_max_bytes = (size_t)options->batch_max_bytes,
                                    .batch_interval_ms = options->batch_interval_ms,
                                    .compresses = options->compression != SRL_COMPRESSION_NONE,
                                    .keeps_every_change = capabilities->wants_every_change,
                                    .needs_one_row_per_key = capabilities->needs_one_row_per_key,
                                    .filters_rows = capabilities->filters_rows,
                                    .spool = spool};
    SRL_TRY(
        srl_buffer_new(&settings, &sink->monitor, sink->pool_client.budget, &sink->buffer, err));
    sink->memory = srl_buffer_memory(sink->buffer);
    return SRLOAD_OK;
}

static void take_prepared(void *sink, srl_prepared *loads)
{
    srl_txn_add_prepared(((srload_sink *)sink)->txn, loads);
}

static void free_idle_memory(void *sink, bool is_room_needed, int64_t *wake_ms)
{
    srl_appender_free_idle_memory(((srload_sink *)sink)->appender, is_room_needed, wake_ms);
}

static void init_delivery(srload_sink *sink)
{
    const srl_sink_options *options = &sink->options;
    srl_delivery_settings settings = {
        .policy = sink->policy,
        .compression = (srl_compression)options->compression,
        .batch_interval_ms = options->batch_interval_ms,
        .max_in_flight = options->max_in_flight,
        .isolate_max_loads = options->isolate_max_loads,
        .isolates_bad_rows = options->on_bad_row == SRL_ON_BAD_ROW_ISOLATE,
        .stops_on_failure = options->on_failure == SRL_ON_FAILURE_STOP};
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
    srl_appender_settings settings = {.timeout_ms = sink->options.append_timeout_ms,
                                      .is_dry_run = sink->options.dry_run,
                                      .uses_keys =
                                          sink->shapes.first->layout.options.enable_upsert_delete ||
                                          sink->store.capabilities.needs_one_row_per_key};
    srl_appender_parts parts = {.monitor = &sink->monitor,
                                .shapes = &sink->shapes,
                                .tables = &sink->tables,
                                .buffer = sink->buffer,
                                .reporter = &sink->reporter,
                                .delivery = &sink->delivery};
    return srl_appender_new(&settings, &parts, &sink->appender, err);
}

/* Everything that can be judged without the network. */
static srload_status read_options(srload_sink *sink, const srload_config *given, srload_error **err)
{
    const srload_config *config = &sink->config;
    srl_sink_options *options = &sink->options;
    srl_spool_settings spool = {0};
    SRL_TRY(srl_sink_choose_driver(sink, given, &spool, err));
    SRL_TRY(srl_options_read(&srl_sink_option_table, config, options, err));
    SRL_TRY(srl_options_read(&srl_policy_option_table, config, &sink->policy, err));
    SRL_TRY(srl_labels_init(&sink->labels, options->label_prefix, err));
    SRL_TRY(check_options(sink, err));
    SRL_TRY(open_destination(sink, err));
    SRL_TRY(srl_shape_new(sink->driver->row_format, config, &sink->shapes.first, err));
    sink->shapes.first->format.destination = sink->store.destination;
    SRL_TRY(srl_layout_add_keys(&sink->shapes.first->layout, sink->store.extra_keys, err));
    sink->shapes.current = srl_shape_hold(sink->shapes.first);
    if (!srl_config_has(config, "on_failure") &&
        sink->shapes.current->layout.options.enable_upsert_delete) {
        options->on_failure = SRL_ON_FAILURE_STOP;
    }
    SRL_TRY(join_pool(sink, err));
    SRL_TRY(make_buffer(sink, spool, err));
    connect_table_cache(sink);
    srl_reporter_settings reporting = {.sink_name = options->name,
                                       .log_level = (srl_log_level)options->log_level,
                                       .dead_letter_path = options->dead_letter_path,
                                       .discard_undelivered = options->discard_undelivered};
    SRL_TRY(srl_reporter_init(&sink->reporter, &reporting, &sink->monitor, sink->memory, err));
    srl_txn_settings transactions = {.store = &sink->store,
                                     .policy = &sink->policy,
                                     .labels = &sink->labels,
                                     .reporter = &sink->reporter};
    init_delivery(sink);
    SRL_TRY(make_appender(sink, err));
    return srl_txn_new(&transactions, &sink->txn, err);
}

/* Where the user allows unchecked rows, the probe will still test the account's password. */
static srload_status read_schema(srload_sink *sink, srl_connection *connection,
                                 srload_error **warnings, srload_error **err)
{
    srl_layout *layout = &sink->shapes.current->layout;
    srload_error *problem = NULL;
    srload_status status =
        sink->store.table.read_schema(connection, &layout->schema, warnings, &problem);
    if (status == SRLOAD_ERR_AUTH && layout->names.count > 0 && sink->options.allow_unchecked) {
        srl_warn(warnings,
                 srl_error_new("unchecked",
                               "values and column names go unchecked, since this account may not "
                               "read the schema; grant it SELECT"));
        srload_error_free(problem);
        return SRLOAD_OK;
    }
    if (status != SRLOAD_OK) {
        if (status == SRLOAD_ERR_AUTH) {
            srl_error_suffix(&problem, "; to send rows without reading the table, set "
                                       "allow_unchecked=true, and columns or schema");
        }
        srl_error_give(err, problem);
        return status;
    }
    return srl_table_cache_fill(&sink->tables, &layout->schema, err);
}

/* The largest row, without its row_end. */
static size_t row_max_bytes(const srload_sink *sink)
{
    size_t row_end_size = sink->shapes.current->format.row_end.size;
    return SRL_MIN(SRL_ROW_MAX_BYTES, srl_buffer_row_max_bytes(sink->buffer) - row_end_size);
}

static srload_status prepare_rows(srload_sink *sink, srload_error **warnings, srload_error **err)
{
    if (sink->driver->fit_columns != NULL) {
        SRL_TRY(
            sink->driver->fit_columns(sink->store.destination, &sink->shapes.current->layout, err));
    }
    SRL_TRY(srl_shape_build(sink->shapes.current, row_max_bytes(sink), warnings, err));
    return sink->driver->set_layout == NULL
               ? SRLOAD_OK
               : sink->driver->set_layout(sink->store.destination, &sink->shapes.current->layout,
                                          &sink->shapes.current->format, warnings, err);
}

static srload_status prepare_from_server(srload_sink *sink, srl_connection *connection,
                                         srload_error **warnings, srload_error **err)
{
    if (sink->store.table.read_schema != NULL) {
        SRL_TRY(read_schema(sink, connection, warnings, err));
    }
    SRL_TRY(prepare_rows(sink, warnings, err));
    return sink->store.table.probe != NULL ? sink->store.table.probe(connection, err) : SRLOAD_OK;
}

static srload_status prepare_table(srload_sink *sink, srload_error **warnings, srload_error **err)
{
    const srl_layout *layout = &sink->shapes.current->layout;
    if (layout->options.schema != NULL) {
        sink->tables.needs_verification =
            layout->schema.count > 0 && sink->store.table.read_schema != NULL;
        return prepare_rows(sink, warnings, err);
    }
    srl_connection *connection;
    SRL_TRY(srl_store_connect(&sink->store, SRL_NEVER, &connection, err));
    srload_status status = prepare_from_server(sink, connection, warnings, err);
    srl_store_disconnect(&sink->store, connection);
    return status;
}

static srload_status start(srload_sink *sink, const srload_config *config, srload_error **err)
{
    srload_error *warnings = NULL;
    srload_status status = read_options(sink, config, err);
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

/* What is in the spool stays there, for the next sink. */
static void abandon_rows(srload_sink *sink)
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
    /* A forked child leaves it be: it may be half-changed, and its sockets are the parent's. */
    if (sink == NULL || sink->fork_generation != srl_fork_generation) {
        return;
    }
    if (sink->pool_client.pool != NULL) {
        abandon_rows(sink);
    }
    srl_buffer_free(sink->buffer);
    srl_txn_free(sink->txn);
    if (sink->store.destination != NULL) {
        sink->driver->close(sink->store.destination);
    }
    srl_table_cache_free(&sink->tables);
    srl_shape_set_free(&sink->shapes);
    srl_config_clear(&sink->config);
    srl_monitor_destroy(&sink->monitor);
    srl_free(sink);
}

#include "api/settings.h"

#include <stdio.h>

#include "base/crc32c.h"
#include "base/text/text.h"
#include "drivers/registry.h"

/* An empty value, or the default in any spelling, counts as not set. */
static bool differs_from_default(const srl_option *option, const char *value)
{
    bool truth = true;
    if (option->type == SRL_OPTION_BOOL) {
        srl_option_parse(option, value, &truth, NULL);
        value = truth ? "true" : "false";
    }
    return value[0] != '\0' &&
           (option->fallback == NULL || !srl_text_is_nocase(value, option->fallback));
}

static const srl_option *find_option(const char *key, const srl_option_table **table)
{
    for (size_t i = 0; (*table = srl_option_table_at(i)) != NULL; i++) {
        for (size_t j = 0; j < (*table)->count; j++) {
            if (srl_option_matches(&(*table)->options[j], key)) {
                return &(*table)->options[j];
            }
        }
    }
    return NULL;
}

/*
 * Copies one of the host's settings. An option that the driver cannot honour is refused, or left
 * out if it has its default, which would otherwise override the driver's own.
 */
static srload_status copy_setting(srl_sink_settings *settings, const srl_setting *setting,
                                  srload_error **err)
{
    const srl_option_table *table;
    const srl_option *option = find_option(setting->key, &table);
    if (option == NULL || srl_option_is_supported(settings->driver, table, option)) {
        return srl_config_put(&settings->config, setting->key, setting->value, err);
    }
    return differs_from_default(option, setting->value)
               ? srl_bad_option(err, "destination=%s cannot honour the option %s; unset it",
                                srl_registry[settings->options.destination].name, setting->key)
               : SRLOAD_OK;
}

/* Writes an option in one canonical spelling, or not at all if it has its default. */
static srload_status put_placement_option(const srload_config *config,
                                          const srl_placement_option *placement, srl_buf *out,
                                          srload_error **err)
{
    const srl_option *option = find_option(placement->key, &(const srl_option_table *){NULL});
    const char *value = srl_config_get(config, placement->key);
    if (value == NULL || !differs_from_default(option, value)) {
        return SRLOAD_OK;
    }
    srl_buf_printf(out, "%s%s=", out->size > 0 ? " " : "", placement->key);
    if (!placement->is_list) {
        srl_buf_put_text(out, option->type == SRL_OPTION_BOOL ? "true" : value);
        return SRLOAD_OK;
    }
    srl_names names = {0};
    srload_status status = srl_names_parse(placement->key, value, &names, err);
    for (size_t i = 0; status == SRLOAD_OK && i < names.count; i++) {
        srl_buf_printf(out, "%s`%s`", i > 0 ? "," : "", names.items[i]);
    }
    srl_names_free(&names);
    return status;
}

static srload_status checksum_placement(const srl_sink_settings *settings,
                                        srl_spool_settings *spool, srload_error **err)
{
    srl_buf text = {0};
    srload_status status = SRLOAD_OK;
    for (const srl_placement_option *placement = settings->driver->placement_options;
         placement != NULL && placement->key != NULL && status == SRLOAD_OK; placement++) {
        status = put_placement_option(&settings->config, placement, &text, err);
        size_t size = strlen(spool->option_names);
        snprintf(spool->option_names + size, sizeof spool->option_names - size, "%s%s",
                 size > 0 ? ", " : "", placement->key);
    }
    spool->options_checksum = srl_crc32c(0, srl_buf_span(&text));
    status = status == SRLOAD_OK && text.failed ? srl_fail_nomem(err) : status;
    srl_buf_free(&text);
    return status;
}

static srload_status choose_driver(srl_sink_settings *settings, const srload_config *given,
                                   srload_error **err)
{
    srl_sink_options named = {0};
    SRL_TRY(srl_options_read(&srl_sink_option_table, given, &named, err));
    const srl_registry_entry *entry = &srl_registry[named.destination];
    const srl_registry_entry *by_url = srl_registry_find_by_url(srl_config_get(given, "url"));
    if (by_url != NULL && by_url != entry && srl_config_get(given, "destination") != NULL) {
        return srl_bad_option(err,
                              "the scheme of url is for destination=%s, not %s; change one of them",
                              by_url->name, entry->name);
    }
    entry = by_url != NULL ? by_url : entry;
    settings->options.destination = (int)(entry - srl_registry);
    SRL_TRY(srl_registry_require(entry, err));
    settings->driver = entry->driver;
    for (size_t i = 0; i < given->count; i++) {
        SRL_TRY(copy_setting(settings, &given->settings[i], err));
    }
    if (by_url != NULL && srl_config_get(given, "destination") == NULL) {
        SRL_TRY(srl_config_put(&settings->config, "destination", entry->name, err));
    }
    return srl_driver_put_defaults(settings->driver, &settings->config, err);
}

static srload_status check_options(const srl_sink_settings *settings, srload_error **err)
{
    const srl_sink_options *options = &settings->options;
    if (settings->policy.transactional && options->spool_dir != NULL) {
        return srl_bad_option(err,
                              "transactional rules out spool_dir: after a crash the host "
                              "replays from its checkpoint, and spooled rows would load twice");
    }
    if (options->dry_run && (settings->policy.transactional || options->spool_dir != NULL)) {
        return srl_bad_option(err, "dry_run rules out spool_dir and transactional, which act on "
                                   "the rows of earlier sinks");
    }
    if (options->journal && (settings->policy.transactional || options->spool_dir != NULL)) {
        return srl_bad_option(err, "journal rules out spool_dir and transactional, which have "
                                   "their own ways to go on after a crash");
    }
    if (!srl_compression_is_built((srl_compression)options->compression)) {
        return srl_bad_option(err, "this libsrload was built without the library for that "
                                   "compression; install its headers, and build again");
    }
    return SRLOAD_OK;
}

srload_status srl_sink_settings_read(srl_sink_settings *settings, const srload_config *given,
                                     srload_error **err)
{
    SRL_TRY(choose_driver(settings, given, err));
    SRL_TRY(checksum_placement(settings, &settings->spool, err));
    SRL_TRY(srl_options_read(&srl_sink_option_table, &settings->config, &settings->options, err));
    SRL_TRY(srl_options_read(&srl_policy_option_table, &settings->config, &settings->policy, err));
    return check_options(settings, err);
}

void srl_sink_settings_free(srl_sink_settings *settings)
{
    srl_config_clear(&settings->config);
}

srl_driver_settings srl_settings_for_driver(const srl_sink_settings *settings)
{
    const srl_sink_options *options = &settings->options;
    return (srl_driver_settings){.load_timeout_ms = settings->policy.load_timeout_ms,
                                 .max_in_flight = options->max_in_flight,
                                 .batch_max_rows = options->batch_max_rows,
                                 .is_dry_run = options->dry_run,
                                 .is_transactional = settings->policy.transactional,
                                 .waits_visible = settings->policy.wait_visible,
                                 .fails_whole_batches =
                                     options->on_bad_row == SRL_ON_BAD_ROW_FAIL_BATCH,
                                 .allows_unchecked = options->allow_unchecked,
                                 .compression = (srl_compression)options->compression};
}

static void locate_spool(srl_sink_settings *settings, const srl_store *store)
{
    const srl_sink_options *options = &settings->options;
    srl_spool_settings *spool = &settings->spool;
    spool->directory = options->spool_dir;
    spool->max_bytes = (uint64_t)options->spool_max_bytes;
    spool->take_over = options->spool_take_over;
    spool->table = store->identity;
    spool->addresses = store->addresses;
    spool->local_place = store->place;
    spool->can_identify_cluster = store->table.identify != NULL;
    spool->commit_horizon_ms = srl_commit_horizon_ms(&settings->policy);
}

srload_status srl_sink_settings_fit_store(srl_sink_settings *settings, const srl_store *store,
                                          srload_error **err)
{
    srl_sink_options *options = &settings->options;
    const srl_capabilities *capabilities = &store->capabilities;
    settings->policy.has_no_labels = store->by_label == NULL;
    settings->policy.requests_may_be_late = capabilities->requests_may_be_late;
    if (capabilities->compresses_itself) {
        options->compression = SRL_COMPRESSION_NONE;
    }
    if (capabilities->ignores_batch_interval) {
        options->batch_interval_ms = INT32_MAX;
    }
    locate_spool(settings, store);
    if (options->name == NULL) {
        const char *table = srl_config_get(&settings->config, "table");
        options->name = table != NULL ? table : srl_config_get(&settings->config, "destination");
    }
    return srl_span_is_one_line(srl_span_of(options->name))
               ? SRLOAD_OK
               : srl_bad_option(err, "name must be one line of UTF-8");
}

/*
 * A host gets the batches that it expects if it sizes them, or if they bear on a row's outcome: a
 * batch may be committed or failed whole, and a filter may limit the share of it that is dropped.
 */
static bool leaves_batches_to_sink(const srl_sink_settings *settings, const srl_store *store)
{
    const srload_config *config = &settings->config;
    return !srl_config_has(config, "batch_max_rows") &&
           !srl_config_has(config, "batch_max_bytes") &&
           !srl_config_has(config, "batch_interval_ms") && !settings->policy.transactional &&
           settings->options.on_bad_row != SRL_ON_BAD_ROW_FAIL_BATCH &&
           !store->capabilities.filters_rows;
}

srl_buffer_settings srl_settings_for_buffer(const srl_sink_settings *settings,
                                            const srl_store *store)
{
    const srl_sink_options *options = &settings->options;
    const srl_capabilities *capabilities = &store->capabilities;
    return (srl_buffer_settings){.batch_max_rows = (uint64_t)options->batch_max_rows,
                                 .body_max_bytes = (size_t)options->batch_max_bytes,
                                 .batch_interval_ms = options->batch_interval_ms,
                                 .ends_first_batches_early =
                                     leaves_batches_to_sink(settings, store),
                                 .compresses = options->compression != SRL_COMPRESSION_NONE,
                                 .keeps_every_change = capabilities->wants_every_change,
                                 .needs_one_row_per_key = capabilities->needs_one_row_per_key,
                                 .filters_rows = capabilities->filters_rows,
                                 .spool = settings->spool};
}

srl_reporter_settings srl_settings_for_reporter(const srl_sink_settings *settings)
{
    const srl_sink_options *options = &settings->options;
    return (srl_reporter_settings){.sink_name = options->name,
                                   .log_level = (srl_log_level)options->log_level,
                                   .dead_letter_path = options->dead_letter_path,
                                   .discard_undelivered = options->discard_undelivered};
}

srl_delivery_settings srl_settings_for_delivery(const srl_sink_settings *settings,
                                                const srl_row_options *rows)
{
    const srl_sink_options *options = &settings->options;
    bool stops_on_failure = srl_config_has(&settings->config, "on_failure")
                                ? options->on_failure == SRL_ON_FAILURE_STOP
                                : rows->enable_upsert_delete;
    return (srl_delivery_settings){.policy = settings->policy,
                                   .compression = (srl_compression)options->compression,
                                   .batch_interval_ms = options->batch_interval_ms,
                                   .max_in_flight = options->max_in_flight,
                                   .isolate_max_loads = options->isolate_max_loads,
                                   .isolates_bad_rows =
                                       options->on_bad_row == SRL_ON_BAD_ROW_ISOLATE,
                                   .stops_on_failure = stops_on_failure,
                                   .has_journal = options->journal};
}

srl_appender_settings srl_settings_for_appender(const srl_sink_settings *settings,
                                                const srl_row_options *rows, const srl_store *store)
{
    return (srl_appender_settings){.timeout_ms = settings->options.append_timeout_ms,
                                   .thread_max = (size_t)settings->options.encode_threads,
                                   .is_dry_run = settings->options.dry_run,
                                   .uses_keys = rows->enable_upsert_delete ||
                                                store->capabilities.needs_one_row_per_key};
}

/* Chooses a sink's driver, and holds the options against what that can do. */
#include <stdio.h>

#include "api/sink.h"
#include "base/crc32c.h"
#include "base/text/text.h"
#include "drivers/registry.h"

/* To give an option its default asks for nothing. */
static bool asks_for_something(const srl_option *option, const char *value)
{
    bool truth = true;
    if (option->type == SRL_OPTION_BOOL) {
        srl_option_parse(option, value, &truth, NULL);
        value = truth ? "true" : "false";
    }
    return value[0] != '\0' && (option->fallback == NULL || !srl_text_is(value, option->fallback));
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

/* One that asks for nothing is left out, or it would override the driver's own default. */
static srload_status take_setting(srload_sink *sink, const srl_setting *setting, srload_error **err)
{
    const srl_option_table *table;
    const srl_option *option = find_option(setting->key, &table);
    if (option == NULL || srl_option_is_supported(sink->driver, table, option)) {
        return srl_config_put(&sink->config, setting->key, setting->value, err);
    }
    return asks_for_something(option, setting->value)
               ? srl_bad_option(err, "destination=%s cannot honour the option %s; unset it",
                                srl_registry[sink->options.destination].name, setting->key)
               : SRLOAD_OK;
}

/* In one spelling, and not at all where it has its default. */
static srload_status put_term(const srload_config *config, const srl_spool_term *term, srl_buf *out,
                              srload_error **err)
{
    const srl_option *option = find_option(term->key, &(const srl_option_table *){NULL});
    const char *value = srl_config_get(config, term->key);
    if (value == NULL || !asks_for_something(option, value)) {
        return SRLOAD_OK;
    }
    srl_buf_printf(out, "%s%s=", out->size > 0 ? " " : "", term->key);
    if (!term->is_list) {
        srl_buf_put_text(out, option->type == SRL_OPTION_BOOL ? "true" : value);
        return SRLOAD_OK;
    }
    srl_names names = {0};
    srload_status status = srl_names_parse(term->key, value, &names, err);
    for (size_t i = 0; status == SRLOAD_OK && i < names.count; i++) {
        srl_buf_printf(out, "%s`%s`", i > 0 ? "," : "", names.items[i]);
    }
    srl_names_free(&names);
    return status;
}

static srload_status note_spool_terms(const srload_sink *sink, srl_spool_settings *spool,
                                      srload_error **err)
{
    srl_buf text = {0};
    srload_status status = SRLOAD_OK;
    for (const srl_spool_term *term = sink->driver->spool_terms;
         term != NULL && term->key != NULL && status == SRLOAD_OK; term++) {
        status = put_term(&sink->config, term, &text, err);
        size_t size = strlen(spool->option_names);
        snprintf(spool->option_names + size, sizeof spool->option_names - size, "%s%s",
                 size > 0 ? ", " : "", term->key);
    }
    spool->options_checksum = srl_crc32c(0, srl_buf_span(&text));
    status = status == SRLOAD_OK && text.failed ? srl_fail_nomem(err) : status;
    srl_buf_free(&text);
    return status;
}

srload_status srl_sink_choose_driver(srload_sink *sink, const srload_config *given,
                                     srl_spool_settings *spool, srload_error **err)
{
    srl_sink_options chosen = {0};
    SRL_TRY(srl_options_read(&srl_sink_option_table, given, &chosen, err));
    sink->options.destination = chosen.destination;
    SRL_TRY(srl_registry_require(&srl_registry[chosen.destination], err));
    sink->driver = srl_registry[chosen.destination].driver;
    for (size_t i = 0; i < given->count; i++) {
        SRL_TRY(take_setting(sink, &given->settings[i], err));
    }
    SRL_TRY(srl_driver_put_defaults(sink->driver, &sink->config, err));
    return note_spool_terms(sink, spool, err);
}

const char *srload_sink_guarantee(srload_sink *sink)
{
    if (srl_sink_lock(sink, NULL) != SRLOAD_OK) {
        return NULL;
    }
    bool is_exact = srl_store_drops_repeats(
        &sink->store, sink->tables.table != NULL ? &sink->tables.table->schema : NULL);
    srl_monitor_unlock(&sink->monitor);
    return sink->store.capabilities.may_lose_rows ? "at_most_once"
           : is_exact                             ? "exactly_once"
                                                  : "at_least_once";
}

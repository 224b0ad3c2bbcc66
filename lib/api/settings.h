/*
 * Turns the host's config into a sink's settings: chooses the driver, refuses what it cannot
 * honour, and derives the typed settings of each module. Nothing here touches the network. The
 * settings never change once the sink is open, so they need no lock.
 */
#ifndef SRL_SETTINGS_H
#define SRL_SETTINGS_H

#include "api/options.h"
#include "append/appender.h"

typedef struct srl_sink_settings {
    const srl_driver *driver;
    srload_config config; /* These are the options that the driver honours, with its defaults. */
    srl_sink_options options;
    srl_policy policy;
    srl_spool_settings spool;
} srl_sink_settings;

/* The settings start zeroed, and must be freed even after a failure. */
srload_status srl_sink_settings_read(srl_sink_settings *settings, const srload_config *given,
                                     srload_error **err);
void srl_sink_settings_free(srl_sink_settings *settings);

srl_driver_settings srl_settings_for_driver(const srl_sink_settings *settings);

/* Completes the settings once the driver has opened the store. The functions below need that. */
srload_status srl_sink_settings_fit_store(srl_sink_settings *settings, const srl_store *store,
                                          srload_error **err);

srl_buffer_settings srl_settings_for_buffer(const srl_sink_settings *settings,
                                            const srl_store *store);
srl_reporter_settings srl_settings_for_reporter(const srl_sink_settings *settings);
srl_delivery_settings srl_settings_for_delivery(const srl_sink_settings *settings,
                                                const srl_row_options *rows);
srl_appender_settings srl_settings_for_appender(const srl_sink_settings *settings,
                                                const srl_row_options *rows,
                                                const srl_store *store);

#endif

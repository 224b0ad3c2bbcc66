/*
 * The options that belong to no driver, and the list of every table of options. To add one, give it
 * a member here and an entry in options.c, and pass it to its module in settings.c.
 */
#ifndef SRL_SINK_OPTIONS_H
#define SRL_SINK_OPTIONS_H

#include "drivers/driver.h"

enum {
    SRL_ON_FAILURE_CONTINUE,
    SRL_ON_FAILURE_STOP
};

enum {
    SRL_ON_BAD_ROW_ISOLATE,
    SRL_ON_BAD_ROW_FAIL_BATCH
};

typedef struct srl_sink_options {
    int destination;
    const char *name;
    int compression;
    int64_t batch_max_rows;
    int64_t batch_max_bytes;
    int64_t batch_interval_ms;
    int64_t buffer_max_bytes;
    int64_t append_timeout_ms;
    int64_t encode_threads; /* With 0, the number of CPUs decides. */
    int64_t max_in_flight;  /* With 0, the table's keys decide. */
    const char *label_prefix;
    const char *pool;
    const char *spool_dir;
    int64_t spool_max_bytes;
    const char *spool_take_over;
    int64_t schema_refresh_ms;
    bool allow_unchecked;
    int on_bad_row;
    int64_t isolate_max_loads;
    int on_failure;
    const char *dead_letter_path;
    bool discard_undelivered;
    int log_level;
    bool dry_run;
    bool journal;
} srl_sink_options;

extern const srl_option_table srl_sink_option_table;
extern const srl_option_table srl_policy_option_table;

/* Whether a sink with this driver honours an option of this table. */
bool srl_option_is_supported(const srl_driver *driver, const srl_option_table *table,
                             const srl_option *option);

/* Returns each table of options in the order of the manual, and NULL past the last. */
const srl_option_table *srl_option_table_at(size_t index);

#endif

/*
 * The options that describe a Hive table: how its SerDe reads a line, its partition columns and its
 * codec. They never change once they are read, and they point into the config.
 */
#ifndef SRL_HIVE_OPTIONS_H
#define SRL_HIVE_OPTIONS_H

#include "base/options.h"
#include "schema/names.h"

enum {
    SRL_HIVE_LEVELS = 8, /* A text table has this many separators by default. */
    SRL_HIVE_PARTITION_COLUMNS_MAX = 32,
};

#define SRL_HIVE_SERDE_PREFIX "serde."

/*
 * These are the properties of the table's LazySimpleSerDe. The separator of level 0 stands between
 * columns, that of level 1 between the elements of a column's value, and so on.
 */
typedef struct srl_hive_serde {
    char separators[SRL_HIVE_LEVELS];
    char escape; /* It is 0 if the table has no escape character. */
    bool escapes_line_breaks;
    srl_span null;
    int64_t header_lines, footer_lines; /* Hive skips so many lines of each file. */

    /* A byte must be escaped in values of this level and deeper. SRL_HIVE_LEVELS means never. */
    uint8_t special_from[256];
} srl_hive_serde;

typedef struct srl_hive_options {
    const char *partition_by;
    const char *webhdfs_url;
    int compress_codec;
    srl_names partition_names;
    srl_hive_serde serde;
} srl_hive_options;

extern const srl_option_table srl_hive_option_table;

/* The options start zeroed, and must be freed even after a failure. */
srload_status srl_hive_options_read(srl_hive_options *options, const srload_config *config,
                                    srload_error **err);
void srl_hive_options_free(srl_hive_options *options);

#endif

/* The options that say where rows go, which most drivers share. */
#ifndef SRL_TARGET_H
#define SRL_TARGET_H

#include "base/options.h"

/* The families of options that are passed on to a server or to its client library. */
#define SRL_HEADER_PREFIX "header."
#define SRL_QUERY_PREFIX "query."
#define SRL_KAFKA_PREFIX "kafka."

typedef struct srl_target_options {
    const char *database;
    const char *table;
    const char *key_delimiter;
} srl_target_options;

extern const srl_option_table srl_target_option_table;

/* Reads them. The option table is required, and so is database if `has_database` is set. */
srload_status srl_target_read(const srload_config *config, bool has_database,
                              srl_target_options *target, srload_error **err);

#endif

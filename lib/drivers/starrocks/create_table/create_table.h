/*
 * Makes a StarRocks table for what an inference has found. statement.c writes the CREATE TABLE, and
 * create.c runs it over the FE's MySQL port, since the HTTP port takes no DDL. They keep no state.
 */
#ifndef SRL_STARROCKS_CREATE_TABLE_H
#define SRL_STARROCKS_CREATE_TABLE_H

#include "drivers/driver.h"

#define SRL_TABLE_PROPERTY_PREFIX "table_property."

typedef struct srl_create_options {
    bool create_table;
    const char *table_partition;
    int64_t mysql_port;
} srl_create_options;

extern const srl_option_table srl_create_option_table;
extern const srl_table_maker srl_starrocks_table_maker;

/* names.c has these three. */
srl_name_rule srl_starrocks_check_name;
srload_status srl_starrocks_check_cases(const srl_inference *found, srload_error **err);
srload_status srl_starrocks_check_table_name(const srload_config *config, srload_error **err);

/* With `has_one_backend`, the table gets one replica unless an option says otherwise. */
srload_status srl_starrocks_put_create(const srload_config *config, const srl_inference *found,
                                       bool has_one_backend, srl_buf *out, srload_error **err);

#endif

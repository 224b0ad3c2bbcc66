/* Checks a table's columns against what a text table can hold. It keeps no state. */
#ifndef SRL_HIVE_COLUMNS_H
#define SRL_HIVE_COLUMNS_H

#include "drivers/driver.h"
#include "drivers/hive/options.h"

/*
 * Refuses columns that do not suit a text table or the options, and gives the rest Hive's limits.
 */
srload_status srl_hive_fit_table(const srl_hive_options *options, srl_schema *schema,
                                 srload_error **err);

/* Checks the layout that a sink opens with, and fits the columns of the option `schema`. */
srload_status srl_hive_fit_columns(srl_destination *destination, srl_layout *layout,
                                   srload_error **err);

#endif

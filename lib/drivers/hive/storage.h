/*
 * Reads how the metastore says that a table or a partition is stored: its columns, its SerDe and
 * the properties of both. It keeps no state.
 */
#ifndef SRL_HIVE_STORAGE_H
#define SRL_HIVE_STORAGE_H

#include "drivers/hive/thrift.h"
#include "schema/schema.h"

/*
 * Fills an empty schema with the columns and format_options of the table, or of its partition if
 * that is not NULL. What the sink cannot write is SRLOAD_ERR_USAGE.
 */
srload_status srl_hive_read_storage(const srl_thrift *table, const srl_thrift *partition,
                                    srl_schema *schema, srload_error **err);

#endif

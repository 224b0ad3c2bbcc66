/* The table and its column families, as the options name them and as the gateway has them. */
#ifndef SRL_HBASE_TABLE_H
#define SRL_HBASE_TABLE_H

#include "drivers/hbase/hbase.h"

/* Fills in the store's identity, table path and families from the options, at open. */
srload_status srl_hbase_read_table(srl_hbase *store, srload_error **err);

/* Returns a column's family, or NULL if it has none. A key has one only by family.NAME. */
const char *srl_hbase_family_of(const srl_hbase *store, srl_span name, bool is_key);

/* HBase does not know a table's columns, so these only check that it and its families exist. */
srload_status srl_hbase_read_schema(srl_connection *connection, srl_schema *schema,
                                    srload_error **warnings, srload_error **err);
srload_status srl_hbase_probe(srl_connection *connection, srload_error **err);

/* Reads the gateway's description of the table, for those two. */
srload_status srl_hbase_check_table(const srl_hbase *store, srl_reply *reply,
                                    srload_error **warnings, srload_error **err);

#endif

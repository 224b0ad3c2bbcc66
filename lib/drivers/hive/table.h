/*
 * The table that a sink writes to, as its metastore describes it. Each description is the
 * driver_data of a schema, so it never changes, and threads share it without a lock.
 */
#ifndef SRL_HIVE_TABLE_H
#define SRL_HIVE_TABLE_H

#include "drivers/hive/hive.h"
#include "drivers/hive/thrift.h"

typedef struct srl_hive_table {
    srl_driver_data base;
    srl_thrift_reply reply; /* Its body is the table. */
    const char *location;
    srl_hive_place root;
    char *line_layout; /* A partition with the same text here takes the table's lines. */

    /* Hive enforces the constraints of such a table, and answers queries from its statistics. */
    bool is_managed;
} srl_hive_table;

/* Asks the metastore for the table. One that the sink cannot write is SRLOAD_ERR_USAGE. */
srload_status srl_hive_read_schema(srl_connection *connection, srl_schema *schema,
                                   srload_error **warnings, srload_error **err);

/* Returns NULL if the schema is NULL, or is not from a metastore. */
static inline const srl_hive_table *srl_hive_table_of(const srl_schema *schema)
{
    return schema != NULL ? (const srl_hive_table *)schema->driver_data : NULL;
}

/* Returns a text that has all that decides a line of this schema, or NULL without memory. */
char *srl_hive_describe_lines(const srl_schema *schema);

#endif

/*
 * Maps ClickHouse's types to the library's, with the limits beyond which the server would change a
 * value in silence.
 */
#ifndef SRL_CLICKHOUSE_TYPES_H
#define SRL_CLICKHOUSE_TYPES_H

#include "schema/schema.h"

typedef struct srl_clickhouse_server {
    long release; /* For example, 1816 for release 18.16. */
    const char *zone;
    bool has_mixed_arrays;         /* An array in JSON can hold text beside other values. */
    bool misreads_early_fractions; /* It subtracts the fraction of a time before 1970. */
} srl_clickhouse_server;

/* Sets a column's type and nullability. It marks one that cannot be checked. */
srload_status srl_clickhouse_parse_type(const char *text, const srl_clickhouse_server *server,
                                        srl_column *column, srload_error **err);

#endif

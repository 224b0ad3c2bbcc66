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
} srl_clickhouse_server;

/* Sets a column's type and nullability. A type that it does not know becomes SRL_ANY. */
srload_status srl_clickhouse_parse_type(const char *text, const srl_clickhouse_server *server,
                                        srl_column *column, srload_error **err);

#endif

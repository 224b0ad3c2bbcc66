/* Writes names and values in ClickHouse's SQL. */
#ifndef SRL_CLICKHOUSE_SQL_H
#define SRL_CLICKHOUSE_SQL_H

#include "drivers/clickhouse/clickhouse.h"

void srl_clickhouse_put_string(srl_buf *out, srl_span text);
void srl_clickhouse_put_name(srl_buf *out, const char *name);
void srl_clickhouse_put_table(srl_buf *out, const char *database, const char *table);

/*
 * Adds a row's value for a column as unquoted text. It is SRLOAD_ERR_ROW if the row has no plain
 * value there.
 */
srload_status srl_clickhouse_put_text(const srl_clickhouse_attempt *attempt, const srl_row_ref *row,
                                      const srl_column *column, srl_buf *out, srload_error **err);

/* Adds the SQL that converts such a text, `operand`, to the column's type. */
void srl_clickhouse_put_cast(const srl_clickhouse_attempt *attempt, const srl_column *column,
                             srl_span operand, srl_buf *out);

#endif

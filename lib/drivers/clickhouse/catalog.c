#include "drivers/clickhouse/catalog.h"

#include "base/text/text.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/sql.h"

const char *srl_clickhouse_setting(const srl_clickhouse_catalog *self, const char *name)
{
    for (size_t i = 0; i < json_array_size(self->server); i++) {
        if (strcmp(srl_clickhouse_cell(self->server, i, 0), name) == 0) {
            return srl_clickhouse_cell(self->server, i, 1);
        }
    }
    return NULL;
}

void srl_clickhouse_put_table_query(srl_buf *sql, const char *select, srl_target_options table)
{
    srl_buf_printf(sql, "%s = ", select);
    srl_clickhouse_put_string(sql, srl_span_of(table.table));
    srl_buf_put_text(sql, " AND database = ");
    srl_clickhouse_put_string(sql, srl_span_of(table.database));
}

srload_status srl_clickhouse_ask_about(srl_clickhouse_catalog *self, const srl_address *server,
                                       srl_target_options table, const char *select, json_t **rows,
                                       srload_error **err)
{
    srl_buf sql = {0};
    srl_clickhouse_put_table_query(&sql, select, table);
    json_decref(*rows);
    SRL_TRY(srl_clickhouse_select(self->connection, server, &sql, rows, err));
    return json_array_size(*rows) > 0
               ? SRLOAD_OK
               : srl_fail(
                     err, SRLOAD_ERR_USAGE, "unknown_table",
                     "there is no table `%s` in the database `%s`, or this account may not see it",
                     table.table, table.database);
}

srload_status srl_clickhouse_ask_for_engine(srl_clickhouse_catalog *self, const srl_address *server,
                                            srl_target_options table, srload_error **err)
{
    return srl_clickhouse_ask_about(
        self, server, table,
        "SELECT engine, engine_full, sorting_key, partition_key, "
        "toString(length(dependencies_table)) FROM system.tables WHERE name",
        &self->table, err);
}

bool srl_clickhouse_is_replicated(const char *engine)
{
    return srl_text_starts_nocase(engine, "Replicated") || srl_text_starts_nocase(engine, "Shared");
}

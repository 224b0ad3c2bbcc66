#include "drivers/clickhouse/identify.h"

#include "buffer/spool/identity.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/sql.h"

static srload_status add_uuid(srl_connection *connection, srl_buf *sql, srl_buf *description,
                              srload_error **err)
{
    json_t *rows = NULL;
    srload_status status = srl_clickhouse_select(connection, NULL, sql, &rows, err);
    const char *uuid = srl_clickhouse_cell(rows, 0, 0);
    if (status == SRLOAD_OK && uuid[strspn(uuid, "0-")] != '\0') {
        srl_identity_add(description, SRL_IDENTITY_MEMBER, srl_span_of(uuid));
    }
    json_decref(rows);
    return status;
}

srload_status srl_clickhouse_identify(srl_connection *connection, srl_buf *description,
                                      srload_error **err)
{
    /*
     * Once the server has answered this query, a failure of the others means that it has no UUIDs.
     */
    srl_buf sql = {0};
    srl_buf_put_text(&sql, "SELECT ''");
    SRL_TRY(add_uuid(connection, &sql, description, err));

    srl_buf_put_text(&sql, "SELECT toString(serverUUID())");
    description->failed |= add_uuid(connection, &sql, description, NULL) == SRLOAD_ERR_NOMEM;

    const srl_clickhouse *store = srl_web_of(connection);
    srl_buf_put_text(&sql, "SELECT toString(uuid) FROM system.tables WHERE database = ");
    srl_clickhouse_put_string(&sql, srl_span_of(store->target.database));
    srl_buf_put_text(&sql, " AND name = ");
    srl_clickhouse_put_string(&sql, srl_span_of(store->target.table));
    description->failed |= add_uuid(connection, &sql, description, NULL) == SRLOAD_ERR_NOMEM;
    return SRLOAD_OK;
}

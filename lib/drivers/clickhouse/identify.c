/* A ClickHouse cluster has no id, but from version 21 each server and most tables have a UUID. */
#include "drivers/clickhouse/clickhouse.h"
#include "drivers/common/identity.h"

static srload_status add_uuid(srl_connection *link, srl_buf *sql, srl_buf *description,
                              srload_error **err)
{
    json_t *rows = NULL;
    srload_status status = srl_clickhouse_select(link, NULL, sql, &rows, err);
    const char *uuid = srl_clickhouse_cell(rows, 0, 0);
    if (status == SRLOAD_OK && uuid[strspn(uuid, "0-")] != '\0') {
        srl_identity_add(description, SRL_IDENTITY_MEMBER, srl_span_of(uuid));
    }
    json_decref(rows);
    return status;
}

srload_status srl_clickhouse_identify(srl_connection *link, srl_buf *description,
                                      srload_error **err)
{
    /* Once the server has answered this, a failure of the others means that it has no UUIDs. */
    srl_buf sql = {0};
    srl_buf_put_text(&sql, "SELECT ''");
    SRL_TRY(add_uuid(link, &sql, description, err));

    srl_buf_put_text(&sql, "SELECT toString(serverUUID())");
    description->failed |= add_uuid(link, &sql, description, NULL) == SRLOAD_ERR_NOMEM;

    const srl_clickhouse *store = srl_web_of(link);
    srl_buf_put_text(&sql, "SELECT toString(uuid) FROM system.tables WHERE database = ");
    srl_clickhouse_put_string(&sql, srl_span_of(store->target.database));
    srl_buf_put_text(&sql, " AND name = ");
    srl_clickhouse_put_string(&sql, srl_span_of(store->target.table));
    description->failed |= add_uuid(link, &sql, description, NULL) == SRLOAD_ERR_NOMEM;
    return SRLOAD_OK;
}

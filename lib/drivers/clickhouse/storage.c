#include "drivers/clickhouse/storage.h"

#include "base/text/text.h"
#include "drivers/clickhouse/cluster.h"
#include "drivers/clickhouse/request.h"

/* Returns the type without its LowCardinality, which changes no value. */
static srl_span plain_type(const char *type)
{
    static const char wrapper[] = "LowCardinality(";
    return srl_text_starts_nocase(type, wrapper) && type[strlen(wrapper)] != '\0'
               ? (srl_span){type + strlen(wrapper), strlen(type) - sizeof wrapper}
               : srl_span_of(type);
}

/* `behind` tells the user where the values go. */
static srload_status mark_column(const srl_clickhouse_catalog *self, srl_column *column,
                                 const char *behind, const char *name, srload_error **err)
{
    srl_buf type = {0};
    srl_buf_printf(&type, "%s (%s%s)", srl_clickhouse_type_of(self->schema, column), behind, name);
    srload_status status = type.failed
                               ? srl_fail_nomem(err)
                               : srl_column_mark_unchecked(column, srl_buf_text(&type), err);
    srl_buf_free(&type);
    return status;
}

static srload_status mark_all(const srl_clickhouse_catalog *self, const char *behind,
                              const char *name, srload_error **err)
{
    for (size_t i = 0; i < self->schema->count; i++) {
        SRL_TRY(mark_column(self, &self->schema->columns[i], behind, name, err));
    }
    return SRLOAD_OK;
}

static srload_status check_engine(const srl_clickhouse_catalog *self, srload_error **err)
{
    const char *engine = srl_clickhouse_cell(self->table, 0, 0);
    if (strcmp(engine, "Buffer") == 0) {
        return srl_bad_option(err, "a Buffer table reports success before it stores a row, and may "
                                   "then alter or lose it; load the table behind it");
    }
    bool forwards = srl_is_listed(
        "Distributed,MaterializedView,Alias,MySQL,PostgreSQL,SQLite,ODBC,JDBC", engine);
    return forwards ? mark_all(self, "passed on to another table by ", engine, err) : SRLOAD_OK;
}

static srload_status ask_shard(srl_clickhouse_catalog *self, const srl_address *server,
                               srl_target_options table, srload_error **err)
{
    SRL_TRY(srl_clickhouse_ask_for_engine(self, server, table, err));
    SRL_TRY(check_engine(self, err));
    SRL_TRY(srl_clickhouse_ask_about(self, server, table,
                                     "SELECT name, type FROM system.columns WHERE table",
                                     &self->columns, err));
    for (size_t i = 0; i < json_array_size(self->columns); i++) {
        const char *name = srl_clickhouse_cell(self->columns, i, 0);
        const char *own = srl_clickhouse_cell(self->columns, i, 1);
        srl_column *column = srl_schema_find(self->schema, name);
        if (column == NULL || strcmp(column->name, name) != 0) {
            continue;
        }
        const char *type = srl_clickhouse_type_of(self->schema, column);
        if (srl_span_equals(plain_type(type), plain_type(own))) {
            continue;
        }
        if (self->store->split_mode) {
            return srl_bad_option(err, "`%s` is %s there, but %s in the Distributed table", name,
                                  own, type);
        }
        SRL_TRY(mark_column(self, column, "on a shard: ", own, err));
    }
    return SRLOAD_OK;
}

static srload_status read_shards(srl_clickhouse_catalog *self, srload_error **err)
{
    if (strcmp(srl_clickhouse_cell(self->table, 0, 0), "Distributed") != 0) {
        return srl_bad_option(err, "split_mode needs a Distributed table");
    }
    SRL_TRY(srl_clickhouse_read_cluster(self->connection, srl_clickhouse_cell(self->table, 0, 1),
                                        self->schema, self->data, err));
    const srl_clickhouse_table *data = self->data;
    const srl_clickhouse_shard *first = &data->shards[0];
    srload_status status = SRLOAD_ERR_CONNECT;
    for (size_t i = 0; i < first->replica_count && status == SRLOAD_ERR_CONNECT; i++) {
        const srl_clickhouse_replica *replica = &first->replicas[i];
        srl_address address;
        SRL_TRY(srl_clickhouse_address(self->store, replica, &address, err));
        srload_error *problem = NULL;
        status = ask_shard(
            self, &address,
            (srl_target_options){.database = replica->database, .table = data->local_table},
            &problem);
        if (status != SRLOAD_OK) {
            bool is_last = status != SRLOAD_ERR_CONNECT || i + 1 == first->replica_count;
            srl_error_prefix(&problem, "the first shard (see redirect_map)");
            srl_error_give(is_last ? err : NULL, problem);
        }
    }
    SRL_TRY(status);
    const char *engine = srl_clickhouse_cell(self->table, 0, 0);
    for (size_t i = 0; i < data->shard_count; i++) {
        if (data->shards[i].replica_count > 1 && !srl_clickhouse_is_replicated(engine)) {
            return srl_bad_option(err, "split_mode writes to one replica of a shard, so the "
                                       "shards' table must be Replicated");
        }
    }
    return SRLOAD_OK;
}

/* Asks about a shard's table on the server of `url`, and sets `*is_seen` if it has one. */
static srload_status ask_local_shard(const srl_clickhouse_catalog *self, const char *database,
                                     bool *is_seen, srload_error **err)
{
    srl_clickhouse_catalog shard = *self;
    shard.table = shard.columns = NULL;
    srload_error *problem = NULL;
    srload_status status = ask_shard(
        &shard, NULL, (srl_target_options){.database = database, .table = self->data->local_table},
        &problem);
    json_decref(shard.table);
    json_decref(shard.columns);
    bool is_elsewhere = srl_error_is(problem, SRL_ERROR_UNKNOWN_TABLE);
    *is_seen |= status == SRLOAD_OK;
    srl_error_give(is_elsewhere ? NULL : err, problem);
    return is_elsewhere ? SRLOAD_OK : status;
}

/* Without split_mode the sink may reach no other server, so it looks at this one's shards. */
static srload_status read_local_shards(srl_clickhouse_catalog *self, srload_error **err)
{
    srload_error *problem = NULL;
    srload_status status =
        srl_clickhouse_read_cluster(self->connection, srl_clickhouse_cell(self->table, 0, 1),
                                    self->schema, self->data, &problem);
    bool is_hidden = status == SRLOAD_ERR_AUTH; /* The account may not read system.clusters. */
    srl_error_give(is_hidden ? NULL : err, problem);
    SRL_TRY(is_hidden ? SRLOAD_OK : status);
    bool is_seen = false;
    const char *last = "";
    for (size_t i = 0; i < self->data->shard_count; i++) {
        const char *database = self->data->shards[i].replicas[0].database;
        if (strcmp(database, last) != 0) {
            SRL_TRY(ask_local_shard(self, last = database, &is_seen, err));
        }
    }
    return is_seen ? SRLOAD_OK : mark_all(self, "not seen on a shard; try ", "split_mode", err);
}

srload_status srl_clickhouse_find_storage(srl_clickhouse_catalog *self, srload_error **err)
{
    if (self->store->split_mode) {
        return read_shards(self, err);
    }
    return strcmp(srl_clickhouse_cell(self->table, 0, 0), "Distributed") == 0
               ? read_local_shards(self, err)
               : check_engine(self, err);
}

#include "drivers/clickhouse/table.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/crc32c.h"
#include "base/text/text.h"
#include "drivers/clickhouse/catalog.h"
#include "drivers/clickhouse/cluster.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/sql.h"
#include "drivers/clickhouse/types.h"
#include "drivers/clickhouse/upserts.h"
#include "schema/sql.h"

/*
 * The settings that loads rely on. Each is sent if the server has it, since a profile may have
 * changed its default.
 */
static const char *const settings[][2] = {
    {"date_time_input_format", "best_effort"},
    {"precise_float_parsing", "1"},
    {"input_format_allow_errors_num", "0"},
    {"input_format_allow_errors_ratio", "0"},
    {"input_format_null_as_default", "0"},
    {"input_format_json_empty_as_default", "0"},
    {"input_format_defaults_for_omitted_fields", "1"},
    {"input_format_try_infer_dates", "0"},
    {"input_format_try_infer_datetimes", "0"},
    {"input_format_parallel_parsing", "0"},
    {"max_insert_block_size", "1048576"},
    {"min_insert_block_size_rows", "1048576"},
    {"min_insert_block_size_bytes", "1073741824"},
    {"async_insert", "0"},
    {"insert_distributed_sync", "1"},
    {"deduplicate_insert", "backward_compatible_choice"},
    {"replace_running_query", "0"},
    {"mutations_sync", "2"},
    {"lightweight_deletes_sync", "2"},
    {"allow_experimental_lightweight_delete", "1"},
};

static void put_server_query(srl_buf *sql)
{
    srl_buf_put_text(
        sql,
        "SELECT 'version' AS name, version() AS value UNION ALL SELECT 'zone' AS name, timezone() "
        "AS value UNION ALL "
        "SELECT name, value FROM system.merge_tree_settings WHERE name LIKE "
        "'%deduplication_window' UNION ALL "
        "SELECT name, value FROM system.settings WHERE name IN ('insert_deduplication_token'");
    for (size_t i = 0; i < SRL_COUNT(settings); i++) {
        srl_buf_printf(sql, ", '%s'", settings[i][0]);
    }
    srl_buf_put_char(sql, ')');
}

static srload_status ask_server(srl_clickhouse_catalog *self, srload_error **err)
{
    srl_buf sql = {0};
    put_server_query(&sql);
    return srl_clickhouse_select(self->connection, NULL, &sql, &self->server, err);
}

/*
 * Completes a query about one table. `select` must end in the column that holds the table's name.
 */
static void put_table_query(srl_buf *sql, const char *select, srl_target_options table)
{
    srl_buf_printf(sql, "%s = ", select);
    srl_clickhouse_put_string(sql, srl_span_of(table.table));
    srl_buf_put_text(sql, " AND database = ");
    srl_clickhouse_put_string(sql, srl_span_of(table.database));
}

/* Digests, by one query, all that a full read would learn apart from the shards. */
static srload_status ask_for_digest(srl_connection *connection, srl_schema_digest *digest,
                                    srload_error **err)
{
    const srl_clickhouse *store = srl_web_of(connection);
    srl_buf sql = {0};
    put_server_query(&sql);
    put_table_query(&sql,
                    " UNION ALL SELECT name, concat(type, ' ', default_kind) AS value "
                    "FROM system.columns WHERE table",
                    store->target);
    put_table_query(&sql,
                    " UNION ALL SELECT name, concat(engine, ' ', engine_full, ' ', sorting_key, "
                    "' ', partition_key) AS value FROM system.tables WHERE name",
                    store->target);
    json_t *rows = NULL;
    srload_status status = srl_clickhouse_select(connection, NULL, &sql, &rows, err);

    /* The digest is a sum, since the parts of a union come in any order. */
    *digest = (srl_schema_digest){.source = 1};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        uint32_t crc = srl_crc32c(0, srl_span_of(srl_clickhouse_cell(rows, i, 0)));
        digest->value += srl_crc32c(crc, srl_span_of(srl_clickhouse_cell(rows, i, 1)));
    }
    json_decref(rows);
    return status;
}

srload_status srl_clickhouse_has_same_schema(srl_connection *connection,
                                             const srl_schema_digest *known, bool *is_same,
                                             srload_error **err)
{
    srl_schema_digest digest;
    SRL_TRY(ask_for_digest(connection, &digest, err));
    *is_same = digest.value == known->value;
    return SRLOAD_OK;
}

static srload_status ask_about(srl_clickhouse_catalog *self, const srl_address *server,
                               srl_target_options table, const char *select, json_t **rows,
                               srload_error **err)
{
    srl_buf sql = {0};
    put_table_query(&sql, select, table);
    json_decref(*rows);
    SRL_TRY(srl_clickhouse_select(self->connection, server, &sql, rows, err));
    return json_array_size(*rows) > 0
               ? SRLOAD_OK
               : srl_fail(
                     err, SRLOAD_ERR_USAGE, "unknown_table",
                     "there is no table `%s` in the database `%s`, or this account may not see it",
                     table.table, table.database);
}

static srload_status ask_for_engine(srl_clickhouse_catalog *self, const srl_address *server,
                                    srl_target_options table, srload_error **err)
{
    return ask_about(
        self, server, table,
        "SELECT engine, engine_full, sorting_key, partition_key FROM system.tables WHERE name",
        &self->table, err);
}

static srload_status add_column(const srl_clickhouse_catalog *self, size_t row,
                                const srl_clickhouse_server *server, srload_error **err)
{
    const char *name = srl_clickhouse_cell(self->columns, row, 0);
    const char *type = srl_clickhouse_cell(self->columns, row, 1);
    const char *kind = srl_clickhouse_cell(self->columns, row, 2);
    srl_column *column;
    SRL_TRY(srl_schema_add(self->schema, srl_span_of(name), &column, err));
    SRL_TRY(srl_clickhouse_parse_type(type, server, column, err));

    /* An old server gives a missing field its type's zero, whatever its DEFAULT. */
    bool applies_default =
        kind[0] == '\0' ||
        srl_clickhouse_setting(self, "input_format_defaults_for_omitted_fields") != NULL;
    column->default_kind = applies_default ? SRL_DEFAULT_BY_STORE : SRL_DEFAULT_EXPRESSION;
    char **kept_type =
        srl_push(&self->data->types.items, &self->data->types.count, sizeof *kept_type);
    bool is_generated = strcmp(kind, "MATERIALIZED") == 0 || strcmp(kind, "ALIAS") == 0;
    if ((is_generated && (column->generated_from = srl_strdup(kind)) == NULL) ||
        (!applies_default && (column->default_text = srl_strdup(kind)) == NULL) ||
        kept_type == NULL || (*kept_type = srl_strdup(type)) == NULL) {
        return srl_fail_nomem(err);
    }
    return SRLOAD_OK;
}

static srload_status read_columns(srl_clickhouse_catalog *self, srload_error **err)
{
    SRL_TRY(ask_about(self, NULL, self->store->target,
                      "SELECT name, type, default_kind FROM system.columns WHERE table",
                      &self->columns, err));
    const char *version = srl_clickhouse_setting(self, "version");
    const char *zone = srl_clickhouse_setting(self, "zone");
    if (version == NULL || zone == NULL) {
        return srl_fail(err, SRLOAD_ERR_CONNECT, "unavailable",
                        "the server does not tell its version");
    }
    char *rest;
    long major = strtol(version, &rest, 10) % 1000;
    srl_clickhouse_server server = {100 * major + strtol(rest + (*rest == '.'), NULL, 10) % 100,
                                    zone};
    for (size_t i = 0; i < json_array_size(self->columns); i++) {
        SRL_TRY(add_column(self, i, &server, err));
    }
    self->schema->knows_generated = true;
    return SRLOAD_OK;
}

static bool is_replicated(const char *engine)
{
    return srl_text_starts_nocase(engine, "Replicated") || srl_text_starts_nocase(engine, "Shared");
}

/* Returns the type without its LowCardinality, which changes no value. */
static srl_span plain_type(const char *type)
{
    static const char wrapper[] = "LowCardinality(";
    return srl_text_starts_nocase(type, wrapper) && type[strlen(wrapper)] != '\0'
               ? (srl_span){type + strlen(wrapper), strlen(type) - sizeof wrapper}
               : srl_span_of(type);
}

/* Values are checked for the Distributed table, and a shard would wrap those that do not fit. */
static srload_status ask_shard(srl_clickhouse_catalog *self, const srl_address *server,
                               srl_target_options table, srload_error **err)
{
    SRL_TRY(ask_for_engine(self, server, table, err));
    SRL_TRY(ask_about(self, server, table, "SELECT name, type FROM system.columns WHERE table",
                      &self->columns, err));
    for (size_t i = 0; i < json_array_size(self->columns); i++) {
        const char *name = srl_clickhouse_cell(self->columns, i, 0);
        const char *own = srl_clickhouse_cell(self->columns, i, 1);
        const srl_column *column = srl_schema_find(self->schema, name);
        const char *type = column != NULL && strcmp(column->name, name) == 0
                               ? srl_clickhouse_type_of(self->schema, column)
                               : "";
        if (type[0] != '\0' && !srl_span_equals(plain_type(type), plain_type(own))) {
            return srl_bad_option(err, "`%s` is %s there, but %s in the Distributed table", name,
                                  own, type);
        }
    }
    return SRLOAD_OK;
}

/*
 * Reads the shards. Afterwards `self->table` describes their local table, not the Distributed one.
 */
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
        if (data->shards[i].replica_count > 1 && !is_replicated(engine)) {
            return srl_bad_option(err, "split_mode writes to one replica of a shard, so the "
                                       "shards' table must be Replicated");
        }
    }
    return SRLOAD_OK;
}

/* Returns how many inserts the table remembers, to drop repeats of them. */
static long deduplication_window(const srl_clickhouse_catalog *self)
{
    const char *engine = srl_clickhouse_cell(self->table, 0, 0);
    if (!is_replicated(engine) && self->store->web.routes.endpoints.count > 1) {
        return 0; /* A retry may go to another server. */
    }
    const char *name = is_replicated(engine) ? "replicated_deduplication_window"
                                             : "non_replicated_deduplication_window";
    for (srl_sql sql = srl_sql_read(srl_span_of(srl_clickhouse_cell(self->table, 0, 1)));
         sql.kind != SRL_SQL_END; srl_sql_advance(&sql)) {
        if (srl_sql_take(&sql, name) && srl_sql_take(&sql, "=")) {
            return strtol(sql.token.data + (sql.kind == SRL_SQL_STRING), NULL, 10);
        }
    }
    const char *server_default = srl_clickhouse_setting(self, name);
    return server_default != NULL && strstr(engine, "MergeTree") != NULL
               ? strtol(server_default, NULL, 10)
               : 0;
}

static srl_table_model model_of(const char *engine)
{
    return srl_is_listed(
               "MergeTree,ReplicatedMergeTree,SharedMergeTree,Memory,Null,Log,TinyLog,StripeLog",
               engine)
               ? SRL_MODEL_DUPLICATE
               : SRL_MODEL_MERGING;
}

static srload_status choose_settings(const srl_clickhouse_catalog *self, srload_error **err)
{
    srl_buf text = {0};
    for (size_t i = 0; i < SRL_COUNT(settings); i++) {
        if (srl_clickhouse_setting(self, settings[i][0]) != NULL) {
            srl_buf_printf(&text, "&%s=%s", settings[i][0], settings[i][1]);
        }
    }
    self->data->waits_for_mutations = srl_clickhouse_setting(self, "mutations_sync") != NULL;
    self->data->settings = srl_buf_take(&text);
    return self->data->settings != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static srload_status read_table(srl_clickhouse_catalog *self, srload_error **err)
{
    const srl_clickhouse *store = self->store;

    /* The digest comes first, so that a change during this read shows at the next check. */
    if (!store->split_mode) {
        SRL_TRY(ask_for_digest(self->connection, &self->schema->digest, err));
    }
    SRL_TRY(ask_server(self, err));
    SRL_TRY(read_columns(self, err));
    SRL_TRY(ask_for_engine(self, NULL, store->target, err));
    if (store->split_mode) {
        SRL_TRY(read_shards(self, err));
    }
    bool upserts = store->rows.enable_upsert_delete;
    srl_clickhouse_table *data = self->data;
    if (upserts) {
        SRL_TRY(srl_clickhouse_plan_upserts(self, &data->deletes_first, err));
    }
    /* After a retry's delete, the token would drop the insert that makes up for it. */
    data->has_token =
        !data->deletes_first && srl_clickhouse_setting(self, "insert_deduplication_token") != NULL;
    self->schema->model =
        upserts ? SRL_MODEL_PRIMARY : model_of(srl_clickhouse_cell(self->table, 0, 0));
    self->schema->drops_repeats =
        upserts || (data->has_token && !store->split_mode && deduplication_window(self) > 0);
    return choose_settings(self, err);
}

srload_status srl_clickhouse_read_schema(srl_connection *connection, srl_schema *schema,
                                         srload_error **warnings, srload_error **err)
{
    (void)warnings;
    srl_clickhouse_catalog self = {connection, srl_web_of(connection), schema,
                                   .data = srl_clickhouse_table_attach(schema)};
    srload_status status = self.data != NULL ? read_table(&self, err) : srl_fail_nomem(err);
    json_decref(self.server);
    json_decref(self.columns);
    json_decref(self.table);
    return status;
}

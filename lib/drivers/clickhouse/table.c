#include "drivers/clickhouse/table.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/crc32c.h"
#include "base/text/text.h"
#include "drivers/clickhouse/catalog.h"
#include "drivers/clickhouse/repeats.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/storage.h"
#include "drivers/clickhouse/types.h"
#include "drivers/clickhouse/upserts.h"

#define MIXED_ARRAYS "input_format_json_infer_array_of_dynamic_from_array_of_different_types"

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
    {MIXED_ARRAYS, "1"},
    {"input_format_ipv4_default_on_conversion_error", "0"},
    {"input_format_ipv6_default_on_conversion_error", "0"},
    {"type_json_skip_duplicated_paths", "0"},
    {"type_json_skip_invalid_typed_paths", "0"},
    {"materialized_views_ignore_errors", "0"},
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
        "'%deduplication_window%' UNION ALL "
        "SELECT 'tables_free_space' AS name, value FROM (SELECT value FROM "
        "system.merge_tree_settings WHERE changed AND name = '" SRL_CLICKHOUSE_FREE_SPACE
        "') UNION ALL "
        "SELECT name, value FROM system.settings WHERE name IN ('insert_deduplication_token', "
        "'" SRL_CLICKHOUSE_FREE_SPACE "'");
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

/* Digests, by one query, all that a full read would learn apart from the shards. */
static srload_status ask_for_digest(srl_connection *connection, srl_schema_digest *digest,
                                    srload_error **err)
{
    const srl_clickhouse *store = srl_web_of(connection);
    srl_buf sql = {0};
    put_server_query(&sql);
    srl_clickhouse_put_table_query(
        &sql,
        " UNION ALL SELECT name, concat(type, ' ', default_kind) AS value "
        "FROM system.columns WHERE table",
        store->target);
    srl_clickhouse_put_table_query(
        &sql,
        " UNION ALL SELECT name, concat(engine, ' ', engine_full, ' ', sorting_key, "
        "' ', partition_key, ' ', toString(dependencies_table)) AS value FROM system.tables WHERE "
        "name",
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

/* Only the server can say whether its release has that fault. */
static srload_status ask_about_early_fractions(const srl_clickhouse_catalog *self, bool *misreads,
                                               srload_error **err)
{
    bool matters = false;
    for (size_t i = 0; i < json_array_size(self->columns); i++) {
        matters |= strstr(srl_clickhouse_cell(self->columns, i, 1), "DateTime64") != NULL;
    }
    if (!matters) {
        return SRLOAD_OK;
    }
    srl_buf sql = {0};
    srl_buf_put_text(
        &sql, "SELECT toString(parseDateTime64BestEffort('1965-03-04T05:06:07.900Z', 3, 'UTC'))");
    json_t *rows = NULL;
    srload_status status = srl_clickhouse_select(self->connection, NULL, &sql, &rows, err);
    *misreads = strcmp(srl_clickhouse_cell(rows, 0, 0), "1965-03-04 05:06:07.900") != 0;
    json_decref(rows);
    return status;
}

static srload_status read_columns(srl_clickhouse_catalog *self, srload_error **err)
{
    SRL_TRY(srl_clickhouse_ask_about(
        self, NULL, self->store->target,
        "SELECT name, type, default_kind FROM system.columns WHERE table", &self->columns, err));
    const char *version = srl_clickhouse_setting(self, "version");
    const char *zone = srl_clickhouse_setting(self, "zone");
    if (version == NULL || zone == NULL) {
        return srl_fail(err, SRLOAD_ERR_CONNECT, "unavailable",
                        "the server does not tell its version");
    }
    char *rest;
    long major = strtol(version, &rest, 10) % 1000;
    self->release = 100 * major + strtol(rest + (*rest == '.'), NULL, 10) % 100;
    srl_clickhouse_server server = {.release = self->release,
                                    .zone = zone,
                                    .has_mixed_arrays =
                                        srl_clickhouse_setting(self, MIXED_ARRAYS) != NULL};
    SRL_TRY(ask_about_early_fractions(self, &server.misreads_early_fractions, err));
    for (size_t i = 0; i < json_array_size(self->columns); i++) {
        SRL_TRY(add_column(self, i, &server, err));
    }
    self->schema->knows_generated = true;
    return SRLOAD_OK;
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
    if (self->release >= SRL_CLICKHOUSE_VIEW_TOKENS_RELEASE) {
        srl_buf_put_text(&text, "&deduplicate_blocks_in_dependent_materialized_views=1");
    }
    self->data->waits_for_mutations = srl_clickhouse_setting(self, "mutations_sync") != NULL;
    self->data->settings = srl_buf_take(&text);
    return self->data->settings != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

/* A value that the table has, also from the server's configuration, overrules a request's. */
static bool can_demand_space(const srl_clickhouse_catalog *self)
{
    return srl_clickhouse_setting(self, SRL_CLICKHOUSE_FREE_SPACE) != NULL &&
           srl_clickhouse_setting(self, "tables_free_space") == NULL &&
           strstr(srl_clickhouse_cell(self->table, 0, 1), SRL_CLICKHOUSE_FREE_SPACE) == NULL &&
           strstr(self->store->web.query, SRL_CLICKHOUSE_FREE_SPACE) == NULL;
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
    SRL_TRY(srl_clickhouse_ask_for_engine(self, NULL, store->target, err));
    SRL_TRY(srl_clickhouse_find_storage(self, err));
    bool upserts = store->rows.enable_upsert_delete;
    srl_clickhouse_table *data = self->data;
    if (upserts) {
        SRL_TRY(srl_clickhouse_plan_upserts(self, &data->deletes_first, err));
        data->can_demand_space = can_demand_space(self);
    } else if (store->rows.primary_key != NULL) {
        SRL_TRY(srl_clickhouse_mark_keys(self, store->rows.primary_key, err));
    }
    /* After a retry's delete, the token would drop the insert that makes up for it. */
    data->has_token =
        !data->deletes_first && srl_clickhouse_setting(self, "insert_deduplication_token") != NULL;
    self->schema->model =
        upserts ? SRL_MODEL_PRIMARY : model_of(srl_clickhouse_cell(self->table, 0, 0));
    SRL_TRY(srl_clickhouse_plan_repeats(self, err));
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

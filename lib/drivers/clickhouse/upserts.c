#include "drivers/clickhouse/upserts.h"

#include "base/text/text.h"
#include "drivers/clickhouse/catalog.h"
#include "drivers/clickhouse/request.h"
#include "schema/sql.h"

static srload_status mark_keys(const srl_clickhouse_catalog *self, const srl_names *keys,
                               srload_error **err)
{
    for (size_t i = 0; i < keys->count; i++) {
        srl_column *column;
        SRL_TRY(srl_schema_require(self->schema, "primary_key", keys->items[i], &column, err));
        srl_type_kind kind = column->type.kind;
        if (kind == SRL_ANY || kind == SRL_FLOAT || kind == SRL_DOUBLE || kind >= SRL_JSON ||
            column->generated_from != NULL) {
            return srl_bad_option(
                err, "`%s` cannot be a key: it must be an exact, plain value that each row gives",
                column->name);
        }
        column->is_key = true;
    }
    return keys->count > 0
               ? SRLOAD_OK
               : srl_bad_option(err, "enable_upsert_delete needs primary_key on this engine");
}

srload_status srl_clickhouse_mark_keys(const srl_clickhouse_catalog *self, const char *list,
                                       srload_error **err)
{
    srl_names keys = {0};
    srload_status status = srl_names_parse("primary_key", list, &keys, err);
    status = status == SRLOAD_OK ? mark_keys(self, &keys, err) : status;
    srl_names_free(&keys);
    return status;
}

static bool is_sorted_by_keys(const srl_schema *schema, const srl_names *order)
{
    size_t key_count = 0;
    for (size_t i = 0; i < schema->count; i++) {
        key_count += schema->columns[i].is_key;
    }
    for (size_t i = 0; i < order->count; i++) {
        const srl_column *column = srl_schema_find(schema, order->items[i]);
        key_count -= column != NULL && column->is_key ? 1 : schema->count + 1;
    }
    return key_count == 0;
}

static bool reads_only_keys(const srl_schema *schema, const char *expression)
{
    for (size_t i = 0; i < schema->count; i++) {
        if (!schema->columns[i].is_key && srl_sql_refers_to(expression, schema->columns[i].name)) {
            return false;
        }
    }
    return true;
}

/* Whether the engine has a version column, which its last argument then names. */
static bool has_version(const srl_clickhouse_catalog *self)
{
    srl_sql sql = srl_sql_read(srl_span_of(srl_clickhouse_cell(self->table, 0, 1)));
    srl_span name = {0};
    srl_sql_advance(&sql);
    for (const char *mark = "("; srl_sql_take(&sql, mark); mark = ",") {
        name = srl_sql_name(&sql);
        srl_sql_skip_expression(&sql);
    }
    return name.size > 0 && !srl_is_digit(name.data[0]);
}

/*
 * Whether the engine keeps the last row of each key. Of a key's rows in two partitions, FINAL would
 * choose by the partitions' names.
 */
static bool keeps_last_row(const srl_clickhouse_catalog *self, const srl_names *order)
{
    return is_sorted_by_keys(self->schema, order) &&
           (has_version(self) ||
            reads_only_keys(self->schema, srl_clickhouse_cell(self->table, 0, 3)));
}

static srload_status check_merging(const srl_schema *schema, const char *sorting_key,
                                   srload_error **err)
{
    for (size_t i = 0; i < schema->count && reads_only_keys(schema, sorting_key); i++) {
        const srl_column *column = &schema->columns[i];
        if (column->is_key && !srl_sql_refers_to(sorting_key, column->name)) {
            return srl_bad_option(err,
                                  "the engine would merge rows whose keys differ only in `%s`, "
                                  "which its sorting key lacks",
                                  column->name);
        }
    }
    return SRLOAD_OK;
}

static srload_status check_sharding(const srl_clickhouse_catalog *self, srload_error **err)
{
    const char *sharding = self->data->sharding;
    bool is_by_keys = sharding != NULL && sharding[0] != '\0'
                          ? reads_only_keys(self->schema, sharding)
                          : self->data->shard_count <= 1;
    return is_by_keys ? SRLOAD_OK
                      : srl_bad_option(err, "changes to a key must meet on one shard, so the "
                                            "sharding key must be of primary_key");
}

srload_status srl_clickhouse_plan_upserts(const srl_clickhouse_catalog *self, bool *deletes_first,
                                          srload_error **err)
{
    const char *engine = srl_clickhouse_cell(self->table, 0, 0);
    if (strstr(engine, "MergeTree") == NULL) {
        return srl_bad_option(
            err,
            "enable_upsert_delete needs a MergeTree table, or split_mode on a Distributed one");
    }
    if (self->store->lightweight_delete &&
        srl_clickhouse_setting(self, "allow_experimental_lightweight_delete") == NULL &&
        srl_clickhouse_setting(self, "lightweight_deletes_sync") == NULL) {
        return srl_bad_option(err, "version %s of the server has no lightweight_delete",
                              srl_clickhouse_setting(self, "version"));
    }
    bool replaces = strstr(engine, "Replacing") != NULL;
    const char *sorting_key = replaces ? srl_clickhouse_cell(self->table, 0, 2) : "";
    const char *named = self->store->rows.primary_key;
    SRL_TRY(srl_clickhouse_mark_keys(self, named != NULL ? named : sorting_key, err));
    srl_names order = {0};
    srload_status parsed = srl_names_parse("", sorting_key, &order, NULL);
    *deletes_first = parsed != SRLOAD_OK || !keeps_last_row(self, &order);
    srl_names_free(&order);
    srload_status status =
        parsed == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : check_sharding(self, err);
    return status == SRLOAD_OK && replaces ? check_merging(self->schema, sorting_key, err) : status;
}

/* The shards behind a Distributed table, and the expression that chooses among them. */
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/clickhouse/clickhouse.h"
#include "schema/sql.h"

enum {
    REPLICAS_MAX = 10000 /* Each costs about a kilobyte, however short its row in the reply. */
};

enum {
    CLUSTER,
    DATABASE,
    LOCAL_TABLE,
    SHARDING,
    ARGUMENT_COUNT
};

static void read_arguments(const char *engine, srl_buf arguments[ARGUMENT_COUNT])
{
    srl_sql sql = srl_sql_read(srl_span_of(engine));
    srl_sql_advance(&sql);
    for (size_t i = 0; i < ARGUMENT_COUNT && srl_sql_take(&sql, i == 0 ? "(" : ","); i++) {
        srl_sql first = sql;
        srl_sql_skip_expression(&sql);
        if (i == SHARDING) {
            srl_buf_put(&arguments[i], first.token.data,
                        (size_t)(sql.token.data - first.token.data));
        } else if (first.kind == SRL_SQL_STRING) {
            srl_sql_put_unquoted(&arguments[i], &first);
        } else {
            srl_buf_put_span(&arguments[i], srl_sql_name(&first));
        }
    }
}

static bool is_random(const char *expression)
{
    for (srl_sql sql = srl_sql_read(srl_span_of(expression)); sql.kind != SRL_SQL_END;) {
        bool may_be = sql.kind == SRL_SQL_WORD && srl_text_starts(sql.token.data, "rand");
        srl_sql_advance(&sql);
        if (may_be && srl_sql_at(&sql, "(")) {
            return true;
        }
    }
    return false;
}

/* An expression that is random, or reads no column, places rows anywhere. */
static srload_status choose_sharding(const srl_clickhouse *store, const srl_schema *schema,
                                     srl_buf *sharding, srload_error **err)
{
    bool reads_column = false;
    for (size_t i = 0; i < schema->count; i++) {
        const srl_column *column = &schema->columns[i];
        bool is_read = srl_sql_refers_to(srl_buf_text(sharding), column->name);
        if (is_read && column->generated_from != NULL) {
            return srl_bad_option(err,
                                  "split_mode cannot place rows by `%s`, which the server computes",
                                  column->name);
        }
        reads_column |= is_read;
    }
    reads_column &= !is_random(srl_buf_text(sharding));
    sharding->size *= reads_column;
    if (store->sharding_key == NULL) {
        return SRLOAD_OK;
    }
    srl_column *key;
    SRL_TRY(srl_schema_require(schema, "sharding_key", store->sharding_key, &key, err));
    if (reads_column) {
        return srl_sql_refers_to(srl_buf_text(sharding), key->name)
                   ? SRLOAD_OK
                   : srl_bad_option(err, "the table places rows by %s; unset sharding_key",
                                    srl_buf_text(sharding));
    }
    bool is_integer = key->type.kind >= SRL_TINYINT && key->type.kind <= SRL_LARGEINT;
    srl_buf_put_text(sharding, is_integer ? "" : "cityHash64(");
    srl_clickhouse_put_name(sharding, key->name);
    srl_buf_put_text(sharding, is_integer ? "" : ")");
    return SRLOAD_OK;
}

static bool list_shards(const json_t *rows, const char *database, json_t *shards)
{
    json_t *replicas = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (i == 0 ||
            strcmp(srl_clickhouse_cell(rows, i, 0), srl_clickhouse_cell(rows, i - 1, 0)) != 0) {
            json_t *shard =
                json_pack("{sI s[]}", "weight",
                          (json_int_t)(uint32_t)strtoul(srl_clickhouse_cell(rows, i, 1), NULL, 10),
                          "replicas");
            replicas = json_object_get(shard, "replicas");
            if (json_array_append_new(shards, shard) != 0) {
                return false;
            }
        }
        const char *own = srl_clickhouse_cell(rows, i, 4);
        json_t *replica = json_pack("{ss ss ss}", "host", srl_clickhouse_cell(rows, i, 2), "port",
                                    srl_clickhouse_cell(rows, i, 3), "database",
                                    database[0] != '\0' ? database
                                    : own[0] != '\0'    ? own
                                                        : "default");
        if (json_array_append_new(replicas, replica) != 0) {
            return false;
        }
    }
    return true;
}

static srload_status read_cluster(srl_connection *link, srl_buf arguments[ARGUMENT_COUNT],
                                  json_t *notes, srload_error **err)
{
    /* A cluster's name may be a macro, such as {cluster}. */
    srl_buf sql = {0};
    srl_buf_put_text(&sql,
                     "SELECT toString(shard_num), toString(shard_weight), host_name, "
                     "toString(port), default_database FROM system.clusters WHERE cluster = ");
    srl_clickhouse_put_string(&sql, srl_buf_span(&arguments[CLUSTER]));
    srl_buf_put_text(
        &sql,
        " OR cluster IN (SELECT substitution FROM system.macros WHERE concat('{', macro, '}') = ");
    srl_clickhouse_put_string(&sql, srl_buf_span(&arguments[CLUSTER]));
    srl_buf_put_text(&sql, ") ORDER BY shard_num, replica_num");
    json_t *rows = NULL;
    srload_status status = srl_clickhouse_select(link, NULL, &sql, &rows, err);
    if (status == SRLOAD_OK && json_array_size(rows) > REPLICAS_MAX) {
        json_decref(rows);
        return srl_bad_option(err, "the table's cluster has more than %d replicas", REPLICAS_MAX);
    }
    json_t *found = json_pack("{ss ss s[]}", "local_table", srl_buf_text(&arguments[LOCAL_TABLE]),
                              "sharding", srl_buf_text(&arguments[SHARDING]), "shards");
    bool is_whole =
        list_shards(rows, srl_buf_text(&arguments[DATABASE]), json_object_get(found, "shards")) &&
        json_object_update(notes, found) == 0;
    for (size_t i = 0; i < ARGUMENT_COUNT; i++) {
        is_whole &= !arguments[i].failed;
    }
    bool has_weight = false;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        has_weight |= (uint32_t)strtoul(srl_clickhouse_cell(rows, i, 1), NULL, 10) > 0;
    }
    json_decref(found);
    json_decref(rows);
    SRL_TRY(status);
    return !is_whole    ? srl_fail_nomem(err)
           : has_weight ? SRLOAD_OK
                        : srl_bad_option(err, "the table's cluster has no shard that takes rows");
}

srload_status srl_clickhouse_read_cluster(srl_connection *link, const char *engine,
                                          const srl_schema *schema, json_t *notes,
                                          srload_error **err)
{
    srl_buf arguments[ARGUMENT_COUNT] = {0};
    read_arguments(engine, arguments);
    srload_status status = choose_sharding(srl_web_of(link), schema, &arguments[SHARDING], err);
    if (status == SRLOAD_OK) {
        status = read_cluster(link, arguments, notes, err);
    }
    for (size_t i = 0; i < ARGUMENT_COUNT; i++) {
        srl_buf_free(&arguments[i]);
    }
    return status;
}

/* The cluster names only native ports. One that redirect_map leaves alone becomes that of url. */
srload_status srl_clickhouse_address(const srl_clickhouse *store, const json_t *replica,
                                     srl_address *address, srload_error **err)
{
    const srl_address *entry = &store->web.routes.endpoints.items[0];
    const char *host = srl_json_member(replica, "host");
    bool is_ipv6 = strchr(host, ':') != NULL;
    srl_address_text named;
    snprintf(named.text, sizeof named.text, "%s://%s%s%s:%s", entry->scheme, is_ipv6 ? "[" : "",
             host, is_ipv6 ? "]" : "", srl_json_member(replica, "port"));
    if (!srl_address_parse(srl_span_of(named.text), address)) {
        return srl_fail(err, SRLOAD_ERR_CONNECT, "redirect_refused",
                        "a shard's host is no address");
    }
    int native_port = address->port;
    srl_routes_map(&store->web.routes, false, address);
    address->port = address->port != native_port ? address->port : entry->port;
    return srl_routes_allow(&store->web.routes, entry, address, err);
}

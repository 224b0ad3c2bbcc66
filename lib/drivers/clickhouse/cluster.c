#include "drivers/clickhouse/cluster.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/sql.h"
#include "schema/sql.h"

enum {
    REPLICAS_MAX = 10000 /* It bounds the memory that a reply can make the driver keep. */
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
        bool may_be = sql.kind == SRL_SQL_WORD && srl_text_starts_nocase(sql.token.data, "rand");
        srl_sql_advance(&sql);
        if (may_be && srl_sql_at(&sql, "(")) {
            return true;
        }
    }
    return false;
}

/*
 * Decides the expression that places rows. One that is random, or reads no column, is emptied,
 * since any shard will do.
 */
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

/* The columns of the query for a cluster's replicas. */
enum {
    SHARD_NUMBER,
    SHARD_WEIGHT,
    HOST,
    PORT,
    DEFAULT_DATABASE
};

static bool add_replica(srl_clickhouse_shard *shard, const json_t *rows, size_t row,
                        const char *database)
{
    srl_clickhouse_replica *replica =
        srl_push(&shard->replicas, &shard->replica_count, sizeof *replica);
    if (replica == NULL) {
        return false;
    }
    const char *own = srl_clickhouse_cell(rows, row, DEFAULT_DATABASE);
    replica->host = srl_strdup(srl_clickhouse_cell(rows, row, HOST));
    replica->native_port = srl_strdup(srl_clickhouse_cell(rows, row, PORT));
    replica->database = srl_strdup(database[0] != '\0' ? database
                                   : own[0] != '\0'    ? own
                                                       : "default");
    return replica->host != NULL && replica->native_port != NULL && replica->database != NULL;
}

static bool list_shards(const json_t *rows, const char *database, srl_clickhouse_table *data)
{
    srl_clickhouse_shard *shard = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (i == 0 || strcmp(srl_clickhouse_cell(rows, i, SHARD_NUMBER),
                             srl_clickhouse_cell(rows, i - 1, SHARD_NUMBER)) != 0) {
            if ((shard = srl_push(&data->shards, &data->shard_count, sizeof *shard)) == NULL) {
                return false;
            }
            shard->weight = (uint32_t)strtoul(srl_clickhouse_cell(rows, i, SHARD_WEIGHT), NULL, 10);
        }
        if (!add_replica(shard, rows, i, database)) {
            return false;
        }
    }
    return true;
}

static srload_status read_cluster(srl_connection *connection, srl_buf arguments[ARGUMENT_COUNT],
                                  srl_clickhouse_table *data, srload_error **err)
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
    srload_status status = srl_clickhouse_select(connection, NULL, &sql, &rows, err);
    if (status == SRLOAD_OK && json_array_size(rows) > REPLICAS_MAX) {
        json_decref(rows);
        return srl_bad_option(err, "the table's cluster has more than %d replicas", REPLICAS_MAX);
    }
    data->local_table = srl_strdup(srl_buf_text(&arguments[LOCAL_TABLE]));
    data->sharding = srl_strdup(srl_buf_text(&arguments[SHARDING]));
    bool is_whole = data->local_table != NULL && data->sharding != NULL &&
                    list_shards(rows, srl_buf_text(&arguments[DATABASE]), data);
    for (size_t i = 0; i < ARGUMENT_COUNT; i++) {
        is_whole &= !arguments[i].failed;
    }
    bool has_weight = false;
    for (size_t i = 0; i < data->shard_count; i++) {
        has_weight |= data->shards[i].weight > 0;
    }
    json_decref(rows);
    SRL_TRY(status);
    return !is_whole    ? srl_fail_nomem(err)
           : has_weight ? SRLOAD_OK
                        : srl_bad_option(err, "the table's cluster has no shard that takes rows");
}

srload_status srl_clickhouse_read_cluster(srl_connection *connection, const char *engine,
                                          const srl_schema *schema, srl_clickhouse_table *data,
                                          srload_error **err)
{
    srl_buf arguments[ARGUMENT_COUNT] = {0};
    read_arguments(engine, arguments);
    const srl_clickhouse *store = srl_web_of(connection);
    srload_status status =
        store->split_mode ? choose_sharding(store, schema, &arguments[SHARDING], err) : SRLOAD_OK;
    if (status == SRLOAD_OK) {
        status = read_cluster(connection, arguments, data, err);
    }
    for (size_t i = 0; i < ARGUMENT_COUNT; i++) {
        srl_buf_free(&arguments[i]);
    }
    return status;
}

/*
 * The cluster names only native ports. Unless redirect_map changes the port, that of url is used.
 */
srload_status srl_clickhouse_address(const srl_clickhouse *store,
                                     const srl_clickhouse_replica *replica, srl_address *address,
                                     srload_error **err)
{
    const srl_address *entry = &store->web.routes.endpoints.items[0];
    const char *host = replica->host;
    bool is_ipv6 = strchr(host, ':') != NULL;
    srl_address_text named;
    snprintf(named.text, sizeof named.text, "%s://%s%s%s:%s", entry->scheme, is_ipv6 ? "[" : "",
             host, is_ipv6 ? "]" : "", replica->native_port);
    if (!srl_address_parse(srl_span_of(named.text), address)) {
        return srl_fail(err, SRLOAD_ERR_CONNECT, "redirect_refused",
                        "a shard's host is no address");
    }
    int native_port = address->port;
    srl_routes_map(&store->web.routes, false, address);
    address->port = address->port != native_port ? address->port : entry->port;
    return srl_routes_allow(&store->web.routes, entry, address, err);
}

/* The ClickHouse driver's options, its probe and its descriptor. */
#include "drivers/clickhouse/clickhouse.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/clickhouse/identify.h"
#include "drivers/clickhouse/insert.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/sql.h"
#include "drivers/clickhouse/table.h"
#include "drivers/clickhouse/verdict.h"
#include "drivers/common/post.h"

/* A larger insert would be stored in several blocks, and a bad row would leave the earlier ones. */
enum {
    BLOCK_MAX_ROWS = 1000000,
};

#define OPTION(member, type) SRL_OPTION(srl_clickhouse, member, type)

static const srl_option options[] = {
    {OPTION(split_mode, BOOL), .fallback = "false",
     .help = "Write straight to the [shards](clickhouse.md#split-mode) of a Distributed table."},
    {OPTION(sharding_key, TEXT), .unset = "the table's",
     .help = "For `split_mode`: the column that places a row, where the table names none."},
    {OPTION(lightweight_delete, BOOL), .fallback = "false",
     .help = "Delete by `DELETE FROM`, and not by `ALTER TABLE … DELETE`."},
};

static const srl_option_table option_table = {"ClickHouse", options, SRL_COUNT(options)};

static const srl_reserved reserved_parameters[] = {
    {"query,query_id,database,user,password,session_*,default_format,compress,decompress,buffer_"
     "size,wait_end_of_query,replace_running_query",
     "the sink makes the request"},
    {"max_execution_time,timeout_overflow_mode", "set load_timeout_ms"},
    {"input_format_*,date_time_*,precise_float_parsing,session_timezone,profile,type_json_skip_*,"
     "cast_ipv4_ipv6_*,read_overflow_mode*,set_overflow_mode,materialized_views_ignore_errors,skip_"
     "unavailable_shards",
     "the server could change or drop values in silence"},
    {"async_insert*,wait_for_async_insert*,insert_distributed_*,distributed_foreground_insert,"
     "mutations_sync,lightweight_deletes_sync",
     "the server could report success too early"},
    {"insert_deduplic*,deduplicate_*,max_insert_block_size*,min_insert_block_size_*",
     "a retry could store rows twice"},
    {0},
};

static const srl_reserved reserved_headers[] = {
    {"x-clickhouse-format,x-clickhouse-database,x-clickhouse-query-id",
     "the sink makes the request"},
    {0}};

static srload_status check_options(const srl_clickhouse *store, srload_error **err)
{
    const srl_row_options *rows = &store->rows;
    const char *problem = NULL;
    if (!srl_compression_is_built(SRL_COMPRESSION_GZIP)) {
        problem = "ClickHouse needs a libsrload that was built with zlib";
    } else if (store->web.settings.batch_max_rows > BLOCK_MAX_ROWS) {
        problem = "ClickHouse stores an insert whole only up to batch_max_rows=1000000";
    } else if (rows->schema != NULL &&
               srl_span_is_nocase(srl_span_trim(srl_span_of(rows->schema)), "none")) {
        problem = "ClickHouse would change unchecked values in silence, so schema cannot be none";
    } else if (store->sharding_key != NULL && !store->split_mode) {
        problem = "sharding_key needs split_mode";
    } else if (store->split_mode && store->web.settings.fails_whole_batches) {
        problem = "split_mode rules out on_bad_row=fail_batch, since each shard answers for itself";
    } else if (!rows->enable_upsert_delete && store->lightweight_delete) {
        problem = "lightweight_delete needs enable_upsert_delete";
    } else if (rows->enable_upsert_delete && rows->schema != NULL && rows->primary_key == NULL) {
        problem = "with the option schema, enable_upsert_delete needs primary_key";
    }
    return problem == NULL ? SRLOAD_OK : srl_bad_option(err, "%s", problem);
}

static void close_store(srl_destination *destination)
{
    srl_clickhouse *store = (srl_clickhouse *)destination;
    srl_web_free(&store->web);
    srl_free(store->identity);
    srl_free(store);
}

/* The probe inserts no rows, with the user's settings. */
static srload_status probe(srl_connection *connection, srload_error **err)
{
    enum {
        NO_DATA_TO_INSERT = 108
    };
    const srl_clickhouse *store = srl_web_of(connection);
    srl_buf sql = {0};
    srl_buf path = {0};
    srl_buf_put_text(&sql, "INSERT INTO ");
    srl_clickhouse_put_table(&sql, store->target.database, store->target.table);
    srl_buf_put_text(&sql, " FORMAT JSONEachRow\n");
    srl_buf_printf(&path, "/?wait_end_of_query=1%s", store->web.query);
    srl_reply reply;
    srl_clickhouse_run(connection, (srl_request){0}, &sql, &path, &reply);
    bool is_ready = reply.problem == NULL &&
                    (reply.status == 200 || srl_clickhouse_code(&reply) == NO_DATA_TO_INSERT);
    srload_status status = is_ready ? SRLOAD_OK : srl_clickhouse_fail(store, &reply, err);
    srl_reply_free(&reply);
    srl_buf_free(&sql);
    return status;
}

static const srl_row_ops by_row = {.send = srl_clickhouse_send};

static srload_status open_store(const srload_config *config, const srl_driver_settings *settings,
                                srl_store *out, srload_error **err)
{
    srl_clickhouse *store = srl_alloc(1, sizeof *store);
    if ((out->destination = (srl_destination *)store) == NULL) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(srl_web_init(
        &store->web, config, settings,
        &(srl_web_rules){8123, .headers = reserved_headers, .parameters = reserved_parameters},
        err));
    /* The server would store a plain body that was cut between two rows. */
    store->web.always_gzips = true;
    SRL_TRY(srl_web_check_compression(&store->web, err));
    SRL_TRY(srl_target_read(config, true, &store->target, err));
    SRL_TRY(srl_options_read(&option_table, config, store, err));
    SRL_TRY(srl_options_read(&srl_row_option_table, config, &store->rows, err));
    SRL_TRY(check_options(store, err));
    srl_buf identity = {0};
    srl_buf_printf(&identity, "/clickhouse/%s/%s", store->target.database, store->target.table);
    store->identity = srl_buf_take(&identity);
    *out = (srl_store){
        .destination = out->destination,
        .connections = &srl_web_connections,
        .table = {.read_schema = srl_clickhouse_read_schema,
                  .has_same_schema = srl_clickhouse_has_same_schema,
                  .probe = probe,
                  .identify = srl_clickhouse_identify},
        .by_row = &by_row,
        .capabilities = {.needs_paced_loads = true,
                         .requests_may_be_late = true,
                         .needs_one_row_per_key = store->rows.enable_upsert_delete},
        .identity = store->identity,
        .addresses = &store->web.routes.endpoints,
    };
    return store->identity != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

const srl_driver srl_clickhouse_driver = {
    .option_tables = (const srl_option_table *const[]){&srl_target_option_table,
                                                       &srl_net_option_table, &option_table, NULL},
    .supported_options =
        (const char *const[]){"enable_upsert_delete", "database", "table", "header.", "proxy",
                              "query.", "redirect_map", "redirect_hosts", "compression",
                              "max_in_flight", "schema_refresh_ms", "on_bad_row",
                              "isolate_max_loads", NULL},
    .row_format = &srl_clickhouse_row_format,
    .defaults = (const char *const[][2]){{"user", "default"}, {"batch_max_rows", "100000"}, {NULL}},
    .guarantee =
        "`exactly_once` on [some tables](clickhouse.md#retries), and `at_least_once` on the others",
    .placement_options =
        (const srl_placement_option[]){{"split_mode", false}, {"sharding_key", false}, {0}},
    .open = open_store,
    .close = close_store,
};

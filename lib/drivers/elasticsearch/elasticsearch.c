/* The Elasticsearch driver's options, its probe and its descriptor. */
#include "drivers/elasticsearch/elasticsearch.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "buffer/spool/identity.h"
#include "drivers/common/post.h"
#include "drivers/elasticsearch/action.h"
#include "drivers/elasticsearch/index.h"
#include "drivers/elasticsearch/send.h"
#include "format/standard_json.h"

#define OPTION(member, type) SRL_OPTION(srl_elasticsearch, member, type)

static const srl_option options[] = {
    {OPTION(index_type, TEXT),
     .help = "The mapping type, for Elasticsearch up to 7 and OpenSearch 1."},
};

static const srl_option_table option_table = {"Elasticsearch", options, SRL_COUNT(options)};

static const srl_reserved reserved_parameters[] = {
    {"filter_path,format,pretty,source,source_content_type,_source*", "the sink reads the reply"},
    {"refresh", "set wait_visible"},
    {"timeout", "set load_timeout_ms"},
    {0},
};

static srload_status read_keys(srl_elasticsearch *store, const srload_config *config,
                               srload_error **err)
{
    srl_row_options rows = {0};
    SRL_TRY(srl_options_read(&srl_row_option_table, config, &rows, err));
    SRL_TRY(srl_names_parse("primary_key", rows.primary_key, &store->keys, err));
    return store->keys.count == 0 && (rows.enable_upsert_delete || rows.partial_update)
               ? srl_bad_option(err,
                                "to change a document, the sink needs its _id; set primary_key")
               : SRLOAD_OK;
}

static void close_store(srl_destination *destination)
{
    srl_elasticsearch *store = (srl_elasticsearch *)destination;
    srl_web_free(&store->web);
    srl_names_free(&store->keys);
    srl_template_free(&store->index);
    srl_free(store->identity);
    srl_free(store);
}

/* To the server, `ID` is another field than `id`. */
static srload_status fit_columns(srl_destination *destination, srl_layout *layout,
                                 srload_error **err)
{
    (void)destination, (void)err;
    layout->has_exact_names = true;
    return SRLOAD_OK;
}

static srload_status set_layout(srl_destination *destination, const srl_layout *layout,
                                const srl_format *format, srload_error **warnings,
                                srload_error **err)
{
    (void)format, (void)warnings;
    srl_elasticsearch *store = (srl_elasticsearch *)destination;
    store->layout = layout;
    SRL_TRY(srl_require_fields(layout, "the _id", &store->keys, err));
    return srl_require_fields(layout, "the index's name", &store->index.fields, err);
}

static srload_status check_version(const srl_elasticsearch *store, srl_span reply,
                                   srload_error **err)
{
    srl_span version = srl_json_find(reply, "version").text;
    srl_span number = srl_json_find(version, "number").text;
    if (number.size < 3) {
        return srl_fail(err, SRLOAD_ERR_CONNECT, "unavailable",
                        "the server at url is neither Elasticsearch nor OpenSearch");
    }
    bool is_opensearch =
        srl_span_is_nocase(srl_json_find(version, "distribution").text, "\"opensearch\"");
    return store->index_type != NULL && strtol(number.data + 1, NULL, 10) >= (is_opensearch ? 2 : 8)
               ? srl_bad_option(err,
                                "version %s of the server has no mapping types; unset index_type",
                                srl_excerpt_of(number).text)
               : SRLOAD_OK;
}

/* An account that may only write gets 403 here, which at least shows that its password is right. */
static srload_status probe(srl_connection *connection, srload_error **err)
{
    const srl_elasticsearch *store = srl_web_of(connection);
    srl_buf path = {0};
    srl_buf_put_char(&path, '/');
    srl_reply reply;
    srl_web_send(connection, (srl_request){0}, SRL_COMPRESSION_NONE, &path, &reply);
    long code = reply.problem == NULL ? reply.status : 0;
    srload_status status = code == 403   ? SRLOAD_OK
                           : code == 200 ? check_version(store, srl_buf_span(&reply.body), err)
                                         : srl_web_fail(&store->web, &reply, err);
    srl_reply_free(&reply);
    return status;
}

/*
 * The cluster's UUID is hidden from an account that may only write, and from everyone until a
 * master is elected.
 */
static srload_status identify(srl_connection *connection, srl_buf *description, srload_error **err)
{
    const srl_elasticsearch *store = srl_web_of(connection);
    srl_buf path = {0};
    srl_buf_put_char(&path, '/');
    srl_reply reply;
    srl_web_send(connection, (srl_request){0}, SRL_COMPRESSION_NONE, &path, &reply);
    long code = reply.problem == NULL ? reply.status : 0;
    srl_span id = code == 200 ? srl_json_find(srl_buf_span(&reply.body), "cluster_uuid").text
                              : srl_span_of("");
    if (id.size > 2 && id.data[0] == '"' && !srl_span_is_nocase(id, "\"_na_\"")) {
        srl_identity_add(description, SRL_IDENTITY_CLUSTER, (srl_span){id.data + 1, id.size - 2});
    }
    srload_status status = code == 200 || code == 403 || code == 404
                               ? SRLOAD_OK
                               : srl_web_fail(&store->web, &reply, err);
    srl_reply_free(&reply);
    return status;
}

static const srl_row_ops by_row = {.send = srl_elasticsearch_send};

static srload_status open_store(const srload_config *config, const srl_driver_settings *settings,
                                srl_store *out, srload_error **err)
{
    srl_elasticsearch *store = srl_alloc(1, sizeof *store);
    if ((out->destination = (srl_destination *)store) == NULL) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(srl_web_init(&store->web, config, settings,
                         &(srl_web_rules){9200, .parameters = reserved_parameters}, err));
    SRL_TRY(srl_web_check_compression(&store->web, err));
    SRL_TRY(srl_target_read(config, false, &store->target, err));
    SRL_TRY(srl_options_read(&option_table, config, store, err));
    if (store->target.key_delimiter == NULL ||
        !srl_span_is_one_line(srl_span_of(store->target.key_delimiter)) ||
        (store->index_type != NULL && !srl_span_is_one_line(srl_span_of(store->index_type)))) {
        return srl_bad_option(err, "key_delimiter and index_type must each be one line of UTF-8");
    }
    SRL_TRY(srl_elasticsearch_read_index(store, err));
    SRL_TRY(read_keys(store, config, err));
    srl_buf identity = {0};
    srl_buf_printf(&identity, "/elasticsearch/%s", store->target.table);
    store->identity = srl_buf_take(&identity);
    *out = (srl_store){
        .destination = out->destination,
        .connections = &srl_web_connections,
        .table = {.read_schema = srl_elasticsearch_read_schema,
                  .probe = probe,
                  .identify = identify},
        .by_row = &by_row,
        /* Keys are refused where a name has several indices, provided that the sink can see it. */
        .capabilities = {.drops_repeats = store->keys.count > 0 && !settings->allows_unchecked,
                         .needs_one_row_per_key = store->keys.count > 0},
        .identity = store->identity,
        .addresses = &store->web.routes.endpoints,
        /* One _id names another document in each index, so the index's fields are keys too. */
        .extra_keys = store->keys.count > 0 ? &store->index.fields : NULL,
    };
    return store->identity != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

const srl_driver srl_elasticsearch_driver = {
    .option_tables = (const srl_option_table *const[]){&srl_target_option_table,
                                                       &srl_net_option_table, &option_table, NULL},
    .supported_options =
        (const char *const[]){"key_delimiter", "enable_upsert_delete", "table", "header.", "proxy",
                              "query.", "partial_update", "compression", "max_in_flight",
                              "schema_refresh_ms", "wait_visible", NULL},
    .row_format = &srl_standard_json_format,
    .defaults = (const char *const[][2]){{"key_delimiter", "_"},
                                         {"batch_max_rows", "5000"},
                                         {"batch_max_bytes", "8MiB"},
                                         {"batch_interval_ms", "1000"},
                                         {NULL}},
    .guarantee = "`exactly_once` for a plain index, or with `primary_key`, since each document has "
                 "an `_id`. "
                 "Otherwise `at_least_once`, since an alias or a data stream can roll over. Each "
                 "row has an outcome of its own",
    .placement_options =
        (const srl_placement_option[]){{"primary_key", true}, {"key_delimiter", false}, {0}},
    .open = open_store,
    .close = close_store,
    .fit_columns = fit_columns,
    .set_layout = set_layout,
};

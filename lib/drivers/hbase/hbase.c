/* Opens and closes an HBase sink, and describes the driver. */
#include "drivers/hbase/hbase.h"

#include "base/alloc.h"
#include "base/text/utf8.h"
#include "drivers/common/post.h"
#include "drivers/hbase/gbk.h"
#include "drivers/hbase/key.h"
#include "drivers/hbase/row_format.h"
#include "drivers/hbase/send.h"
#include "drivers/hbase/table.h"

static const srl_web_rules rules = {
    .default_port = 8080,
    .headers = (const srl_reserved[]){{"accept,accept-encoding", "the sink reads the reply"},
                                      {"encoding", "it would change which row a key names"},
                                      {0}},
    .parameters = (const srl_reserved[]){{"check", "it would turn a put into something else"},
                                         {"e", "it would change which row a key names"},
                                         {0}}};

static srload_status read_keys(srl_hbase *store, const srload_config *config, srload_error **err)
{
    const char *delimiter = store->target.key_delimiter;
    if (delimiter != NULL && srl_utf8_valid_size(srl_span_of(delimiter)) < strlen(delimiter)) {
        return srl_bad_option(err, "key_delimiter must be UTF-8");
    }
    SRL_TRY(
        srl_names_parse("primary_key", srl_config_get(config, "primary_key"), &store->keys, err));
    return store->keys.count > 0
               ? SRLOAD_OK
               : srl_bad_option(err, "the option primary_key is required: it makes the row key");
}

static srload_status check_encoding(const srl_hbase *store, srload_error **err)
{
    srl_gbk gbk = {0};
    srload_status status =
        store->encoding == SRL_ENCODING_GBK ? srl_gbk_open(&gbk, err) : SRLOAD_OK;
    srl_gbk_close(&gbk);
    return status;
}

static void close_store(srl_destination *destination)
{
    srl_hbase *store = (srl_hbase *)destination;
    srl_web_free(&store->web);
    srl_names_free(&store->keys);
    srl_names_free(&store->families);
    srl_keymap_free(&store->family_index);
    srl_free(store->identity);
    srl_free(store);
}

static srload_status set_layout(srl_destination *destination, const srl_layout *layout,
                                const srl_format *format, srload_error **warnings,
                                srload_error **err)
{
    (void)format, (void)warnings;
    const srl_hbase *store = (srl_hbase *)destination;
    srl_setting setting;
    for (size_t i = 0; !layout->schema.takes_other_fields &&
                       srl_config_next(store->web.config, SRL_FAMILY_PREFIX, &i, &setting);) {
        SRL_TRY(srl_schema_require(&layout->schema, "family.NAME", setting.key,
                                   &(srl_column *){NULL}, err));
    }
    for (const srl_field *field = layout->fields; field < layout->fields + layout->count; field++) {
        if (!field->is_key && srl_hbase_family_of(store, field->name, false) == NULL) {
            return srl_bad_option(err, "`%s` has no column family; set family, or family.%s",
                                  field->name.data, field->name.data);
        }
    }
    return srl_hbase_check_keys(store, layout, err);
}

static const srl_row_ops by_row = {.send = srl_hbase_send};

static srload_status open_store(const srload_config *config, const srl_driver_settings *settings,
                                srl_store *out, srload_error **err)
{
    srl_hbase *store = srl_alloc(1, sizeof *store);
    if ((out->destination = (srl_destination *)store) == NULL) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(srl_web_init(&store->web, config, settings, &rules, err));
    SRL_TRY(srl_web_check_compression(&store->web, err));
    SRL_TRY(srl_target_read(config, false, &store->target, err));
    SRL_TRY(srl_options_read(&srl_hbase_option_table, config, store, err));
    SRL_TRY(read_keys(store, config, err));
    SRL_TRY(srl_hbase_read_table(store, err));

    /* A put replaces only its own cells, so it makes no earlier change needless. */
    *out = (srl_store){
        .destination = out->destination,
        .connections = &srl_web_connections,
        .table = {.read_schema = srl_hbase_read_schema, .probe = srl_hbase_probe},
        .by_row = &by_row,
        .capabilities = {.wants_every_change = true, .may_reject_repeats = true},
        .identity = store->identity,
        .addresses = &store->web.routes.endpoints,
    };
    return check_encoding(store, err);
}

const srl_driver srl_hbase_driver = {
    .option_tables =
        (const srl_option_table *const[]){&srl_target_option_table, &srl_net_option_table,
                                          &srl_hbase_option_table, NULL},
    .supported_options = (const char *const[]){"table", "key_delimiter", "header.", "proxy",
                                               "query.", "enable_upsert_delete", "compression",
                                               "max_in_flight", "schema_refresh_ms", NULL},
    .row_format = &srl_hbase_row_format,
    .defaults = (const char *const[][2]){{"batch_max_rows", "5000"},
                                         {"batch_max_bytes", "8MiB"},
                                         {"batch_interval_ms", "1000"},
                                         {NULL}},
    .guarantee =
        "`at_least_once`: a row that goes again overwrites itself, but adds a version to "
        "a family that keeps several. A row is atomic, unless it deletes cells for its nulls",
    .placement_options =
        (const srl_placement_option[]){{"primary_key", true}, {"key_delimiter", false}, {0}},
    .open = open_store,
    .close = close_store,
    .set_layout = set_layout,
};

/* Opens and closes a Hive sink, and describes the driver. */
#include "drivers/hive/hive.h"

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/module.h"
#include "base/text/text.h"
#include "drivers/hive/columns.h"
#include "drivers/hive/filesystem.h"
#include "drivers/hive/location.h"
#include "drivers/hive/row_format.h"
#include "drivers/hive/send.h"
#include "drivers/hive/table.h"

enum {
    NAME_MAX_BYTES = 256 /* This is the longest name that the metastore takes. */
};

static srload_status load_codec(srl_hive *self, srload_error **err)
{
    static const char *const modules[SRL_HIVE_CODEC_COUNT][2] = {
        {NULL}, {"snappy", "libsnappy-dev"}, {"lzo", "liblzo2-dev (which is under the GPL)"}};
    const char *const *module = modules[self->options.compress_codec];
    const void *calls = NULL;
    if (module[0] != NULL) {
        SRL_TRY(srl_module_load(module[0], module[1], &calls, err));
    }
    self->codec = calls;
    return SRLOAD_OK;
}

/* The name goes into the statements that add partitions, so it must be safe to quote there. */
static srload_status check_name(const char *option, const char *name, srload_error **err)
{
    return name == NULL || (strlen(name) <= NAME_MAX_BYTES && strpbrk(name, "`.$") == NULL)
               ? SRLOAD_OK
               : srl_bad_option(err,
                                "%s has up to %d bytes, and no backtick, '.' or '$'; "
                                "for shop.orders, set database=shop and table=orders",
                                option, NAME_MAX_BYTES);
}

static srload_status read_options(srl_hive *self, const srload_config *config, srload_error **err)
{
    bool has_database = srl_config_get(config, "database") != NULL;
    SRL_TRY(srl_target_read(config, has_database, &self->target, err));
    SRL_TRY(check_name("database", self->target.database, err));
    SRL_TRY(check_name("table", self->target.table, err));
    if (self->thrift != NULL && !has_database) {
        self->target.database = "default";
    }
    return load_codec(self, err);
}

static void close_table(srl_destination *destination)
{
    srl_hive *self = (srl_hive *)destination;
    srl_web_free(&self->web);
    srl_hive_options_free(&self->options);
    srl_routes_free(&self->metastores);
    srl_hive_memo_free(&self->reported);
    srl_hive_memo_free(&self->text_directories);
    srl_free(self->hdfs_name);
    srl_free(self->root.path);
    srl_free(self->identity);
    srl_free(self);
}

/* The metastore has its names in lower case. */
static char *make_identity(const srl_hive *self)
{
    srl_buf identity = {0};
    if (self->thrift == NULL) {
        srl_buf_printf(&identity, "/hive/%s%s",
                       self->root.filesystem == &srl_hive_local ? "local" : "webhdfs",
                       self->root.path);
        return srl_buf_take(&identity);
    }
    srl_buf_printf(&identity, "/hive/metastore/%s.%s", self->target.database, self->target.table);
    for (size_t i = 0; i < identity.size; i++) {
        identity.data[i] = srl_lower(identity.data[i]);
    }
    return srl_buf_take(&identity);
}

/*
 * With the option `schema`, open does not probe. But a local directory is quickly looked at, and a
 * dry run has no load that would look later.
 */
static srload_status probe_directory(srl_destination *destination, const srl_layout *layout,
                                     const srl_format *format, srload_error **warnings,
                                     srload_error **err)
{
    (void)format;
    (void)warnings;
    const srl_hive *self = (const srl_hive *)destination;
    if (layout->options.schema == NULL ||
        (self->root.filesystem != &srl_hive_local && !self->web.settings.is_dry_run) ||
        self->thrift != NULL) {
        return SRLOAD_OK;
    }
    srl_store store = {.destination = destination, .connections = &srl_web_connections};
    srl_connection *connection;
    SRL_TRY(srl_store_connect(&store, SRL_NEVER, &connection, err));
    srload_status status = srl_hive_probe(connection, err);
    srl_store_disconnect(&store, connection);
    return status;
}

static const srl_row_ops by_row = {.send = srl_hive_send};

static srload_status open_table(const srload_config *config, const srl_driver_settings *settings,
                                srl_store *out, srload_error **err)
{
    srl_hive *self = srl_alloc(1, sizeof *self);
    if ((out->destination = (srl_destination *)self) == NULL) {
        return srl_fail_nomem(err);
    }
    srl_hive_memo_init(&self->reported);
    srl_hive_memo_init(&self->text_directories);
    SRL_TRY(srl_hive_options_read(&self->options, config, err));
    SRL_TRY(srl_hive_locate(self, config, settings, err));
    SRL_TRY(read_options(self, config, err));
    self->identity = make_identity(self);

    /* A sink with other options may reject a spooled row that an earlier sink has written. */
    *out = (srl_store){
        .destination = out->destination,
        .connections = &srl_web_connections,
        .table = {.read_schema = self->thrift != NULL ? srl_hive_read_schema : NULL,
                  .probe = srl_hive_probe},
        .by_row = &by_row,
        .capabilities = {.drops_repeats = true, .may_reject_repeats = true},
        .identity = self->identity,
        .addresses =
            self->thrift != NULL ? &self->metastores.endpoints : &self->web.routes.endpoints,
    };
    return self->identity != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

const srl_driver srl_hive_driver = {
    .option_tables =
        (const srl_option_table *const[]){&srl_target_option_table, &srl_net_option_table,
                                          &srl_hive_option_table, NULL},
    .supported_options =
        (const char *const[]){"database", "table", "header.", "proxy", "query.", "redirect_map",
                              "redirect_hosts", "allow_insecure_redirect", "column_separator",
                              "max_in_flight", NULL},
    .url_schemes = (const char *const[]){"thrift://", "webhdfs://", "swebhdfs://", NULL},
    .row_format = &srl_hive_row_format,
    .defaults = (const char *const[][2]){{"batch_max_rows", "1000000"},
                                         {"batch_max_bytes", "64MiB"},
                                         {"batch_interval_ms", "60000"},
                                         {NULL}},
    .guarantee = "`exactly_once`, while a file keeps [the name that its label gave "
                 "it](hive.md#files). A load is atomic in each partition",
    .placement_options = (const srl_placement_option[]){{"partition_by", true}, {0}},
    .open = open_table,
    .close = close_table,
    .fit_columns = srl_hive_fit_columns,
    .set_layout = probe_directory,
};

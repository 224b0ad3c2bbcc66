/* The StarRocks driver's descriptor, and how it opens a store. */
#include "drivers/starrocks/starrocks.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/starrocks/create_table/create_table.h"
#include "drivers/starrocks/headers.h"
#include "drivers/starrocks/identify.h"
#include "drivers/starrocks/load.h"
#include "drivers/starrocks/probe.h"
#include "drivers/starrocks/row_format.h"
#include "drivers/starrocks/schema.h"
#include "drivers/starrocks/stamp.h"
#include "drivers/starrocks/transaction.h"

static const srl_option_table *const option_tables[] = {
    &srl_target_option_table, &srl_net_option_table, &srl_routine_load_option_table,
    &srl_create_option_table, NULL};

static srload_status encode_name(const char *option, const char *name, char **part,
                                 srload_error **err)
{
    if (strchr(name, '`') != NULL) {
        return srl_bad_option(err, "%s cannot hold a backtick, which the server drops from names",
                              option);
    }
    srl_buf encoded = {0};
    srl_put_url_part(&encoded, name);
    *part = srl_buf_take(&encoded);
    return *part != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static srload_status name_table(srl_starrocks *starrocks, srload_error **err)
{
    SRL_TRY(encode_name("database", starrocks->target.database, &starrocks->database_part, err));
    SRL_TRY(encode_name("table", starrocks->target.table, &starrocks->table_part, err));
    srl_buf text = {0};
    srl_buf_printf(&text, "%s/%s", starrocks->target.database, starrocks->target.table);
    starrocks->identity = srl_buf_take(&text);
    return starrocks->identity != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static srload_status set_layout(srl_destination *destination, const srl_layout *layout,
                                const srl_format *format, srload_error **warnings,
                                srload_error **err)
{
    srl_starrocks *starrocks = (srl_starrocks *)destination;
    starrocks->layout = layout;
    starrocks->format = format;
    return srl_starrocks_check_layout(starrocks, layout, format, warnings, err);
}

static void close_destination(srl_destination *destination)
{
    srl_starrocks *starrocks = (srl_starrocks *)destination;
    srl_web_free(&starrocks->web);
    srl_free(starrocks->database_part);
    srl_free(starrocks->table_part);
    srl_free(starrocks->identity);
    srl_server_cache_free(starrocks->server_cache);
    srl_free(starrocks);
}

static const srl_label_ops by_label = {
    .send = srl_starrocks_send,
    .ask = srl_starrocks_ask,
    .cancel = srl_starrocks_cancel,
    .leave_label = srl_starrocks_leave_label,
    .block_label = srl_starrocks_block_label,
    .unblock_label = srl_starrocks_roll_back,
    .prepare = srl_starrocks_prepare,
    .commit = srl_starrocks_commit,
};

static srload_status open_destination(const srload_config *config,
                                      const srl_driver_settings *settings, srl_store *out,
                                      srload_error **err)
{
    srl_starrocks *starrocks = srl_alloc(1, sizeof *starrocks);
    if (starrocks == NULL) {
        return srl_fail_nomem(err);
    }
    out->destination = (srl_destination *)starrocks;
    if ((starrocks->server_cache = srl_server_cache_new()) == NULL) {
        return srl_fail_nomem(err);
    }

    snprintf(starrocks->timeout_header, sizeof starrocks->timeout_header, "timeout: %" PRId64 "\n",
             (settings->load_timeout_ms + 999) / 1000);

    SRL_TRY(srl_web_init(&starrocks->web, config, settings,
                         &(srl_web_rules){SRL_FE_PORT, .headers = srl_starrocks_reserved_headers},
                         err));
    SRL_TRY(srl_target_read(config, true, &starrocks->target, err));
    SRL_TRY(name_table(starrocks, err));
    SRL_TRY(srl_starrocks_read_user_headers(starrocks, err));
    *out = (srl_store){
        .destination = out->destination,
        .connections = &srl_web_connections,
        .table = {.read_schema = srl_starrocks_read_schema,
                  .has_same_schema = srl_starrocks_has_same_schema,
                  .probe = srl_starrocks_probe,
                  .identify = srl_starrocks_identify,
                  .stamp = srl_starrocks_stamp},
        .by_label = &by_label,
        .capabilities = {.requests_may_be_late = true,
                         .drops_repeats = true,
                         .needs_paced_loads = true,
                         .filters_rows = starrocks->has_where || starrocks->has_filter_ratio},
        .identity = starrocks->identity,
        .addresses = &starrocks->web.routes.endpoints,
    };
    return SRLOAD_OK;
}

const srl_driver srl_starrocks_driver = {
    .option_tables = option_tables,
    .supported_options = (const char *const[]){"database",
                                               "table",
                                               "header.",
                                               "proxy",
                                               "redirect_map",
                                               "redirect_hosts",
                                               "allow_insecure_redirect",
                                               "expression.",
                                               "kafka.",
                                               "enable_upsert_delete",
                                               "partial_update",
                                               "merge_condition",
                                               "format",
                                               "column_separator",
                                               "row_delimiter",
                                               "compression",
                                               "max_in_flight",
                                               "schema_refresh_ms",
                                               "on_bad_row",
                                               "isolate_max_loads",
                                               "label_window_ms",
                                               "wait_visible",
                                               "transactional",
                                               NULL},
    .defaults = (const char *const[][2]){{"user", "root"}, {NULL}},
    .row_format = &srl_stream_load_format,
    .guarantee =
        "`exactly_once`, while the server [remembers the label](delivery.md#lost-replies); "
        "after that the rows are in doubt. A load is atomic",
    .open = open_destination,
    .set_layout = set_layout,
    .close = close_destination,
    .table_maker = &srl_starrocks_table_maker,
};

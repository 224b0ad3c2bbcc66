/* The SQL driver's descriptor, its options, and its checks at open. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/crc32c.h"
#include "base/os/thread.h"
#include "base/text/text.h"
#include "drivers/sql/db.h"
#include "drivers/sql/row_format.h"

#define OPTION(member, type) SRL_OPTION(srl_db, member, type)

static const srl_option options[] = {
    {OPTION(statement, TEXT), .unset = "written by the sink",
     .help = "[Your own SQL](sql.md#your-own-statement) for each row, with a `?` for each of "
             "`columns`."},
    {OPTION(label_table, TEXT),
     .help = "Each load puts its label in [this table](sql.md#exactly-once), and so commits once "
             "at most. The first load creates it if need be."},
    {OPTION(allow_skipped_rows, BOOL), .fallback = "false",
     .help = "Count a row as loaded though a trigger, rule or row policy [has skipped "
             "it](sql.md#skipped-rows)."},
    {OPTION(transaction_timeout_ms, INTEGER), .unset = "`load_timeout_ms`", .min = -1,
     .max = INT32_MAX,
     .help = "The server ends a transaction that [stalls](sql.md#timeouts-and-retries) for this "
             "long; -1 or 0 for never."},
};

static const srl_option_table option_table = {"SQL databases", options, SRL_COUNT(options)};

/* Takes a name off the text: up to the next dot, or else what is between backticks. */
static srl_span take_name(const char **text)
{
    const char *closing = **text == '`' ? strchr(*text + 1, '`') : NULL;
    srl_span name = closing != NULL ? (srl_span){*text + 1, (size_t)(closing - *text - 1)}
                                    : (srl_span){*text, strcspn(*text, ".")};
    *text = name.data + name.size + (closing != NULL);
    return name;
}

static srload_status read_table_name(const char *option, const char *text, srl_db_table_name *name,
                                     srload_error **err)
{
    bool is_one_line = srl_span_is_one_line(srl_span_of(text));
    srl_span schema = {"", 0};
    srl_span table = take_name(&text);
    if (*text == '.') {
        text++;
        schema = table;
        table = take_name(&text);
    }
    if (!is_one_line || *text != '\0' || table.size == 0) {
        return srl_bad_option(err,
                              "%s is NAME or SCHEMA.NAME, with backticks around a part that "
                              "has a dot",
                              option);
    }
    name->schema = srl_strndup(schema.data, schema.size);
    name->table = srl_strndup(table.data, table.size);
    return name->schema != NULL && name->table != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static srload_status read_keys(srl_db *db, const srload_config *config, srload_error **err)
{
    srl_row_options rows = {0};
    SRL_TRY(srl_options_read(&srl_row_option_table, config, &rows, err));
    SRL_TRY(srl_names_parse("primary_key", rows.primary_key, &db->keys, err));
    SRL_TRY(srl_names_parse("columns", rows.columns, &db->columns, err));
    db->declares_schema = rows.schema != NULL;
    db->is_keyed = db->keys.count > 0 || rows.enable_upsert_delete || rows.partial_update;
    if (db->is_keyed && db->sink_settings.is_transactional && db->sink_settings.max_in_flight > 1) {
        return srl_bad_option(err, "with keys, transactional needs max_in_flight=1: a database "
                                   "applies changes as they are prepared");
    }
    return db->is_keyed && db->statement != NULL
               ? srl_bad_option(err, "statement rules out primary_key, enable_upsert_delete and "
                                     "partial_update, which are for the sink's own statements")
               : SRLOAD_OK;
}

static srload_status read_connection(srl_db *db, const srload_config *config, srload_error **err)
{
    srl_net_options *net = &db->settings.net;
    SRL_TRY(srl_options_read(&srl_net_option_table, config, net, err));
    db->settings.requires_tls = srl_net_wants_tls(config);
    srl_setting property;
    for (size_t i = 0; srl_config_next(config, SRL_QUERY_PREFIX, &i, &property);) {
        if (!srl_text_is_made_of(property.key, "_")) {
            return srl_bad_option(err, "query.NAME has letters, digits and '_' in its name");
        }
        if (srl_text_is_nocase(property.key, "password") ||
            srl_text_is_nocase(property.key, "pwd")) {
            return srl_bad_option(err, "query.%s cannot be set: set password", property.key);
        }
        if (srl_text_is_nocase(property.key, "client_encoding") ||
            srl_text_starts_nocase(property.key, "character_set_")) {
            return srl_bad_option(err, "query.%s cannot be set: rows are in UTF-8", property.key);
        }
    }
    return srl_db_read_url(db, err);
}

static srload_status read_target(srl_db *db, const srload_config *config, srload_error **err)
{
    db->settings.database = srl_config_get(config, "database");
    if (db->statement != NULL && srl_config_get(config, "table") == NULL) {
        return SRLOAD_OK;
    }
    srl_target_options target = {0};
    SRL_TRY(srl_target_read(config, false, &target, err));
    return read_table_name("table", target.table, &db->table, err);
}

static srload_status read_options(srl_db *db, const srload_config *config, srload_error **err)
{
    db->transaction_timeout_ms = db->sink_settings.load_timeout_ms;
    SRL_TRY(srl_options_read(&option_table, config, db, err));
    db->settings.transaction_timeout_ms = SRL_MAX(db->transaction_timeout_ms, 0);
    SRL_TRY(read_target(db, config, err));
    if (db->label_table != NULL) {
        SRL_TRY(read_table_name("label_table", db->label_table, &db->labels, err));
    } else if (db->sink_settings.is_transactional) {
        return srl_bad_option(err, "transactional needs label_table: without it, a transaction "
                                   "that has committed looks like one that never was");
    }
    SRL_TRY(read_keys(db, config, err));
    return read_connection(db, config, err);
}

/*
 * For ODBC, the URL names the database among attributes that may be secret, so only its checksum is
 * used.
 */
static char *write_identity(const srl_db *db)
{
    const srl_db_settings *settings = &db->settings;
    srl_buf out = {0};
    srl_buf_printf(&out, "/sql/%s/%s/%s", settings->database != NULL ? settings->database : "",
                   srl_db_has_table(db) ? db->table.schema : "",
                   srl_db_has_table(db) ? db->table.table : "");
    if (settings->odbc_text != NULL) {
        srl_buf_printf(&out, "/%08" PRIx32, srl_crc32c(0, srl_span_of(settings->odbc_text)));
    }
    return srl_buf_take(&out);
}

static void close_db(srl_destination *destination)
{
    srl_db *db = (srl_db *)destination;
    sigset_t signals;
    srl_hold_sigpipe(&signals);
    for (srl_db_connection *next; db->idle != NULL; db->idle = next) {
        next = db->idle->next_idle;
        db->client->close(db->idle);
    }
    srl_drop_sigpipe(&signals);
    pthread_mutex_destroy(&db->lock);
    srl_names_free(&db->keys);
    srl_names_free(&db->columns);
    void *parts[] = {db->addresses.items,
                     db->table.schema,
                     db->table.table,
                     db->labels.schema,
                     db->labels.table,
                     db->identity,
                     db};
    for (size_t i = 0; i < SRL_COUNT(parts); i++) {
        srl_free(parts[i]);
    }
}

static srload_status set_layout(srl_destination *destination, const srl_layout *layout,
                                const srl_format *format, srload_error **warnings,
                                srload_error **err)
{
    (void)format;
    srl_db *db = (srl_db *)destination;
    db->row_width = layout->count;
    if (layout->schema.takes_other_fields) {
        return srl_bad_option(err, "%s, the sink needs the option columns",
                              srl_db_has_table(db) ? "with schema=none" : "without table");
    }
    if (!srl_db_has_table(db) && !db->declares_schema) {
        srl_warn(warnings, srl_error_new("unchecked", "values go unchecked, since their types are "
                                                      "not known; set the option table or schema"));
    }
    return SRLOAD_OK;
}

static bool check_max_prepared(srl_db_context *context)
{
    const char *query = srl_db_dialect_of(context)->two_phase.max_prepared;
    srl_db_result max_prepared = {0};
    bool is_read = query == NULL || srl_db_exec(context, query, &max_prepared);
    bool has_none =
        is_read && max_prepared.cells.size > 0 && strcmp(max_prepared.cells.data, "0") == 0;
    srl_buf_free(&max_prepared.cells);
    return has_none ? srl_db_fail(&context->session, SRL_DB_BAD_REQUEST,
                                  "transactional needs the server's max_prepared_transactions, "
                                  "which is 0")
                    : is_read;
}

/* Has the server parse the user's statement, under the settings that only a transaction has. */
static bool check_statement(srl_db_context *context)
{
    const srl_db *db = context->db;
    if (!srl_db_transact(context, SRL_DB_BEGIN)) {
        return false;
    }
    if (!srl_db_run(context, &(srl_db_statement){db->statement, .width = db->row_width}, NULL)) {
        srl_error_prefix(&context->session.error, "statement");
        return false;
    }
    return srl_db_transact(context, SRL_DB_ROLL_BACK);
}

static srload_status probe(srl_connection *context, srload_error **err)
{
    srl_db_context *self = (srl_db_context *)context;
    const srl_db *db = self->db;
    if (srl_db_acquire(self, false) && srl_db_find_label_table(self, false) &&
        (!db->sink_settings.is_transactional || check_max_prepared(self)) &&
        db->statement != NULL) {
        check_statement(self);
    }
    return srl_db_release_with_status(self, err);
}

static const srl_connection_ops connections = {
    .create = srl_db_context_new,
    .destroy = srl_db_context_free,
    .bind = srl_db_bind,
    .interrupt = srl_db_interrupt,
};

static const srl_label_ops by_label = {
    .send = srl_db_send_whole,
    .ask = srl_db_ask,
    .cancel = srl_db_cancel,
    .leave_label = srl_db_leave_label,
    .prepare = srl_db_send_whole,
    .commit = srl_db_commit,
};

static const srl_row_ops by_row = {.send = srl_db_send_rows};

static srload_status open_db(const srload_config *config, const srl_driver_settings *sink_settings,
                             srl_store *out, srload_error **err)
{
    srl_db *db = srl_alloc(1, sizeof *db);
    if ((out->destination = (srl_destination *)db) == NULL) {
        return srl_fail_nomem(err);
    }
    pthread_mutex_init(&db->lock, NULL);
    db->sink_settings = *sink_settings;
    db->settings =
        (srl_db_settings){.config = config, .load_timeout_ms = sink_settings->load_timeout_ms};
    SRL_TRY(read_options(db, config, err));

    db->identity = write_identity(db);
    bool has_labels = db->label_table != NULL;
    *out = (srl_store){
        .destination = out->destination,
        .connections = &connections,
        .table = {.read_schema = srl_db_has_table(db) ? srl_db_read_schema : NULL,
                  .probe = probe,
                  .identify = srl_db_identify},
        .by_label = has_labels ? &by_label : NULL,
        .by_row = has_labels ? NULL : &by_row,
        .capabilities =
            {.may_reject_repeats = true,
             .wants_every_change = true,
             /* A prepared batch locks its keys, so a checkpoint should have few batches. */
             .ignores_batch_interval = sink_settings->is_transactional},
        .identity = db->identity,
        .addresses = &db->addresses,
    };
    return db->identity != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

const srl_driver srl_sql_driver = {
    .option_tables = (const srl_option_table *const[]){&srl_target_option_table,
                                                       &srl_net_option_table, &option_table, NULL},
    .supported_options =
        (const char *const[]){"database", "table", "query.", "enable_upsert_delete",
                              "partial_update", "max_in_flight", "schema_refresh_ms", "on_bad_row",
                              "isolate_max_loads", "label_window_ms", "transactional", NULL},
    .url_schemes = (const char *const[]){"postgresql://", "postgres://", "mariadb://", "mysql://",
                                         "odbc:", NULL},
    .row_format = &srl_db_row_format,
    .defaults = (const char *const[][2]){{"batch_max_bytes", "8MiB"},
                                         {"batch_interval_ms", "1000"},
                                         {"max_in_flight", "1"},
                                         {NULL}},
    .guarantee = "`exactly_once` with a [label table](sql.md#exactly-once), where the sink sees "
                 "that a rollback "
                 "undoes a load. Otherwise `at_least_once`",
    .placement_options = (const srl_placement_option[]){{"primary_key", true},
                                                        {"enable_upsert_delete", false},
                                                        {"partial_update", false},
                                                        {"statement", false},
                                                        {"label_table", false},
                                                        {0}},
    .open = open_db,
    .close = close_db,
    .set_layout = set_layout,
};

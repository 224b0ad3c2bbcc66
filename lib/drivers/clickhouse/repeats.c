#include "drivers/clickhouse/repeats.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/sql.h"
#include "drivers/clickhouse/verdict.h"
#include "schema/sql.h"

enum {
    VIEWS_MAX = 64 /* It bounds the queries at open, and ends a circle of views. */
};

/* Returns a setting of the table in `self->table`, or else the server's default. */
static int64_t table_setting(const srl_clickhouse_catalog *self, const char *name)
{
    for (srl_sql sql = srl_sql_read(srl_span_of(srl_clickhouse_cell(self->table, 0, 1)));
         sql.kind != SRL_SQL_END; srl_sql_advance(&sql)) {
        if (srl_sql_take(&sql, name) && srl_sql_take(&sql, "=")) {
            return strtoll(sql.token.data + (sql.kind == SRL_SQL_STRING), NULL, 10);
        }
    }
    const char *server_default = srl_clickhouse_setting(self, name);
    return server_default != NULL ? strtoll(server_default, NULL, 10) : 0;
}

/* Narrows the window to that of the table in `self->table`. */
static void narrow_window(const srl_clickhouse_catalog *self, srl_clickhouse_window *window)
{
    const char *engine = srl_clickhouse_cell(self->table, 0, 0);
    int64_t blocks = 0;
    if (srl_clickhouse_is_replicated(engine)) {
        int64_t seconds = table_setting(self, "replicated_deduplication_window_seconds");
        blocks = seconds > 0 ? table_setting(self, "replicated_deduplication_window") : 0;
        window->seconds = window->seconds > 0 ? SRL_MIN(window->seconds, seconds) : seconds;
    } else if (strstr(engine, "MergeTree") != NULL &&
               self->store->web.routes.endpoints.count == 1) {
        /* With several addresses, a retry may go to a server that has never seen the token. */
        blocks = table_setting(self, "non_replicated_deduplication_window");
    }
    window->blocks = SRL_MIN(window->blocks, blocks);
}

/* The columns of the query for a table's views. */
enum {
    VIEW_DATABASE,
    VIEW_UUID,
    VIEW_NAME,
    VIEW_DEFINITION
};

/* Takes `database.table`, in which either name may be quoted. A bare word includes the dot. */
static void take_table_name(srl_sql *sql, srl_buf *database, srl_buf *table)
{
    srl_buf *out = database;
    for (const char *next = sql->token.data; sql->kind != SRL_SQL_END && sql->token.data == next;
         srl_sql_advance(sql)) {
        srl_span name = srl_sql_name(sql);
        for (size_t i = 0; i < name.size; i++) {
            if (sql->kind == SRL_SQL_WORD && name.data[i] == '.') {
                out = table;
            } else {
                srl_buf_put_char(out, name.data[i]);
            }
        }
        next += sql->token.size;
    }
}

/* A view stores its rows in the table after TO, or else in an inner one that is named after it. */
static void put_target(const json_t *views, size_t row, srl_buf *database, srl_buf *table)
{
    srl_sql sql = srl_sql_read(srl_span_of(srl_clickhouse_cell(views, row, VIEW_DEFINITION)));
    if (srl_sql_take(&sql, "CREATE") && srl_sql_take(&sql, "MATERIALIZED") &&
        srl_sql_take(&sql, "VIEW")) {
        take_table_name(&sql, database, table);
        database->size = table->size = 0;
    }
    if (srl_sql_take(&sql, "TO")) {
        take_table_name(&sql, database, table);
        return;
    }
    const char *uuid = srl_clickhouse_cell(views, row, VIEW_UUID);
    bool has_uuid = uuid[strspn(uuid, "0-")] != '\0';
    srl_buf_put_text(database, srl_clickhouse_cell(views, row, VIEW_DATABASE));
    srl_buf_printf(table, "%s%s", has_uuid ? ".inner_id." : ".inner.",
                   has_uuid ? uuid : srl_clickhouse_cell(views, row, VIEW_NAME));
}

typedef struct view_search {
    srl_clickhouse_catalog catalog; /* Its `table` is the one that was read last. */
    srl_clickhouse_window window;
    size_t view_count;
} view_search;

static srload_status follow_views(view_search *self, srl_target_options table, srload_error **err);

static srload_status follow_view(view_search *self, const json_t *views, size_t row,
                                 srload_error **err)
{
    srl_buf database = {0};
    srl_buf name = {0};
    put_target(views, row, &database, &name);
    srl_target_options target = {.database = srl_buf_text(&database), .table = srl_buf_text(&name)};
    srload_status status = database.failed || name.failed
                               ? srl_fail_nomem(err)
                               : srl_clickhouse_ask_for_engine(&self->catalog, NULL, target, err);
    if (status == SRLOAD_OK) {
        narrow_window(&self->catalog, &self->window);
        status = follow_views(self, target, err);
    }
    srl_buf_free(&database);
    srl_buf_free(&name);
    return status;
}

static size_t count_views(const srl_clickhouse_catalog *self)
{
    return strtoul(srl_clickhouse_cell(self->table, 0, 4), NULL, 10);
}

/* Narrows the window to those of all the tables that this one's views fill. */
static srload_status follow_views(view_search *self, srl_target_options table, srload_error **err)
{
    size_t count = count_views(&self->catalog);
    if (count == 0 || self->window.blocks <= 0) {
        return SRLOAD_OK;
    }
    srl_buf sql = {0};
    srl_clickhouse_put_table_query(
        &sql,
        "SELECT database, toString(uuid), name, create_table_query FROM system.tables WHERE "
        "(database, name) IN (SELECT dependencies_database, dependencies_table FROM system.tables "
        "ARRAY JOIN dependencies_database, dependencies_table WHERE name",
        table);
    srl_buf_put_char(&sql, ')');
    json_t *views = NULL;
    srload_status status = srl_clickhouse_select(self->catalog.connection, NULL, &sql, &views, err);
    self->view_count += count;
    if (json_array_size(views) != count || self->view_count > VIEWS_MAX) {
        self->window.blocks = 0;
    }
    for (size_t i = 0; i < count && status == SRLOAD_OK && self->window.blocks > 0; i++) {
        status = follow_view(self, views, i, err);
    }
    json_decref(views);
    return status;
}

/* A view whose target the account may not see counts as one without a window. */
static srload_status narrow_to_views(const srl_clickhouse_catalog *self,
                                     srl_clickhouse_window *window, srload_error **err)
{
    view_search search = {.catalog = *self, .window = *window};
    json_incref(search.catalog.table);
    srload_error *problem = NULL;
    srload_status status = follow_views(&search, self->store->target, &problem);
    json_decref(search.catalog.table);
    bool is_hidden = status == SRLOAD_ERR_USAGE || status == SRLOAD_ERR_AUTH;
    srl_error_give(is_hidden ? NULL : err, problem);
    *window = is_hidden ? (srl_clickhouse_window){0} : search.window;
    return is_hidden ? SRLOAD_OK : status;
}

srload_status srl_clickhouse_plan_repeats(const srl_clickhouse_catalog *self, srload_error **err)
{
    bool has_views = count_views(self) > 0;
    if (self->store->rows.enable_upsert_delete && !has_views) {
        self->schema->drops_repeats = true; /* The same changes have the same effect again. */
        return SRLOAD_OK;
    }
    if (!self->data->has_token || self->store->split_mode ||
        (has_views && self->release < SRL_CLICKHOUSE_VIEW_TOKENS_RELEASE)) {
        return SRLOAD_OK;
    }
    srl_clickhouse_window window = {.blocks = INT64_MAX};
    narrow_window(self, &window);
    SRL_TRY(narrow_to_views(self, &window, err));
    if (window.blocks > 0) {
        self->schema->drops_repeats = true;
        self->data->window = window;
    }
    return SRLOAD_OK;
}

/*
 * Counts the blocks that the table may have taken in the last so many seconds. Blocks are numbered
 * in turn: within each partition of a Replicated table, and otherwise within the table. A merge can
 * make the count too high.
 */
static srload_status count_blocks(const srl_clickhouse_attempt *attempt, int64_t seconds,
                                  int64_t *count, srload_error **err)
{
    srl_buf sql = {0};
    srl_buf_printf(&sql,
                   "SELECT toString(sum(added)) FROM (SELECT max(max_block_number) - greatest("
                   "maxIf(max_block_number, modification_time < now() - %" PRId64 "), "
                   "min(min_block_number) - 1) AS added ",
                   seconds);
    srl_clickhouse_put_table_query(&sql, "FROM system.parts WHERE table", attempt->store->target);
    srl_buf_put_text(&sql, " GROUP BY if(startsWith(engine, 'Replicated') OR "
                           "startsWith(engine, 'Shared'), partition_id, ''))");
    json_t *rows = NULL;
    srload_status status = srl_clickhouse_select(attempt->connection, NULL, &sql, &rows, err);
    *count = strtoll(srl_clickhouse_cell(rows, 0, 0), NULL, 10);
    json_decref(rows);
    return status;
}

static bool may_be_stored(const srl_row_load *load)
{
    for (size_t i = 0; i < load->pending.count; i++) {
        if (srl_row_state_of(load, &load->pending.items[i]) == SRL_ROW_MAYBE_WRITTEN) {
            return true;
        }
    }
    return false;
}

bool srl_clickhouse_is_within_window(const srl_clickhouse_attempt *attempt)
{
    srl_clickhouse_window window = attempt->data->window;
    if (window.blocks == 0 || !may_be_stored(attempt->load)) {
        return true;
    }
    int64_t seconds = SRL_MAX(srl_now_ms() - attempt->load->first_sent_ms, 0) / 1000 + 1;
    int64_t blocks = 0;
    srload_error *problem = NULL;
    srload_status status = count_blocks(attempt, seconds, &blocks, &problem);
    if (status != SRLOAD_OK && status != SRLOAD_ERR_AUTH) {
        return srl_clickhouse_stop_after_query(attempt->verdict, problem);
    }
    srl_error_give(NULL, problem); /* Only time tells, if the account may not read system.parts. */
    return (blocks <= window.blocks && (window.seconds == 0 || seconds < window.seconds)) ||
           srl_verdict_stop(
               attempt->verdict, SRL_VERDICT_REFUSED,
               srl_error_new("label_forgotten",
                             "an earlier attempt may have stored the rows, and the table's "
                             "deduplication window may have passed since then"));
}

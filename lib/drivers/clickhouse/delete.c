#include "drivers/clickhouse/delete.h"

#include "base/alloc.h"
#include "base/os/clock.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/sql.h"
#include "drivers/clickhouse/verdict.h"

enum {
    SYNTAX_MAX_NODES = 40000, /* This stays below the server's max_ast_elements. */
    CAST_NODES = 8,
    POLL_MS = 20,
    POLL_MAX_MS = 200,
};

typedef struct statement {
    const srl_clickhouse_attempt *attempt;
    srl_buf sql, text, literal;
    size_t node_count;
} statement;

static void begin(statement *self)
{
    const srl_clickhouse_attempt *attempt = self->attempt;
    const srl_schema *table = attempt->load->base.table;
    bool is_light = attempt->store->lightweight_delete;
    self->sql.size = self->node_count = 0;
    srl_buf_put_text(&self->sql, is_light ? "DELETE FROM " : "ALTER TABLE ");
    srl_clickhouse_put_table(&self->sql, attempt->database, attempt->table);
    srl_buf_put_text(&self->sql, is_light ? " WHERE " : " DELETE WHERE ");
    for (size_t i = 0, count = 0; i < table->count; i++) {
        if (table->columns[i].is_key) {
            srl_buf_put_char(&self->sql, count++ == 0 ? '(' : ',');
            srl_clickhouse_put_name(&self->sql, table->columns[i].name);
        }
    }
    srl_buf_put_text(&self->sql, ") IN (");
}

/* IN converts a literal to its column's type only for some types, so the others need a cast. */
static void put_literal(statement *self, const srl_column *column)
{
    const srl_type *type = &column->type;
    srl_span text = srl_buf_span(&self->text);
    self->node_count++;
    if (type->kind <= SRL_BIGINT || type->limits.unsigned_bits == 64) {
        srl_buf_put_span(&self->sql, text);
    } else if (type->kind == SRL_VARCHAR || type->kind == SRL_DATE) {
        srl_clickhouse_put_string(&self->sql, text);
    } else {
        self->literal.size = 0;
        srl_clickhouse_put_string(&self->literal, text);
        srl_clickhouse_put_cast(self->attempt, column, srl_buf_span(&self->literal), &self->sql);
        self->sql.failed |= self->literal.failed;
        self->node_count += CAST_NODES;
    }
}

static srload_status put_key(statement *self, const srl_row_ref *row, bool is_first,
                             srload_error **err)
{
    const srl_schema *table = self->attempt->load->base.table;
    for (size_t i = 0, count = 0; i < table->count; i++) {
        if (table->columns[i].is_key) {
            self->text.size = 0;
            SRL_TRY(
                srl_clickhouse_put_text(self->attempt, row, &table->columns[i], &self->text, err));
            srl_buf_put_text(&self->sql, count++ > 0 ? "," : is_first ? "(" : ",(");
            put_literal(self, &table->columns[i]);
        }
    }
    srl_buf_put_char(&self->sql, ')');
    self->node_count += 2;
    return SRLOAD_OK;
}

static bool run(statement *self, srl_row_list rows)
{
    const srl_clickhouse_attempt *attempt = self->attempt;
    srl_buf_put_char(&self->sql, ')');
    srl_buf path = srl_clickhouse_path(attempt, "-delete");
    srl_request request = {.server = attempt->server,
                           .timeout_ms = srl_reply_timeout_ms(&attempt->store->web.settings)};
    srl_reply reply;
    srl_clickhouse_run(attempt->connection, request, &self->sql, &path, &reply);
    bool is_done = srl_clickhouse_judge(attempt, &reply, rows, "");
    if (is_done) {
        /* The delete is not yet known to have run. */
        srl_mark_rows(attempt->load, rows, SRL_ROW_MAYBE_WRITTEN);
    }
    srl_reply_free(&reply);
    return is_done;
}

static bool await_mutations(const srl_clickhouse_attempt *attempt)
{
    int64_t deadline_ms = srl_deadline_after(attempt->store->web.settings.load_timeout_ms);
    for (int64_t pause_ms = POLL_MS; srl_now_ms() < deadline_ms;
         pause_ms = SRL_MIN(2 * pause_ms, POLL_MAX_MS)) {
        srl_sleep_ms(pause_ms);
        srl_buf sql = {0};
        srl_buf_put_text(&sql,
                         "SELECT mutation_id FROM system.mutations WHERE NOT is_done AND table = ");
        srl_clickhouse_put_string(&sql, srl_span_of(attempt->table));
        srl_buf_put_text(&sql, " AND database = ");
        srl_clickhouse_put_string(&sql, srl_span_of(attempt->database));
        json_t *running = NULL;
        srload_error *problem = NULL;
        srload_status status =
            srl_clickhouse_select(attempt->connection, attempt->server, &sql, &running, &problem);
        bool is_done = json_array_size(running) == 0;
        json_decref(running);
        if (status != SRLOAD_OK || is_done) {
            return status == SRLOAD_OK ||
                   srl_clickhouse_stop_after_query(attempt->verdict, problem);
        }
    }
    return srl_verdict_stop(
        attempt->verdict, SRL_VERDICT_OVERLOADED,
        srl_error_new("overloaded", "the table's mutations have not ended; see system.mutations"));
}

static bool delete_keys(statement *self, srl_row_list *rows)
{
    size_t count = 0;
    for (size_t next = 0; next < rows->count;) {
        size_t first = count;
        for (begin(self); next < rows->count && self->node_count < SYNTAX_MAX_NODES &&
                          self->sql.size < SRL_CLICKHOUSE_SQL_MAX_BYTES;
             next++) {
            size_t size = self->sql.size;
            srload_error *reason = NULL;
            if (put_key(self, &rows->items[next], count == first, &reason) == SRLOAD_OK) {
                rows->items[count++] = rows->items[next];
            } else if (srl_reject_row(self->attempt->load, &rows->items[next], reason,
                                      self->attempt->verdict)) {
                self->sql.size = size;
            } else {
                return false;
            }
        }
        if (count > first && !run(self, (srl_row_list){rows->items + first, count - first})) {
            return false;
        }
    }
    rows->count = count;
    return count == 0 || self->attempt->data->waits_for_mutations || await_mutations(self->attempt);
}

bool srl_clickhouse_delete(const srl_clickhouse_attempt *attempt, srl_row_list *rows)
{
    statement self = {.attempt = attempt};
    bool is_done = delete_keys(&self, rows);
    srl_buf_free(&self.sql);
    srl_buf_free(&self.text);
    srl_buf_free(&self.literal);
    return is_done;
}

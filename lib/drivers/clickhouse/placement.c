#include "drivers/clickhouse/placement.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/crc32c.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/sql.h"
#include "drivers/clickhouse/verdict.h"
#include "schema/sql.h"

enum {
    QUERY_MAX_VALUES = 10000 /* This stays below the server's max_ast_elements. */
};

typedef struct placer {
    const srl_clickhouse_attempt *attempt;
    const srl_clickhouse_shard *shards;
    uint64_t total_weight;
    const char *sharding;
    srl_buf columns; /* Pointers to the columns that the expression reads. */
    srl_buf text;
    uint32_t *out;
} placer;

/* The server takes a negative key as unsigned, in 32 bits unless it has 64. */
static uint32_t shard_of(const placer *self, uint64_t key, bool is_narrow)
{
    uint64_t slot = (is_narrow ? (uint32_t)key : key) % SRL_MAX(self->total_weight, 1);
    uint32_t shard = 0;
    for (; slot >= self->shards[shard].weight; shard++) {
        slot -= self->shards[shard].weight;
    }
    return shard;
}

static const srl_column *column_at(const placer *self, size_t index)
{
    return index < self->columns.size / sizeof(srl_column *)
               ? ((const srl_column **)self->columns.data)[index]
               : NULL;
}

/* Reads the row's value into `self->text`, or rejects the row. */
static srload_status read_value(placer *self, size_t place, const srl_column *column)
{
    const srl_row_ref *row = &self->attempt->load->pending.items[place];
    srload_error *reason = NULL;
    self->text.size = 0;
    if (srl_clickhouse_put_text(self->attempt, row, column, &self->text, &reason) == SRLOAD_OK) {
        return SRLOAD_OK;
    }
    self->out[place] = SRL_CLICKHOUSE_NOWHERE;
    return srl_reject_row(self->attempt->load, row, reason, self->attempt->verdict)
               ? SRLOAD_ERR_ROW
               : SRLOAD_ERR_NOMEM;
}

static bool place_by_integer(placer *self, const srl_column *column)
{
    for (size_t i = 0; i < self->attempt->load->pending.count; i++) {
        srload_status status = read_value(self, i, column);
        if (status == SRLOAD_ERR_NOMEM) {
            return false;
        }
        if (status == SRLOAD_OK) {
            self->out[i] = shard_of(self, strtoull(srl_buf_text(&self->text), NULL, 10),
                                    column->type.kind < SRL_BIGINT);
        }
    }
    return true;
}

static void begin_query(const placer *self, srl_buf *sql)
{
    srl_buf_printf(sql, "SELECT toString(toUInt64(%s)), toTypeName(%s) FROM (SELECT ",
                   self->sharding, self->sharding);
    const srl_column *column;
    for (size_t i = 0; (column = column_at(self, i)) != NULL; i++) {
        char item[48] = "srload_values[";
        *srl_write_uint(item + strlen(item), i + 1) = ']';
        srl_buf_put_text(sql, i > 0 ? ", " : "");
        srl_clickhouse_put_cast(self->attempt, column, (srl_span){item, strcspn(item, "]") + 1},
                                sql);
        srl_buf_put_text(sql, " AS ");
        srl_clickhouse_put_name(sql, column->name);
    }
    srl_buf_put_text(sql, " FROM (SELECT arrayJoin([");
}

static srload_status put_values(placer *self, size_t place, bool is_first, srl_buf *sql)
{
    size_t start = sql->size;
    const srl_column *column;
    for (size_t i = 0; (column = column_at(self, i)) != NULL; i++) {
        srload_status status = read_value(self, place, column);
        if (status != SRLOAD_OK) {
            sql->size = start;
            return status;
        }
        srl_buf_put_text(sql, i > 0 ? "," : is_first ? "[" : ",[");
        srl_clickhouse_put_string(sql, srl_buf_span(&self->text));
    }
    srl_buf_put_char(sql, ']');
    return SRLOAD_OK;
}

/* Has the server compute the expression, for as many rows from `*next` on as fit in one query. */
static bool place_by_query(placer *self, size_t *next)
{
    const srl_clickhouse_attempt *attempt = self->attempt;
    size_t first = *next;
    size_t count = 0;
    size_t max_count = QUERY_MAX_VALUES * sizeof(srl_column *) / SRL_MAX(self->columns.size, 1) + 1;
    srl_buf sql = {0};
    srload_status status = SRLOAD_OK;
    begin_query(self, &sql);
    for (; *next < attempt->load->pending.count && count < max_count &&
           sql.size < SRL_CLICKHOUSE_SQL_MAX_BYTES && status != SRLOAD_ERR_NOMEM;
         ++*next) {
        count += (status = put_values(self, *next, count == 0, &sql)) == SRLOAD_OK;
    }
    if (count == 0 || status == SRLOAD_ERR_NOMEM) {
        srl_buf_free(&sql);
        return status != SRLOAD_ERR_NOMEM;
    }
    srl_buf_put_text(&sql, "]) AS srload_values))");
    json_t *keys = NULL;
    srload_error *problem = NULL;
    status = srl_clickhouse_select(attempt->connection, NULL, &sql, &keys, &problem);
    bool is_answered = status == SRLOAD_OK && json_array_size(keys) == count;
    bool is_narrow = strstr(srl_clickhouse_cell(keys, 0, 1), "64") == NULL;
    for (size_t i = first, answer = 0; is_answered && i < *next; i++) {
        if (self->out[i] != SRL_CLICKHOUSE_NOWHERE) {
            self->out[i] = shard_of(
                self, strtoull(srl_clickhouse_cell(keys, answer++, 0), NULL, 10), is_narrow);
        }
    }
    json_decref(keys);
    return is_answered || srl_clickhouse_stop_after_query(attempt->verdict, problem);
}

static bool is_bare_integer(const char *sharding, const srl_column *column)
{
    srl_sql sql = srl_sql_read(srl_span_of(sharding));
    srl_sql_advance(&sql);
    const srl_type *type = &column->type;
    return sql.kind == SRL_SQL_END && type->kind >= SRL_TINYINT &&
           (type->kind <= SRL_BIGINT || type->limits.unsigned_bits == 64);
}

static bool place_rows(placer *self)
{
    const srl_row_load *load = self->attempt->load;
    if (self->columns.failed) {
        return srl_verdict_stop(self->attempt->verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    }
    if (self->columns.size == 0) {
        uint64_t start =
            /* The label gives each row the same shard in every attempt. */
            srl_crc32c(0, srl_span_of(load->base.label));
        for (size_t i = 0; i < load->pending.count; i++) {
            self->out[i] = shard_of(self, start + load->pending.items[i].index, false);
        }
        return true;
    }
    if (is_bare_integer(self->sharding, column_at(self, 0))) {
        return place_by_integer(self, column_at(self, 0));
    }
    bool can_continue = true;
    for (size_t next = 0; next < load->pending.count && can_continue;) {
        can_continue = place_by_query(self, &next);
    }
    return can_continue;
}

bool srl_clickhouse_place(const srl_clickhouse_attempt *attempt, uint32_t *shards)
{
    placer self = {attempt, attempt->data->shards, .sharding = attempt->data->sharding,
                   .out = shards};
    for (size_t i = 0; i < attempt->data->shard_count; i++) {
        self.total_weight += self.shards[i].weight;
    }
    const srl_schema *table = attempt->load->base.table;
    for (const srl_column *column = table->columns; column < table->columns + table->count;
         column++) {
        if (srl_sql_refers_to(self.sharding, column->name)) {
            srl_buf_put(&self.columns, (const void *)&column, sizeof(srl_column *));
        }
    }
    bool is_placed = place_rows(&self);
    srl_buf_free(&self.columns);
    srl_buf_free(&self.text);
    return is_placed;
}

#include "drivers/clickhouse/insert.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/crc32c.h"
#include "base/text/text.h"
#include "drivers/clickhouse/cluster.h"
#include "drivers/clickhouse/delete.h"
#include "drivers/clickhouse/placement.h"
#include "drivers/clickhouse/repeats.h"
#include "drivers/clickhouse/request.h"
#include "drivers/clickhouse/sql.h"
#include "drivers/clickhouse/verdict.h"
#include "drivers/common/post.h"
#include "drivers/common/request_body.h"

/*
 * Lists the columns, and returns whether the table still has them all. Delivery has already set
 * aside the rows with a value for a dropped column.
 */
static bool put_columns(const srl_row_load *load, srl_buf *sql)
{
    size_t count = 0;
    for (size_t i = 0; i < load->base.layout->count; i++) {
        const srl_column *column =
            srl_schema_find(load->base.table, load->base.layout->fields[i].name.data);
        if (column != NULL) {
            srl_buf_put_char(sql, count++ == 0 ? '(' : ',');
            srl_clickhouse_put_name(sql, column->name);
        }
    }
    srl_buf_put_text(sql, count > 0 ? ")" : "");
    return count == load->base.layout->count;
}

/*
 * A trial is an insert that fails once the server has checked all its rows, and before it stores
 * one. Unlike a table function, that needs no further privilege. It asks for more free space than
 * any disk has or, where that is not possible, ends in a line that cannot be read.
 */
static void post(const srl_clickhouse_attempt *attempt, srl_row_list rows, bool is_trial,
                 srl_reply *reply)
{
    srl_buf sql = {0};
    srl_buf_put_text(&sql, "INSERT INTO ");
    srl_clickhouse_put_table(&sql, attempt->database, attempt->table);
    bool has_all = put_columns(attempt->load, &sql);
    srl_buf_put_text(&sql, " FORMAT JSONEachRow\n");

    /* Without a token, a Replicated table would drop a second batch that happens to be the same. */
    bool has_token = attempt->data->has_token;
    srl_buf path = srl_clickhouse_path(attempt, "");
    srl_buf_printf(&path, "&input_format_skip_unknown_fields=%d&insert_deduplicate=%d%s%s",
                   !has_all, has_token, has_token ? "&insert_deduplication_token=" : "",
                   has_token ? attempt->id : "");
    srl_request_body body = {.text = sql};
    size_t end_size = attempt->load->base.format->row_end.size; /* It follows each stored row. */
    for (size_t i = 0; i < rows.count; i++) {
        srl_request_body_borrow(&body,
                                (srl_span){rows.items[i].data, rows.items[i].size + end_size});
    }
    if (is_trial && attempt->data->can_demand_space) {
        srl_buf_printf(&path, "&" SRL_CLICKHOUSE_FREE_SPACE "=%" PRId64, INT64_MAX);
    } else if (is_trial) {
        srl_request_body_borrow(
            &body, srl_span_of("end of a trial by libsrload, which is meant to fail\n"));
    }
    srl_web_post(attempt->connection, &attempt->load->base, srl_request_body_finish(&body),
                 (srl_request){.server = attempt->server}, &path, reply);
    srl_request_body_free(&body);
}

/* `side_effect` tells the user what has been done for a row although it is rejected. */
static bool insert(const srl_clickhouse_attempt *attempt, srl_row_list rows,
                   const char *side_effect)
{
    srl_reply reply;
    post(attempt, rows, false, &reply);
    bool is_stored = srl_clickhouse_judge(attempt, &reply, rows, side_effect);
    if (is_stored) {
        srl_mark_rows(attempt->load, rows, SRL_ROW_WRITTEN);
    }
    srl_reply_free(&reply);
    return is_stored;
}

/* Returns whether the rows pass a trial, and otherwise stops the verdict. */
static bool try_rows(const srl_clickhouse_attempt *attempt, srl_row_list rows)
{
    enum {
        NOT_ENOUGH_SPACE = 243
    };
    srl_reply reply;
    post(attempt, rows, true, &reply);
    bool has_reached_end =
        attempt->data->can_demand_space
            ? srl_clickhouse_code(&reply) == NOT_ENOUGH_SPACE &&
                  srl_span_contains(srl_buf_span(&reply.body), SRL_CLICKHOUSE_FREE_SPACE)
            : srl_clickhouse_row_number(&reply) == rows.count + 1;
    bool has_passed = has_reached_end || srl_clickhouse_judge(attempt, &reply, rows, "");
    srl_reply_free(&reply);
    return has_passed;
}

/* Copies either the deletes or the other rows to `out`, in their order. */
static srl_row_list copy_rows(const srl_row_load *load, srl_row_list rows, bool deletes,
                              srl_row_ref *out)
{
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (srl_row_is_delete(&load->base, &rows.items[i]) == deletes) {
            out[count++] = rows.items[i];
        }
    }
    return (srl_row_list){out, count};
}

/* The deletes can go before the upserts, since a load has only one row for each key. */
static bool apply_changes(const srl_clickhouse_attempt *attempt, srl_row_list rows,
                          srl_row_ref *scratch)
{
    const srl_row_load *load = attempt->load;
    bool deletes_all = attempt->data->deletes_first;
    srl_row_list to_try = deletes_all ? copy_rows(load, rows, false, scratch) : (srl_row_list){0};
    if (to_try.count > 0 && !try_rows(attempt, to_try)) {
        return false;
    }
    srl_row_list to_delete =
        deletes_all
            ? (srl_row_list){memcpy(scratch, rows.items, rows.count * sizeof *scratch), rows.count}
            : copy_rows(load, rows, true, scratch);
    if (!load->base.before_send(&load->base) || !srl_clickhouse_delete(attempt, &to_delete)) {
        return false;
    }
    for (size_t i = 0; i < to_delete.count; i++) {
        if (srl_row_is_delete(&load->base, &to_delete.items[i])) {
            srl_mark_row(load, &to_delete.items[i], SRL_ROW_WRITTEN);
        }
    }
    srl_row_list upserts = copy_rows(load, deletes_all ? to_delete : rows, false, scratch);
    return upserts.count == 0 ||
           insert(attempt, upserts, deletes_all ? "; its key's earlier row is deleted" : "");
}

static bool write_rows(const srl_clickhouse_attempt *attempt, srl_row_list rows)
{
    if (!attempt->store->rows.enable_upsert_delete) {
        return insert(attempt, rows, "");
    }
    srl_row_ref *scratch = srl_alloc(rows.count, sizeof *scratch);
    bool is_written =
        scratch != NULL ? apply_changes(attempt, rows, scratch)
                        : srl_verdict_stop(attempt->verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    srl_free(scratch);
    return is_written;
}

/*
 * Tries the shard's replicas in turn. The id is made from the rows, so that a change of the cluster
 * cannot give the same token to other rows.
 */
static bool write_to_shard(srl_clickhouse_attempt attempt, const srl_clickhouse_shard *shard,
                           srl_row_list rows)
{
    uint32_t checksum = 0;
    for (size_t i = 0; i < rows.count; i++) {
        checksum =
            srl_crc32c(checksum, (srl_span){(const char *)&rows.items[i].index, sizeof(uint32_t)});
    }
    char id[192];
    srl_address address;
    snprintf(id, sizeof id, "%s-%zu-%08x", attempt.load->base.label, rows.count,
             (unsigned)checksum);
    attempt.id = id;
    attempt.server = &address;
    attempt.table = attempt.data->local_table;
    for (size_t i = 0; i < shard->replica_count; i++) {
        const srl_clickhouse_replica *replica = &shard->replicas[i];
        srload_error *problem = NULL;
        if (srl_clickhouse_address(attempt.store, replica, &address, &problem) != SRLOAD_OK) {
            return srl_verdict_stop(attempt.verdict, SRL_VERDICT_RETRY, problem);
        }
        attempt.database = replica->database;
        srl_verdict_stop(attempt.verdict, SRL_VERDICT_COMMITTED, NULL);
        if (write_rows(&attempt, rows)) {
            return true;
        }
        if (!srl_error_is(attempt.verdict->detail, SRL_ERROR_UNREACHABLE)) {
            break;
        }
    }
    return false;
}

static void write_to_shards(const srl_clickhouse_attempt *attempt, uint32_t *places,
                            srl_row_ref *scratch)
{
    srl_row_list pending = attempt->load->pending;
    bool can_continue = srl_clickhouse_place(attempt, places);
    for (size_t shard = 0; shard < attempt->data->shard_count && can_continue; shard++) {
        srl_row_list rows = {scratch, 0};
        for (size_t i = 0; i < pending.count; i++) {
            if (places[i] == shard) {
                rows.items[rows.count++] = pending.items[i];
            }
        }
        can_continue =
            rows.count == 0 || write_to_shard(*attempt, &attempt->data->shards[shard], rows);
    }
}

static void send_rows(const srl_clickhouse_attempt *attempt)
{
    if (!attempt->store->split_mode) {
        if (srl_clickhouse_is_within_window(attempt)) {
            write_rows(attempt, attempt->load->pending);
        }
        return;
    }
    uint32_t *places = srl_alloc(attempt->load->pending.count, sizeof *places);
    srl_row_ref *scratch = srl_alloc(attempt->load->pending.count, sizeof *scratch);
    if (places != NULL && scratch != NULL) {
        write_to_shards(attempt, places, scratch);
    } else {
        srl_verdict_stop(attempt->verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    }
    srl_free(places);
    srl_free(scratch);
}

srl_verdict srl_clickhouse_send(srl_connection *connection, const srl_row_load *load)
{
    const srl_clickhouse *store = srl_web_of(connection);
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED};
    if (load->base.table == NULL) {
        srl_verdict_stop(
            &verdict, SRL_VERDICT_RETRY,
            srl_error_new("access_denied",
                          "the sink has not been able to read the table's definition"));
    } else {
        send_rows(&(srl_clickhouse_attempt){
            connection, store, load, srl_clickhouse_table_of(load->base.table), &verdict, NULL,
            store->target.database, store->target.table, load->base.label});
    }
    return verdict;
}

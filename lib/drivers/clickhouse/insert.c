/* Sends a load: to each shard its rows, the deletes first. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/crc32c.h"
#include "drivers/clickhouse/clickhouse.h"

/* Returns whether the table has them all. Rows with a value for a dropped one are set aside. */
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

/* `harm` is what the user must know of a row that is rejected. */
static bool insert(const srl_clickhouse_job *job, srl_row_list rows, const char *harm)
{
    srl_buf sql = {0};
    srl_buf_put_text(&sql, "INSERT INTO ");
    srl_clickhouse_put_table(&sql, job->database, job->table);
    bool has_all = put_columns(job->load, &sql);
    srl_buf_put_text(&sql, " FORMAT JSONEachRow\n");

    /* Without a token, a Replicated table would drop a second batch that happens to be the same. */
    bool has_token = job->data->has_token;
    srl_buf path = srl_clickhouse_path(job, "");
    srl_buf_printf(&path, "&input_format_skip_unknown_fields=%d&insert_deduplicate=%d%s%s",
                   !has_all, has_token, has_token ? "&insert_deduplication_token=" : "",
                   has_token ? job->id : "");
    path.failed |= sql.failed;
    srl_reply reply;
    srl_web_post(job->link, &job->load->base,
                 &(srl_part){.rows = rows, .opening = srl_buf_span(&sql)},
                 (srl_request){.server = job->server}, &path, &reply);
    bool is_stored = srl_clickhouse_judge(job, &reply, rows, harm);
    if (is_stored) {
        srl_mark_rows(job->load, rows, SRL_ROW_WRITTEN);
    }
    srl_reply_free(&reply);
    srl_buf_free(&sql);
    return is_stored;
}

/* Copies the deletes, or the others, in their order. */
static srl_row_list pick(const srl_row_load *load, srl_row_list rows, bool deletes,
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

/* A load has one row for each key. */
static bool apply_changes(const srl_clickhouse_job *job, srl_row_list rows, srl_row_ref *spare)
{
    const srl_row_load *load = job->load;
    bool deletes_all = job->data->deletes_first;
    srl_row_list doomed =
        deletes_all
            ? (srl_row_list){memcpy(spare, rows.items, rows.count * sizeof *spare), rows.count}
            : pick(load, rows, true, spare);
    if (!load->base.before_send(&load->base) || !srl_clickhouse_delete(job, &doomed)) {
        return false;
    }
    for (size_t i = 0; i < doomed.count; i++) {
        if (srl_row_is_delete(&load->base, &doomed.items[i])) {
            srl_mark_row(load, &doomed.items[i], SRL_ROW_WRITTEN);
        }
    }
    srl_row_list upserts = pick(load, deletes_all ? doomed : rows, false, spare);
    return upserts.count == 0 ||
           insert(job, upserts, deletes_all ? "; its key's earlier row is deleted" : "");
}

static bool write_rows(const srl_clickhouse_job *job, srl_row_list rows)
{
    if (!job->store->rows.enable_upsert_delete) {

        return insert(job, rows, "");
    }
    srl_row_ref *spare = srl_alloc(rows.count, sizeof *spare);
    bool is_written = spare != NULL
                          ? apply_changes(job, rows, spare)
                          : srl_verdict_stop(job->verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    srl_free(spare);
    return is_written;
}

/* Its id is of its rows, so that a change of the cluster cannot give one token to others. */
static bool write_to_shard(srl_clickhouse_job job, const srl_clickhouse_shard *shard,
                           srl_row_list rows)
{
    uint32_t checksum = 0;
    for (size_t i = 0; i < rows.count; i++) {
        checksum =
            srl_crc32c(checksum, (srl_span){(const char *)&rows.items[i].index, sizeof(uint32_t)});
    }
    char id[192];
    srl_address address;
    snprintf(id, sizeof id, "%s-%zu-%08x", job.load->base.label, rows.count, (unsigned)checksum);
    job.id = id;
    job.server = &address;
    job.table = job.data->local_table;
    for (size_t i = 0; i < shard->replica_count; i++) {
        const srl_clickhouse_replica *replica = &shard->replicas[i];
        srload_error *problem = NULL;
        if (srl_clickhouse_address(job.store, replica, &address, &problem) != SRLOAD_OK) {
            return srl_verdict_stop(job.verdict, SRL_VERDICT_RETRY, problem);
        }
        job.database = replica->database;
        srl_verdict_stop(job.verdict, SRL_VERDICT_COMMITTED, NULL);
        if (write_rows(&job, rows)) {
            return true;
        }
        if (!srl_error_is(job.verdict->detail, SRL_ERROR_UNREACHABLE)) {
            break;
        }
    }
    return false;
}

static void write_to_shards(const srl_clickhouse_job *job, uint32_t *places, srl_row_ref *spare)
{
    srl_row_list due = job->load->pending;
    bool goes_on = srl_clickhouse_place(job, places);
    for (size_t shard = 0; shard < job->data->shard_count && goes_on; shard++) {
        srl_row_list rows = {spare, 0};
        for (size_t i = 0; i < due.count; i++) {
            if (places[i] == shard) {
                rows.items[rows.count++] = due.items[i];
            }
        }
        goes_on = rows.count == 0 || write_to_shard(*job, &job->data->shards[shard], rows);
    }
}

static void send_rows(const srl_clickhouse_job *job)
{
    if (!job->store->split_mode) {
        write_rows(job, job->load->pending);
        return;
    }
    uint32_t *places = srl_alloc(job->load->pending.count, sizeof *places);
    srl_row_ref *spare = srl_alloc(job->load->pending.count, sizeof *spare);
    if (places != NULL && spare != NULL) {
        write_to_shards(job, places, spare);
    } else {
        srl_verdict_stop(job->verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    }
    srl_free(places);
    srl_free(spare);
}

srl_verdict srl_clickhouse_send(srl_connection *link, const srl_row_load *load)
{
    const srl_clickhouse *store = srl_web_of(link);
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED};
    if (load->base.table == NULL) {
        srl_verdict_stop(
            &verdict, SRL_VERDICT_RETRY,
            srl_error_new("access_denied",
                          "the sink has not been able to read the table's definition"));
    } else {
        send_rows(&(srl_clickhouse_job){
            link, store, load, srl_clickhouse_table_of(load->base.table), &verdict, NULL,
            store->target.database, store->target.table, load->base.label});
    }
    return verdict;
}

/*
 * One attempt at a load. Its deletes go first, and settle the puts before them. The other puts
 * follow under a later timestamp, with those of one key merged: HBase keeps no order in a request.
 */
#include "base/alloc.h"
#include "drivers/common/request_body.h"
#include "drivers/hbase/hbase.h"

/* Where a row stands among the puts of its key. */
typedef struct change {
    srl_row_ref row;
    bool is_delete;
    struct change *earlier, *later;
} change;

typedef struct attempt {
    srl_connection *link;
    srl_hbase_writer *writer;
    change *changes; /* By a row's index. */
    srl_verdict verdict;
} attempt;

static bool is_open(const attempt *self, const change *put)
{
    return put != NULL && srl_row_state_of(self->writer->load, &put->row) != SRL_ROW_WRITTEN;
}

/* Converts the row once, since the writing of a body can refuse nothing. */
static srload_status admit(attempt *self, const srl_row_ref *row, srl_keymap *last_puts,
                           srl_buf *scratch, srload_error **err)
{
    srl_hbase_writer *writer = self->writer;
    bool is_delete = srl_row_is_delete(&writer->load->base, row);
    SRL_TRY(srl_hbase_join_key(writer, row, err));
    if (!is_delete) {
        scratch->size = 0;
        srl_hbase_begin_row(writer, scratch);
        SRL_TRY(srl_hbase_put_cells(writer, row, scratch, err));
        SRL_TRY(srl_hbase_end_row(scratch, err));
    }
    srl_keymap_value *last = srl_keymap_add(last_puts, srl_buf_span(&writer->key));
    if (last == NULL) {
        return srl_fail_nomem(err);
    }
    change *added = &self->changes[row->index];
    *added = (change){*row, is_delete, .earlier = last->pointer};
    if (!is_delete) {
        if (added->earlier != NULL) {
            added->earlier->later = added;
        }
        last->pointer = added;
    }
    return SRLOAD_OK;
}

/* Leaves the rows that can be sent. */
static bool sort_out(attempt *self, srl_row_list *rows)
{
    const srl_row_load *load = self->writer->load;
    srl_keymap last_puts = {0};
    srl_buf scratch = {0};
    size_t count = 0;
    bool goes_on = true;
    for (size_t i = 0; i < rows->count && goes_on; i++) {
        srload_error *reason = NULL;
        if (admit(self, &rows->items[i], &last_puts, &scratch, &reason) == SRLOAD_OK) {
            rows->items[count++] = rows->items[i];
        } else {
            goes_on = srl_reject_row(load, &rows->items[i], reason, &self->verdict);
        }
    }
    rows->count = count;
    srl_keymap_free(&last_puts);
    srl_buf_free(&scratch);
    return goes_on;
}

static bool send_delete(attempt *self, change *delete)
{
    srl_hbase_writer *writer = self->writer;
    const srl_row_load *load = writer->load;
    if (!load->base.before_send(&load->base)) {
        return false;
    }
    srl_buf path = {.failed = srl_hbase_join_key(writer, &delete->row, NULL) != SRLOAD_OK};
    srl_hbase_put_delete_path(&path, writer->store, srl_buf_span(&writer->key), writer->timestamp);
    srl_request request = {.method = "DELETE",
                           .timeout_ms = srl_reply_timeout_ms(&writer->store->web.settings)};
    srl_reply reply;
    srl_web_send(self->link, request, SRL_COMPRESSION_NONE, &path, &reply);
    bool goes_on = srl_hbase_judge(writer, (srl_row_list){&delete->row, 1}, &reply, &self->verdict);
    srl_reply_free(&reply);
    if (!is_open(self, delete)) {
        for (const change *put = delete->earlier; is_open(self, put); put = put->earlier) {
            srl_mark_row(load, &put->row, SRL_ROW_WRITTEN);
        }
    }
    return goes_on;
}

/* Leaves the puts that no delete has overtaken. */
static bool send_deletes(attempt *self, srl_row_list *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        change *next = &self->changes[rows->items[i].index];
        if (next->is_delete && self->writer->timestamp == 0) {
            self->writer->timestamp = srl_hbase_next_timestamp();
        }
        if (next->is_delete && !send_delete(self, next)) {
            return false;
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const change *next = &self->changes[rows->items[i].index];
        if (!next->is_delete && is_open(self, next)) {
            rows->items[count++] = next->row;
        }
    }
    rows->count = count;
    return true;
}

/* The last put of a key in the part writes for all of them, from the newest back. */
static void write_row(const attempt *self, srl_row_list rows, const srl_row_ref *row, srl_buf *out)
{
    const change *first = &self->changes[rows.items[0].index];
    const change *last = &self->changes[rows.items[rows.count - 1].index];
    const change *put = &self->changes[row->index];
    if (put->later != NULL && put->later <= last) {
        return;
    }
    const char *ending = put == last ? "]}" : ",";
    out->failed |= srl_hbase_join_key(self->writer, row, NULL) != SRLOAD_OK;
    srl_hbase_begin_row(self->writer, out);
    for (; is_open(self, put) && put >= first; put = put->earlier) {
        out->failed |= srl_hbase_put_cells(self->writer, &put->row, out, NULL) != SRLOAD_OK;
    }
    out->failed |= srl_hbase_end_row(out, NULL) != SRLOAD_OK;
    srl_buf_put_text(out, ending);
}

/* The path must name some row, which the keys in the body override. */
static void post(const attempt *self, srl_row_list rows, srl_reply *reply)
{
    const srl_hbase *store = self->writer->store;
    srl_buf path = {0};
    srl_buf_printf(&path, "%s/rows?%s", store->table_path, store->web.query);
    srl_request_body body = {0};
    srl_buf_put_text(&body.text, "{\"Row\":[");
    for (size_t i = 0; i < rows.count; i++) {
        write_row(self, rows, &rows.items[i], &body.text);
    }
    srl_web_post(self->link, &self->writer->load->base, srl_request_body_finish(&body),
                 (srl_request){.headers = "Content-Type: application/json\n"}, &path, reply);
    srl_request_body_free(&body);
}

/* All parts have one timestamp, so that a row which goes again in a half adds no version. */
static void send_puts(attempt *self, srl_row_list rest)
{
    self->writer->timestamp = srl_hbase_next_timestamp();
    bool goes_on = true;
    for (srl_bisect search = srl_bisect_begin(rest.count); search.first < search.end && goes_on;) {
        srl_row_list rows = srl_rows_in_range(rest, &search);
        srl_reply reply;
        post(self, rows, &reply);
        if (srl_bisect_take_reply(&search, srl_hbase_blames_some_row(&reply))) {
            goes_on = srl_hbase_judge(self->writer, rows, &reply, &self->verdict);
        } else if (reply.status == 503) { /* The others may be stored. */
            srl_mark_rows(self->writer->load, rows, SRL_ROW_MAYBE_WRITTEN);
        }
        srl_reply_free(&reply);
    }
}

static void free_writer(srl_hbase_writer *writer)
{
    srl_gbk_close(&writer->gbk);
    srl_keymap_free(&writer->columns);
    srl_buf_free(&writer->key);
    srl_buf_free(&writer->name);
    srl_buf_free(&writer->text);
    srl_buf_free(&writer->bytes);
}

static srload_status begin(attempt *self, srl_row_list rows, srload_error **err)
{
    self->changes = srl_alloc((size_t)rows.items[rows.count - 1].index + 1, sizeof(change));
    return self->changes == NULL ? srl_fail_nomem(err)
           : self->writer->store->encoding == SRL_ENCODING_GBK
               ? srl_gbk_open(&self->writer->gbk, err)
               : SRLOAD_OK;
}

srl_verdict srl_hbase_send(srl_connection *link, const srl_row_load *load)
{
    srl_hbase_writer writer = {.store = srl_web_of(link), .load = load};
    attempt self = {link, &writer, .verdict.kind = SRL_VERDICT_COMMITTED};
    srl_row_list rows = load->pending;
    if (begin(&self, rows, &self.verdict.detail) != SRLOAD_OK) {
        self.verdict.kind = SRL_VERDICT_RETRY;
    } else if (sort_out(&self, &rows) && send_deletes(&self, &rows)) {
        send_puts(&self, rows);
    }
    srl_free(self.changes);
    free_writer(&writer);
    return self.verdict;
}

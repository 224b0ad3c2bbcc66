#include "drivers/hbase/send.h"

#include "base/alloc.h"
#include "drivers/common/post.h"
#include "drivers/hbase/body.h"
#include "drivers/hbase/delete_path.h"
#include "drivers/hbase/reply.h"
#include "drivers/hbase/row_format.h"
#include "drivers/hbase/stored_row.h"
#include "drivers/hbase/timestamp.h"
#include "drivers/hbase/verdict.h"

typedef struct attempt {
    srl_connection *connection;
    const srl_hbase *store;
    const srl_row_load *load;
    srl_converter converter;
    srl_hbase_change *changes; /* A row's index is its place in this array. */
    srl_verdict verdict;
} attempt;

/* Links a row to the last put of its key, which `last_puts` maps the key to. */
static srload_status add_change(attempt *self, const srl_row_ref *row, srl_keymap *last_puts,
                                srload_error **err)
{
    srl_span stored;
    SRL_TRY(srl_converter_get(&self->converter, row, &stored, err));
    srl_hbase_row head = srl_hbase_split_row(stored);
    srl_keymap_value *last = srl_keymap_add(last_puts, head.key);
    if (last == NULL) {
        return srl_fail_nomem(err);
    }
    srl_hbase_change *added = &self->changes[row->index];
    *added = (srl_hbase_change){*row, head.is_delete, .earlier = last->pointer};
    if (!head.is_delete) {
        if (added->earlier != NULL) {
            added->earlier->later = added;
        }
        last->pointer = added;
    }
    return SRLOAD_OK;
}

/* Fills `changes`. A spooled row that does not suit this sink is rejected, and leaves the list. */
static bool link_changes(attempt *self, srl_row_list *rows)
{
    srl_keymap last_puts = {0};
    size_t count = 0;
    bool can_continue = true;
    for (size_t i = 0; i < rows->count && can_continue; i++) {
        srload_error *reason = NULL;
        if (add_change(self, &rows->items[i], &last_puts, &reason) == SRLOAD_OK) {
            rows->items[count++] = rows->items[i];
        } else {
            can_continue = srl_reject_row(self->load, &rows->items[i], reason, &self->verdict);
        }
    }
    rows->count = count;
    srl_keymap_free(&last_puts);
    return can_continue;
}

/* Once a delete is written, the earlier puts of its key count as written too. */
static bool send_delete(attempt *self, srl_hbase_change *delete, int64_t timestamp)
{
    const srl_row_load *load = self->load;
    srl_span stored;
    if (srl_converter_get(&self->converter, &delete->row, &stored, NULL) != SRLOAD_OK) {
        return srl_verdict_stop(&self->verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    }
    if (!load->base.before_send(&load->base)) {
        return false;
    }
    srl_span key = srl_hbase_split_row(stored).key;
    srl_buf path = {0};
    srl_hbase_put_delete_path(&path, self->store, key, timestamp);
    srl_request request = {.method = "DELETE",
                           .timeout_ms = srl_reply_timeout_ms(&self->store->web.settings)};
    srl_reply reply;
    srl_web_send(self->connection, request, SRL_COMPRESSION_NONE, &path, &reply);
    bool can_continue = srl_hbase_judge(self->store, load, (srl_row_list){&delete->row, 1}, &key,
                                        &reply, &self->verdict);
    srl_reply_free(&reply);
    if (!srl_hbase_is_pending(load, delete)) {
        for (const srl_hbase_change *put = delete->earlier; srl_hbase_is_pending(load, put);
             put = put->earlier) {
            srl_mark_row(load, &put->row, SRL_ROW_WRITTEN);
        }
    }
    return can_continue;
}

/* Sends the deletes, and leaves in the list only the puts that are still needed. */
static bool send_deletes(attempt *self, srl_row_list *rows)
{
    int64_t timestamp = 0;
    for (size_t i = 0; i < rows->count; i++) {
        srl_hbase_change *next = &self->changes[rows->items[i].index];
        if (next->is_delete && timestamp == 0) {
            timestamp = srl_hbase_next_timestamp();
        }
        if (next->is_delete && !send_delete(self, next, timestamp)) {
            return false;
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const srl_hbase_change *next = &self->changes[rows->items[i].index];
        if (!next->is_delete && srl_hbase_is_pending(self->load, next)) {
            rows->items[count++] = next->row;
        }
    }
    rows->count = count;
    return true;
}

/* The gateway wants a row key in the path, here "rows", but the keys in the body override it. */
static void post(attempt *self, srl_row_list rows, int64_t timestamp, srl_reply *reply)
{
    srl_buf path = {0};
    srl_buf_printf(&path, "%s/rows?%s", self->store->table_path, self->store->web.query);
    srl_hbase_body body = {
        .load = self->load, .converter = &self->converter, .changes = self->changes, .rows = rows};
    srl_web_post(self->connection, &self->load->base, srl_hbase_body_open(&body, timestamp),
                 (srl_request){.headers = "Content-Type: application/json\n"}, &path, reply);
    srl_hbase_body_free(&body);
}

/* All requests have one timestamp, so a row that goes again while bisecting adds no version. */
static void send_puts(attempt *self, srl_row_list puts)
{
    int64_t timestamp = srl_hbase_next_timestamp();
    bool can_continue = true;
    for (srl_bisect search = srl_bisect_begin(puts.count);
         search.first < search.end && can_continue;) {
        srl_row_list rows = srl_rows_in_range(puts, &search);
        srl_reply reply;
        post(self, rows, timestamp, &reply);
        if (srl_bisect_take_reply(&search, srl_hbase_blames_some_row(&reply))) {
            can_continue =
                srl_hbase_judge(self->store, self->load, rows, NULL, &reply, &self->verdict);
        } else if (reply.status == 503) {
            /* A region server has refused some row, and may have stored the others. */
            srl_mark_rows(self->load, rows, SRL_ROW_MAYBE_WRITTEN);
        }
        srl_reply_free(&reply);
    }
}

static srload_status begin(attempt *self, srl_row_list rows, srload_error **err)
{
    srl_converter_target target = {&srl_hbase_row_format, srl_hbase_convert_json,
                                   self->store->web.config, self->store};
    SRL_TRY(srl_converter_init(&self->converter, &self->load->base, target, err));
    self->changes = srl_alloc((size_t)rows.items[rows.count - 1].index + 1, sizeof *self->changes);
    return self->changes != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srl_verdict srl_hbase_send(srl_connection *connection, const srl_row_load *load)
{
    attempt self = {connection, srl_web_of(connection), load,
                    .verdict.kind = SRL_VERDICT_COMMITTED};
    srl_row_list rows = load->pending;
    if (begin(&self, rows, &self.verdict.detail) != SRLOAD_OK) {
        self.verdict.kind = SRL_VERDICT_RETRY;
    } else if (link_changes(&self, &rows) && send_deletes(&self, &rows)) {
        send_puts(&self, rows);
    }
    srl_free(self.changes);
    srl_converter_free(&self.converter);
    return self.verdict;
}

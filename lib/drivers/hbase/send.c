#include "drivers/hbase/send.h"

#include "base/alloc.h"
#include "drivers/common/post.h"
#include "drivers/hbase/body.h"
#include "drivers/hbase/delete_path.h"
#include "drivers/hbase/reply.h"
#include "drivers/hbase/row_format.h"
#include "drivers/hbase/stored_row.h"
#include "drivers/hbase/table.h"
#include "drivers/hbase/timestamp.h"
#include "drivers/hbase/verdict.h"

typedef struct attempt {
    srl_connection *connection;
    const srl_hbase *store;
    const srl_row_load *load;
    srl_converter converter;
    srl_hbase_change *changes; /* A row's index is its place in this array. */
    srl_verdict verdict;

    /* These are the columns of the delete that is being made, and the bytes of those of cells. */
    srl_buf columns, names;
} attempt;

static srload_status get_row(attempt *self, const srl_row_ref *row, srl_hbase_row *out,
                             srload_error **err)
{
    /* The conversion of a spooled row goes by its JSON, which does not tell a change event. */
    self->converter.encoder.is_change =
        self->load->base.format->ops == &srl_hbase_row_format &&
        srl_hbase_split_row(srl_row_text(row)).kind == SRL_HBASE_CHANGE;
    srl_span stored;
    SRL_TRY(srl_converter_get(&self->converter, row, &stored, err));
    *out = srl_hbase_split_row(stored);
    return SRLOAD_OK;
}

static bool take_deleted_cell(const attempt *self, srl_span *values, srl_hbase_value *value)
{
    while (srl_hbase_take_value(values, self->converter.format->layout->count, value)) {
        if ((value->flags & SRL_HBASE_DELETES_CELL) != 0) {
            return true;
        }
    }
    return false;
}

/*
 * Links a row to the last put of its key, which `last_puts` maps the key to. A round's deletes are
 * older than all its puts, so a row that would delete the cells of one must wait for the next.
 */
static srload_status add_change(attempt *self, const srl_row_ref *row, srl_keymap *last_puts,
                                bool *must_wait, srload_error **err)
{
    srl_hbase_row head;
    SRL_TRY(get_row(self, row, &head, err));
    srl_keymap_value *last = srl_keymap_add(last_puts, head.key);
    if (last == NULL) {
        return srl_fail_nomem(err);
    }
    bool deletes_cells =
        (head.kind == SRL_HBASE_CHANGE || self->store->null_mode == SRL_NULL_DELETE) &&
        take_deleted_cell(self, &head.values, &(srl_hbase_value){0});
    *must_wait = deletes_cells && last->pointer != NULL;
    srl_hbase_change *added = &self->changes[row->index];
    *added = (srl_hbase_change){*row, head.kind == SRL_HBASE_DELETE, deletes_cells,
                                .earlier = last->pointer};
    if (!added->is_delete && !*must_wait) {
        if (added->earlier != NULL) {
            added->earlier->later = added;
        }
        last->pointer = added;
    }
    return SRLOAD_OK;
}

/*
 * Moves the rows of the next round out of `rest`, and fills their `changes`. A spooled row that
 * does not suit this sink is rejected, and leaves both lists.
 */
static bool take_round(attempt *self, srl_row_list *rest, srl_row_list *round)
{
    srl_keymap last_puts = {0};
    *round = (srl_row_list){rest->items, 0};
    bool can_continue = true;
    for (; rest->count > 0 && can_continue; rest->items++, rest->count--) {
        srload_error *reason = NULL;
        bool must_wait = false;
        if (add_change(self, rest->items, &last_puts, &must_wait, &reason) != SRLOAD_OK) {
            can_continue = srl_reject_row(self->load, rest->items, reason, &self->verdict);
        } else if (must_wait) {
            break;
        } else {
            round->items[round->count++] = rest->items[0];
        }
    }
    srl_keymap_free(&last_puts);
    return can_continue;
}

static void add_column(attempt *self, srl_span column)
{
    srl_buf_put(&self->columns, &column, sizeof column);
}

static void list_families(attempt *self)
{
    for (size_t i = 0; i < self->store->families.count; i++) {
        add_column(self, srl_span_of(self->store->families.items[i]));
    }
}

static void list_deleted_cells(attempt *self, srl_span values)
{
    const srl_layout *layout = self->converter.format->layout;
    srl_buf_reset(&self->names);
    for (srl_hbase_value value; take_deleted_cell(self, &values, &value);) {
        size_t start = self->names.size;
        if (value.field != SRL_HBASE_NO_FIELD) {
            const srl_field *field = &layout->fields[value.field];
            const char *family = srl_hbase_family_of(self->store, field->name, field->is_key);
            srl_buf_printf(&self->names, "%s:%s", family != NULL ? family : "", field->name.data);
        } else {
            srl_buf_put_span(&self->names, value.column);
        }
        add_column(self, (srl_span){NULL, self->names.size - start});
    }

    /* The names move while they grow, so only now can the columns point at them. */
    srl_span *columns = (srl_span *)self->columns.data;
    const char *at = self->names.data;
    for (size_t i = 0; !self->names.failed && i < self->columns.size / sizeof *columns; i++) {
        columns[i].data = at;
        at += columns[i].size;
    }
}

/* Deletes a row, or the cells of a put's nulls. If that succeeds, the row is marked as written. */
static bool send_delete(attempt *self, srl_hbase_change *change, int64_t timestamp)
{
    const srl_row_load *load = self->load;
    srl_hbase_row row;
    if (get_row(self, &change->row, &row, NULL) != SRLOAD_OK) {
        return srl_verdict_stop(&self->verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    }
    srl_buf_reset(&self->columns);
    if (change->is_delete) {
        list_families(self);
    } else {
        list_deleted_cells(self, row.values);
    }
    if (self->columns.failed || self->names.failed) {
        return srl_verdict_stop(&self->verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    }
    if (!load->base.before_send(&load->base)) {
        return false;
    }
    srl_hbase_delete delete = {row.key, (const srl_span *)self->columns.data,
                               self->columns.size / sizeof(srl_span)};
    srl_buf path = {0};
    srl_hbase_put_delete_path(&path, self->store, &delete, timestamp);
    srl_request request = {.method = "DELETE",
                           .timeout_ms = srl_reply_timeout_ms(&self->store->web.settings)};
    srl_reply reply;
    srl_web_send(self->connection, request, SRL_COMPRESSION_NONE, &path, &reply);
    bool can_continue = srl_hbase_judge(self->store, load, (srl_row_list){&change->row, 1}, &delete,
                                        &reply, &self->verdict);
    srl_reply_free(&reply);
    return can_continue;
}

/*
 * Once a row's delete is written, the earlier puts of its key count as written too. A put whose
 * cells are deleted is only half written, and one whose delete was rejected must not go at all.
 */
static void follow_delete(attempt *self, srl_hbase_change *change)
{
    const srl_row_load *load = self->load;
    bool is_done = !srl_hbase_is_pending(load, change);
    if (change->is_delete) {
        for (const srl_hbase_change *put = change->earlier;
             is_done && srl_hbase_is_pending(load, put) && !put->is_rejected; put = put->earlier) {
            srl_mark_row(load, &put->row, SRL_ROW_WRITTEN);
        }
    } else if (is_done) {
        srl_mark_row(load, &change->row, SRL_ROW_MAYBE_WRITTEN);
    } else {
        change->is_rejected = true;
        if (change->later != NULL) {
            change->later->earlier = NULL; /* It is the first put of its key in the round. */
        }
    }
}

/* Sends the deletes, and leaves in the list only the puts that are still needed. */
static bool send_deletes(attempt *self, srl_row_list *rows)
{
    int64_t timestamp = 0;
    for (size_t i = 0; i < rows->count; i++) {
        srl_hbase_change *next = &self->changes[rows->items[i].index];
        if (!next->is_delete && !next->deletes_cells) {
            continue;
        }
        timestamp = timestamp != 0 ? timestamp : srl_hbase_next_timestamp();
        if (!send_delete(self, next, timestamp)) {
            return false;
        }
        follow_delete(self, next);
    }
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const srl_hbase_change *next = &self->changes[rows->items[i].index];
        if (!next->is_delete && !next->is_rejected && srl_hbase_is_pending(self->load, next)) {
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
static bool send_puts(attempt *self, srl_row_list puts)
{
    int64_t timestamp = srl_hbase_next_timestamp();
    bool can_continue = true;
    for (srl_bisect search = srl_bisect_begin(puts.count);
         search.first < search.end && can_continue;) {
        srl_row_list rows = srl_rows_in_range(puts, &search);
        srl_reply reply;
        post(self, rows, timestamp, &reply);
        bool is_blamed = srl_hbase_blames_some_row(&reply);
        if (srl_bisect_take_reply(&search, is_blamed)) {
            if (is_blamed && !self->changes[rows.items[0].index].deletes_cells) {
                /* HBase rejects this row every time, so no request has stored any of it. */
                srl_mark_rows(self->load, rows, SRL_ROW_UNSENT);
            }
            can_continue =
                srl_hbase_judge(self->store, self->load, rows, NULL, &reply, &self->verdict);
        } else if (reply.status == 503) {
            /* A region server has refused some row, and may have stored the others. */
            srl_mark_rows(self->load, rows, SRL_ROW_MAYBE_WRITTEN);
        }
        srl_reply_free(&reply);
    }
    return can_continue;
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
    } else {
        for (srl_row_list round; rows.count > 0 && take_round(&self, &rows, &round) &&
                                 send_deletes(&self, &round) && send_puts(&self, round);) {
        }
    }
    srl_buf_free(&self.columns);
    srl_buf_free(&self.names);
    srl_free(self.changes);
    srl_converter_free(&self.converter);
    return self.verdict;
}

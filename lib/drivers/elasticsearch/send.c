#include "drivers/elasticsearch/send.h"

#include "base/alloc.h"
#include "base/os/clock.h"
#include "drivers/elasticsearch/action.h"
#include "drivers/elasticsearch/bulk.h"
#include "drivers/elasticsearch/document.h"
#include "drivers/elasticsearch/index.h"

enum {
    ROUNDS_MAX = 32 /* No row waits in the last round. */
};

/* This is what one round knows of an index that some rows name. */
typedef struct target {
    char *name;
    srl_write_index *index;
    srload_error *refusal; /* If this is set, the index cannot take the sink's rows. */
} target;

typedef struct send_round {
    srl_connection *connection;
    const srl_bulk *bulk;
    size_t number; /* The first is 1. */

    /* For each index and new field, this has the number of the round that first sent it. */
    srl_keymap *sent_fields;
    srl_keymap waiting_fields; /* These are the new fields of the rows that wait. */

    target *targets;
    size_t target_count;
    srl_keymap target_places;
    srl_document_check check;
    srl_buf scratch;
} send_round;

/* A version is the time in microseconds, so that it rises across restarts too. */
static int64_t next_version(srl_elasticsearch *store)
{
    int64_t now = srl_unix_ms() * 1000;
    int64_t last = store->last_version;
    while (!atomic_compare_exchange_weak(&store->last_version, &last, SRL_MAX(now, last + 1))) {
    }
    return SRL_MAX(now, last + 1);
}

static void free_round(send_round *self)
{
    for (size_t i = 0; i < self->target_count; i++) {
        srl_free(self->targets[i].name);
        srl_write_index_release(self->targets[i].index);
        srload_error_free(self->targets[i].refusal);
    }
    srl_free(self->targets);
    srl_keymap_free(&self->target_places);
    srl_keymap_free(&self->waiting_fields);
    srl_document_check_free(&self->check);
    srl_buf_free(&self->scratch);
}

static srload_status read_target(const send_round *self, target *to, srload_error **err)
{
    const srl_schema *table = self->bulk->load->base.table;
    if (self->number == 1 && table != NULL && table->driver_data != NULL) {
        to->index = (srl_write_index *)srl_driver_data_hold(table->driver_data);
        return SRLOAD_OK;
    }
    srload_status status = srl_write_index_read(self->connection, to->name, &to->index, err);
    if (status == SRLOAD_ERR_USAGE) {
        to->refusal = *err;
        *err = NULL;
        return SRLOAD_OK;
    }
    return status;
}

static srload_status find_target(send_round *self, const srl_row_ref *row, target **out,
                                 srload_error **err)
{
    if (self->target_count > 0 && self->bulk->store->index.fields.count == 0) {
        *out = self->targets;
        return SRLOAD_OK;
    }
    srl_span name;
    SRL_TRY(srl_elasticsearch_name_index(self->bulk, row, &name, err));
    const srl_keymap_value *known = srl_keymap_find(&self->target_places, name);
    if (known != NULL && self->targets != NULL) {
        *out = &self->targets[known->index];
        return SRLOAD_OK;
    }
    srl_keymap_value *place = srl_keymap_add(&self->target_places, name);
    target *added = *out = srl_push(&self->targets, &self->target_count, sizeof *added);
    if (place == NULL || added == NULL ||
        (added->name = srl_strndup(name.data, name.size)) == NULL) {
        return srl_fail_nomem(err);
    }
    place->index = self->target_count - 1;
    return read_target(self, added, err);
}

/* Spells the next of the document's new fields as a key of sent_fields. Is false at their end. */
static bool next_new_field(send_round *self, const target *to, size_t *offset)
{
    const srl_buf *paths = &self->check.new_paths;
    if (*offset >= paths->size) {
        return false;
    }
    self->scratch.size = 0;
    srl_buf_printf(&self->scratch, "%s/%s", to->name, paths->data + *offset);
    *offset += strlen(paths->data + *offset) + 1;
    return true;
}

/*
 * A row waits if an earlier one will make the server map one of its fields, in this round or a
 * later one. A field that an earlier round has sent in vain, as when a pipeline removes it, is no
 * reason to wait.
 */
static srload_status claim_new_fields(send_round *self, const target *to, bool *waits,
                                      srload_error **err)
{
    for (size_t offset = 0; !*waits && next_new_field(self, to, &offset);) {
        srl_span field = srl_buf_span(&self->scratch);
        const srl_keymap_value *sent = srl_keymap_find(self->sent_fields, field);
        *waits = sent != NULL ? sent->index == self->number
                              : srl_keymap_find(&self->waiting_fields, field) != NULL;
    }
    srl_keymap *claims = *waits ? &self->waiting_fields : self->sent_fields;
    for (size_t offset = 0; next_new_field(self, to, &offset);) {
        srl_keymap_value *claim = srl_keymap_add(claims, srl_buf_span(&self->scratch));
        if (claim == NULL) {
            return srl_fail_nomem(err);
        }
        claim->index = claim->index != 0 ? claim->index : self->number;
    }
    return self->scratch.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* Returns SRLOAD_ERR_ROW for a row that must not be sent. */
static srload_status check_row(send_round *self, const srl_row_ref *row, bool *waits,
                               srload_error **err)
{
    const srl_bulk *bulk = self->bulk;
    if (bulk->store->keys.count > 0) {
        self->scratch.size = 0;
        SRL_TRY(srl_elasticsearch_put_action(bulk, row, false, &self->scratch, err));
    }
    target *to;
    SRL_TRY(find_target(self, row, &to, err));
    if (to->refusal != NULL) {
        return srl_refuse(err, "bad_rows", "%s", srload_error_message(to->refusal));
    }
    if (!srl_row_is_delete(&bulk->load->base, row)) {
        SRL_TRY(srl_check_document(&self->check, &to->index->mapping, srl_row_text(row), err));
        return self->number < ROUNDS_MAX ? claim_new_fields(self, to, waits, err) : SRLOAD_OK;
    }

    /* The server would create the index just to record the delete. Another row may create it. */
    *waits = to->index->is_missing && self->number == 1;
    return to->index->is_missing && !*waits
               ? srl_refuse(err, "unknown_table", "there is no index `%s` to delete from", to->name)
               : SRLOAD_OK;
}

/*
 * Moves the rows that can go now from `rest` to `ready`, and rejects the bad ones. Their order does
 * not matter, since a load has only one row for each key.
 */
static bool choose_rows(send_round *self, srl_row_list *rest, srl_row_list *ready,
                        srl_verdict *verdict)
{
    size_t count = rest->count;
    rest->count = ready->count = 0;
    for (size_t i = 0; i < count; i++) {
        srl_row_ref row = rest->items[i];
        srload_error *problem = NULL;
        bool waits = false;
        srload_status status = check_row(self, &row, &waits, &problem);
        if (status == SRLOAD_OK) {
            srl_row_list *list = waits ? rest : ready;
            list->items[list->count++] = row;
        } else if (status != SRLOAD_ERR_ROW) {
            return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, problem);
        } else if (!srl_reject_row(self->bulk->load, &row, problem, verdict)) {
            return false;
        }
    }
    return true;
}

/* An alias may have rolled over since it was read, and so have left a key in its older index. */
static bool confirm_aliases(const send_round *self, srl_row_list sent, srl_verdict *verdict)
{
    const srl_row_load *load = self->bulk->load;
    bool has_changed_keys = false;
    for (size_t i = 0; self->bulk->store->keys.count > 0 && i < sent.count; i++) {
        has_changed_keys |= srl_row_state_of(load, &sent.items[i]) == SRL_ROW_WRITTEN;
    }
    srload_error *problem = NULL;
    for (size_t i = 0; has_changed_keys && i < self->target_count; i++) {
        const target *to = &self->targets[i];
        srl_write_index *now = NULL;
        if (problem == NULL && to->refusal == NULL && to->index->kind == SRL_INDEX_ALIAS) {
            srl_write_index_read(self->connection, to->name, &now, &problem);
        }
        srl_write_index_release(now);
    }
    for (size_t i = 0; problem != NULL && i < sent.count; i++) {
        if (srl_row_state_of(load, &sent.items[i]) == SRL_ROW_WRITTEN) {
            srl_mark_row(load, &sent.items[i], SRL_ROW_MAYBE_WRITTEN);
        }
    }
    return problem == NULL || srl_verdict_stop(verdict, SRL_VERDICT_RETRY, problem);
}

static bool run_round(send_round *self, srl_row_list *rest, srl_row_list ready,
                      srl_verdict *verdict)
{
    if (!choose_rows(self, rest, &ready, verdict)) {
        return false;
    }
    size_t rejection_count = verdict->rejection_count;
    bool can_continue = srl_elasticsearch_send_rows(self->connection, self->bulk, ready, verdict);
    if (verdict->rejection_count > rejection_count) {
        srl_keymap_clear(self->sent_fields); /* A rejected row may have mapped nothing. */
    }
    return confirm_aliases(self, ready, verdict) && can_continue;
}

srl_verdict srl_elasticsearch_send(srl_connection *connection, const srl_row_load *load)
{
    srl_elasticsearch *store = srl_web_of(connection);
    srl_bulk bulk = {store, load, next_version(store), &(srl_buf){0}, &(srl_buf){0}};
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED};
    srl_row_list rest = load->pending;
    srl_row_list ready = {srl_alloc(rest.count, sizeof(srl_row_ref)), 0};
    if (ready.items == NULL) {
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    bool can_continue = true;
    srl_keymap sent_fields = {0};
    for (size_t number = 1; can_continue && rest.count > 0; number++) {
        send_round round = {.connection = connection,
                            .bulk = &bulk,
                            .number = number,
                            .sent_fields = &sent_fields,
                            .check.layout = store->layout};
        can_continue = run_round(&round, &rest, ready, &verdict);
        free_round(&round);
    }
    srl_keymap_free(&sent_fields);
    srl_free(ready.items);
    srl_buf_free(bulk.name);
    srl_buf_free(bulk.text);
    return verdict;
}

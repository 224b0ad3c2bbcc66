/*
 * Sends rows to the database. Consecutive rows that suit one statement form a group, and a group is
 * sent in chunks of a bounded size.
 */
#include "base/alloc.h"
#include "drivers/common/rows.h"
#include "drivers/common/text_row.h"
#include "drivers/sql/row_format.h"
#include "drivers/sql/statement.h"

enum {
    CHUNK_BYTES = 64 << 10,
    CHUNK_ROWS = 500,
    /* Even with one more row of the most columns, this stays below MariaDB's limit of 65,535. */
    CHUNK_VALUES = 50000,
};

typedef struct writer {
    srl_db_plan *plan;
    srl_db_context *context;

    /* The current row is split into `stored` if it is a line, and into `tokens` if it is JSON. */
    bool is_line;
    srl_span *stored;
    srl_json_token *tokens;
    srl_buf scratch, json;

    /* These describe the current group, and the chunk of it that has not been sent yet. */
    bool is_in_group;
    srl_db_action action;
    size_t width;
    size_t sent_count, row_count;
    srl_buf text;   /* This is the data for COPY, or else each value's text with a NUL. */
    srl_buf values; /* These srl_db_values point into `text` once that has stopped growing. */
} writer;

static bool send_values(writer *self)
{
    srl_db_value *values = (srl_db_value *)self->values.data;
    srl_db_place_values(values, self->row_count * self->width, self->text.data);
    return srl_db_execute(self->plan, self->action,
                          (srl_db_statement){NULL, values, self->width, self->row_count});
}

static bool send_chunk(writer *self)
{
    srl_db_session *session = &self->context->session;
    if (self->text.failed || self->values.failed) {
        return srl_db_fail_nomem(session);
    }
    if (self->text.size > 4 * (size_t)CHUNK_BYTES) {
        session->connection->has_large_buffers = true;
    }
    bool is_sent = self->row_count == 0 ||
                   (self->action == SRL_DB_COPY
                        ? self->context->db->client->copy(session, srl_buf_span(&self->text))
                        : send_values(self));
    self->sent_count += self->row_count;
    self->row_count = self->text.size = self->values.size = 0;
    return is_sent;
}

/* Ends the group. Even after a bad row, a COPY must end before the next statement. */
static bool end_group(writer *self)
{
    srl_db_session *session = &self->context->session;
    if (self->is_in_group && session->error_class == SRL_DB_OK) {
        send_chunk(self);
    }
    if (self->is_in_group && self->action == SRL_DB_COPY && session->error_class < SRL_DB_LOST) {
        srl_db_end_copy(self->plan, self->sent_count);
    }
    self->is_in_group = false;
    return session->error_class == SRL_DB_OK;
}

static bool is_absent(const writer *self, size_t place)
{
    return self->is_line ? srl_db_is_absent(self->stored[place])
                         : self->tokens[place].text.size == 0;
}

static bool is_given(const writer *self, size_t place, bool is_delete)
{
    const srl_db_field *field = &self->plan->fields[place];
    if (is_delete || field->is_key) {
        return field->is_key;
    }
    return !is_absent(self, place) || self->context->db->statement != NULL ||
           (!field->has_default && !field->traits.is_server_filled &&
            !self->plan->load->layout->options.partial_update && self->plan->load->table != NULL);
}

static srl_db_action choose_action(const writer *self, bool is_delete)
{
    const srl_db *db = self->context->db;
    const srl_load *load = self->plan->load;
    if (is_delete || db->statement != NULL) {
        return is_delete ? SRL_DB_DELETE : SRL_DB_USER_STATEMENT;
    }
    if (!db->is_keyed) {
        return self->width > 0 && srl_db_traits_of(load->table).takes_copy ? SRL_DB_COPY
                                                                           : SRL_DB_INSERT;
    }
    return srl_db_can_upsert(self->plan) ? SRL_DB_UPSERT : SRL_DB_LOOK_UP;
}

static bool join_group(writer *self, bool is_delete)
{
    bool is_alike = self->is_in_group && is_delete == (self->action == SRL_DB_DELETE);
    for (size_t i = 0; is_alike && i < self->plan->count; i++) {
        is_alike = self->plan->fields[i].is_given == is_given(self, i, is_delete);
    }
    if (is_alike || !end_group(self)) {
        return is_alike;
    }
    self->width = self->sent_count = 0;
    for (size_t i = 0; i < self->plan->count; i++) {
        self->plan->fields[i].is_given = is_given(self, i, is_delete);
        self->width += self->plan->fields[i].is_given;
    }
    self->action = choose_action(self, is_delete);
    self->is_in_group = self->action != SRL_DB_COPY ||
                        srl_db_execute(self->plan, SRL_DB_COPY, (srl_db_statement){.times = 1});
    return self->is_in_group;
}

/* A stored field is ready, unless the table has changed or differs from the option `schema`. */
static srload_status read_value(writer *self, size_t place, srl_db_value *value, srload_error **err)
{
    const srl_load *load = self->plan->load;
    const srl_db_field *field = &self->plan->fields[place];
    bool needs_check = field->needs_check || (!self->is_line && load->has_raw_rows);
    srl_db_target target = {field->type, self->context->db->family,
                            needs_check ? &load->layout->rules : NULL};
    self->scratch.size = 0;
    if (!self->is_line) {
        return srl_db_convert(&target, &self->tokens[place], &self->scratch, value, err);
    }
    const srl_type *stored_type = load->layout->fields[place].type;
    if (stored_type->kind != field->type->kind ||
        (needs_check && srl_type_is_nested(stored_type))) {
        self->json.size = 0;
        srl_db_put_field_json(&self->json, stored_type, self->stored[place], &self->scratch);
        srl_json_token token = srl_json_token_of(srl_buf_span(&self->json));
        self->scratch.size = 0;
        return self->json.failed ? srl_fail_nomem(err)
                                 : srl_db_convert(&target, &token, &self->scratch, value, err);
    }
    *value = srl_db_read_field(stored_type, self->stored[place], &self->scratch);
    if (self->scratch.failed) {
        return srl_fail_nomem(err);
    }
    return needs_check && value->kind != SRL_DB_NULL
               ? srl_db_recheck(&target, &self->scratch, value, err)
               : SRLOAD_OK;
}

/*
 * A time is bound as SQL spells it: with a space for the T, and without the Z where the session is
 * in UTC instead.
 */
static void bind_value(writer *self, const srl_type *type, srl_db_value value)
{
    srl_span *text = &value.text;
    const char *mark = value.kind == SRL_DB_DATETIME ? memchr(text->data, 'T', text->size) : NULL;
    if (mark != NULL && text->data[text->size - 1] == 'Z' && type->limits.is_instant &&
        srl_db_dialect_of(self->context)->use_utc != NULL) {
        text->size--;
    }
    char *out = srl_buf_room(&self->text, text->size + 1);
    if (out != NULL) {
        *(char *)mempcpy(out, text->data, text->size) = '\0';
        if (mark != NULL) {
            out[mark - text->data] = ' ';
        }
        self->text.size += text->size + 1;
    }
    srl_buf_put(&self->values, &value, sizeof value);
}

static srload_status add_value(writer *self, size_t place, srload_error **err)
{
    const srl_db_field *field = &self->plan->fields[place];
    srl_span stored = self->stored[place];
    if (self->action == SRL_DB_COPY && self->is_line && field->can_copy &&
        !srl_db_is_absent(stored) && !srl_db_has_mark(stored, 'J')) {
        srl_buf_put_span(&self->text, stored);
        srl_buf_put_char(&self->text, '\t');
        return SRLOAD_OK;
    }
    srl_db_value value;
    SRL_TRY(read_value(self, place, &value, err));
    if (value.kind == SRL_DB_NULL) {
        bool needs_default =
            is_absent(self, place) && field->has_default && self->plan->load->table != NULL;
        SRL_TRY(srl_db_check_missing(field->is_key, needs_default, err));
    }
    if (self->action == SRL_DB_COPY) {
        srl_db_put_copy_value(&self->text, &value);
        srl_buf_put_char(&self->text, '\t');
    } else {
        bind_value(self, field->type, value);
    }
    return SRLOAD_OK;
}

static bool add_fields(writer *self, srl_span row)
{
    bool is_delete = false;
    srload_error *error = NULL;
    self->is_line = srl_db_is_line(row);
    if (self->is_line) {
        is_delete = srl_db_split_line(row, self->stored, self->plan->count);
    } else if (srl_row_values(self->plan->load->layout, row, self->tokens, &is_delete, &error) !=
               SRLOAD_OK) {
        return srl_db_fail_with(self->context, SRL_DB_BAD_ROW, error);
    }
    if (!join_group(self, is_delete)) {
        return false;
    }
    for (size_t i = 0; i < self->plan->count; i++) {
        if (self->plan->fields[i].is_given && add_value(self, i, &error) != SRLOAD_OK) {
            srl_error_blame(&error, self->plan->fields[i].name);
            return srl_db_fail_with(self->context, SRL_DB_BAD_ROW, error);
        }
    }
    if (self->action == SRL_DB_COPY && !self->text.failed && self->text.size > 0) {
        self->text.data[self->text.size - 1] = '\n';
    }
    return true;
}

/* Whether a COPY of all the fields is under way, which can take this row as it is stored. */
static bool can_copy_as_stored(const writer *self, srl_span row)
{
    return self->is_in_group && self->action == SRL_DB_COPY && self->plan->can_copy_lines &&
           self->width == self->plan->count && srl_db_is_line(row) && srl_db_is_plain_line(row);
}

static bool add_row(writer *self, srl_span row)
{
    if (can_copy_as_stored(self, row)) {
        srl_buf_put_span(&self->text, row);
    } else if (!add_fields(self, row)) {
        return false;
    }
    bool is_full = ++self->row_count == CHUNK_ROWS || self->text.size >= CHUNK_BYTES ||
                   self->row_count * self->width >= CHUNK_VALUES || self->action == SRL_DB_LOOK_UP;
    return !is_full || send_chunk(self);
}

bool srl_db_write(srl_db_plan *plan, srl_row_list rows)
{
    writer self = {plan, plan->context, .stored = srl_alloc(plan->count, sizeof *self.stored),
                   .tokens = srl_alloc(plan->count, sizeof *self.tokens)};
    bool is_ok = self.stored != NULL && self.tokens != NULL;
    if (!is_ok) {
        srl_db_fail_nomem(&plan->context->session);
    }
    for (size_t i = 0; is_ok && i < rows.count; i++) {
        is_ok = add_row(&self, srl_row_text(&rows.items[i]));
    }
    bool is_written = end_group(&self);
    srl_free(self.stored);
    srl_free(self.tokens);
    srl_buf_free(&self.scratch);
    srl_buf_free(&self.json);
    srl_buf_free(&self.text);
    srl_buf_free(&self.values);
    return is_written;
}

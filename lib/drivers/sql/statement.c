/* Writes the SQL for a load's rows. Every name is quoted, and every value is a parameter. */
#include "drivers/sql/statement.h"

typedef struct builder {
    srl_buf *out;
    const srl_db_plan *plan;
    const srl_db_dialect *dialect;
} builder;

static void put_name(srl_buf *out, const srl_db_context *context, const char *name)
{
    char quote = context->session.connection->quote;
    srl_buf_put_char(out, quote);
    for (; *name != '\0'; name++) {
        srl_buf_put(out, (char[]){*name, *name}, *name == quote ? 2 : 1);
    }
    srl_buf_put_char(out, quote);
}

void srl_db_put_table(srl_buf *out, const srl_db_context *context, const srl_db_table_name *name)
{
    if (name->schema[0] != '\0') {
        put_name(out, context, name->schema);
        srl_buf_put_char(out, '.');
    }
    put_name(out, context, name->table);
}

static void put_start(const builder *self, const char *words)
{
    srl_buf_put_text(self->out, words);
    srl_db_put_table(self->out, self->plan->context, &self->plan->context->db->table);
}

/*
 * Writes `pattern` for each given field, or for each key, with the field's name in place of a
 * leading `#`. Returns how many it wrote.
 */
static size_t put_list(const builder *self, bool only_keys, const char *pattern,
                       const char *separator)
{
    size_t count = 0;
    for (size_t i = 0; i < self->plan->count; i++) {
        const srl_db_field *field = &self->plan->fields[i];
        if (only_keys ? field->is_key : field->is_given) {
            srl_buf_put_text(self->out, count++ > 0 ? separator : "");
            if (pattern[0] == '#') {
                put_name(self->out, self->plan->context, field->name);
            }
            srl_buf_put_text(self->out, pattern + (pattern[0] == '#'));
        }
    }
    return count;
}

static void put_rows(const builder *self, size_t count, bool is_condition)
{
    for (size_t i = 0; i < count; i++) {
        srl_buf_put_text(self->out, i == 0 ? "(" : is_condition ? " OR (" : ",(");
        put_list(self, is_condition, is_condition ? "# = ?" : "?", is_condition ? " AND " : ",");
        srl_buf_put_char(self->out, ')');
    }
}

static bool put_columns(const builder *self)
{
    size_t start = self->out->size;
    srl_buf_put_text(self->out, " (");
    size_t count = put_list(self, false, "#", ", ");
    srl_buf_put_text(self->out, ")");
    self->out->size = count > 0 ? self->out->size : start;
    return count > 0;
}

static void put_insert(const builder *self, size_t row_count, bool is_upsert)
{
    put_start(self, "INSERT INTO ");
    if (is_upsert && self->dialect->upsert_names_keys) {
        /* The alias is needed because the table itself may be called "excluded". */
        srl_buf_put_text(self->out, " AS stored");
    }
    if (put_columns(self)) {
        if (self->dialect->override_identity != NULL) {
            srl_buf_printf(self->out, " %s", self->dialect->override_identity);
        }
        srl_buf_put_text(self->out, " VALUES ");
        put_rows(self, row_count, false);
    } else {
        srl_buf_printf(self->out, " %s", self->dialect->no_values);
    }
}

static void put_new_value(const builder *self, const srl_db_field *field)
{
    put_name(self->out, self->plan->context, field->name);
    srl_buf_printf(self->out, " = %s", self->dialect->new_value[0]);
    put_name(self->out, self->plan->context, field->name);
    srl_buf_put_text(self->out, self->dialect->new_value[1]);
}

/*
 * The new row has its defaults already, so every column can be set from it. If there is none to
 * set, the clause sets a key to itself.
 */
static void put_upsert_clause(const builder *self)
{
    srl_buf_printf(self->out, " %s ", self->dialect->upsert);
    if (self->dialect->upsert_names_keys) {
        srl_buf_put_char(self->out, '(');
        put_list(self, true, "#", ", ");
        srl_buf_put_text(self->out, ") DO UPDATE SET ");
    }
    size_t count = 0;
    const srl_db_field *key = self->plan->fields;
    for (size_t i = 0; i < self->plan->count; i++) {
        const srl_db_field *field = &self->plan->fields[i];
        if (srl_db_is_assigned(self->plan, field)) {
            srl_buf_put_text(self->out, count++ > 0 ? ", " : "");
            put_new_value(self, field);
        }
        key = field->is_key && !field->traits.is_identity ? field : key;
    }
    if (count == 0) {
        put_new_value(self, key);
    }
}

static bool put_assignments(const builder *self)
{
    size_t count = 0;
    for (size_t i = 0; i < self->plan->count; i++) {
        const srl_db_field *field = &self->plan->fields[i];
        if (srl_db_is_assigned(self->plan, field)) {
            srl_buf_put_text(self->out, count++ > 0 ? ", " : " SET ");
            put_name(self->out, self->plan->context, field->name);
            srl_buf_printf(self->out, " = %s", field->is_given ? "?" : field->default_sql);
        }
    }
    return count > 0;
}

bool srl_db_put_statement(srl_buf *out, const srl_db_plan *plan, srl_db_action action,
                          size_t row_count)
{
    const builder self = {out, plan, srl_db_dialect_of(plan->context)};
    if (action == SRL_DB_USER_STATEMENT) {
        srl_buf_put_text(out, plan->context->db->statement);
    } else if (action == SRL_DB_COPY) {
        put_start(&self, "COPY ");
        put_columns(&self);
        srl_buf_put_text(out, " FROM STDIN");
    } else if (action == SRL_DB_INSERT || action == SRL_DB_UPSERT) {
        put_insert(&self, row_count, action == SRL_DB_UPSERT);
        if (action == SRL_DB_UPSERT) {
            put_upsert_clause(&self);
        }
    } else {
        put_start(&self, action == SRL_DB_DELETE    ? "DELETE FROM "
                         : action == SRL_DB_LOOK_UP ? "SELECT 1 FROM "
                                                    : "UPDATE ");
        if (action == SRL_DB_UPDATE && !put_assignments(&self)) {
            return false;
        }
        srl_buf_put_text(out, " WHERE ");
        put_rows(&self, row_count, true);
    }
    return true;
}

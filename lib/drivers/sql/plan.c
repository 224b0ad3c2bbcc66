/* Matches the fields of a load's rows with the table as it is now. */
#include "base/alloc.h"
#include "drivers/sql/statement.h"

/* Whether the table's type tells a kind or a length that was not known when the row was checked. */
static bool tells_more(const srl_type *real, const srl_type *checked)
{
    return (checked->kind == SRL_ANY && real->kind != SRL_ANY) ||
           (checked->length == 0 && real->length != 0) ||
           (real->child_count > 0 && checked->child_count > 0 &&
            tells_more(&real->children[0], &checked->children[0]));
}

static srl_db_field plan_field(const srl_load *load, const srl_field *field)
{
    const srl_column *real =
        load->table != NULL ? srl_schema_find(load->table, field->name.data) : NULL;
    if (real == NULL) {
        return (srl_db_field){field->name.data, field->type, "DEFAULT", field->is_key,
                              .has_default = true};
    }
    return (srl_db_field){real->name,
                          &real->type,
                          real->default_text != NULL ? real->default_text : "DEFAULT",
                          real->is_key,
                          .has_default = real->default_kind != SRL_DEFAULT_NONE,
                          .traits = srl_db_column_traits_of(load->table, real),
                          .needs_check = !srl_type_agrees(&real->type, field->type) ||
                                         srl_type_narrows(&real->type, field->type) ||
                                         tells_more(&real->type, field->type)};
}

/*
 * Checks that the rows have every key. A statement that named only some would change other rows
 * too.
 */
static bool has_all_keys(const srl_db_plan *plan)
{
    const srl_schema *table = plan->load->table;
    size_t count = 0;
    size_t needed = 0;
    for (size_t i = 0; i < plan->count; i++) {
        count += plan->fields[i].is_key;
    }
    for (size_t i = 0; table != NULL && i < table->count; i++) {
        needed += table->columns[i].is_key;
    }
    return count >= SRL_MAX(needed, 1);
}

bool srl_db_plan_load(srl_db_plan *plan, srl_db_context *context, const srl_load *load)
{
    const srl_layout *layout = load->layout;
    *plan = (srl_db_plan){context, load, srl_alloc(layout->count, sizeof(srl_db_field)),
                          layout->count, .can_copy_lines = true};
    if (plan->fields == NULL) {
        return srl_db_fail_nomem(&context->session);
    }
    bool has_instant = false;
    for (size_t i = 0; i < plan->count; i++) {
        plan->fields[i] = plan_field(load, &layout->fields[i]);
        srl_db_field *field = &plan->fields[i];
        has_instant |= field->type->limits.is_instant;
        field->can_copy = !field->needs_check && field->type->kind != SRL_VARBINARY &&
                          field->type->kind == layout->fields[i].type->kind;
        plan->can_copy_lines &= field->can_copy;
    }
    if (context->db->is_keyed && !has_all_keys(plan)) {
        return srl_db_fail(&context->session, SRL_DB_BAD_REQUEST,
                           "the rows do not have the table's keys; set primary_key");
    }
    /*
     * The session is set to UTC only if it must be, since that also changes what CURRENT_TIMESTAMP
     * puts in a DATETIME.
     */
    const char *use_utc = srl_db_dialect_of(context)->use_utc;
    return !has_instant || use_utc == NULL || srl_db_exec(context, use_utc, NULL);
}

/*
 * A partial update cannot be an upsert, whose INSERT would fail for a NOT NULL column that the row
 * leaves out.
 */
bool srl_db_can_upsert(const srl_db_plan *plan)
{
    const srl_load *load = plan->load;
    /* The clause must set some field, which an identity does not allow. */
    bool can_set_field = false;
    for (const srl_db_field *field = plan->fields; field < plan->fields + plan->count; field++) {
        can_set_field |=
            field->is_key ? !field->traits.is_identity : !field->traits.is_server_filled;
    }
    return can_set_field && srl_db_traits_of(load->table).can_upsert &&
           !load->layout->options.partial_update;
}

/* A new serial number or time of creation would replace the one that the row was given. */
bool srl_db_is_assigned(const srl_db_plan *plan, const srl_db_field *field)
{
    return !field->is_key && (field->is_given || (!field->traits.is_server_filled &&
                                                  !plan->load->layout->options.partial_update));
}

bool srl_db_reads_rows(const srl_db_plan *plan)
{
    return plan->context->db->is_keyed &&
           (plan->load->layout->options.enable_upsert_delete || !srl_db_can_upsert(plan));
}

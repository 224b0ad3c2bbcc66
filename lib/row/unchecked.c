#include "row/unchecked.h"

#include "base/text/text.h"

#define CANNOT_CHECK "the sink cannot check values of the type %s, which the store might alter; "
#define HOW_TO_ALLOW "to send them unchecked, name the column in the option unchecked_columns"

static bool is_named(const srl_layout *layout, srl_span name)
{
    for (size_t i = 0; i < layout->unchecked_names.count; i++) {
        if (srl_span_is_nocase(name, layout->unchecked_names.items[i])) {
            return true;
        }
    }
    return false;
}

bool srl_layout_allows_unchecked(const srl_layout *layout, srl_span name)
{
    size_t place;
    return is_named(layout, name) || srl_schema_is_word(layout->options.schema, "none") ||
           (layout->options.schema != NULL && srl_index_find(&layout->index, name, &place) &&
            srl_type_holds(layout->fields[place].type, SRL_ANY));
}

srload_status srl_refuse_unchecked_value(const char *store_type, srload_error **err)
{
    return srl_refuse(err, "not_representable", CANNOT_CHECK HOW_TO_ALLOW, store_type);
}

static bool is_forbidden(const srl_layout *layout, const srl_field *field)
{
    if (field->column == NULL || field->type != &field->column->type ||
        is_named(layout, field->name)) {
        return false;
    }
    bool is_untold = layout->dialect->has_untold_types && layout->options.schema == NULL &&
                     srl_type_holds(field->type, SRL_ANY);
    return is_untold || field->type->unchecked_name != NULL;
}

static srload_status refuse_value(const srl_type *type, const srload_value *value,
                                  const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    (void)value, (void)rules, (void)cell;
    if (type->unchecked_name != NULL) {
        return srl_refuse_unchecked_value(type->unchecked_name, err);
    }
    return srl_refuse(err, "not_representable",
                      "the server does not tell its whole type, so values cannot be checked; "
                      "declare it in the option schema, or, " HOW_TO_ALLOW);
}

void srl_layout_guard_unchecked(srl_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        if (is_forbidden(layout, &layout->fields[i])) {
            layout->fields[i].check = refuse_value;
        }
    }
}

srload_status srl_refuse_unchecked(const srl_column *column, srload_error **err)
{
    srl_error_give(err, srl_error_new("unchecked_column", CANNOT_CHECK HOW_TO_ALLOW,
                                      column->type.unchecked_name));
    srl_error_blame(err, column->name);
    return SRLOAD_ERR_USAGE;
}

srload_status srl_layout_refuse_unchecked(const srl_layout *layout, srload_error **err)
{
    for (size_t i = 0; i < layout->count; i++) {
        const srl_field *field = &layout->fields[i];
        if (field->check == refuse_value && field->type->unchecked_name != NULL) {
            return srl_refuse_unchecked(field->column, err);
        }
    }
    return SRLOAD_OK;
}

bool srl_check_is_void(const srl_layout *layout, const srl_type *type, const srl_column *real)
{
    return real->type.unchecked_name != NULL && !srl_type_holds(type, SRL_ANY) &&
           !is_named(layout, srl_span_of(real->name));
}

#include "infer/inference.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "input/op.h"

static srload_status check_new_name(const srl_inference *self, const char *name, size_t size,
                                    srload_error **err)
{
    if (self->count == SRL_COLUMNS_MAX) {
        return srl_bad_option(err, "the rows have more than %d different names", SRL_COLUMNS_MAX);
    }
    if (strlen(name) < size) {
        return srl_bad_option(err, "a column's name cannot hold a NUL");
    }
    SRL_TRY(srl_name_check(name, err));
    return self->check_name != NULL ? self->check_name(name, err) : SRLOAD_OK;
}

static srload_status add_column(srl_inference *self, srl_span name, srload_error **err)
{
    char *copy = srl_strndup(name.data, name.size);
    srload_status status =
        copy != NULL ? check_new_name(self, copy, name.size, err) : srl_fail_nomem(err);
    srl_inferred_column *column = NULL;
    if (status == SRLOAD_OK) {
        column = srl_push(&self->columns, &self->count, sizeof *column);
        status = column != NULL ? srl_index_add(&self->index, copy, self->count - 1, err)
                                : srl_fail_nomem(err);
    }
    if (status != SRLOAD_OK) {
        self->count -= column != NULL;
        srl_free(copy);
        return status;
    }
    column->name = copy;
    return SRLOAD_OK;
}

srload_status srl_inference_new(const srload_config *config, srl_name_rule *check_name,
                                srl_inference **out, srload_error **err)
{
    static const srl_dialect wall_clocks = {0};
    srl_inference *self = *out = srl_alloc(1, sizeof *self);
    if (self == NULL) {
        return srl_fail_nomem(err);
    }
    self->check_name = check_name;
    self->profiler.layout = &self->layout;
    SRL_TRY(srl_layout_init(&self->layout, &wall_clocks, config, err));
    for (size_t i = 0; i < self->layout.names.count; i++) {
        SRL_TRY(add_column(self, srl_span_of(self->layout.names.items[i]), err));
    }
    return SRLOAD_OK;
}

void srl_inference_free(srl_inference *self)
{
    if (self == NULL) {
        return;
    }
    for (size_t i = 0; i < self->count; i++) {
        srl_free(self->columns[i].name);
        srl_free(self->columns[i].type_sql);
        srl_profile_free(&self->columns[i].profile);
        srl_type_free(&self->columns[i].type);
    }
    srl_free(self->columns);
    srl_keymap_free(&self->index);
    srl_profiler_free(&self->profiler);
    srl_layout_free(&self->layout);
    srl_free(self);
}

static srload_status meet_new_name(srl_inference *self, srl_span name, size_t *index,
                                   srload_error **err)
{
    *index = SIZE_MAX;
    if (srl_span_is_nocase(name, SRL_OP_NAME)) {
        return srl_op_check_allowed(&self->layout, false, err);
    }
    if (self->layout.names.count > 0) {
        return self->layout.options.ignore_unknown_fields
                   ? SRLOAD_OK
                   : srl_refuse(err, "unknown_field", "\"%s\" is not in the option columns",
                                srl_excerpt_of(name).text);
    }
    srload_status status = add_column(self, name, err);
    if (status == SRLOAD_ERR_USAGE && err != NULL) {
        srl_error_set_cause(*err, "bad_name");
    }
    *index = self->count - 1;
    return status == SRLOAD_ERR_USAGE ? SRLOAD_ERR_ROW : status;
}

static bool is_named(const srl_inferred_column *column, srl_span name)
{
    return strnlen(column->name, name.size + 1) == name.size &&
           memcmp(column->name, name.data, name.size) == 0;
}

srload_status srl_inference_find(srl_inference *self, srl_span name, size_t *index,
                                 srload_error **err)
{
    if (!(*index < self->count && is_named(&self->columns[*index], name)) &&
        !srl_index_find(&self->index, name, index)) {
        SRL_TRY(meet_new_name(self, name, index, err));
    }
    if (*index == SIZE_MAX) {
        return SRLOAD_OK;
    }
    srl_inferred_column *column = &self->columns[*index];
    if (column->last_naming == self->naming) {
        return srl_refuse(err, "duplicate_field",
                          "\"%s\" is there twice, since the case of a column's name does not count",
                          srl_excerpt_of(name).text);
    }
    column->last_naming = self->naming;
    return SRLOAD_OK;
}

static srload_status settle_column(srl_inferred_column *column, srload_error **err)
{
    srl_type_free(&column->type);
    srload_status status = srl_profile_choose(&column->profile, &column->type, err);
    if (status != SRLOAD_OK) {
        srl_error_blame(err, column->name);
        return status;
    }
    srl_buf text = {0};
    srl_type_put_sql(&text, &column->type);
    srl_free(column->type_sql);
    column->type_sql = srl_buf_take(&text);
    return column->type_sql != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_inference_settle(srl_inference *self, srload_error **err)
{
    if (self->count == 0) {
        return srl_refuse(err, "not_a_row", "no row has named a column");
    }
    for (size_t i = 0; i < self->count && !self->is_settled; i++) {
        SRL_TRY(settle_column(&self->columns[i], err));
    }
    self->is_settled = true;
    return SRLOAD_OK;
}

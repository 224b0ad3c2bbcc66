/* Gives each value of a row to the profile of its column. */
#include "base/alloc.h"
#include "base/text/text.h"
#include "infer/inference.h"

static inline srload_status blame(const srl_inferred_column *column, srload_status status,
                                  srload_error **err)
{
    if (status == SRLOAD_ERR_ROW) {
        srl_error_blame(err, column->name);
    }
    return status;
}

static inline srload_status add_value(srl_inference *self, size_t index, const srload_value *value,
                                      srload_error **err)
{
    if (value->kind == SRLOAD_KIND_NULL || value->kind == SRLOAD_KIND_ABSENT) {
        return SRLOAD_OK;
    }
    srl_inferred_column *column = &self->columns[index];
    column->value_count++;
    return blame(column, srl_profile_add_value(&self->profiler, &column->profile, value, err), err);
}

srload_status srl_infer_rows(srl_inference *self, const srload_value *values, size_t count,
                             size_t row_count, size_t *taken, srload_error **err)
{
    if (row_count > 0 && (values == NULL || count != self->count)) {
        return srl_bad_argument(err, "a row takes %zu values, not %zu", self->count,
                                values != NULL ? count : 0);
    }
    for (size_t row = 0; row < row_count; row++, self->row_count++, ++*taken) {
        for (size_t i = 0; i < count; i++) {
            SRL_TRY(add_value(self, i, values++, err));
        }
    }
    return SRLOAD_OK;
}

srload_status srl_infer_named(srl_inference *self, const char *const *names,
                              const srload_value *values, size_t count, srload_error **err)
{
    bool is_row = false;
    self->naming++;
    for (size_t i = 0; i < count; i++) {
        if (names == NULL || values == NULL || names[i] == NULL) {
            return srl_bad_argument(err, "the names, a name or the values are NULL");
        }
        size_t index = i;
        SRL_TRY(srl_inference_find(self, srl_span_of(names[i]), &index, err));
        SRL_TRY(index != SIZE_MAX ? add_value(self, index, &values[i], err) : SRLOAD_OK);
        is_row |= values[i].kind != SRLOAD_KIND_ABSENT;
    }
    self->row_count += is_row;
    return SRLOAD_OK;
}

srload_status srl_infer_json(srl_inference *self, srl_span object, srload_error **err)
{
    if (object.data == NULL) {
        return srl_bad_argument(err, "the object is NULL");
    }
    srl_buf *strings = &self->profiler.strings;
    srl_json_reader reader = srl_json_read_row(srl_span_without_bom(object));
    reader.takes_non_finite = true;
    self->naming++;
    size_t index = 0;
    for (srl_json_token key, value; srl_json_next(&reader, &key, &value); index++) {
        srl_buf_reset(strings);
        srl_span name = srl_json_string(&key, strings);
        SRL_TRY(strings->failed ? srl_fail_nomem(err)
                                : srl_inference_find(self, name, &index, err));
        if (index != SIZE_MAX && value.kind != SRL_JSON_NULL) {
            srl_inferred_column *column = &self->columns[index];
            column->value_count++;
            SRL_TRY(blame(column,
                          srl_profile_add_token(&self->profiler, &column->profile, &value, err),
                          err));
        }
    }
    SRL_TRY(srl_json_finish(&reader, err));
    self->row_count++;
    return SRLOAD_OK;
}

srload_status srl_infer_json_rows(srl_inference *self, const char *const *objects,
                                  const size_t *sizes, size_t row_count, size_t *taken,
                                  srload_error **err)
{
    for (size_t row = 0; row < row_count; row++, ++*taken) {
        SRL_TRY(srl_infer_json(self, (srl_span){objects[row], sizes[row]}, err));
    }
    return SRLOAD_OK;
}

/* Sets the column of each child, or SIZE_MAX for one that is ignored. */
static srload_status declare_children(srl_inference *self, const struct ArrowSchema *schema,
                                      srl_arrow_column *batch, size_t *indexes, srload_error **err)
{
    self->naming++;
    for (size_t i = 0; i < batch->child_count; i++) {
        const struct ArrowSchema *field = schema->children[i];
        const char *name = field != NULL && field->name != NULL ? field->name : "";
        SRL_TRY(srl_inference_find(self, srl_span_of(name), &indexes[i], err));
        if (indexes[i] == SIZE_MAX) {
            continue;
        }
        srl_inferred_column *column = &self->columns[indexes[i]];
        srl_arrow_column *child = &batch->children[i];
        SRL_TRY(blame(column, srl_arrow_column_init(child, field, batch->array->children[i], err),
                      err));
        if (child->array->length < batch->array->offset + batch->array->length) {
            return srl_refuse_arrow(err, "a column is shorter than its batch");
        }
        SRL_TRY(srl_profile_declare(&column->profile, child, err));
    }
    return SRLOAD_OK;
}

static srload_status add_arrow_row(srl_inference *self, const srl_arrow_column *batch,
                                   const size_t *indexes, int64_t slot, srload_error **err)
{
    for (size_t i = 0; i < batch->child_count; i++) {
        if (indexes[i] == SIZE_MAX) {
            continue;
        }
        srl_inferred_column *column = &self->columns[indexes[i]];
        const srl_arrow_column *child = &batch->children[i];
        bool is_null;
        SRL_TRY(blame(column,
                      srl_profile_add_arrow(&self->profiler, &column->profile, child,
                                            child->array->offset + slot, &is_null, err),
                      err));
        column->value_count += !is_null;
    }
    self->row_count++;
    return SRLOAD_OK;
}

srload_status srl_infer_arrow(srl_inference *self, const struct ArrowSchema *schema,
                              const struct ArrowArray *batch, size_t *taken, srload_error **err)
{
    srl_arrow_column columns = {0};
    size_t *indexes = NULL;
    srload_status status = srl_arrow_batch_init(&columns, schema, batch, err);
    if (status == SRLOAD_OK) {
        indexes = srl_alloc(columns.child_count, sizeof *indexes);
        status = indexes != NULL ? declare_children(self, schema, &columns, indexes, err)
                                 : srl_fail_nomem(err);
    }
    for (int64_t row = 0; status == SRLOAD_OK && row < batch->length; row++) {
        status = add_arrow_row(self, &columns, indexes, batch->offset + row, err);
        *taken += status == SRLOAD_OK;
    }
    srl_free(indexes);
    srl_arrow_column_free(&columns);
    return status;
}

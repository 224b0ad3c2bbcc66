#include "format/shape_set.h"

static srload_status build_or_warn(const srl_shape *first, const srl_schema *table,
                                   bool adds_columns, srl_shape **out, srload_error **warnings)
{
    srload_error *problem = NULL;
    srload_status status = srl_shape_follow(first, table, adds_columns, out, &problem);
    if (status != SRLOAD_OK) {
        srl_error_prefix(&problem, "the sink cannot follow the table's change");
        srl_warn(warnings, problem);
        srl_shape_release(*out);
        *out = NULL;
    }
    return status;
}

srload_status srl_new_shapes_build(const srl_shape *first, const srl_schema *table,
                                   srl_new_shapes *out, srload_error **warnings, srload_error **err)
{
    *out = (srl_new_shapes){0};
    if (build_or_warn(first, table, false, &out->current, warnings) == SRLOAD_ERR_NOMEM ||
        build_or_warn(first, table, true, &out->wide, warnings) == SRLOAD_ERR_NOMEM) {
        srl_shape_release(out->current);
        out->current = NULL;
        return srl_fail_nomem(err);
    }
    return SRLOAD_OK;
}

void srl_shape_set_replace(srl_shape_set *set, srl_new_shapes shapes)
{
    if (shapes.current != NULL || shapes.wide != NULL || set->wide != NULL) {
        srl_buf_free(&set->cdc_history); /* It described the fields of the old widest shape. */
    }
    if (shapes.current != NULL) {
        srl_shape_release(set->current);
        set->current = shapes.current;
    }
    srl_shape_release(set->wide);
    set->wide = shapes.wide;
    set->pads_rows = false;
    set->version++;
}

void srl_shape_set_free(srl_shape_set *set)
{
    srl_shape_release(set->wide);
    srl_shape_release(set->current);
    srl_shape_release(set->first);
    srl_buf_free(&set->cdc_history);
}

#include "input/op.h"

#include "base/text/text.h"

#define refuse_op(err, ...) blame_op(srl_refuse(err, __VA_ARGS__), err)

static srload_status blame_op(srload_status status, srload_error **err)
{
    srl_error_blame(err, SRL_OP_NAME);
    return status;
}

srload_status srl_op_check_allowed(const srl_layout *layout, bool is_repeat, srload_error **err)
{
    if (!layout->options.enable_upsert_delete) {
        return refuse_op(err, "unknown_field", "it needs the option enable_upsert_delete");
    }
    return is_repeat ? refuse_op(err, "duplicate_field", "the row has it twice") : SRLOAD_OK;
}

srload_status srl_op_read_value(const srload_value *value, bool *is_delete, srload_error **err)
{
    if ((value->kind != SRLOAD_KIND_INT && value->kind != SRLOAD_KIND_BOOL) || value->as.u64 > 1) {
        return refuse_op(err, "out_of_range", "it must be the number 0 to upsert or 1 to delete");
    }
    *is_delete = value->as.u64 == 1;
    return SRLOAD_OK;
}

srload_status srl_op_read_json(srl_span text, bool *is_delete, srload_error **err)
{
    *is_delete = srl_span_is_nocase(text, "1") || srl_span_is_nocase(text, "\"1\"");
    if (*is_delete || srl_span_is_nocase(text, "0") || srl_span_is_nocase(text, "\"0\"")) {
        return SRLOAD_OK;
    }
    return refuse_op(err, "out_of_range", "it must be 0 to upsert or 1 to delete, not %s",
                     srl_excerpt_of(text).text);
}

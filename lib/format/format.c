#include "format/format.h"

srload_status srl_format_open(srl_format *format, const srl_row_format *ops,
                              const srload_config *config, srload_error **err)
{
    format->ops = ops;
    format->opening = format->row_end = format->closing = srl_span_of("");
    format->fast_path.room_bytes = SIZE_MAX;
    return ops->open(format, config, err);
}

srload_status srl_format_plan(srl_format *format, const srl_layout *layout, size_t row_max_bytes,
                              srload_error **err)
{
    format->layout = layout;
    format->row_max_bytes = row_max_bytes;
    for (size_t i = 0; i < layout->count; i++) {
        const char *problem = srl_type_problem(layout->fields[i].type);
        if (problem != NULL) {
            return srl_refuse_column(&layout->fields[i], problem, err);
        }
    }
    return format->ops->plan != NULL ? format->ops->plan(format, err) : SRLOAD_OK;
}

void srl_format_close(srl_format *format)
{
    if (format->ops != NULL && format->ops->close != NULL) {
        format->ops->close(format);
    }
    srl_fast_path_free(&format->fast_path);
}

srload_status srl_refuse_large_row(const srl_format *format, srload_error **err)
{
    return srl_refuse(err, "row_too_large", "the row is larger than the limit of %zu bytes%s",
                      format->row_max_bytes,
                      format->row_max_bytes < SRL_ROW_MAX_BYTES ? "; raise buffer_max_bytes" : "");
}

srload_status srl_refuse_column(const srl_field *field, const char *problem, srload_error **err)
{
    srl_error_give(err, srl_error_new("bad_option", "%s", problem));
    srl_error_blame(err, field->name.data);
    return SRLOAD_ERR_USAGE;
}

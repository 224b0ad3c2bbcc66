#include "input/named_row.h"

#include "base/text/text.h"
#include "input/op.h"

/* Finds a field by name. It first tries the one that followed `last` in the row before. */
static bool find_field(srl_json_row *row, size_t last, const char *name, size_t *index)
{
    srl_json_prediction *prediction = &row->predictions[last];
    *index = prediction->next;
    if (*index < row->layout->count && strcmp(name, row->layout->fields[*index].name.data) == 0) {
        return true;
    }
    if (!srl_layout_find_member(row->layout, srl_span_of(name), index)) {
        return false;
    }
    *prediction = (srl_json_prediction){.next = *index};
    return true;
}

SRL_RARE static srload_status check_outline(const srl_json_row *row, const char *const *names,
                                            const srload_value *values, size_t count,
                                            srload_error **err)
{
    srl_outline outline = srl_json_row_outline(row);
    for (size_t i = 0; i < count && names[i] != NULL; i++) {
        srl_span name = srl_span_of(names[i]);
        bool is_json = values[i].kind == SRLOAD_KIND_JSON && values[i].as.ptr != NULL;
        srl_span json = is_json ? srl_value_span(&values[i]) : srl_span_of("");
        srl_outline_add(&outline, name, srl_member_content_of_json(row->layout, name, json));
    }
    return srl_outline_check(&outline, err);
}

srload_status srl_named_row_read(srl_json_row *row, const char *const *names,
                                 const srload_value *values, size_t count, srload_error **err)
{
    const srl_layout *layout = row->layout;
    srl_json_row_clear(row);
    size_t last = layout->count;

    for (size_t i = 0, index; i < count; i++) {
        if (names == NULL || names[i] == NULL) {
            return srl_bad_argument(err, "the name of value %zu is NULL", i);
        }
        if (find_field(row, last, names[i], &index)) {
            if (row->values[index].kind != SRLOAD_KIND_ABSENT) {
                srload_status status =
                    srl_refuse(err, "duplicate_field", "the row has two values for it");
                srl_error_blame(err, layout->fields[index].name.data);
                return status;
            }
            row->values[index] = values[i];
            last = index;
        } else if (srl_text_is_nocase(names[i], SRL_OP_NAME)) {
            SRL_TRY(srl_op_check_allowed(layout, row->has_op, err));
            SRL_TRY(srl_op_read_value(&values[i], &row->is_delete, err));
            row->has_op = true;
        } else if (srl_json_row_record_unknown(row, srl_span_of(names[i]))) {
            SRL_TRY(check_outline(row, names, values, count, err));
            return srl_refuse_unknown_field(layout, srl_span_of(names[i]), err);
        } else if (!layout->options.ignore_unknown_fields) {
            SRL_TRY(srl_json_row_add_other(row, srl_span_of(names[i]), values[i], err));
        } else if (values[i].kind != SRLOAD_KIND_ABSENT) {
            srl_span name = srl_span_of(names[i]);
            srl_buf_put(&row->dropped, &name, sizeof name);
        }
    }
    return srl_json_row_may_be_envelope(row, last < layout->count)
               ? check_outline(row, names, values, count, err)
               : SRLOAD_OK;
}

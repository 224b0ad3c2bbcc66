#include "input/named_row.h"

#include "base/text/text.h"

/* Tries first the field that followed `last` in the row before. */
static bool find_field(srl_json_row *row, size_t last, const char *name, size_t *place)
{
    srl_json_guess *guess = &row->guesses[last];
    *place = guess->next;
    if (*place < row->layout->count && strcmp(name, row->layout->fields[*place].name.data) == 0) {
        return true;
    }
    if (!srl_index_find(&row->layout->index, srl_span_of(name), place)) {
        return false;
    }
    *guess = (srl_json_guess){.next = *place};
    return true;
}

/* Never ignored like an unknown field: that would turn a delete into an insert. */
static srload_status read_op(srl_json_row *row, const srload_value *op, bool *has_op,
                             srload_error **err)
{
    srload_status status = SRLOAD_OK;
    if (!row->layout->options.enable_upsert_delete) {
        status = srl_refuse(err, "unknown_field", "it needs the option enable_upsert_delete");
    } else if (*has_op) {
        status = srl_refuse(err, "duplicate_field", "the row has it twice");
    } else if ((op->kind != SRLOAD_KIND_INT && op->kind != SRLOAD_KIND_BOOL) || op->as.u64 > 1) {
        status =
            srl_refuse(err, "out_of_range", "it must be the number 0 to upsert or 1 to delete");
    }
    if (status != SRLOAD_OK) {
        srl_error_blame(err, SRL_OP_NAME);
    }
    row->is_delete = op->as.u64 == 1;
    *has_op = true;
    return status;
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
    for (size_t i = 0; i < layout->count; i++) {
        row->values[i] = srload_absent();
    }
    row->is_delete = row->has_unknown = false;
    row->unknown_names = 0;
    srl_buf_reset(&row->others);
    srl_buf_reset(&row->dropped);
    bool has_op = false;
    size_t last = layout->count;

    for (size_t i = 0, place; i < count; i++) {
        if (names == NULL || names[i] == NULL) {
            return srl_bad_argument(err, "the name of value %zu is NULL", i);
        }
        if (find_field(row, last, names[i], &place)) {
            if (row->values[place].kind != SRLOAD_KIND_ABSENT) {
                srload_status status =
                    srl_refuse(err, "duplicate_field", "the row has two values for it");
                srl_error_blame(err, layout->fields[place].name.data);
                return status;
            }
            row->values[place] = values[i];
            last = place;
        } else if (srl_text_is(names[i], SRL_OP_NAME)) {
            SRL_TRY(read_op(row, &values[i], &has_op, err));
        } else if (srl_json_row_note_unknown(row, srl_span_of(names[i]))) {
            SRL_TRY(check_outline(row, names, values, count, err));
            return srl_refuse_unknown_field(layout, srl_span_of(names[i]), err);
        } else if (!layout->options.ignore_unknown_fields) {
            SRL_TRY(srl_json_row_add_other(row, srl_span_of(names[i]), values[i], err));
        } else if (values[i].kind != SRLOAD_KIND_ABSENT) {
            srl_span name = srl_span_of(names[i]);
            srl_buf_put(&row->dropped, &name, sizeof name);
        }
    }
    return srl_json_row_is_suspect(row, last < layout->count)
               ? check_outline(row, names, values, count, err)
               : SRLOAD_OK;
}

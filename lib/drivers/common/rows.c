#include "drivers/common/rows.h"

#include "base/alloc.h"
#include "base/text/text.h"

bool srl_list_rows(const srl_whole_load *load, srl_row_list *rows)
{
    *rows = (srl_row_list){srl_alloc(load->row_count, sizeof(srl_row_ref)), 0};
    load->rows->rewind(load->rows);
    srl_span row;
    for (uint64_t index; rows->items != NULL && load->next_row(load->rows, &row, &index);) {
        rows->items[rows->count++] = (srl_row_ref){row.data, (uint32_t)row.size, (uint32_t)index};
    }
    return rows->items != NULL;
}

bool srl_reject_row(const srl_row_load *load, const srl_row_ref *row, srload_error *reason,
                    srl_verdict *verdict)
{
    if (srl_error_is_nomem(reason)) {
        return srl_verdict_reject(verdict, row->index, reason);
    }
    load->reject(load, row->index, reason);
    return true;
}

bool srl_row_is_delete(const srl_load *load, const srl_row_ref *row)
{
    return load->layout->options.enable_upsert_delete &&
           srl_json_find(srl_row_text(row), SRL_OP_NAME).text.size > 0;
}

srl_json_token srl_row_value(const srl_load *load, const srl_row_ref *row, const char *name)
{
    size_t place;
    bool is_column = srl_index_find(&load->layout->index, srl_span_of(name), &place);
    srl_span wanted = is_column ? load->layout->fields[place].name : srl_span_of(name);
    srl_json_reader reader = srl_json_read_row(srl_row_text(row));
    srl_buf scratch = {0};
    srl_json_token key;
    srl_json_token value;
    bool is_found = false;
    while (!is_found && srl_json_next(&reader, &key, &value)) {
        scratch.size = 0;
        is_found = srl_span_equals(srl_json_string(&key, &scratch), wanted);
    }
    srl_buf_free(&scratch);
    return is_found ? value : (srl_json_token){.kind = SRL_JSON_NULL, .text = {"", 0}};
}

static bool is_typed(const srl_layout *layout, const char *name)
{
    size_t place;
    return srl_index_find(&layout->index, srl_span_of(name), &place) &&
           layout->fields[place].type->kind != SRL_ANY;
}

static bool is_integer(srl_span number)
{
    bool is_plain = !srl_span_is_nocase(number, "-0");
    for (size_t i = 0; i < number.size; i++) {
        is_plain &= srl_is_digit(number.data[i]) || (i == 0 && number.data[0] == '-');
    }
    return is_plain;
}

srload_status srl_row_key_value(const srl_load *load, const srl_row_ref *row, const char *name,
                                srl_json_token *value, srload_error **err)
{
    *value = srl_row_value(load, row, name);
    if (value->kind == SRL_JSON_NULL || value->kind >= SRL_JSON_ARRAY) {
        return srl_refuse(err, "bad_rows", "its place depends on `%s`, which needs one plain value",
                          name);
    }
    if (value->kind == SRL_JSON_NUMBER && !is_integer(value->text) &&
        !is_typed(load->layout, name)) {
        return srl_refuse(err, "bad_rows",
                          "its place depends on `%s`, where 1.0 would not find 1; give an integer "
                          "or text, or a type in the option schema",
                          name);
    }
    return SRLOAD_OK;
}

static srload_status take_member(const srl_layout *layout, srl_span name, srl_json_token value,
                                 srl_json_token *values, size_t *place, srload_error **err)
{
    bool is_next = *place < layout->count && srl_span_equals(layout->fields[*place].name, name);
    if (!is_next && !srl_index_find(&layout->index, name, place)) {
        return srl_fail(err, SRLOAD_ERR_ROW, "bad_rows", "the field \"%s\" has no column",
                        srl_excerpt_of(name).text);
    }
    if (values[*place].text.size > 0) {
        return srl_fail(err, SRLOAD_ERR_ROW, "bad_rows", "the field \"%s\" is there twice",
                        srl_excerpt_of(name).text);
    }
    values[(*place)++] = value;
    return SRLOAD_OK;
}

srload_status srl_row_values(const srl_layout *layout, srl_span row, srl_json_token *values,
                             bool *is_delete, srload_error **err)
{
    for (size_t i = 0; i < layout->count; i++) {
        values[i] = (srl_json_token){.kind = SRL_JSON_NULL, .text = {"", 0}};
    }
    *is_delete = false;
    srl_json_reader reader = srl_json_read_row(row);
    srl_buf scratch = {0};
    srload_status status = SRLOAD_OK;
    size_t place = 0;
    for (srl_json_token key, value; status == SRLOAD_OK && srl_json_next(&reader, &key, &value);) {
        scratch.size = 0;
        srl_span name = srl_json_string(&key, &scratch);
        if (scratch.failed) {
            status = srl_fail_nomem(err);
        } else if (layout->options.enable_upsert_delete && srl_span_is_nocase(name, SRL_OP_NAME)) {
            *is_delete = srl_span_is_nocase(value.text, "1");
        } else {
            status = take_member(layout, name, value, values, &place, err);
        }
    }
    srl_buf_free(&scratch);
    return status == SRLOAD_OK ? srl_json_finish(&reader, err) : status;
}

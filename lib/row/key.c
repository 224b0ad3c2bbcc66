/* Spells a row's key, by which the changes to one row are told from those to others. */
#include "row/layout.h"

bool srl_spell_key(const srl_layout *layout, const srload_value *values, srl_buf *key)
{
    srl_buf_reset(key);
    for (size_t i = 0; i < layout->count; i++) {
        const srl_field *field = &layout->fields[i];
        if (!field->is_key) {
            continue;
        }
        const srload_value *value =
            values[i].kind == SRLOAD_KIND_ABSENT ? &field->absent_value : &values[i];
        srl_cell cell;
        if (value->kind == SRLOAD_KIND_NULL ||
            field->check(field->type, value, &layout->rules, &cell, NULL) != SRLOAD_OK) {
            return false;
        }
        bool is_word = field->type->kind == SRL_ANY && value->kind == SRLOAD_KIND_BOOL &&
                       !layout->dialect->parses_by_column_type;
        srl_span text =
            is_word ? srl_span_of(value->as.i64 != 0 ? "true" : "false") : srl_cell_spell(&cell);
        uint32_t size = (uint32_t)text.size;
        srl_buf_put(key, &size, sizeof size);
        srl_buf_put_span(key, text);
    }
    return layout->key_count > 0 && !key->failed;
}

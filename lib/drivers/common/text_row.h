/*
 * Helpers for a row format that stores each value as the text that standard JSON has for it, but
 * without quotes or escapes. They spell a checked value, and turn such text back into JSON. They
 * have no state.
 */
#ifndef SRL_TEXT_ROW_H
#define SRL_TEXT_ROW_H

#include "base/text/json.h"
#include "format/checked.h"

/* Returns a cell's text, which may lie in the cell. Bytes are not encoded. */
static inline srl_span srl_checked_text(srl_checked *value)
{
    return value->is_boolean ? srl_span_of(value->cell.integer != 0 ? "true" : "false")
                             : srl_cell_spell(&value->cell);
}

/* Whether standard JSON has this value of this type without quotes. ANY is taken for text. */
bool srl_is_bare_in_json(const srl_type *type, srl_span text);

/* Makes a token of text that is known to be one JSON value, without parsing it. */
srl_json_token srl_json_token_of(srl_span json);

/*
 * These write a row as a JSON object: the start of each member, and then the object's end. `start`
 * is the size that `out` had before the row.
 */
void srl_put_member_name(srl_buf *out, size_t start, srl_span name);
void srl_end_row_object(srl_buf *out, size_t start, bool is_delete);

#endif

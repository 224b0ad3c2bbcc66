/* Turns a JSON token into a value for a column. It keeps no state. */
#ifndef SRL_JSON_VALUE_H
#define SRL_JSON_VALUE_H

#include "base/text/json.h"
#include "value/check.h"

/* Returns what the token means for a type. Text that has escapes is added to `strings`. */
srload_value srl_json_value(const srl_json_token *token, const srl_type *type, srl_buf *strings);

/*
 * Checks the token's value, where a string for VARBINARY is base64. The cell may point into
 * `scratch`.
 */
srload_status srl_json_cell(const srl_json_token *token, const srl_type *type,
                            const srl_rules *rules, srl_buf *scratch, srl_cell *cell,
                            srload_error **err);

#endif

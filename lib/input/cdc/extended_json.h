/*
 * MongoDB's extended JSON wraps each value that JSON has no type for, as in {"$numberLong": "5"}.
 * This module rewrites such a value as the plain JSON that means the same to a column.
 *
 * A wrapper that has no meaning for its column stays an object. The column's check then refuses it,
 * unless the column holds documents.
 */
#ifndef SRL_CDC_EXTENDED_JSON_H
#define SRL_CDC_EXTENDED_JSON_H

#include "input/cdc/encoding.h"

/* Adds a field's value to `out`, and names the encoding in which it is written. */
srload_status srl_extended_json_rewrite(const srl_json_token *value, const srl_type *column,
                                        srl_buf *out, srl_cdc_encoding *encoding,
                                        srload_error **err);

#endif

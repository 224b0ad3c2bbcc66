/* Converts one field of a change event from its encoding into a value for its column. */
#ifndef SRL_CDC_VALUE_H
#define SRL_CDC_VALUE_H

#include "input/cdc/conversion.h"

/* Converting `count` tokens of `bytes` in all adds at most this much to `strings`. */
#define SRL_CDC_ROOM(bytes, count) (3 * (bytes) + 320 * (count))

/* The value still has to pass its column's check. A refusal does not yet name the column. */
srload_status srl_cdc_convert(const srl_cdc_conversion *how, const srl_json_token *token,
                              srload_value *value, srload_error **err);

#endif

/* Converts an array in a change event, each item as value.h would convert it alone. */
#ifndef SRL_CDC_ARRAY_H
#define SRL_CDC_ARRAY_H

#include "input/cdc/conversion.h"

/* The value may point into `out`, which this empties first. */
srload_status srl_cdc_convert_array(const srl_cdc_conversion *how, const srl_json_token *array,
                                    srl_buf *out, srload_value *value, srload_error **err);

#endif

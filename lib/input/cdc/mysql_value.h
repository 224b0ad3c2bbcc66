/* Undoes the spellings that only Canal and Maxwell have. Their times are in times.h. */
#ifndef SRL_CDC_MYSQL_VALUE_H
#define SRL_CDC_MYSQL_VALUE_H

#include "input/cdc/conversion.h"

/* It takes the encodings from SRL_CDC_LATIN1 on. `value` holds what `token` plainly says. */
srload_status srl_cdc_convert_mysql(const srl_cdc_conversion *how, const srl_json_token *token,
                                    srload_value *value, srload_error **err);

#endif

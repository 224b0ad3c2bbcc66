/*
 * Standard JSON is the row format that most drivers share: one object on each line, as any program
 * would read it. It has true and false, bare decimals, base64 for bytes and ISO 8601 for times. An
 * absent value has no member, and only a delete has "__op":1.
 */
#ifndef SRL_STANDARD_JSON_H
#define SRL_STANDARD_JSON_H

#include "format/checked.h"

extern const srl_row_format srl_standard_json_format;

/* Refuses a raw row that is not one JSON object on one line, or whose __op is not allowed. */
srload_status srl_check_standard_raw_row(srl_encoder *encoder, srl_span row, srload_error **err);

#endif

/* One field of a change event into the value for its column. */
#ifndef SRL_CDC_VALUE_H
#define SRL_CDC_VALUE_H

#include "base/text/scaled.h"
#include "input/cdc/encoding.h"
#include "input/cdc/guess.h"

/* The most that converting so many tokens, of so many bytes in all, adds to `strings`. */
#define SRL_CDC_ROOM(bytes, count) (3 * (bytes) + 256 * (count))

typedef struct srl_cdc_conversion {
    const srl_type *type;
    const srl_rules *rules;
    srl_cdc_encoding encoding;
    srl_buf *strings; /* It has the room, and so never moves. */
    srl_cdc_evidence *evidence;
    bool is_isostring; /* The connector writes a Z after wall clocks too. */
} srl_cdc_conversion;

/* The value still has to pass its column's check. A refusal does not yet name the column. */
srload_status srl_cdc_convert(const srl_cdc_conversion *how, const srl_json_token *token,
                              srload_value *value, srload_error **err);

/* The parts of it. Each is given what the token would be as plain JSON, and changes that. */

srload_status srl_cdc_refuse_value(const srl_cdc_conversion *how, const srload_value *value,
                                   srload_error **err);

/* times.c: for the kinds from SRL_CDC_DAYS to SRL_CDC_TIME_NANOS, or a DATE or DATETIME column. */
srload_status srl_cdc_convert_time(srl_cdc_conversion how, srload_value *value, srload_error **err);

static inline srload_value srl_cdc_keep(srl_buf *strings, srload_kind kind, const char *end)
{
    const char *start = strings->data + strings->size;
    srl_buf_end_at(strings, end);
    return srload_span(kind, start, (size_t)(end - start));
}

#endif

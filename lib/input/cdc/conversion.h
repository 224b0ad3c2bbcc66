/* What the converters of a change event's values share: their context, and one refusal. */
#ifndef SRL_CDC_CONVERSION_H
#define SRL_CDC_CONVERSION_H

#include "input/cdc/encoding.h"
#include "input/cdc/guess.h"

typedef struct srl_cdc_conversion {
    const srl_type *type;
    const srl_rules *rules;
    srl_cdc_encoding encoding;
    srl_buf *strings; /* The caller has reserved enough room, so it never moves. */
    srl_cdc_evidence *evidence;
    const srl_zone *zone; /* A TIMESTAMP is a wall clock in this zone, if that is known. */
    bool is_isostring;    /* The connector writes a Z after wall clocks too. */
    bool lacks_json_null; /* The store cannot load JSON's null as a whole document. */
} srl_cdc_conversion;

/* Refuses a value that cannot be read in the conversion's encoding. */
srload_status srl_cdc_refuse_value(const srl_cdc_conversion *how, const srload_value *value,
                                   srload_error **err);

/* Makes a value of the text that was written at the end of `strings`, up to `end`. */
static inline srload_value srl_cdc_keep(srl_buf *strings, srload_kind kind, const char *end)
{
    const char *start = strings->data + strings->size;
    srl_buf_end_at(strings, end);
    return srload_span(kind, start, (size_t)(end - start));
}

/* The same for bytes. The binary log drops the zeros that fill a BINARY(n), so they are put back.
 */
static inline srload_value srl_cdc_keep_bytes(const srl_cdc_conversion *how, size_t size)
{
    char *start = how->strings->data + how->strings->size;
    for (; size < (size_t)how->encoding.length; size++) {
        start[size] = '\0';
    }
    return srl_cdc_keep(how->strings, SRLOAD_KIND_BYTES, start + size);
}

#endif

/* Reads rows of the wire format: to hand them back, to find their keys, and to check them again. */
#ifndef SRL_DECODER_H
#define SRL_DECODER_H

#include "format/format.h"
#include "row/layout.h"

/* One thread at a time may use it. */
typedef struct srl_decoder {
    const srl_layout *layout;
    const srl_format *format;
    srl_span *parts; /* The text of each field, then of __op. Without data where it is missing. */
    srload_value *values;
    bool is_delete;
    srl_buf scratch;
} srl_decoder;

srload_status srl_decoder_init(srl_decoder *decoder, const srl_layout *layout,
                               const srl_format *format, srload_error **err);
void srl_decoder_free(srl_decoder *decoder);

/* Adds a row that the encoder wrote as an object that append_json turns into the same row. */
void srl_decode_to_json(srl_decoder *decoder, srl_span row, srl_buf *out);

/*
 * Makes each of `parts` a field's value as plain text, which for VARBINARY is hex. It has no data
 * where the row gives none: for NULL, a DEFAULT, or the filler of a delete. False without memory.
 */
bool srl_decode_texts(srl_decoder *decoder, srl_span row);

/* Tells a field that the row does not give from one that is NULL. It overwrites `parts`. */
bool srl_decode_is_absent(srl_decoder *decoder, srl_span row, size_t place);

/* As srl_spell_key(), for a raw row whose framing is checked. */
bool srl_decode_key(srl_decoder *decoder, srl_span row, bool *is_delete, srl_buf *key);

#endif

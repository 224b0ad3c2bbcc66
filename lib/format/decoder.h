/*
 * The decoder reads stored rows back: to hand them to the host or the dead letters, to find their
 * keys, and to check them against a table that has changed.
 *
 * An srl_decoder is only scratch for one plan (format.h). It belongs to one thread at a time and
 * needs no lock. Each function takes a row without its row_end.
 */
#ifndef SRL_DECODER_H
#define SRL_DECODER_H

#include "format/format.h"

struct srl_decoder {
    const srl_format *format;

    /*
     * The row format's read_values finds these all absent, and sets each that the row has: to NULL,
     * to TEXT for a value's plain text, or to JSON for one valid JSON value. They point into the
     * row, or into `converted`.
     */
    srload_value *values;
    bool is_delete;
    bool has_unknown_op; /* A raw row says that it is neither an upsert nor a delete. */

    srl_span *texts;   /* srl_decode_texts() sets one for each field. */
    srl_buf converted; /* It holds what `values` cannot point to in the row itself. */
    srl_buf scratch;   /* The row format may use it while it reads. It then holds `texts`. */
};

/* The plan must outlive the decoder. Free the decoder even after a failure. */
srload_status srl_decoder_init(srl_decoder *decoder, const srl_format *format, srload_error **err);
void srl_decoder_free(srl_decoder *decoder);

/* Whether a stored row must be decoded before the host gets it. Most raw rows need not be. */
static inline bool srl_needs_decoding(const srl_format *format, bool is_raw)
{
    return !is_raw || format->ops->converts_raw_rows;
}

/* Adds such a row to `out`, as an object that append_json turns into the same row. */
void srl_decode_to_json(srl_decoder *decoder, srl_span row, srl_buf *out);

/*
 * Sets decoder->values and is_delete. A field is absent if the row leaves it to its DEFAULT, or is
 * a delete that does not read it. Returns false without memory.
 */
bool srl_decode_values(srl_decoder *decoder, srl_span row);

/*
 * The same, and sets decoder->texts to the plain text of each value. A text has no data where the
 * value is NULL or absent. VARBINARY stays in the format's own encoding.
 */
bool srl_decode_texts(srl_decoder *decoder, srl_span row);

/* Writes a stored row's key as srl_spell_key() does. A row that may be a delete counts as one. */
bool srl_decode_key(srl_decoder *decoder, srl_span row, bool *is_delete, srl_buf *key);

/* This is read_values for a row that is a JSON object. Of two equal names, the first counts. */
void srl_read_json_values(srl_decoder *decoder, srl_span object);

/* A format's read_values calls this to record the kind of change, from the text of __op. */
void srl_decoder_set_op(srl_decoder *decoder, srl_span op);

#endif

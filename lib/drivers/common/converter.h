/*
 * A converter gives a sender each row of a load in the form that this sink would have stored.
 *
 * Most rows have that form already, and pass through untouched. A batch that another sink left in
 * the spool may have other columns or options, or hold the standard JSON of version 1. Its rows are
 * read back as JSON and converted again, one at a time, so no copy of the batch is made.
 *
 * A converter belongs to one attempt on one thread, so no lock guards it.
 */
#ifndef SRL_CONVERTER_H
#define SRL_CONVERTER_H

#include "delivery/load.h"
#include "format/decoder.h"
#include "format/encoder.h"

/* Checks a row of standard JSON against the encoder's plan, and adds it to encoder->row. */
typedef srload_status srl_json_converter(srl_encoder *encoder, srl_span json, srload_error **err);

/* This is what a converter needs to know about the sink. */
typedef struct srl_converter_target {
    const srl_row_format *row_format;
    srl_json_converter *convert;
    const srload_config *config;
    const void *destination;
} srl_converter_target;

typedef struct srl_converter {
    const srl_format *format; /* The plan of the rows that the converter gives. */

    /* The rest is private, and unused if `convert` is NULL. */
    srl_json_converter *convert;
    srl_format new_format;
    srl_encoder encoder;
    srl_decoder decoder;
    srl_buf json;
} srl_converter;

/* The converter starts zeroed. It must not move, and must be freed even after a failure. */
srload_status srl_converter_init(srl_converter *converter, const srl_load *load,
                                 srl_converter_target target, srload_error **err);
void srl_converter_free(srl_converter *converter);

/*
 * Sets `*out` to the row's bytes, which last until the next call. If the row does not suit this
 * sink, it fails with the cause bad_rows. A row that has passed once fails again only for memory.
 */
srload_status srl_converter_get(srl_converter *converter, const srl_row_ref *row, srl_span *out,
                                srload_error **err);

#endif

/*
 * Checks the fields of a row for a format that follows the standard dialect (row/dialect.h), so
 * that the format only has to spell the cells. It owns nothing, and uses the encoder's scratch.
 */
#ifndef SRL_CHECKED_H
#define SRL_CHECKED_H

#include "format/encoder.h"

typedef enum srl_presence {
    SRL_LEFT_OUT, /* The row has no value here: the store fills it in, or a delete needs none. */
    SRL_IS_NULL,
    SRL_HAS_CELL,
} srl_presence;

/*
 * A cell of kind SRL_CELL_JSON holds standard JSON whose parts have all been checked. Its text is
 * in encoder->nested, and lasts until the next check.
 */
typedef struct srl_checked {
    srl_presence presence;
    bool is_boolean; /* The cell's integer stands for true or false. */
    srl_cell cell;
} srl_checked;

/*
 * Checks the field at `index`. An absent value becomes its constant DEFAULT, is left out, or is
 * refused, and is noted in encoder->traits. A refusal does not name the column yet.
 */
srload_status srl_check_field(srl_encoder *encoder, const srl_input_row *row, size_t index,
                              srl_checked *out, srload_error **err);

/* Checks the field at `index` of row->others, which has the type ANY. */
srload_status srl_check_other_field(srl_encoder *encoder, const srl_input_row *row, size_t index,
                                    srl_checked *out, srload_error **err);

/* Adds a checked value to `out` as standard JSON. One that is left out becomes null. */
srload_status srl_put_standard_value(srl_buf *out, const srl_format *format, const srl_type *type,
                                     const srl_checked *value, srload_error **err);

/* This is srl_row_format.fits_limits for standard JSON. */
bool srl_fits_standard_limits(srl_encoder *encoder, const srl_type *type, srl_span text);

#endif

/*
 * How rows are encoded: the options that bear on it, and the table as it was then. A batch keeps
 * its shape, so its rows stay readable after the table changes, or in another process.
 */
#ifndef SRL_SHAPE_H
#define SRL_SHAPE_H

#include "format/decoder.h"
#include "format/encoder.h"
#include "input/cdc/change.h"
#include "input/json_row.h"

typedef struct srl_shape {
    const srl_row_format
        *row_format; /* This is the driver's. format.ops is the one that it chose. */
    srload_config config;
    srl_layout layout;
    srl_format format;
    char *description; /* JSON, without secrets: a spool file's manifest. */

    /* With the sink's lock. */
    int holders;
    srl_encoder encoder;
    srl_json_row json_row;
    srl_cdc_change change;
    srl_decoder raw_decoder;
} srl_shape;

/* Release `*out` even after a failure. The layout's schema is filled between these two. */
srload_status srl_shape_new(const srl_row_format *row_format, const srload_config *config,
                            srl_shape **out, srload_error **err);
srload_status srl_shape_build(srl_shape *shape, size_t row_max_bytes, srload_error **warnings,
                              srload_error **err);

/* The rows are in the driver's format, or in standard JSON. Release `*out` even after a failure. */
srload_status srl_shape_from_description(const srl_row_format *row_format, const char *description,
                                         srl_shape **out, srload_error **err);

static inline srl_shape *srl_shape_hold(srl_shape *shape)
{
    shape->holders++;
    return shape;
}

void srl_shape_release(srl_shape *shape);

/* reshape.c. Release `*out` even after a failure. */

/*
 * The same columns in the same order, checked against the table as it is now. With `adds_columns`
 * those that it has gained follow, and `*out` is NULL where there are none.
 */
srload_status srl_shape_follow(const srl_shape *first, const srl_schema *table, bool adds_columns,
                               srl_shape **out, srload_error **err);

#endif

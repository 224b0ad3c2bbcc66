/*
 * A shape is everything that decides how a row is checked and encoded: the options that bear on it,
 * the table as it was then, and the plan that the row format has made from both. A batch keeps its
 * shape, so its rows stay readable after the table has changed, or in another process.
 *
 * A shape may have a compact twin: the same layout in a form that is smaller but carries less, as
 * CSV is beside JSON. A row that the twin refuses as not_representable is left to the full shape.
 *
 * Once it is built, a shape is immutable and reference-counted, so threads share it without a lock.
 */
#ifndef SRL_SHAPE_H
#define SRL_SHAPE_H

#include "format/format.h"

typedef struct srl_shape {
    atomic_int references;
    const srl_row_format *row_format; /* This is the driver's, which may hand over to another. */
    srload_config config;
    srl_layout layout;
    bool has_derived_names; /* layout.names comes from an earlier shape, not from the config. */
    srl_format format;
    char *description;      /* This JSON is a spool file's manifest. It holds no secret. */
    struct srl_shape *full; /* A compact twin holds this shape, whose layout it borrows. */
} srl_shape;

/*
 * A shape is made in two steps, between which the caller fills in the layout's schema. Release
 * `*out` even after a failure.
 */
srload_status srl_shape_new(const srl_row_format *row_format, const srload_config *config,
                            srl_shape **out, srload_error **err);
srload_status srl_shape_build(srl_shape *shape, size_t row_max_bytes, srload_error **warnings,
                              srload_error **err);

/* Makes a built shape's compact twin, or NULL if it has none. Release it even after a failure. */
srload_status srl_shape_new_compact(srl_shape *full, srl_shape **out, srload_error **err);

/*
 * Makes the shape of a spool's rows, which are in the driver's format or in standard JSON. Release
 * `*out` even after a failure.
 */
srload_status srl_shape_from_description(const srl_row_format *row_format, const char *description,
                                         srl_shape **out, srload_error **err);

static inline srl_shape *srl_shape_hold(srl_shape *shape)
{
    shape->references++;
    return shape;
}

/* It accepts NULL. */
void srl_shape_release(srl_shape *shape);

#endif

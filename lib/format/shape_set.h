/*
 * The shapes in which a sink encodes new rows, and how they follow a table that changes.
 *
 * The sink's monitor guards the set, apart from `first`, which never changes. Threads encode
 * without the lock, from a snapshot of the set. A thread's rows count only if `version` is still
 * the one of its snapshot when it holds the lock; otherwise it must encode them again.
 */
#ifndef SRL_SHAPE_SET_H
#define SRL_SHAPE_SET_H

#include "format/shape.h"

/* A shape and its compact twin. Either may be NULL. */
typedef struct srl_twins {
    srl_shape *full, *compact;
} srl_twins;

/* The shapes for one state of the table. Each is NULL if it is not needed, or could not be made. */
typedef struct srl_new_shapes {
    srl_twins current, wide;
} srl_new_shapes;

typedef struct srl_shape_set {
    srl_shape *first; /* The shape of open. Its columns are the ones that the host knows. */

    /* It grows with every change to the set. Under dry_run it is read without the lock. */
    _Atomic uint64_t version;

    /* New rows take these two, which are borrowed from `held`: both compact, or both full. */
    srl_shape *current; /* It has the columns of the first, with the table's present types. */
    srl_shape *wide;    /* It adds the columns that the table has gained; or it is NULL. */
    srl_new_shapes held;
    bool avoids_compact;

    /* The appends learn these two from the rows, and a changed table resets them. */
    bool pads_rows;      /* Every row takes the wide shape, so that batches need not alternate. */
    const char *table;   /* The name of the sink's table, or NULL. */
    srl_buf cdc_history; /* An srl_cdc_history for the widest shape; empty while it is zero. */
} srl_shape_set;

/* Call this once `first` is built, and before any row. */
srload_status srl_shape_set_start(srl_shape_set *set, srload_error **err);

/*
 * Builds the shapes for a changed table, without the lock. A shape that the table rules out only
 * gives a warning, so this fails only for want of memory.
 */
srload_status srl_new_shapes_build(const srl_shape *first, const srl_schema *table,
                                   srl_new_shapes *out, srload_error **warnings,
                                   srload_error **err);

/* Takes the new shapes over. Without a `current` the old one stays, and the server will object. */
void srl_shape_set_replace(srl_shape_set *set, srl_new_shapes shapes);

/* Makes new rows take the full shapes, or lets them take the compact ones again. */
void srl_shape_set_avoid_compact(srl_shape_set *set, bool avoids_compact);

void srl_shape_set_free(srl_shape_set *set);

/* Whether the shapes follow the table, which they do not when the option `schema` declares it. */
static inline bool srl_shape_set_follows_table(const srl_shape_set *set)
{
    return set->first->layout.options.schema == NULL;
}

#endif

/*
 * A workspace is all the scratch that one thread needs to check and encode rows: the readers, the
 * encoders, and the rows that are staged for the buffer. It belongs to one thread at a time and
 * needs no lock. Its buffers are reused, so a row allocates nothing.
 *
 * A workspace works from a snapshot of the sink's shapes. The appender compares the snapshot with
 * the sink's own under the lock, before it takes the staged rows.
 */
#ifndef SRL_WORKSPACE_H
#define SRL_WORKSPACE_H

#include "buffer/buffer.h"
#include "format/decoder.h"
#include "format/encoder.h"
#include "format/shape_set.h"
#include "input/cdc/change.h"
#include "input/json_row.h"

/* One pass stages at most so many rows, and so many outside its run, if they fit in `staging`. */
#define SRL_RUN_ROWS_MAX 256
#define SRL_STAGED_ROWS_MAX 64

/* The version of a workspace that must take a new snapshot. */
#define SRL_NO_VERSION UINT64_MAX

/*
 * The rows that one pass has encoded: first those of `run`, and then the rest in the workspace's
 * `rows`. They point into the workspace, or into the caller's input.
 */
typedef struct srl_staged {
    size_t max_count; /* A stage of many rows may stage no more than this. */
    size_t count;
    srl_run run;
    size_t keyless_count;    /* This many leading rows were encoded without their keys. */
    const srl_buf *dropped;  /* A list of srl_span: the input's fields that have no column. */
    const srl_span *message; /* These rows begin this message, which has further changes. */

    /* If the row after these could not be staged, this says why. */
    srload_error *problem;
    srload_status status;

    bool has_more;       /* The input has further rows, which need another pass. */
    bool starts_padding; /* These rows ask the sink to set `pads_rows`. */
    bool is_change;      /* They come from a change event, which may have added to the history. */
    bool is_tombstone;   /* The event was a tombstone that needs no row. */
} srl_staged;

/* A pass begins with a copy of this, which compilers make faster than they clear the struct. */
extern const srl_staged srl_nothing_staged;

/* Whether staging may have changed the snapshot, so that the sink must be told. */
static inline bool srl_staged_has_news(const srl_staged *staged)
{
    return staged->is_change || staged->starts_padding;
}

typedef struct srl_workspace {
    /* This is the snapshot. `widest` is NULL until the first srl_workspace_sync(). */
    srl_shape *current, *widest;
    uint64_t version;
    bool pads_rows;

    /* This buffer is asked whether rows need their keys. It is NULL if none ever does. */
    const srl_buffer *keyed_buffer;

    srl_encoder encoder, wide_encoder; /* The second is set up only if `widest` is not `current`. */
    srl_decoder raw_decoder;
    srl_json_row named; /* It and `change` read into the fields of the widest shape. */
    srl_cdc_change change;
    srl_buf key;

    char *staging; /* Staged rows lie here end to end. It never moves. */
    size_t staging_size;
    srl_staged staged;
    srl_row rows[SRL_STAGED_ROWS_MAX];
    srl_run_entry entries[SRL_RUN_ROWS_MAX];
} srl_workspace;

/* Returns NULL without memory. */
srl_workspace *srl_workspace_new(const srl_buffer *keyed_buffer);
void srl_workspace_free(srl_workspace *workspace);

/* These measure the buffers that grow with the rows, and (roughly) the rest. */
size_t srl_workspace_buffer_bytes(const srl_workspace *workspace);
size_t srl_workspace_fixed_bytes(const srl_workspace *workspace);

/* The rest needs the sink's lock. */

static inline bool srl_workspace_is_in_sync(const srl_workspace *workspace,
                                            const srl_shape_set *shapes)
{
    return workspace->version == shapes->version;
}

/* Marks the snapshot as outdated, because it holds something that the sink has not accepted. */
static inline void srl_workspace_invalidate(srl_workspace *workspace)
{
    workspace->version = SRL_NO_VERSION;
}

/* Takes a new snapshot. The staged rows are no longer valid afterwards. */
srload_status srl_workspace_sync(srl_workspace *workspace, const srl_shape_set *shapes,
                                 srload_error **err);

/* For a workspace that is in sync: gives the sink what the staged rows have shown, if anything. */
srload_status srl_workspace_publish(srl_workspace *workspace, srl_shape_set *shapes,
                                    srload_error **err);

#endif

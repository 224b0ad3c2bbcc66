/*
 * What delivery gives a store to send, in one attempt. There is a struct for each of the two
 * interfaces in store.h, and both begin with srl_load.
 *
 * A load belongs to the sender thread that makes the attempt, so no lock guards it. Nothing in it
 * outlasts the call to which it is passed.
 */
#ifndef SRL_LOAD_H
#define SRL_LOAD_H

#include "base/compress.h"
#include "delivery/row_entry.h"
#include "format/format.h"
#include "row/layout.h"

/* What every store is told about a load. */
typedef struct srl_load {
    const char *label;
    const srl_layout *layout;
    const srl_format *format;
    const srl_schema *table; /* The table as it was last read, or NULL if it never was. */
    bool has_raw_rows;       /* Some rows were appended raw, so their values are unchecked. */

    /* Reports a warning to the host as an event of this load, and takes the error over. */
    void (*warn)(const struct srl_load *load, srload_error *warning);

    /*
     * Records in the spool that rows are about to leave. A driver must call it before it sends rows
     * other than through make_body. If it returns false, the driver must send nothing, and its
     * verdict is ignored.
     */
    bool (*before_send)(const struct srl_load *load);

    /*
     * Makes a request body from `plain`, compressed if the user asked for that and there is room.
     * The body is valid until the next call, and calls before_send when it is first read.
     */
    srl_source *(*make_body)(const struct srl_load *load, srl_source *plain, srl_compression *used);
} srl_load;

/* A load for a store that commits all of it under its label, or none of it. */
typedef struct srl_whole_load {
    srl_load base;
    srl_source *body; /* All the rows, ready to be sent. */
    srl_compression compression;
    uint64_t row_count;
    unsigned traits;    /* The SRL_ROW_ bits of all its rows together. */
    int64_t trials_max; /* The most trial loads that the driver may make to find bad rows. */

    /* The uncompressed body. After a rewind, next_row gives each row and its index in the batch. */
    srl_source *rows;
    bool (*next_row)(srl_source *rows, srl_span *row, uint64_t *index);
} srl_whole_load;

/* One encoded row, which stays in its batch's memory. */
typedef struct srl_row_ref {
    const char *data; /* The size leaves out the format's row_end. */
    uint32_t size;
    uint32_t index; /* The row's place in its batch, which is the same in every attempt. */
} srl_row_ref;

typedef struct srl_row_list {
    srl_row_ref *items;
    size_t count;
} srl_row_list;

static inline srl_span srl_row_text(const srl_row_ref *row)
{
    return (srl_span){row->data, row->size};
}

/*
 * A load for a store that answers row by row. The rows' states last from one attempt to the next.
 */
typedef struct srl_row_load {
    srl_load base;
    srl_row_list pending;   /* The rows not yet written, in order. The driver may rearrange them. */
    srl_row_entry *entries; /* Drivers use the three functions below. */

    /* No attempt that may have written a pending row began before this time of srl_now_ms(). */
    int64_t first_sent_ms;

    /* Sets aside a row that the driver cannot send, and takes the reason over. */
    void (*reject)(const struct srl_row_load *load, uint64_t index, srload_error *reason);
} srl_row_load;

static inline srl_row_state srl_row_state_of(const srl_row_load *load, const srl_row_ref *row)
{
    return (srl_row_state)load->entries[row->index].state;
}

static inline void srl_mark_row(const srl_row_load *load, const srl_row_ref *row,
                                srl_row_state state)
{
    load->entries[row->index].state = (uint8_t)state;
}

static inline void srl_mark_rows(const srl_row_load *load, srl_row_list rows, srl_row_state state)
{
    for (size_t i = 0; i < rows.count; i++) {
        srl_mark_row(load, &rows.items[i], state);
    }
}

#endif

/*
 * The JSON reader turns an object into one value for each field of a layout. It does not check the
 * values; the encoder does that. A reader belongs to one thread at a time and needs no lock. Its
 * buffers are reused, so a row normally allocates nothing.
 */
#ifndef SRL_JSON_ROW_H
#define SRL_JSON_ROW_H

#include "input/cdc/envelope.h"
#include "input/json_fast_path.h"
#include "row/layout.h"
#include "value/json_value.h"

/* It holds the last row that was read. The values point into that row's text, or into `strings`. */
typedef struct srl_json_row {
    const srl_layout *layout;
    srload_value *values;
    bool is_delete;
    srl_buf strings;
    srl_buf dropped; /* A list of srl_span: the names that ignore_unknown_fields has skipped. */
    srl_buf others;  /* A list of srl_other_field: those that go to the store without a column. */
    srl_json_prediction *predictions;
    unsigned pause_rows; /* This many more rows go without a try of format/fast_object.h. */

    bool has_op;
    bool has_unknown; /* The row has a field for which the layout has no column. */
    srl_envelope_names unknown_names, column_names;
} srl_json_row;

/* The reader starts zeroed, and must be freed even after a failure. */
srload_status srl_json_row_init(srl_json_row *row, const srl_layout *layout, srload_error **err);
void srl_json_row_free(srl_json_row *row);

srload_status srl_json_row_read(srl_json_row *row, srl_span object, srload_error **err);

/*
 * Empties `strings`, and points the object at a copy there that suits the fast path. Returns false
 * for an object that is too large for that, and without memory.
 */
bool srl_json_row_pad(srl_json_row *row, srl_span *object);

/* Measures the buffers that grow with the rows. */
size_t srl_json_row_bytes(const srl_json_row *row);

/* The rest is shared with the other readers of named fields. */

/* Forgets the last row, which leaves every value absent. */
static inline void srl_json_row_clear(srl_json_row *row)
{
    for (size_t i = 0; i < row->layout->count; i++) {
        row->values[i] = srload_absent();
    }
    row->is_delete = row->has_op = row->has_unknown = false;
    row->unknown_names = 0;
    srl_buf_reset(&row->others);
    srl_buf_reset(&row->dropped);
}

/* Records a name that has no column. Returns true if the row must be refused for it. */
bool srl_json_row_record_unknown(srl_json_row *row, srl_span name);

/* Whether the row may be another tool's message, which the slower srl_outline_check() decides. */
static inline bool srl_json_row_may_be_envelope(const srl_json_row *row, bool has_column)
{
    return row->has_unknown &&
           ((!has_column && row->others.size == 0) ||
            srl_may_be_envelope(row->unknown_names | row->column_names, row->unknown_names));
}

static inline srl_outline srl_json_row_outline(const srl_json_row *row)
{
    const srl_layout *layout = row->layout;
    return (srl_outline){.layout = layout,
                         .keeps_unknown = layout->schema.takes_other_fields &&
                                          !layout->options.ignore_unknown_fields};
}

/* Keeps a field that has no column if the store takes such fields, and otherwise refuses it. */
srload_status srl_json_row_add_other(srl_json_row *row, srl_span name, srload_value value,
                                     srload_error **err);

/* Refuses a name that has no column, with the reason and what the user can do about it. */
srload_status srl_refuse_unknown_field(const srl_layout *layout, srl_span name, srload_error **err);

#endif

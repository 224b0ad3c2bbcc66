/* Rows as a caller gives them, on their way to the filling batch. */
#ifndef SRL_APPEND_H
#define SRL_APPEND_H

#include "api/sink.h"

/* A Debezium event, and how far it has got: a wait for room may come between its two rows. */
typedef struct srl_given_change {
    srl_span key, event;
    bool has_deleted_old_key;
} srl_given_change;

typedef struct srl_given_row {
    enum {
        SRL_GIVEN_VALUES,
        SRL_GIVEN_NAMED,
        SRL_GIVEN_JSON,
        SRL_GIVEN_RAW
    } form;
    const void *data;
    size_t size; /* Of values or of bytes. */
    bool is_delete;
    srl_shape *matched; /* Whose fields the values were matched to by name; or NULL. */
    const char *const *names;
    srl_given_change *change; /* In place of all the above. */
} srl_given_row;

#define srl_fail_without_columns(layout, err)                                                      \
    srl_bad_argument(                                                                              \
        err, "%s",                                                                                 \
        (layout)->schema.takes_other_fields                                                        \
            ? "the sink knows no columns, so it takes only rows with names; set schema or columns" \
            : "with schema=none and no columns, the sink takes only raw rows")

/* All with the lock. */

/* The shape in which to look for a name: it has the columns that the table has gained. */
static inline srl_shape *srl_sink_widest_shape(const srload_sink *sink)
{
    return sink->shapes.wide != NULL ? sink->shapes.wide : sink->shapes.current;
}

/* The names that a shape's reader has listed as dropped from the last row. */
static inline srl_field_names srl_names_dropped_by(const srl_shape *shape)
{
    const srl_buf *list = &shape->json_row.dropped;
    return (srl_field_names){(const srl_span *)list->data, list->size / sizeof(srl_span)};
}

/* Lets go of the lock while it waits for room, or for a check of the table. */
srload_status srl_sink_append(srload_sink *sink, const srl_given_row *given, srload_error **err);

/* One try. SRLOAD_ERR_FULL and SRLOAD_ERR_TIMEOUT ask for a wait, and then another. */
srload_status srl_sink_try_change(srload_sink *sink, srl_given_change *given, srload_error **err);

/* For values that were matched to the fields of that shape. */
srload_status srl_sink_encode_matched(srload_sink *sink, srl_shape *matched,
                                      const srload_value *values, bool is_delete, srl_row *row,
                                      srload_error **err);

/* Whether the sink takes rows at all. */
srload_status srl_sink_check_accepting(srload_sink *sink, srload_error **err);
void srl_sink_count_refusal(srload_sink *sink);

#endif

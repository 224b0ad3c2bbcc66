/*
 * A shape is one tool's way to wrap changes in a message. It only unwraps them: it says what each
 * change does, and where its rows are. Keys, conversions and checks are the same for all shapes,
 * and lie in change.c and value.c.
 *
 * To add one, give the names that identify it a role in members.h, and list it in event.c.
 */
#ifndef SRL_CDC_SHAPE_H
#define SRL_CDC_SHAPE_H

#include "base/text/text.h"
#include "input/cdc/event.h"

struct srl_cdc_shape {
    const char *description;

    /* It must rest on several members, so that no flattened row is taken for this shape. */
    bool (*matches)(const srl_cdc_members *top);

    /*
     * Fills the event's `action`, `row` and `earlier` from its `top`. They start empty.
     * It is NULL for a shape that changes nothing.
     */
    srload_status (*unwrap)(srl_cdc_event *event, const srl_layout *layout, srload_error **err);

    /* Where a message may have several changes, this does the same from the event's `rest` alone.
     */
    srload_status (*unwrap_next)(srl_cdc_event *event, const srl_layout *layout,
                                 srload_error **err);

    bool mixes_tables; /* Its topics may have several tables, named in `database` and `table`. */
};

extern const srl_cdc_shape srl_cdc_debezium, srl_cdc_debezium_notice, srl_cdc_flat;
extern const srl_cdc_shape srl_cdc_canal, srl_cdc_maxwell, srl_cdc_maxwell_ddl, srl_cdc_mongodb;

/* If a tombstone's key, as srl_cdc_key_read() left it, is MongoDB's, this makes its _id the row. */
srload_status srl_cdc_mongodb_read_key(srl_cdc_event *key, const srl_layout *layout,
                                       srload_error **err);

#define srl_cdc_refuse_event(err, ...) srl_refuse(err, "bad_event", __VA_ARGS__)

srload_status srl_cdc_refuse_truncate(srload_error **err);

/* Returns the event's own encodings, one for each field and all unknown, or NULL without memory. */
srl_cdc_encoding *srl_cdc_event_encodings(srl_cdc_event *event, const srl_layout *layout);

/* These four take NULL for a member that is not there. */

static inline bool srl_cdc_is_kind(const srl_json_token *token, srl_json_kind kind)
{
    return token != NULL && token->kind == kind;
}

/* Compares a token's text byte for byte, since none of the tools writes needless escapes. */
static inline bool srl_cdc_has_text(const srl_json_token *token, const char *json)
{
    return token != NULL && srl_span_equals(token->text, srl_span_of(json));
}

/* The list ends with NULL. */
static inline bool srl_cdc_has_any_text(const srl_json_token *token, const char *const *list)
{
    while (*list != NULL && !srl_cdc_has_text(token, *list)) {
        list++;
    }
    return *list != NULL;
}

/* Whether the table has a column for a member that `by_role` gave. */
static inline bool srl_cdc_is_column(const srl_json_token *token)
{
    return token != NULL && ((const srl_cdc_member *)token)->field_index != SIZE_MAX;
}

/* Only a flattened row has __deleted or __op. */
static inline bool srl_cdc_is_marked(const srl_cdc_members *top)
{
    return top->by_role[SRL_ROLE_DELETED_MARKER] != NULL ||
           top->by_role[SRL_ROLE_OP_MARKER] != NULL;
}

/* Pairs some members with the encodings that the message's schema, if any, names for that part. */
static inline srl_cdc_image srl_cdc_image_of(const srl_cdc_event *event, const srl_layout *layout,
                                             srl_cdc_members *members, srl_cdc_part part)
{
    return (srl_cdc_image){
        members, event->has_schema ? &event->schema.encodings[part * layout->count] : NULL,
        .zone = layout->cdc_zone};
}

#endif

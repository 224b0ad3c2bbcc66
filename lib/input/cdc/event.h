/*
 * Finds the operation and the rows in a message. It takes off Kafka Connect's wrapper, and leaves
 * the rest to the message's shape (shape.h). It does not convert any value.
 */
#ifndef SRL_CDC_EVENT_H
#define SRL_CDC_EVENT_H

#include "input/cdc/document.h"
#include "input/cdc/members.h"
#include "input/cdc/mysql_types.h"

typedef enum srl_cdc_action {
    SRL_CDC_SKIP,
    SRL_CDC_TOMBSTONE,
    SRL_CDC_UPSERT,
    SRL_CDC_DELETE,
} srl_cdc_action;

/* An image is one row within an event, such as its "before" or its "after". */
typedef struct srl_cdc_image {
    srl_cdc_members *members;      /* It is NULL where there is no such row. */
    const srl_cdc_encoding *named; /* The encodings that the schema names, or NULL. */
    const srl_zone *zone;  /* Its TIMESTAMPs are wall clocks in this zone, if that is known. */
    bool has_only_changes; /* It is an earlier row, without the fields that stayed the same. */
    bool lacks_only_nulls; /* A field that it lacks has no value at the source either. */
} srl_cdc_image;

typedef struct srl_cdc_shape srl_cdc_shape;

/* The changes of a message that follow the one at hand. It points only into the message. */
typedef struct srl_cdc_rest {
    const srl_cdc_shape *shape; /* It is NULL if none follows. */
    srl_cdc_action action;
    bool has_earlier_rows;
    srl_json_reader rows, earlier_rows;
    srl_span types;
} srl_cdc_rest;

/* It starts zeroed and is reused. It points into the text that it last read. */
typedef struct srl_cdc_event {
    srl_cdc_action action;
    const srl_cdc_shape *shape; /* A tombstone has none. */
    bool is_wrapped, has_schema;
    bool is_unmarked;      /* Only a tombstone would tell of this row's delete. */
    srl_cdc_image row;     /* The row to upsert, or whose key to delete. */
    srl_cdc_image earlier; /* The row that an update replaces. */
    srl_cdc_rest rest;

    srl_span key; /* The message's Kafka key, which may be empty. */
    srl_cdc_schema schema;
    srl_cdc_mysql_types mysql_types;
    srl_cdc_members top, before, after;
    srl_cdc_document documents[2]; /* From MongoDB, `before` and `after` point into these. */

    /* A shape may keep a row here that it had to spell anew, and the encodings of its fields. */
    srl_buf rewritten;
    srl_cdc_encoding *encodings;
} srl_cdc_event;

/* Reads a message, and its first change if it has any. */
srload_status srl_cdc_event_read(srl_cdc_event *event, const srl_layout *layout, srl_span key,
                                 srl_span text, srload_error **err);

/* Reads the first change of `rest`, which another event may have left. */
srload_status srl_cdc_event_read_next(srl_cdc_event *event, const srl_layout *layout,
                                      const srl_cdc_rest *rest, srload_error **err);

/* Reads a message's key as a delete. A key that is no JSON object gives a tombstone. */
srload_status srl_cdc_key_read(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                               srload_error **err);

size_t srl_cdc_event_bytes(const srl_cdc_event *event);
void srl_cdc_event_free(srl_cdc_event *event);

#endif

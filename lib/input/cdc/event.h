/*
 * Finds the operation and the rows in a message. It takes off Kafka Connect's wrapper, and leaves
 * the rest to the message's shape (shape.h). It does not convert any value.
 */
#ifndef SRL_CDC_EVENT_H
#define SRL_CDC_EVENT_H

#include "input/cdc/encoding.h"
#include "input/cdc/members.h"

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
} srl_cdc_image;

typedef struct srl_cdc_shape srl_cdc_shape;

/* It starts zeroed and is reused. It points into the text that it last read. */
typedef struct srl_cdc_event {
    srl_cdc_action action;
    const srl_cdc_shape *shape; /* A tombstone has none. */
    bool is_wrapped, has_schema;
    bool is_unmarked;      /* Only a tombstone would tell of this row's delete. */
    srl_cdc_image row;     /* The row to upsert, or whose key to delete. */
    srl_cdc_image earlier; /* The row that an update replaces. */

    srl_span key; /* The message's Kafka key, which may be empty. */
    srl_cdc_schema schema;
    srl_cdc_members top, before, after;

    /* A shape may keep a row here that it had to spell anew, and the encodings of its fields. */
    srl_buf rewritten;
    srl_cdc_encoding *encodings;
} srl_cdc_event;

srload_status srl_cdc_event_read(srl_cdc_event *event, const srl_layout *layout, srl_span key,
                                 srl_span text, srload_error **err);

/* Reads a message's key as a delete. A key that is no JSON object gives a tombstone. */
srload_status srl_cdc_key_read(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                               srload_error **err);

size_t srl_cdc_event_bytes(const srl_cdc_event *event);
void srl_cdc_event_free(srl_cdc_event *event);

#endif

/* What a Kafka message from Debezium asks for, whatever its shape. */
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

/* A row within an event. */
typedef struct srl_cdc_image {
    srl_cdc_members *members;      /* NULL where there is no such row. */
    const srl_cdc_encoding *named; /* By the event's schema, for each field; or NULL. */
} srl_cdc_image;

/* Starts zeroed, and is reused. It points into the text that it last read. */
typedef struct srl_cdc_event {
    srl_cdc_action action;
    bool is_wrapped, is_envelope;
    srl_cdc_image row;     /* To upsert, or whose key to delete. */
    srl_cdc_image earlier; /* What an update replaces. */

    srl_cdc_schema schema;
    srl_cdc_members top, before, after;
} srl_cdc_event;

srload_status srl_cdc_event_read(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                                 srload_error **err);

/* A message's key, as a delete. Where it is no JSON object, the result is a tombstone. */
srload_status srl_cdc_key_read(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                               srload_error **err);

void srl_cdc_event_free(srl_cdc_event *event);

#endif

#include "input/cdc/event.h"

#include "base/alloc.h"
#include "input/cdc/shape.h"
#include "input/cdc/source_table.h"

/* The first that matches decides. An object that matches none is a flattened row. */
static const srl_cdc_shape *const shapes[] = {
    &srl_cdc_mongodb, &srl_cdc_debezium, &srl_cdc_debezium_notice,
    &srl_cdc_canal,   &srl_cdc_maxwell,  &srl_cdc_maxwell_ddl,
};

static bool skip_prefix(srl_span *text, srl_span start)
{
    bool is_there = text->size >= start.size && memcmp(text->data, start.data, start.size) == 0;
    *text = is_there ? (srl_span){text->data + start.size, text->size - start.size} : *text;
    return is_there;
}

/* A schema is most of an event and rarely changes, so one that is known is skipped unread. */
static bool read_behind_known_schema(srl_cdc_event *event, const srl_layout *layout, srl_span text)
{
    return event->schema.text.size > 0 && skip_prefix(&text, srl_span_of("{\"schema\":")) &&
           skip_prefix(&text, srl_buf_span(&event->schema.text)) &&
           skip_prefix(&text, srl_span_of(",\"payload\":")) && text.size > 0 &&
           text.data[--text.size] == '}' &&
           srl_cdc_members_read(&event->top, layout, text, NULL) == SRLOAD_OK;
}

static srload_status read_top(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                              srload_error **err)
{
    if (text.size == 0 || srl_span_equals(text, srl_span_of("null"))) {
        event->action = SRL_CDC_TOMBSTONE;
        return SRLOAD_OK;
    }
    if (text.data[0] != '{') {
        return srl_cdc_refuse_event(err, "an event is a JSON object, and this starts \"%s\"",
                                    srl_excerpt_of(text).text);
    }
    if (read_behind_known_schema(event, layout, text)) {
        event->is_wrapped = event->has_schema = true;
        return SRLOAD_OK;
    }
    return srl_cdc_members_read(&event->top, layout, text, err);
}

/* A payload has its schema beside it, or stands alone without being a column. */
static bool is_wrapper(const srl_cdc_members *top)
{
    const srl_json_token *payload = top->by_role[SRL_ROLE_PAYLOAD];
    return payload != NULL &&
           (top->by_role[SRL_ROLE_SCHEMA] != NULL ? top->count == 2
                                                  : top->count == 1 && !srl_cdc_is_column(payload));
}

/* Leaves the members of the innermost payload in `top`, unless it is a tombstone. */
static srload_status open_message(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                                  srload_error **err)
{
    event->action = SRL_CDC_SKIP;
    event->shape = event->rest.shape = NULL;
    event->is_wrapped = event->has_schema = event->is_unmarked = false;
    event->row = event->earlier = (srl_cdc_image){0};
    SRL_TRY(read_top(event, layout, srl_span_trim(srl_span_without_bom(text)), err));

    const srl_json_token *const *has = event->top.by_role;
    while (event->action != SRL_CDC_TOMBSTONE && is_wrapper(&event->top)) {
        event->is_wrapped = true;
        if (has[SRL_ROLE_SCHEMA] != NULL) {
            event->has_schema = true;
            SRL_TRY(srl_cdc_schema_read(&event->schema, layout, has[SRL_ROLE_SCHEMA]->text, err));
        }
        SRL_TRY(read_top(event, layout, has[SRL_ROLE_PAYLOAD]->text, err));
    }
    return SRLOAD_OK;
}

static const srl_cdc_shape *find_shape(const srl_cdc_members *top)
{
    for (size_t i = 0; top->may_have_shape && i < SRL_COUNT(shapes); i++) {
        if (shapes[i]->matches(top)) {
            return shapes[i];
        }
    }
    return &srl_cdc_flat;
}

srload_status srl_cdc_event_read(srl_cdc_event *event, const srl_layout *layout, srl_span key,
                                 srl_span text, srload_error **err)
{
    SRL_TRY(open_message(event, layout, text, err));
    if (event->action == SRL_CDC_TOMBSTONE) {
        return SRLOAD_OK;
    }
    if (event->top.repeats_role) {
        return srl_cdc_refuse_event(err, "a member that tells its meaning is there twice");
    }
    event->key = key;
    event->shape = find_shape(&event->top);
    bool is_skipped = event->shape->unwrap == NULL;
    if (event->shape->mixes_tables) {
        SRL_TRY(srl_cdc_is_unlisted(layout, &event->top, &event->rewritten, &is_skipped, err));
    }
    return is_skipped ? SRLOAD_OK : event->shape->unwrap(event, layout, err);
}

srload_status srl_cdc_event_read_next(srl_cdc_event *event, const srl_layout *layout,
                                      const srl_cdc_rest *rest, srload_error **err)
{
    event->rest = *rest;
    event->shape = rest->shape;
    event->is_unmarked = false;
    event->row = event->earlier = (srl_cdc_image){0};
    return event->shape->unwrap_next(event, layout, err);
}

srload_status srl_cdc_refuse_truncate(srload_error **err)
{
    return srl_refuse(err, "truncate",
                      "the source table was truncated, which no load can express; flush, "
                      "truncate this table too, and go on");
}

srload_status srl_cdc_key_read(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                               srload_error **err)
{
    srload_status status = open_message(event, layout, text, NULL);
    if (status == SRLOAD_OK && event->action != SRL_CDC_TOMBSTONE) {
        event->action = SRL_CDC_DELETE;
        event->row = srl_cdc_image_of(event, layout, &event->top, SRL_CDC_FLAT);
    } else {
        event->action = SRL_CDC_TOMBSTONE;
    }
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
}

srl_cdc_encoding *srl_cdc_event_encodings(srl_cdc_event *event, const srl_layout *layout)
{
    if (event->encodings == NULL) {
        event->encodings = srl_alloc(layout->count, sizeof *event->encodings);
    } else {
        memset(event->encodings, 0, layout->count * sizeof *event->encodings);
    }
    return event->encodings;
}

size_t srl_cdc_event_bytes(const srl_cdc_event *event)
{
    return event->schema.text.capacity + event->rewritten.capacity +
           event->mysql_types.text.capacity + event->mysql_types.unescaped.capacity +
           srl_cdc_members_bytes(&event->top) + srl_cdc_members_bytes(&event->before) +
           srl_cdc_members_bytes(&event->after) + srl_cdc_document_bytes(&event->documents[0]) +
           srl_cdc_document_bytes(&event->documents[1]);
}

void srl_cdc_event_free(srl_cdc_event *event)
{
    srl_cdc_schema_free(&event->schema);
    srl_cdc_mysql_types_free(&event->mysql_types);
    srl_buf_free(&event->rewritten);
    srl_free(event->encodings);
    srl_cdc_members_free(&event->top);
    srl_cdc_members_free(&event->before);
    srl_cdc_members_free(&event->after);
    srl_cdc_document_free(&event->documents[0]);
    srl_cdc_document_free(&event->documents[1]);
}

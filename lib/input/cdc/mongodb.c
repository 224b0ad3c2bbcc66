/*
 * The envelope of Debezium's connector for MongoDB. Its documents are strings of extended JSON, and
 * a delete names its document only in the message's key.
 */
#include "input/cdc/shape.h"

#define ID_NAME "_id"

/* The tests for objects come first, so that a relational event does not pay for the search. */
static bool is_envelope(const srl_cdc_members *top)
{
    const srl_json_token *const *has = top->by_role;
    if (srl_cdc_is_kind(has[SRL_ROLE_AFTER], SRL_JSON_OBJECT) ||
        srl_cdc_is_kind(has[SRL_ROLE_BEFORE], SRL_JSON_OBJECT) ||
        !srl_cdc_is_kind(has[SRL_ROLE_OP], SRL_JSON_STRING) ||
        !srl_cdc_is_kind(has[SRL_ROLE_SOURCE], SRL_JSON_OBJECT)) {
        return false;
    }
    srl_json_token connector = srl_json_find(has[SRL_ROLE_SOURCE]->text, "connector");
    return srl_cdc_has_text(&connector, "\"mongodb\"");
}

static bool has_id_in_key(const srl_layout *layout)
{
    size_t index;
    return srl_index_find(&layout->index, srl_span_of(ID_NAME), &index) &&
           layout->fields[index].is_key;
}

static bool has_several_keys(const srl_layout *layout)
{
    size_t count = 0;
    for (size_t i = 0; i < layout->count; i++) {
        count += layout->fields[i].is_key;
    }
    return count > 1;
}

/* Returns the emptied buffer for that part's extended JSON. */
static srl_buf *start_document(srl_cdc_event *event, srl_cdc_part part)
{
    srl_buf *text = &event->documents[part == SRL_CDC_AFTER].extended;
    srl_buf_reset(text);
    return text;
}

static srload_status finish_document(srl_cdc_event *event, const srl_layout *layout,
                                     srl_cdc_part part, srl_cdc_image *image, srload_error **err)
{
    bool is_after = part == SRL_CDC_AFTER;
    srl_cdc_document *document = &event->documents[is_after];
    SRL_TRY(srl_cdc_document_rewrite(document, layout, !is_after, err));
    *image = (srl_cdc_image){.members = is_after ? &event->after : &event->before,
                             .named = document->encodings,
                             .lacks_only_nulls = true};
    return srl_cdc_members_read(image->members, layout, srl_buf_span(&document->plain), err);
}

static srload_status read_document(srl_cdc_event *event, const srl_layout *layout,
                                   srl_cdc_part part, srl_cdc_image *image, srload_error **err)
{
    srl_json_put_bare(start_document(event, part),
                      event->top.by_role[part == SRL_CDC_AFTER ? SRL_ROLE_AFTER : SRL_ROLE_BEFORE]);
    return finish_document(event, layout, part, image, err);
}

/* The key is {"id": TEXT}, where the text is the extended JSON of the document's _id. */
static srload_status read_id(srl_cdc_event *event, const srl_layout *layout, srl_span key,
                             srl_cdc_image *image, srload_error **err)
{
    srl_json_token payload = srl_json_find(key, "payload");
    srl_json_token id = srl_json_find(payload.kind == SRL_JSON_OBJECT ? payload.text : key, "id");
    srload_status status = SRLOAD_ERR_ROW;
    if (id.kind == SRL_JSON_STRING) {
        srl_buf *text = start_document(event, SRL_CDC_BEFORE);
        srl_buf_put_text(text, "{\"" ID_NAME "\":");
        srl_json_put_bare(text, &id);
        srl_buf_put_char(text, '}');
        status = finish_document(event, layout, SRL_CDC_BEFORE, image, NULL);
    }
    if (status == SRLOAD_ERR_NOMEM) {
        return srl_fail_nomem(err);
    }
    return status == SRLOAD_OK && image->members->count == 1
               ? SRLOAD_OK
               : srl_refuse(err, "missing_key",
                            "a delete from MongoDB names its document only in the message's key; "
                            "give that key with the event, as JsonConverter writes it: "
                            "{\"id\": \"...\"}");
}

static srload_status refuse_without_pre_image(srload_error **err)
{
    return srl_refuse(err, "missing_key",
                      "the table's key has more columns than " ID_NAME ", and the event lacks "
                      "their old values; set "
                      "capture.mode=change_streams_update_full_with_pre_image");
}

static srload_status read_update(srl_cdc_event *event, const srl_layout *layout, srload_error **err)
{
    if (!srl_cdc_is_kind(event->top.by_role[SRL_ROLE_AFTER], SRL_JSON_STRING)) {
        return srl_refuse(err, "unavailable_value",
                          "the update lacks the whole document; set the connector's "
                          "capture.mode=change_streams_update_full, and for documents that are "
                          "deleted before it looks, capture.mode.full.update.type=post_image");
    }
    /* MongoDB never changes an _id, but any other column of the key may have moved. */
    if (has_several_keys(layout)) {
        SRL_TRY(srl_cdc_is_kind(event->top.by_role[SRL_ROLE_BEFORE], SRL_JSON_STRING)
                    ? read_document(event, layout, SRL_CDC_BEFORE, &event->earlier, err)
                    : refuse_without_pre_image(err));
    }
    return read_document(event, layout, SRL_CDC_AFTER, &event->row, err);
}

static srload_status read_delete(srl_cdc_event *event, const srl_layout *layout, srload_error **err)
{
    if (srl_cdc_is_kind(event->top.by_role[SRL_ROLE_BEFORE], SRL_JSON_STRING)) {
        return read_document(event, layout, SRL_CDC_BEFORE, &event->row, err);
    }
    return has_several_keys(layout) ? refuse_without_pre_image(err)
                                    : read_id(event, layout, event->key, &event->row, err);
}

static srload_status read_envelope(srl_cdc_event *event, const srl_layout *layout,
                                   srload_error **err)
{
    const srl_json_token *op = event->top.by_role[SRL_ROLE_OP];
    if (!has_id_in_key(layout)) {
        return srl_refuse(err, "missing_key",
                          "MongoDB tells documents apart by " ID_NAME
                          ", so the table's key needs a column of that name");
    }
    if (srl_cdc_has_text(op, "\"d\"")) {
        event->action = SRL_CDC_DELETE;
        return read_delete(event, layout, err);
    }
    event->action = SRL_CDC_UPSERT;
    if (srl_cdc_has_text(op, "\"u\"")) {
        return read_update(event, layout, err);
    }
    if (!srl_cdc_has_text(op, "\"c\"") && !srl_cdc_has_text(op, "\"r\"")) {
        return srl_cdc_refuse_event(err, "%s is no operation of MongoDB",
                                    srl_excerpt_of(op->text).text);
    }
    return srl_cdc_is_kind(event->top.by_role[SRL_ROLE_AFTER], SRL_JSON_STRING)
               ? read_document(event, layout, SRL_CDC_AFTER, &event->row, err)
               : srl_cdc_refuse_event(err, "its operation needs a document in \"after\"");
}

const srl_cdc_shape srl_cdc_mongodb = {.description = "a Debezium event from MongoDB",
                                       .matches = is_envelope,
                                       .unwrap = read_envelope};

srload_status srl_cdc_mongodb_read_key(srl_cdc_event *key, const srl_layout *layout,
                                       srload_error **err)
{
    if (key->action != SRL_CDC_DELETE || !has_id_in_key(layout) || has_several_keys(layout)) {
        return SRLOAD_OK;
    }
    for (size_t i = 0; i < key->top.count; i++) {
        size_t index = key->top.items[i].field_index;
        if (index != SIZE_MAX && layout->fields[index].is_key) {
            return SRLOAD_OK;
        }
    }
    srl_cdc_image row;
    srload_status status = read_id(key, layout, key->top.text, &row, NULL);
    key->row = status == SRLOAD_OK ? row : key->row;
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
}

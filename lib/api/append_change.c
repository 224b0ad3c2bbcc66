/* The calls that take a Debezium event, which comes to no row, one, or two. */
#include "api/append.h"
#include "base/alloc.h"

/* Lists the fields of an upsert that have no column, and asks whether they may be dropped. */
static srload_status admit_fields(srload_sink *sink, srl_shape *shape, srload_error **err)
{
    const srl_cdc_members *row = shape->change.event.row.members;
    srl_buf *dropped = &shape->json_row.dropped;
    srl_buf_reset(dropped);
    for (size_t i = 0; shape->change.action == SRL_CDC_UPSERT && i < row->count; i++) {
        const srl_cdc_member *member = &row->items[i];
        if (member->field_index == SIZE_MAX && member->role < SRL_ROLE_DELETED_MARKER) {
            srl_span name = srl_buf_span(&member->name);
            srl_buf_put(dropped, &name, sizeof name);
        }
    }
    if (dropped->failed) {
        return srl_fail_nomem(err);
    }
    return dropped->size > 0 ? srl_dropped_admit(sink, srl_names_dropped_by(shape), err)
                             : SRLOAD_OK;
}

static srload_status add(srload_sink *sink, srl_shape *shape, const srload_value *values,
                         bool is_delete, srload_error **err)
{
    srl_row row;
    SRL_TRY(srl_sink_encode_matched(sink, shape, values, is_delete, &row, err));
    return srl_sink_add_row(sink, &row, err);
}

/* The new row is tried first, so that its refusal does not cost the old one. */
static srload_status delete_old_key(srload_sink *sink, srl_shape *shape, srload_error **err)
{
    srl_row tried;
    SRL_TRY(srl_sink_encode_matched(sink, shape, shape->change.values, false, &tried, err));
    return add(sink, shape, shape->change.old_key, true, err);
}

srload_status srl_sink_try_change(srload_sink *sink, srl_given_change *given, srload_error **err)
{
    srl_shape *shape = srl_sink_widest_shape(sink);
    srl_cdc_change *change = &shape->change;
    if (given->event.size > SRL_ROW_MAX_BYTES || given->key.size > SRL_ROW_MAX_BYTES) {
        return srl_refuse(err, "row_too_large", "an event may have %zu bytes", SRL_ROW_MAX_BYTES);
    }
    SRL_TRY(srl_cdc_change_read(change, given->key, given->event, err));
    if (change->action == SRL_CDC_SKIP || change->action == SRL_CDC_TOMBSTONE) {
        sink->reporter.counters.tombstones_skipped += change->action == SRL_CDC_TOMBSTONE;
        return SRLOAD_OK;
    }
    SRL_TRY(admit_fields(sink, shape, err));
    if (change->moves_key && !given->has_deleted_old_key) {
        SRL_TRY(delete_old_key(sink, shape, err));
        given->has_deleted_old_key = true;
    }
    SRL_TRY(add(sink, shape, change->values, change->action == SRL_CDC_DELETE, err));
    if (shape->json_row.dropped.size > 0) {
        srl_dropped_count(sink, srl_names_dropped_by(shape), 1);
    }
    return SRLOAD_OK;
}

static srload_status check_usage(const srload_sink *sink, const srl_given_change *given,
                                 srload_error **err)
{
    const srl_layout *layout = &sink->shapes.current->layout;
    if (given->event.data == NULL || given->key.data == NULL) {
        return srl_bad_argument(err, "the event or its key is NULL");
    }
    if (!layout->options.enable_upsert_delete) {
        return srl_bad_argument(err, "change events need the option enable_upsert_delete");
    }
    if (layout->schema.takes_other_fields && layout->key_count > 0 &&
        layout->count == layout->key_count) {
        return srl_bad_argument(err, "the sink knows only the keys, so change events would lose "
                                     "every other field; set the option columns or schema");
    }
    return layout->key_count > 0
               ? SRLOAD_OK
               : srl_bad_argument(err, "change events need the table's keys; set primary_key");
}

/* Whatever is malformed in an event has one of two causes. */
static void name_cause(srload_error *refusal)
{
    if (srl_error_is(refusal, SRL_ERROR_MALFORMED_INPUT)) {
        srl_error_set_cause(refusal, refusal->column != NULL ? "bad_value" : "bad_event");
    }
}

srload_status srload_sink_append_debezium_record(srload_sink *sink, const char *key,
                                                 size_t key_size, const char *event, size_t size,
                                                 srload_error **err)
{
    srl_given_change change = {.key = {key_size > 0 ? key : "", key_size},
                               .event = {size > 0 ? event : "", size}};
    SRL_TRY(srl_sink_lock(sink, err));
    srload_status status = check_usage(sink, &change, err);
    if (status == SRLOAD_OK) {
        /* A column is widened in the source and the table alike, and a refusal stops a stream. */
        if (srl_shape_set_follows_table(&sink->shapes)) {
            srl_table_cache_check_periodically(&sink->tables);
        }
        status = srl_sink_append(sink, &(srl_given_row){.change = &change}, err);
    }
    srl_monitor_unlock(&sink->monitor);
    if (status == SRLOAD_ERR_ROW && err != NULL) {
        name_cause(*err);
    }
    return status;
}

srload_status srload_sink_append_debezium(srload_sink *sink, const char *event, size_t size,
                                          srload_error **err)
{
    return srload_sink_append_debezium_record(sink, NULL, 0, event, size, err);
}

/* The calls that take a row. */
#include <inttypes.h>

#include "api/append.h"
#include "api/scratch.h"
#include "input/named_row.h"

static srload_status end_encoding(srload_sink *sink, srl_shape *shape, const srload_value *values,
                                  srl_span bytes, bool is_delete, srl_row *row)
{
    *row = (srl_row){shape, bytes, shape->encoder.traits, is_delete, {0}};
    if (srl_buffer_wants_key(sink->buffer, is_delete) &&
        srl_spell_key(&shape->layout, values, &sink->key)) {
        row->key = srl_buf_span(&sink->key);
    }
    return SRLOAD_OK;
}

static srload_status encode(srload_sink *sink, srl_shape *shape, const srload_value *values,
                            bool is_delete, srl_row *row, srload_error **err)
{
    srl_encoder *encoder = &shape->encoder;
    const srl_batch *filling = srl_buffer_filling(sink->buffer);
    size_t room = filling != NULL ? srl_rows_room(&filling->rows) : 0;
    char *place = room > 0 ? srl_rows_end(&filling->rows) : NULL;
    srl_span bytes;
    SRL_TRY(srl_encode_row_at(encoder, place, room, values, is_delete, &bytes, err));
    return end_encoding(sink, shape, values, bytes, is_delete, row);
}

/* Where the table has gained columns. `values` has room for them. */
static srl_shape *choose_shape(srload_sink *sink, const srload_value *values)
{
    if (sink->shapes.current->layout.schema.takes_other_fields) {
        return sink->shapes.wide; /* Its rows may need that one for their other fields. */
    }
    const srl_layout *wide = &sink->shapes.wide->layout;
    bool has_gained_value = false;
    bool may_pad = true;
    for (size_t i = sink->shapes.current->layout.count; i < wide->count; i++) {
        const srl_field *field = &wide->fields[i];
        has_gained_value |= values[i].kind != SRLOAD_KIND_ABSENT;
        may_pad &= field->absent_refusal == NULL &&
                   (!field->refuses_null || field->column->default_kind != SRL_DEFAULT_NONE);
    }
    sink->shapes.pads_rows |= has_gained_value && may_pad;
    return has_gained_value || sink->shapes.pads_rows ? sink->shapes.wide : sink->shapes.current;
}

srload_status srl_sink_encode_matched(srload_sink *sink, srl_shape *matched,
                                      const srload_value *values, bool is_delete, srl_row *row,
                                      srload_error **err)
{
    srl_shape *shape = matched == sink->shapes.wide ? choose_shape(sink, values) : matched;
    return encode(sink, shape, values, is_delete, row, err);
}

static srload_status prepare_values(srload_sink *sink, const srl_given_row *given, srl_row *row,
                                    srload_error **err)
{
    srl_shape *shape = sink->shapes.current;
    const srload_value *values = given->data;
    if (given->matched != NULL) {
        return srl_sink_encode_matched(sink, given->matched, values, given->is_delete, row, err);
    }
    if (given->is_delete && !shape->layout.options.enable_upsert_delete) {
        return srl_bad_argument(err, "a delete needs the option enable_upsert_delete");
    }
    if (given->size != shape->layout.count) {
        return srl_refuse(err, "column_count",
                          "the row has %zu values, but the sink has %zu columns", given->size,
                          shape->layout.count);
    }
    if (sink->shapes.pads_rows) {
        shape = sink->shapes.wide;
        for (size_t i = 0; i < shape->layout.count; i++) {
            shape->json_row.values[i] = i < given->size ? values[i] : srload_absent();
        }
        values = shape->json_row.values;
    }
    return encode(sink, shape, values, given->is_delete, row, err);
}

/* For the row that this shape has just read by its names. */
static srload_status encode_read(srload_sink *sink, srl_shape *shape, srl_row *row,
                                 srload_error **err)
{
    srl_json_row *read = &shape->json_row;
    if (read->is_delete) {
        srl_buf_reset(&read->dropped); /* It has no values to lose. */
    } else if (read->dropped.failed) {
        return srl_fail_nomem(err);
    } else if (read->dropped.size > 0) {
        SRL_TRY(srl_dropped_admit(sink, srl_names_dropped_by(shape), err));
    }
    if (read->others.size == 0 && !read->others.failed && shape->layout.count > 0) {
        return srl_sink_encode_matched(sink, shape, read->values, read->is_delete, row, err);
    }
    SRL_TRY(
        srl_encode_open_row(&shape->encoder, read->values, &read->others, read->is_delete, err));
    return end_encoding(sink, shape, read->values, srl_buf_span(&shape->encoder.row),
                        read->is_delete, row);
}

static srload_status prepare_named(srload_sink *sink, const srl_given_row *given, srl_row *row,
                                   srload_error **err)
{
    srl_shape *shape = srl_sink_widest_shape(sink);
    SRL_TRY(srl_named_row_read(&shape->json_row, given->names, given->data, given->size, err));
    return encode_read(sink, shape, row, err);
}

static srload_status prepare_json(srload_sink *sink, srl_span text, srl_row *row,
                                  srload_error **err)
{
    srl_shape *shape = srl_sink_widest_shape(sink);
    SRL_TRY(srl_json_row_read(&shape->json_row, text, err));
    return encode_read(sink, shape, row, err);
}

static srload_status prepare_raw(srload_sink *sink, srl_span text, srl_row *row, srload_error **err)
{
    srl_shape *shape = sink->shapes.current;
    SRL_TRY(srl_encode_raw(&shape->encoder, text, &text, err));
    *row = (srl_row){.shape = shape, .bytes = text, .traits = shape->encoder.traits};
    if ((shape->layout.options.enable_upsert_delete ||
         sink->store.capabilities.needs_one_row_per_key) &&
        srl_decode_key(&shape->raw_decoder, text, &row->is_delete, &sink->key)) {
        row->key = srl_buf_span(&sink->key);
    }
    return SRLOAD_OK;
}

/* Checks and encodes. The result lives in scratch, or where the batch would put it, until the lock
 * is released. */
static srload_status prepare(srload_sink *sink, const srl_given_row *given, srl_row *row,
                             srload_error **err)
{
    if (given->data == NULL && given->size > 0) {
        return srl_bad_argument(err, "the row is NULL");
    }
    const srl_layout *layout = &sink->shapes.current->layout;
    if (layout->count == 0 && given->form != SRL_GIVEN_RAW && given->matched == NULL &&
        (given->form == SRL_GIVEN_VALUES || !layout->schema.takes_other_fields)) {
        return srl_fail_without_columns(layout, err);
    }
    if (given->form == SRL_GIVEN_VALUES) {
        return prepare_values(sink, given, row, err);
    }
    if (given->form == SRL_GIVEN_NAMED) {
        return prepare_named(sink, given, row, err);
    }
    srl_span text = {given->data != NULL ? given->data : "", given->size};
    if (text.size > sink->shapes.current->format.row_max_bytes) {
        return srl_refuse_large_row(&sink->shapes.current->format, err);
    }
    return (given->form == SRL_GIVEN_RAW ? prepare_raw : prepare_json)(sink, text, row, err);
}

srload_status srl_sink_check_accepting(srload_sink *sink, srload_error **err)
{
    if (sink->delivery.phase != SRL_OPEN) {
        return srl_fail_closed(err);
    }
    if (!srl_delivery_is_halted(&sink->delivery)) {
        return SRLOAD_OK;
    }
    srload_status status = srl_event_queue_show_failures(&sink->reporter.events, err);
    srl_error_prefix(err, "the sink takes no row until you acknowledge (on_failure=stop)");
    return status;
}

static srload_status try_append(srload_sink *sink, const srl_given_row *given, srload_error **err)
{
    srl_row row;
    SRL_TRY(srl_sink_check_accepting(sink, err));
    if (given->change != NULL) {
        return srl_sink_try_change(sink, given->change, err);
    }
    SRL_TRY(prepare(sink, given, &row, err));
    SRL_TRY(srl_sink_add_row(sink, &row, err));
    if (given->form == SRL_GIVEN_NAMED || given->form == SRL_GIVEN_JSON) {
        srl_field_names dropped = srl_names_dropped_by(srl_sink_widest_shape(sink));
        if (dropped.count > 0) {
            srl_dropped_count(sink, dropped, 1);
        }
    }
    return SRLOAD_OK;
}

/* Waiting lets other threads use the scratch, so the row is prepared anew after each wait. */
SRL_RARE static srload_status wait_and_append(srload_sink *sink, const srl_given_row *given,
                                              srload_error **problem)
{
    srl_budget *budget = sink->pool_client.budget;
    int64_t deadline_ms = srl_deadline_after(sink->options.append_timeout_ms);
    srl_scratch_release(sink);
    for (bool has_time = true;;) {
        uint64_t seen = srl_budget_changes(budget);
        srl_error_replace(problem, NULL);
        srload_status status = try_append(sink, given, problem);
        if (status == SRLOAD_ERR_TIMEOUT) {
            status = srl_dropped_wait(sink, deadline_ms, problem);
            if (status != SRLOAD_OK) {
                return srl_error_is_nomem(*problem) ? SRLOAD_ERR_NOMEM : status;
            }
            continue;
        }
        if (status != SRLOAD_ERR_FULL) {
            return status;
        }
        srl_scratch_release(sink);
        srl_backlog_make_room(&sink->delivery);
        if (!has_time) {
            break;
        }
        /* Nobody announces that a disk has room again. */
        int64_t until_ms = *problem != NULL ? srl_deadline_after(200) : SRL_NEVER;
        srl_monitor_unlock(&sink->monitor);
        srl_budget_await_change(budget, seen, until_ms < deadline_ms ? until_ms : deadline_ms);
        srl_monitor_lock(&sink->monitor);
        has_time = srl_now_ms() < deadline_ms && !srl_thread_is_interrupted();
    }
    *problem = *problem != NULL
                   ? *problem
                   : srl_buffer_describe_full(sink->buffer, sink->reporter.events.held_bytes);
    srl_error_prefix(problem, "no room within append_timeout_ms");
    srl_backlog_explain(&sink->delivery, problem);
    return SRLOAD_ERR_FULL;
}

/* Without this, a sink whose rows all have a new field would never load, nor read the table. */
void srl_sink_count_refusal(srload_sink *sink)
{
    sink->reporter.counters.rows_refused++;
    if (sink->shapes.first->layout.options.schema == NULL) {
        srl_table_cache_request_check_soon(&sink->tables);
    }
}

SRL_FLAT srload_status srl_sink_append(srload_sink *sink, const srl_given_row *given,
                                       srload_error **err)
{
    srload_error *problem = NULL;
    srload_status status = try_append(sink, given, &problem);
    if (status == SRLOAD_ERR_FULL || status == SRLOAD_ERR_TIMEOUT) {
        status = wait_and_append(sink, given, &problem);
    }
    srl_scratch_account(sink);
    if (status == SRLOAD_ERR_ROW) {
        srl_sink_count_refusal(sink);
    }
    if (status != SRLOAD_OK) {
        srl_error_give(err, problem);
    }
    return status;
}

static srload_status append(srload_sink *sink, const srl_given_row *given, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    return srl_sink_unlock(sink, srl_sink_append(sink, given, err));
}

srload_status srload_sink_append_row(srload_sink *sink, const srload_value *values, size_t count,
                                     srload_error **err)
{
    return append(sink, &(srl_given_row){.form = SRL_GIVEN_VALUES, .data = values, .size = count},
                  err);
}

srload_status srload_sink_delete_row(srload_sink *sink, const srload_value *values, size_t count,
                                     srload_error **err)
{
    return append(sink,
                  &(srl_given_row){
                      .form = SRL_GIVEN_VALUES, .data = values, .size = count, .is_delete = true},
                  err);
}

srload_status srload_sink_append_named(srload_sink *sink, const char *const *names,
                                       const srload_value *values, size_t count, srload_error **err)
{
    return append(
        sink,
        &(srl_given_row){.form = SRL_GIVEN_NAMED, .data = values, .size = count, .names = names},
        err);
}

srload_status srload_sink_append_json(srload_sink *sink, const char *object, size_t size,
                                      srload_error **err)
{
    return append(sink, &(srl_given_row){.form = SRL_GIVEN_JSON, .data = object, .size = size},
                  err);
}

srload_status srload_sink_append_raw(srload_sink *sink, const void *row, size_t size,
                                     srload_error **err)
{
    return append(sink, &(srl_given_row){.form = SRL_GIVEN_RAW, .data = row, .size = size}, err);
}

/* The public calls that take rows. The appender does the work, and takes the lock itself. */
#include "api/infer.h"
#include "append/arrow.h"

static inline srload_status append_one(srload_sink *sink, srl_stage *stage, void *input,
                                       srload_error **err)
{
    SRL_TRY(srl_sink_check(sink, err));
    return srl_appender_append_one(sink->appender, stage, input, err);
}

srload_status srload_sink_append_row(srload_sink *sink, const srload_value *values, size_t count,
                                     srload_error **err)
{
    if (srl_sink_infers(sink)) {
        SRL_TRY(srl_sink_lock_inference(sink, err));
        return srl_sink_unlock(
            sink, srl_infer_rows(sink->inference, values, count, 1, &(size_t){0}, err));
    }
    srl_values_input input = {.values = values, .count = count};
    return append_one(sink, srl_stage_row, &input, err);
}

srload_status srload_sink_delete_row(srload_sink *sink, const srload_value *values, size_t count,
                                     srload_error **err)
{
    srl_values_input input = {.values = values, .count = count, .is_delete = true};
    return append_one(sink, srl_stage_row, &input, err);
}

srload_status srload_sink_append_named(srload_sink *sink, const char *const *names,
                                       const srload_value *values, size_t count, srload_error **err)
{
    if (srl_sink_infers(sink)) {
        SRL_TRY(srl_sink_lock_inference(sink, err));
        return srl_sink_unlock(sink, srl_infer_named(sink->inference, names, values, count, err));
    }
    return append_one(sink, srl_stage_named, &(srl_named_input){names, values, count}, err);
}

srload_status srload_sink_append_json(srload_sink *sink, const char *object, size_t size,
                                      srload_error **err)
{
    if (srl_sink_infers(sink)) {
        SRL_TRY(srl_sink_lock_inference(sink, err));
        return srl_sink_unlock(sink,
                               srl_infer_json(sink->inference, (srl_span){object, size}, err));
    }
    return append_one(sink, srl_stage_json, &(srl_span){object, size}, err);
}

srload_status srload_sink_append_raw(srload_sink *sink, const void *row, size_t size,
                                     srload_error **err)
{
    return append_one(sink, srl_stage_raw, &(srl_span){row, size}, err);
}

srload_status srload_sink_append_debezium_record(srload_sink *sink, const char *key,
                                                 size_t key_size, const char *event, size_t size,
                                                 srload_error **err)
{
    srl_change_input input; /* To clear all of it would slow each event. */
    input.key = (srl_span){key_size > 0 ? key : "", key_size};
    input.event = (srl_span){size > 0 ? event : "", size};
    input.end_row = 0;
    if (input.key.data == NULL || input.event.data == NULL) {
        SRL_TRY(srl_sink_check(sink, err));
        return srl_bad_argument(err, "the event or its key is NULL");
    }
    srload_status status = append_one(sink, srl_stage_change, &input, err);

    /* The host sees only two causes for anything that is malformed in an event. */
    if (status == SRLOAD_ERR_ROW && err != NULL && srl_error_is(*err, SRL_ERROR_MALFORMED_INPUT)) {
        srl_error_set_cause(*err, (*err)->column != NULL ? "bad_value" : "bad_event");
    }
    return status;
}

srload_status srload_sink_append_debezium(srload_sink *sink, const char *event, size_t size,
                                          srload_error **err)
{
    return srload_sink_append_debezium_record(sink, NULL, 0, event, size, err);
}

/* A call that may have no rows must still learn that the sink is closed. */
static srload_status check_accepting(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    return srl_sink_unlock(sink, srl_appender_check_accepting(sink->appender, err));
}

/* Ends a call that takes many rows, of which the sink has accepted `count`. */
static srload_status report_taken(srload_status status, size_t count, size_t *taken,
                                  srload_error **err)
{
    if (taken != NULL) {
        *taken = count;
    }
    if (status == SRLOAD_ERR_ROW || (status != SRLOAD_OK && count > 0)) {
        srl_error_blame_row(err, count);
    }
    return status;
}

static srload_status append_many(srload_sink *sink, const srl_many_rows *rows, size_t *taken,
                                 srload_error **err)
{
    size_t done = 0;
    srload_status status =
        rows->count == 0 ? check_accepting(sink, err) : srl_sink_check(sink, err);
    if (status == SRLOAD_OK && rows->count > 0) {
        status = srl_appender_append(sink->appender, rows, &done, err);
    }
    return report_taken(status, done, taken, err);
}

srload_status srload_sink_append_rows(srload_sink *sink, const srload_value *values, size_t count,
                                      size_t row_count, size_t *taken, srload_error **err)
{
    if (srl_sink_infers(sink)) {
        size_t done = 0;
        srload_status status = srl_sink_lock_inference(sink, err);
        if (status == SRLOAD_OK) {
            status = srl_sink_unlock(
                sink, srl_infer_rows(sink->inference, values, count, row_count, &done, err));
        }
        return report_taken(status, done, taken, err);
    }
    srl_values_input input = {.values = values, .count = count, .row_count = row_count};
    srl_many_rows rows = {.stage = srl_stage_rows, .input = &input, .count = row_count};
    return append_many(sink, &rows, taken, err);
}

srload_status srload_sink_append_json_rows(srload_sink *sink, const char *const *objects,
                                           const size_t *sizes, size_t row_count, size_t *taken,
                                           srload_error **err)
{
    if (row_count > 0 && (objects == NULL || sizes == NULL)) {
        return report_taken(srl_bad_argument(err, "objects or sizes is NULL"), 0, taken, err);
    }
    if (srl_sink_infers(sink)) {
        size_t done = 0;
        srload_status status = srl_sink_lock_inference(sink, err);
        if (status == SRLOAD_OK) {
            status = srl_sink_unlock(
                sink, srl_infer_json_rows(sink->inference, objects, sizes, row_count, &done, err));
        }
        return report_taken(status, done, taken, err);
    }
    srl_json_rows_input input = {objects, sizes, row_count};
    srl_many_rows rows = {.stage = srl_stage_json_rows, .input = &input, .count = row_count};
    return append_many(sink, &rows, taken, err);
}

static srload_status append_batch(void *context, const struct ArrowSchema *schema,
                                  const struct ArrowArray *batch, size_t *taken, srload_error **err)
{
    srload_sink *sink = context;
    if (srl_sink_infers(sink)) {
        SRL_TRY(srl_sink_lock_inference(sink, err));
        return srl_sink_unlock(sink, srl_infer_arrow(sink->inference, schema, batch, taken, err));
    }
    SRL_TRY(srl_sink_check(sink, err));
    return srl_append_arrow(sink->appender, schema, batch, taken, err);
}

srload_status srload_sink_append_arrow(srload_sink *sink, const struct ArrowSchema *schema,
                                       const struct ArrowArray *batch, size_t *taken,
                                       srload_error **err)
{
    size_t done = 0;
    srload_status status = append_batch(sink, schema, batch, &done, err);
    return report_taken(status, done, taken, err);
}

srload_status srload_sink_append_arrow_stream(srload_sink *sink, struct ArrowArrayStream *stream,
                                              size_t *taken, srload_error **err)
{
    size_t done = 0;
    srload_status status =
        srl_sink_infers(sink) ? srl_sink_check_owner(sink, err) : check_accepting(sink, err);
    if (status == SRLOAD_OK) {
        status = srl_read_arrow_stream(stream, append_batch, sink, &done, err);
    }
    return report_taken(status, done, taken, err);
}

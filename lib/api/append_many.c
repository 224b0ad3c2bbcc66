/* The calls that take many rows: as values, and from Arrow. */
#include <errno.h>

#include "api/append.h"
#include "base/alloc.h"
#include "base/text/text.h"
#include "input/arrow_rows.h"

enum {
    ROWS_PER_TURN = 64 /* Then the sender and other callers have a chance at the lock. */
};

/* Appends `first` and the rows that follow it in memory. `deletes` may be NULL. */
static srload_status take_turn(srload_sink *sink, srl_given_row first, size_t row_count,
                               const bool *deletes, size_t *taken, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    srl_given_row row = first;
    for (size_t i = 0; i < row_count; i++, ++*taken) {
        row.is_delete = deletes != NULL && deletes[i];
        srload_status status = srl_sink_append(sink, &row, err);
        if (status != SRLOAD_OK) {
            return srl_sink_unlock(sink, status);
        }
        row.data = (const srload_value *)row.data + row.size;
    }
    return srl_sink_unlock(sink, SRLOAD_OK);
}

/* How each of these calls ends. */
static srload_status tell_taken(srload_status status, size_t count, size_t *taken,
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

/* So that a call with no rows, too, learns that the sink is closed. */
static srload_status check_sink(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    return srl_sink_unlock(sink, srl_sink_check_accepting(sink, err));
}

srload_status srload_sink_append_rows(srload_sink *sink, const srload_value *values, size_t count,
                                      size_t row_count, size_t *taken, srload_error **err)
{
    size_t done = 0;
    srload_status status = row_count == 0 ? check_sink(sink, err) : SRLOAD_OK;
    while (status == SRLOAD_OK && done < row_count) {
        srl_given_row first = {.data = done > 0 ? values + done * count : values, .size = count};
        status = take_turn(sink, first, SRL_MIN(ROWS_PER_TURN, row_count - done), NULL, &done, err);
    }
    return tell_taken(status, done, taken, err);
}

/* Arrow is read without the lock, so its shape is held: the table may change meanwhile. */
static srload_status hold_shape(srload_sink *sink, srl_shape **shape, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    srload_status status = srl_sink_check_accepting(sink, err);
    *shape = status == SRLOAD_OK ? srl_shape_hold(srl_sink_widest_shape(sink)) : NULL;
    return srl_sink_unlock(sink, status);
}

static srload_status counting_refusal(srload_sink *sink, srload_status status)
{
    if (status == SRLOAD_ERR_ROW) {
        srl_monitor_lock(&sink->monitor);
        srl_sink_count_refusal(sink);
        srl_monitor_unlock(&sink->monitor);
    }
    return status;
}

/* One reading of a record batch, for as long as the table keeps its columns. */
typedef struct arrow_pass {
    srload_sink *sink;
    srl_shape *shape;
    srl_arrow_rows rows;
    srl_buf dropped; /* Of srl_span: the names of the batch's columns that no field takes. */
} arrow_pass;

static srl_field_names names_dropped(const arrow_pass *self)
{
    return (srl_field_names){(const srl_span *)self->dropped.data,
                             self->dropped.size / sizeof(srl_span)};
}

static srload_status list_dropped(arrow_pass *self, const struct ArrowSchema *schema,
                                  srload_error **err)
{
    for (size_t i = 0; self->rows.field_indexes != NULL && i < self->rows.batch.child_count; i++) {
        const char *text = schema->children[i]->name;
        srl_span name = srl_span_of(text != NULL ? text : "");
        if (self->rows.field_indexes[i] == SIZE_MAX) {
            srl_buf_put(&self->dropped, &name, sizeof name);
        }
    }
    return self->dropped.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* With the lock. Sets `*is_outdated` where the batch must be matched to the columns again. */
static srload_status admit_dropped(const arrow_pass *self, bool *is_outdated, srload_error **err)
{
    srload_sink *sink = self->sink;
    int64_t deadline_ms = srl_deadline_after(sink->options.append_timeout_ms);
    for (;;) {
        SRL_TRY(srl_sink_check_accepting(sink, err));
        *is_outdated = srl_sink_widest_shape(sink) != self->shape;
        srload_status status =
            *is_outdated ? SRLOAD_OK : srl_dropped_admit(sink, names_dropped(self), err);
        if (status != SRLOAD_ERR_TIMEOUT) {
            return status;
        }
        SRL_TRY(srl_dropped_wait(sink, deadline_ms, err));
    }
}

static void count_dropped(const arrow_pass *self, size_t row_count)
{
    size_t upsert_count = 0;
    for (size_t i = 0; i < row_count; i++) {
        upsert_count += !self->rows.deletes[i];
    }
    if (self->dropped.size > 0 && upsert_count > 0) {
        srl_monitor_lock(&self->sink->monitor);
        srl_dropped_count(self->sink, names_dropped(self), upsert_count);
        srl_monitor_unlock(&self->sink->monitor);
    }
}

/* Moves `*first` on. It returns early where the table has changed. */
static srload_status take_rows(arrow_pass *self, int64_t *first, size_t *taken, srload_error **err)
{
    srload_sink *sink = self->sink;
    srl_arrow_rows *rows = &self->rows;
    while (*first < rows->batch.array->length) {
        bool is_outdated = false;
        if (self->dropped.size > 0) {
            srl_monitor_lock(&sink->monitor);
            srload_status status = srl_sink_unlock(sink, admit_dropped(self, &is_outdated, err));
            SRL_TRY(counting_refusal(sink, status));
        }
        if (is_outdated) {
            break;
        }
        size_t count;
        size_t taken_before = *taken;
        SRL_TRY(counting_refusal(sink, srl_arrow_rows_read(rows, *first, &count, err)));
        srl_given_row row = {
            .data = rows->values, .size = self->shape->layout.count, .matched = self->shape};
        srload_status status = take_turn(sink, row, count, rows->deletes, taken, err);
        count_dropped(self, *taken - taken_before);
        SRL_TRY(status);
        *first += (int64_t)count;
    }
    return SRLOAD_OK;
}

static srload_status make_pass(srload_sink *sink, const struct ArrowSchema *schema,
                               const struct ArrowArray *batch, int64_t *first, size_t *taken,
                               srload_error **err)
{
    arrow_pass self = {.sink = sink};
    SRL_TRY(hold_shape(sink, &self.shape, err));
    const srl_layout *layout = &self.shape->layout;
    self.rows =
        (srl_arrow_rows){.layout = layout, .row_max_bytes = self.shape->format.row_max_bytes};
    srload_status status =
        layout->count == 0
            ? srl_fail_without_columns(layout, err)
            : counting_refusal(sink, srl_arrow_rows_init(&self.rows, schema, batch, err));
    if (status == SRLOAD_OK) {
        status = list_dropped(&self, schema, err);
    }
    if (status == SRLOAD_OK) {
        status = take_rows(&self, first, taken, err);
    }
    srl_buf_free(&self.dropped);
    srl_arrow_rows_free(&self.rows);
    srl_monitor_lock(&sink->monitor);
    srl_shape_release(self.shape);
    return srl_sink_unlock(sink, status);
}

static srload_status append_batch(srload_sink *sink, const struct ArrowSchema *schema,
                                  const struct ArrowArray *batch, size_t *taken, srload_error **err)
{
    int64_t first = 0;
    do {
        SRL_TRY(make_pass(sink, schema, batch, &first, taken, err));
    } while (first < batch->length);
    return SRLOAD_OK;
}

srload_status srload_sink_append_arrow(srload_sink *sink, const struct ArrowSchema *schema,
                                       const struct ArrowArray *batch, size_t *taken,
                                       srload_error **err)
{
    size_t done = 0;
    srload_status status = append_batch(sink, schema, batch, &done, err);
    return tell_taken(status, done, taken, err);
}

static srload_status check_stream(struct ArrowArrayStream *stream, int code, srload_error **err)
{
    if (code == 0) {
        return SRLOAD_OK;
    }
    const char *words = stream->get_last_error(stream);
    char shown[400];
    srl_printable(shown, sizeof shown, srl_span_of(words != NULL ? words : "it gives no reason"));
    return srl_fail(err, code == ENOMEM ? SRLOAD_ERR_NOMEM : SRLOAD_ERR_IO, "stream_failed",
                    "the Arrow stream failed with errno %d: %s", code, shown);
}

static srload_status append_batches(srload_sink *sink, struct ArrowArrayStream *stream,
                                    const struct ArrowSchema *schema, size_t *taken,
                                    srload_error **err)
{
    for (;;) {
        struct ArrowArray batch = {0};
        SRL_TRY(check_stream(stream, stream->get_next(stream, &batch), err));
        if (batch.release == NULL) {
            return SRLOAD_OK;
        }
        srload_status status = append_batch(sink, schema, &batch, taken, err);
        batch.release(&batch);
        SRL_TRY(status);
    }
}

static srload_status append_stream(srload_sink *sink, struct ArrowArrayStream *stream,
                                   size_t *taken, srload_error **err)
{
    SRL_TRY(check_sink(sink, err));
    if (stream == NULL || stream->release == NULL) {
        return srl_bad_argument(err, "the Arrow stream is NULL, or has been released");
    }
    struct ArrowSchema schema = {0};
    SRL_TRY(check_stream(stream, stream->get_schema(stream, &schema), err));
    srload_status status = append_batches(sink, stream, &schema, taken, err);
    if (schema.release != NULL) {
        schema.release(&schema);
    }
    return status;
}

srload_status srload_sink_append_arrow_stream(srload_sink *sink, struct ArrowArrayStream *stream,
                                              size_t *taken, srload_error **err)
{
    size_t done = 0;
    srload_status status = append_stream(sink, stream, &done, err);
    return tell_taken(status, done, taken, err);
}

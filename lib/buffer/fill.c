/* Fills batches, in memory or in the spool, and decides where each ends. */
#include "api/sink.h"

void srl_sink_seal(srload_sink *sink)
{
    srl_batch *batch = sink->filling;
    if (batch == NULL) {
        return;
    }
    if (batch->file != NULL) {
        srl_spool_seal(batch->file);
    }
    srl_sink_enqueue(sink, batch);
    sink->filling = NULL;

    srl_keymap_free(&sink->replaceable);
    srl_memory_reserve(&sink->memory, 0);
    sink->replaceable_count = 0;
    sink->has_keyless_replaceable = false;
    srl_sink_wake_sender(sink);
}

static srload_status extend(srload_sink *sink, srl_batch *batch, size_t size, srload_error **err)
{
    if (batch->file != NULL) {
        return srl_spool_extend(batch->file, size, err);
    }
    if (srl_sink_has_spool(sink)) {
        return srl_spool_create(&sink->spool, batch->shape->description, size, &batch->file, err);
    }
    srload_status status =
        srl_rows_extend(&batch->rows, &sink->memory, size + sizeof(srl_slot), SRL_FOR_ROWS);
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : status;
}

/* A new file may work where this one has met RLIMIT_FSIZE, or is broken. */
static srload_status extend_or_seal(srload_sink *sink, size_t size, srload_error **err)
{
    if (sink->filling->file == NULL) {
        return extend(sink, sink->filling, size, err);
    }
    srload_error *problem = NULL;
    srload_status status = extend(sink, sink->filling, size, &problem);
    if (problem == NULL) {
        return status;
    }
    srload_error_free(problem);
    srl_sink_seal(sink);
    return SRLOAD_OK;
}

static srload_status start_batch(srload_sink *sink, srl_shape *shape, size_t row_size,
                                 srload_error **err)
{
    srl_batch *batch = srl_batch_new(sink, shape);
    if (batch == NULL) {
        return srl_fail_nomem(err);
    }
    srload_status status = extend(sink, batch, row_size, err);
    if (status != SRLOAD_OK) {
        srl_batch_free(sink, batch);
        return status;
    }
    batch->sequence = ++sink->last_sequence;
    sink->filling = batch;
    if (batch->file != NULL) {
        sink->newest_file = batch->file->name;
        srl_pool_wake(&sink->member, srl_siblings_due_ms(sink));
    }
    srl_pool_wake(&sink->member, batch->created_ms + sink->options.batch_interval_ms);
    return SRLOAD_OK;
}

/* Where the place of the filling batch's replaceable row with this key is kept, if it has one. */
static srl_keymap_value *find_earlier(const srload_sink *sink, const srl_row *row)
{
    srl_keymap_value *found =
        row->key != NULL ? srl_keymap_find(&sink->replaceable, srl_buf_span(row->key)) : NULL;
    return found != NULL && found->index != 0 ? found : NULL;
}

/*
 * Some servers lose an upsert that follows a delete of its key in one load, and others keep no
 * order there at all. Mostly the earlier row can be left out, as the upsert replaces the whole row.
 * A partial update does not, and nor does an upsert that the server may filter out.
 */
static bool must_follow_its_key(const srload_sink *sink, const srl_row *row)
{
    if (row->is_delete || sink->replaceable_count == 0) {
        return false;
    }
    bool replaces_row =
        !row->shape->layout.options.partial_update && !sink->store.capabilities.filters_rows;
    return row->key == NULL || sink->has_keyless_replaceable ||
           (!replaces_row && find_earlier(sink, row) != NULL);
}

/* A spooled batch is read back whole, so the heads of its records count too. */
static size_t size_of(const srl_batch *batch)
{
    return batch->file != NULL ? batch->file->record_bytes + batch->row_count * sizeof(srl_slot)
                               : batch->rows.sent_bytes;
}

bool srl_sink_free_undelivered(srload_sink *sink)
{
    bool has_freed = srl_event_queue_free_room(&sink->reporter.events);
    if (has_freed) {
        srl_sink_wake_callers(sink);
    }
    return has_freed;
}

/* Beside the loads under way, half a batch is worth one of its own. */
void srl_sink_make_room(srload_sink *sink)
{
    const srl_batch *batch = sink->filling;
    if (srl_sink_free_undelivered(sink)) {
        return;
    }
    if (batch == NULL && sink->queue == NULL) {
        srl_pool_hurry(&sink->member);
    } else if (sink->queue == NULL ||
               (batch != NULL && size_of(batch) >= sink->batch_max_bytes / 2 &&
                !srl_sink_has_waiting_loads(sink))) {
        srl_sink_seal(sink);
    }
}

static bool can_join(const srload_sink *sink, const srl_row *row, size_t size)
{
    /* The expression behind a default marker would turn a raw row's bad value into NULL. */
    const unsigned exclusive = SRL_ROW_IS_RAW | SRL_ROW_HAS_DEFAULT_MARKER;
    const srl_batch *batch = sink->filling;
    return size_of(batch) + size <= sink->batch_max_bytes && batch->shape == row->shape &&
           ((batch->traits | row->traits) & exclusive) != exclusive &&
           !must_follow_its_key(sink, row);
}

/* Returns 1 + the index of the row that this one makes needless, or 0. */
static uint32_t track_key(srload_sink *sink, const srl_row *row)
{
    srl_keymap_value *earlier = find_earlier(sink, row);
    uint32_t replaced = earlier != NULL ? (uint32_t)earlier->index : 0;
    if (earlier != NULL) {
        earlier->index = 0;
        sink->replaceable_count--;
    }
    if (row->is_delete || sink->store.capabilities.needs_one_row_per_key) {
        srl_keymap_value *entry =
            row->key != NULL ? srl_keymap_add(&sink->replaceable, srl_buf_span(row->key)) : NULL;
        if (entry != NULL) {
            entry->index = sink->filling->row_count + 1;
        }
        sink->has_keyless_replaceable |= entry == NULL;
        sink->replaceable_count++;
        srl_memory_reserve(&sink->memory, 2 * srl_keymap_bytes(&sink->replaceable));
    }
    return replaced;
}

static void put_row(srload_sink *sink, srl_batch *batch, const srl_row *row)
{
    srl_span row_end = row->shape->format.row_end;
    uint32_t replaces = srl_sink_wants_key(sink, row->is_delete) ? track_key(sink, row) : 0;
    if (batch->file != NULL) {
        srl_record record = {.row = row->bytes, .traits = row->traits, .replaces = replaces};
        srl_spool_add(batch->file, record, row_end);
    } else {
        srl_rows_add(&batch->rows, row->bytes, row_end,
                     (row->traits & SRL_ROW_IS_RAW) != 0 ? SRL_SLOT_RAW : 0);
        if (replaces != 0) {
            srl_rows_leave_out(&batch->rows, replaces - 1);
        }
    }
    batch->traits |= row->traits;
    batch->row_count++;
    sink->reporter.counters.rows_appended++;
}

static bool is_complete(const srload_sink *sink, const srl_batch *batch)
{
    return batch->row_count >= (uint64_t)sink->options.batch_max_rows ||
           size_of(batch) >= sink->batch_max_bytes ||
           sink->memory.reserved > sink->member.budget->limit / 4;
}

static bool has_room(const srload_sink *sink, const srl_batch *batch, size_t size)
{
    return batch->file != NULL ? srl_spool_has_room(&sink->spool, size)
                               : srl_rows_room(&batch->rows) >= size;
}

srload_status srl_sink_add_row(srload_sink *sink, const srl_row *row, srload_error **err)
{
    if (sink->options.dry_run) {
        sink->reporter.counters.rows_appended++;
        sink->reporter.counters.rows_filtered++;
        return SRLOAD_OK;
    }
    size_t size = row->bytes.size + row->shape->format.row_end.size;
    if (sink->filling != NULL && !can_join(sink, row, size)) {
        srl_sink_seal(sink);
    }
    if (sink->filling != NULL && !has_room(sink, sink->filling, size)) {
        SRL_TRY(extend_or_seal(sink, size, err));
    }
    if (sink->filling == NULL) {
        SRL_TRY(start_batch(sink, row->shape, size, err));
    }
    put_row(sink, sink->filling, row);
    if (is_complete(sink, sink->filling)) {
        srl_sink_seal(sink);
    }
    return SRLOAD_OK;
}

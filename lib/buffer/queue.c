/* A batch's life in the queue. */
#include "api/sink.h"
#include "base/alloc.h"

_Static_assert(sizeof(srl_batch) + sizeof(srl_event) <= SRL_ROWS_OVERHEAD_BYTES,
               "a batch must cost no more than it is charged");

srl_batch *srl_batch_new(srload_sink *sink, srl_shape *shape)
{
    srl_batch *batch = srl_alloc(1, sizeof *batch);
    if (batch == NULL || (batch->note = srl_alloc(1, sizeof *batch->note)) == NULL) {
        srl_free(batch);
        return NULL;
    }
    batch->shape = srl_shape_hold(shape);
    batch->mark_before = sink->last_mark;
    batch->created_ms = srl_now_ms();
    return batch;
}

void srl_batch_free(srload_sink *sink, srl_batch *batch)
{
    srl_rows_release(&batch->rows, &sink->memory);
    srl_spool_release(batch->file);
    srl_shape_release(batch->shape);
    srl_table_release(batch->table);
    srl_sifting_free(batch->sifting);
    srl_prepared_free_list(batch->progress.prepared);
    srl_free(batch->spare_entry);
    srl_free(batch->note);
    srload_error_free(batch->last_error);
    if (batch != &sink->fence) {
        srl_free(batch);
    }
}

void srl_sink_enqueue(srload_sink *sink, srl_batch *batch)
{
    *sink->queue_end = batch;
    sink->queue_end = &batch->next;
}

void srl_sink_remove_batch(srload_sink *sink, srl_batch *batch)
{
    srl_batch **link = &sink->queue;
    while (*link != batch) {
        link = &(*link)->next;
    }
    *link = batch->next;
    sink->queue_end = batch->next == NULL ? link : sink->queue_end;
    srl_batch_free(sink, batch);
}

const srl_batch *srl_sink_oldest_batch(const srload_sink *sink)
{
    const srl_batch *oldest = sink->queue == &sink->fence ? sink->fence.next : sink->queue;
    return oldest != NULL ? oldest : sink->filling;
}

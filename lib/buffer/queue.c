/* The queue of sealed batches, and the marks and sequence numbers that follow from its order. */
#include "buffer/queue.h"

#include "base/alloc.h"

srl_batch *srl_batch_new(const srl_buffer *buffer, srl_shape *shape)
{
    srl_batch *batch = srl_alloc(1, sizeof *batch);
    if (batch != NULL) {
        batch->shape = srl_shape_hold(shape);
        batch->mark_before = buffer->last_mark;
        batch->created_ms = srl_now_ms();
    }
    return batch;
}

void srl_batch_free(srl_buffer *buffer, srl_batch *batch)
{
    srl_rows_release(&batch->rows, &buffer->memory);
    buffer->storage->release(batch);
    srl_shape_release(batch->shape);
    srl_free(batch);
}

void srl_buffer_enqueue(srl_buffer *buffer, srl_batch **place, srl_batch *batch)
{
    batch->next = *place;
    *place = batch;
    if (batch->next == NULL) {
        buffer->queue_end = &batch->next;
    }
    buffer->rows_queued += batch->row_count;
}

static void dequeue(srl_buffer *buffer, const srl_batch *batch)
{
    srl_batch **place = &buffer->queue;
    while (*place != batch) {
        place = &(*place)->next;
    }
    *place = batch->next;
    if (batch->next == NULL) {
        buffer->queue_end = place;
    }
}

void srl_buffer_remove(srl_buffer *buffer, srl_batch *batch)
{
    dequeue(buffer, batch);
    srl_batch_free(buffer, batch);
}

bool srl_buffer_park(srl_buffer *buffer, srl_batch *batch)
{
    if (!buffer->storage->keep(batch)) {
        return false;
    }
    buffer->rows_parked += batch->row_count;
    buffer->parked_limit =
        srl_mark_limit_earlier(buffer->parked_limit, srl_batch_mark_limit(batch));
    srl_buffer_remove(buffer, batch);
    return true;
}

void srl_buffer_make_fence(srl_buffer *buffer, srl_batch *batch)
{
    dequeue(buffer, batch);
    srl_rows_release(&batch->rows, &buffer->memory);
    batch->row_count = 0;
    batch->sequence = 0; /* No flush and no mark waits for a fence. */
    batch->is_fence = true;
    srl_buffer_enqueue(buffer, &buffer->queue, batch);
}

srl_batch *srl_buffer_first(const srl_buffer *buffer)
{
    return buffer->queue;
}

const srl_batch *srl_buffer_oldest(const srl_buffer *buffer)
{
    const srl_batch *first = buffer->queue;
    const srl_batch *oldest = first != NULL && first->is_fence ? first->next : first;
    return oldest != NULL ? oldest : buffer->filling;
}

uint64_t srl_buffer_last_sequence(const srl_buffer *buffer)
{
    return buffer->last_sequence;
}

uint64_t srl_buffer_sealed_sequence(const srl_buffer *buffer)
{
    return buffer->last_sequence - (buffer->filling != NULL);
}

void srl_buffer_mark(srl_buffer *buffer, uint64_t position)
{
    buffer->last_mark = position;
}

uint64_t srl_buffer_settled_mark(const srl_buffer *buffer, srl_mark_limit limit)
{
    const srl_batch *oldest = srl_buffer_oldest(buffer);
    limit = srl_mark_limit_earlier(limit, buffer->parked_limit);
    if (oldest != NULL) {
        limit = srl_mark_limit_earlier(limit, srl_batch_mark_limit(oldest));
    }
    return limit.batch != 0 ? limit.position : buffer->last_mark;
}

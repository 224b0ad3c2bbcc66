#include "api/scratch.h"

#include "base/alloc.h"

enum {
    /* Ordinary rows need no more than this, which is part of what an open sink costs. */
    UNCHARGED_BYTES = 16 << 10,
    KEPT_MS = 1000,
};

typedef enum action {
    MEASURE,
    FREE
} action;

/* Each of these returns the bytes that its buffers held. */

static size_t visit_buf(srl_buf *buf, action what)
{
    size_t bytes = buf->capacity;
    if (what == FREE) {
        srl_buf_free(buf);
    }
    return bytes;
}

static size_t visit_encoder(srl_encoder *encoder, action what)
{
    size_t bytes = srl_encoder_bytes(encoder);
    if (what == FREE) {
        srl_encoder_trim(encoder);
    }
    return bytes;
}

static size_t visit_event(srl_cdc_event *event, action what)
{
    size_t bytes = srl_cdc_event_bytes(event);
    if (what == FREE) {
        srl_cdc_event_free(event);
        *event = (srl_cdc_event){0};
    }
    return bytes;
}

static size_t visit_shape(srl_shape *shape, action what)
{
    if (shape == NULL) {
        return 0;
    }
    srl_cdc_change *change = &shape->change;
    srl_buf *bufs[] = {&shape->json_row.others,    &shape->json_row.dropped,
                       &shape->json_row.strings,   &change->strings,
                       &change->key_bytes[0],      &change->key_bytes[1],
                       &shape->raw_decoder.scratch};
    size_t bytes = visit_encoder(&shape->encoder, what) + visit_event(&change->event, what) +
                   visit_event(&change->key, what);
    for (size_t i = 0; i < SRL_COUNT(bufs); i++) {
        bytes += visit_buf(bufs[i], what);
    }
    return bytes;
}

static size_t visit_sink(srload_sink *sink, action what)
{
    return visit_buf(&sink->key, what) + visit_shape(sink->shapes.current, what) +
           visit_shape(sink->shapes.wide, what) +
           (sink->shapes.first != sink->shapes.current ? visit_shape(sink->shapes.first, what) : 0);
}

void srl_scratch_release(srload_sink *sink)
{
    if (sink->memory->scratch_bytes == 0 && visit_sink(sink, MEASURE) <= UNCHARGED_BYTES) {
        return;
    }
    visit_sink(sink, FREE);

    /* The table may have changed since these batches were filled. */
    for (srl_batch *batch = srl_buffer_first(sink->buffer); batch != NULL; batch = batch->next) {
        visit_shape(batch->shape, FREE);
    }
    srl_memory_keep_scratch(sink->memory, 0);
}

SRL_OUT_OF_LINE void srl_scratch_charge(srload_sink *sink)
{
    srl_memory *memory = sink->memory;
    memory->seen_growth_count = srl_buf_growth_count();
    size_t bytes = visit_sink(sink, MEASURE);
    bool was_charged = memory->scratch_bytes > 0;
    if (bytes <= SRL_MAX(memory->scratch_bytes, UNCHARGED_BYTES)) {
        return;
    }
    if (!srl_memory_keep_scratch(memory, bytes)) {
        srl_scratch_release(sink);
    } else if (!was_charged) {
        memory->scratch_end_ms = srl_deadline_after(KEPT_MS);
        srl_pool_wake(&sink->pool_client, memory->scratch_end_ms);
    }
}

void srl_scratch_expire(srload_sink *sink, bool is_room_needed, int64_t *wake_ms)
{
    if (sink->memory->scratch_bytes == 0) {
        return;
    }
    if (is_room_needed || sink->memory->scratch_end_ms <= srl_now_ms()) {
        srl_scratch_release(sink);
    } else {
        *wake_ms = SRL_MIN(*wake_ms, sink->memory->scratch_end_ms);
    }
}

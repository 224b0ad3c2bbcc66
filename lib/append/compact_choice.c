#include "append/compact_choice.h"

#include "base/alloc.h"

enum {
    PAUSE_MIN_BATCHES = 4,
    PAUSE_MAX_BATCHES = 256,
};

static void begin_pause(srl_compact_choice *choice)
{
    uint64_t sequence = srl_buffer_last_sequence(choice->buffer);
    bool is_soon = sequence < choice->pause_end + choice->pause_batches;
    choice->pause_batches =
        is_soon ? SRL_MIN(2 * choice->pause_batches, PAUSE_MAX_BATCHES) : PAUSE_MIN_BATCHES;
    choice->pause_end = sequence + choice->pause_batches;
    srl_shape_set_avoid_compact(choice->shapes, true);
}

bool srl_compact_choice_fall_back(srl_compact_choice *choice, const srl_shape *shape,
                                  const srload_error *problem)
{
    /* Without memory a refusal loses its cause, which may have been not_representable. */
    bool may_fit =
        srl_error_is(problem, SRL_ERROR_NOT_REPRESENTABLE) || srl_error_is_nomem(problem);
    if (!may_fit || shape->full == NULL) {
        return false;
    }
    if (!choice->shapes->avoids_compact) {
        begin_pause(choice);
    }
    return true;
}

/* A call with many rows seldom finds the buffer between two batches, so half of one will do. */
void srl_compact_choice_resume_if_due(srl_compact_choice *choice)
{
    const srl_buffer *buffer = choice->buffer;
    if (srl_buffer_sealed_sequence(buffer) >= choice->pause_end &&
        (srl_buffer_filling(buffer) == NULL || srl_buffer_is_half_filled(buffer))) {
        srl_shape_set_avoid_compact(choice->shapes, false);
    }
}

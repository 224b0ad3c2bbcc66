/*
 * The buffers in which a sink checks and encodes a row. They are reused, so that a row allocates
 * nothing. What they hold between calls counts against the memory limit, and goes back after a
 * second, or as soon as rows need the room. All of these functions need the sink's lock.
 */
#ifndef SRL_SCRATCH_H
#define SRL_SCRATCH_H

#include "api/sink.h"

/* Charges the buffers to the limit, or frees them where it has no room. */
void srl_scratch_charge(srload_sink *sink);

/* Ends an append. Unless some buffer has grown since the last one, this is one comparison. */
static inline void srl_scratch_account(srload_sink *sink)
{
    if (sink->memory->seen_growth_count != srl_buf_growth_count()) {
        srl_scratch_charge(sink);
    }
}

/* Frees the buffers, unless they are small, and gives their room back. */
void srl_scratch_release(srload_sink *sink);

/* For the sender: releases them if that is due, or else brings `*wake_ms` forward to that time. */
void srl_scratch_expire(srload_sink *sink, bool is_room_needed, int64_t *wake_ms);

#endif

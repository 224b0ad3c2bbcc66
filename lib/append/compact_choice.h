/*
 * Decides when new rows take their compact shapes, and when the full ones (format/shape.h).
 *
 * A batch has one shape, so each change ends a batch. After a row that the compact shape cannot
 * carry, all rows therefore take the full shape for some batches: for twice as many each time that
 * such a row soon comes again. However rows alternate, they cost only a few more loads.
 *
 * The sink's monitor guards the choice, and every function needs it.
 */
#ifndef SRL_COMPACT_CHOICE_H
#define SRL_COMPACT_CHOICE_H

#include "buffer/buffer.h"
#include "format/shape_set.h"

typedef struct srl_compact_choice {
    srl_shape_set *shapes;
    const srl_buffer *buffer;
    uint64_t pause_batches; /* The length of the latest pause in the use of compact shapes. */
    uint64_t pause_end;     /* The sequence number of the last batch of that pause. */
} srl_compact_choice;

/*
 * Takes the error, or NULL, with which staging in this shape has ended. If the full shape might
 * carry the row, it changes to that and returns true, and the row must be staged again.
 */
bool srl_compact_choice_fall_back(srl_compact_choice *choice, const srl_shape *shape,
                                  const srload_error *problem);

void srl_compact_choice_resume_if_due(srl_compact_choice *choice);

/* Call this before staged rows are compared with the shapes, since it may change those. */
static inline void srl_compact_choice_review(srl_compact_choice *choice)
{
    if (choice->shapes->avoids_compact) {
        srl_compact_choice_resume_if_due(choice);
    }
}

#endif

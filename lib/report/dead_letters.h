/*
 * Writes undelivered rows to the dead-letter file, whose format is in docs/delivery.md. This module
 * owns the file's path. It needs no monitor, since the file's own lock keeps the writers apart.
 */
#ifndef SRL_DEAD_LETTERS_H
#define SRL_DEAD_LETTERS_H

#include <stdatomic.h>

#include "report/event_queue.h"

typedef struct srl_dead_letters {
    char *path; /* It is absolute, or NULL where there is no file. */
    const char *sink_name;
    atomic_bool is_lock_stuck; /* The last wait for the lock failed, so the next is not made. */
    atomic_bool skips_lock_wait;
} srl_dead_letters;

/* Does nothing for a NULL path. The name is borrowed. */
srload_status srl_dead_letters_open(srl_dead_letters *letters, const char *path,
                                    const char *sink_name, srload_error **err);
void srl_dead_letters_free(srl_dead_letters *letters);

/* Writes the rows of a list of events. After a failure the file has none of them. */
srload_status srl_dead_letters_write(srl_dead_letters *letters, const srl_shape *shape,
                                     const srl_event *events, srload_error **err);

/* From now on a write fails at once if another writer has the lock. */
static inline void srl_dead_letters_stop_waiting(srl_dead_letters *letters)
{
    letters->skips_lock_wait = true;
}

#endif

/* The text of a state, as docs/resume.md describes it: records that each end in their checksum. */
#ifndef LOAD_STATE_TEXT_H
#define LOAD_STATE_TEXT_H

#include "cli/text.h"
#include "load/state.h"

typedef enum state_reading {
    STATE_READ,
    STATE_FOREIGN, /* The text is no state at all. */
    STATE_LATER,   /* A later release has written it. */
    STATE_DAMAGED
} state_reading;

/* Returns one record, which the caller frees. One without the setup only follows another. */
char *state_text_write(const state *from, bool has_setup, size_t *size);

/*
 * Reads the records of `text`, which a NUL follows, into an empty state. `*whole_size` leaves out
 * a last record that a crash has torn.
 */
state_reading state_text_read(span text, state *into, size_t *whole_size);

#endif

/*
 * Turns a JSON object into an encoded row in one pass, which copies what is right as it stands. It
 * takes an object that has every field in the layout's order, spaced as in the row before, with
 * values that the fast path takes. Any other is left to srl_json_row_read() and the encoder.
 */
#ifndef SRL_FAST_OBJECT_H
#define SRL_FAST_OBJECT_H

#include "format/encoder.h"
#include "input/json_row.h"

/*
 * Writes the row at `place`, if `room` bytes are enough, and returns its end or NULL. The reader
 * must have the encoder's layout. It is left with the row's values, from which a key can be made.
 */
char *srl_fast_write_object(srl_encoder *encoder, srl_json_row *reader, srl_span object,
                            char *place, size_t room);

#endif

/* Reads the members of a zip file, by libarchive, in the order in which they are stored. */
#ifndef READERS_ZIP_H
#define READERS_ZIP_H

#include "readers/input_bytes.h"

typedef struct zip_layer zip_layer;

/*
 * Checks the list of members, and stands before the first. Returns NULL if there is none, and
 * after an error. `name` is for the notes on members that are passed over, and with NULL there are
 * none.
 */
zip_layer *zip_push(input_bytes *bytes, const char *name);

/*
 * Moves to the next member that may hold rows, and drops the layers above. Returns the member's
 * path, which lasts until the next call, or NULL at the end and after an error.
 */
const char *zip_next(zip_layer *self);

#endif

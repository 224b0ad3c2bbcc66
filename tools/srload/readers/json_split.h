/*
 * Takes JSON values apart with the library's reader. Each piece is given as it is spelt, so numbers
 * keep their digits.
 */
#ifndef READERS_JSON_SPLIT_H
#define READERS_JSON_SPLIT_H

#include "cli/buffer.h"

/*
 * These take the next member or element off `rest`, which starts as a whole object or array. A key
 * has its quotes. They return false at the end, and where the text is malformed.
 */
bool json_next_member(span *rest, span *key, span *value);
bool json_next_element(span *rest, span *value);

/* Returns a valid string's characters. They lie in the string, or in `scratch` if it has escapes.
 */
span json_text_of(span string, buffer *scratch);

/* Adds text as a JSON string. */
void json_put_string(buffer *out, span text);

#endif

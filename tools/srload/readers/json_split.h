/*
 * Finds where JSON values end, so that a file can be cut into rows. It only counts brackets and
 * quotes. The library validates each row, so a malformed one does not stop the rows after it, and
 * numbers keep their digits.
 */
#ifndef READERS_JSON_SPLIT_H
#define READERS_JSON_SPLIT_H

#include "cli/text.h"

/*
 * Returns the position after the value that starts at `at`, or NULL if the value does not end
 * before `end`. A string that holds a line end also gives NULL, and sets `is_broken`.
 */
const char *json_value_end(const char *at, const char *end, bool *is_broken);

/* Takes the next member off `rest`, which starts as a whole object. The key has its quotes. */
bool json_next_member(span *rest, span *key, span *value);

#endif

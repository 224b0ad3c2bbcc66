/*
 * Names all that --ignore-unknown drops, be it a field, a path's key or a name in --columns: the
 * first few at once, and then all in one list. Any thread may add a name.
 */
#ifndef CLI_DROPPED_H
#define CLI_DROPPED_H

#include <stddef.h>

#include "cli/message.h"

/* Adds a name, unless it is known. The message is printed for the first few. */
PRINTF_LIKE(2) void dropped_add(const char *name, const char *format, ...);

/* Returns the names in the order in which they were added, and then NULL. */
const char *dropped_name(size_t index);

/* Prints the list, unless each name has had a message. */
void dropped_print(void);
void dropped_clear(void);

#endif

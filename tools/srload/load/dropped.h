/*
 * Names the fields that --ignore-unknown drops: the first few at once, and then all in one list.
 * The library reports each name once, and at most 1000. The monitor's lock guards it.
 */
#ifndef LOAD_DROPPED_H
#define LOAD_DROPPED_H

#include <srload.h>
#include <stdbool.h>

typedef struct dropped_fields {
    char **names;
    size_t count;
} dropped_fields;

/* Takes note of an event if it names such a field, and returns whether it does. */
bool dropped_fields_take(dropped_fields *self, const srload_event *event);

/* Prints the list, unless each name has had a message. */
void dropped_fields_print(const dropped_fields *self);
void dropped_fields_clear(dropped_fields *self);

#endif

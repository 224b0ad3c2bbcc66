/*
 * Guesses where the next row of a JSON file ends, far faster than json_layout.h can know it. The
 * library takes only text that is exactly one object, so a wrong guess is always found out.
 */
#ifndef READERS_JSON_GUESS_H
#define READERS_JSON_GUESS_H

#include "readers/json_layout.h"

typedef struct json_guess {
    span text;
    uint64_t line; /* It begins on this line. */
    /* It has a string such as "1.000", which the library would read as the integer 1. */
    bool has_doubtful_point;
} json_guess;

/*
 * These pass over the row if the window holds all of it. After false, the caller must restore the
 * input's position and `place`.
 */

/* Takes the next line for the row. */
bool json_guess_line(input *in, json_guess *row);

/* Counts braces, even those in strings, and gives up after `size_max` bytes. */
bool json_guess_object(input *in, json_place *place, size_t size_max, json_guess *row);

#endif

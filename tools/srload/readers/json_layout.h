/*
 * Finds the rows of a JSON file, however they are laid out: on lines of their own, several on a
 * line or each over several lines, with or without commas, and in arrays or outside them.
 */
#ifndef READERS_JSON_LAYOUT_H
#define READERS_JSON_LAYOUT_H

#include "readers/input.h"

/* This is what came last before the input's position. It starts as 0. */
typedef enum json_place {
    JSON_AT_START,
    JSON_AFTER_ARRAY,
    JSON_AFTER_ROW, /* The row was in no array. */
    JSON_AFTER_BRACKET,
    JSON_AFTER_COMMA,
    JSON_AFTER_ELEMENT
} json_place;

typedef struct json_row {
    span text;
    uint64_t line;
    bool is_valid; /* The text is one JSON value. */
} json_row;

/* Passes over the next row, which may be broken. Returns false at the end or at an error of `in`.
 */
bool json_find_row(input *in, json_place *place, json_row *row);

/*
 * These two are for a caller that finds an object's end by itself, and counts the lines in it. They
 * never wait or fail, and return false wherever json_find_row() is needed.
 */
bool json_skip_to_object(input *in, json_place *place);
bool json_end_object(input *in, json_place *place, const char *end);

#endif

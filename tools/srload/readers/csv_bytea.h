/* Reads binary data as PostgreSQL spells it: \xdead, or \336\255 under bytea_output=escape. */
#ifndef READERS_CSV_BYTEA_H
#define READERS_CSV_BYTEA_H

#include "cli/text.h"

/*
 * Decodes a cell into `out`, which has room for the cell's size. Returns the end of the bytes, or
 * NULL if the cell is not spelt exactly as PostgreSQL would have. Sets `is_octal` if the cell
 * has an octal escape.
 */
char *bytea_decode(span text, char *out, bool *is_octal);

bool bytea_is_hex(span text);

/* Whether the cell is \\xdead, as in PostgreSQL's text before its escapes are read. */
bool bytea_is_escaped(span text);

#endif

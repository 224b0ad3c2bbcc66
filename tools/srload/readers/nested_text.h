/*
 * Rewrites an ARRAY, a MAP or a STRUCT as a database prints it into JSON, which the library then
 * checks. The column's type tells what each bracket means.
 */
#ifndef READERS_NESTED_TEXT_H
#define READERS_NESTED_TEXT_H

#include "cli/buffer.h"
#include "readers/value_type.h"

/* Whether the text begins as PostgreSQL's {1,2}, "a"=>"b" or (1,a) does for this type. */
bool is_postgres_nested(span text, const value_type *type);

/* Adds the JSON for such a text. Returns false if it is malformed, or has another shape. */
bool postgres_nested_to_json(span text, value_type *type, cell_rules *rules, buffer *out);

/*
 * The same for what StarRocks prints. That is like JSON, but keys may be bare, strings hold line
 * ends, and JSON elements stand in single quotes. JSON itself keeps its meaning.
 */
bool starrocks_nested_to_json(span text, const value_type *type, buffer *out);

/* Adds an element of the type JSON. Returns false if it could spill into its neighbours. */
bool nested_put_document(buffer *out, span text);

#endif

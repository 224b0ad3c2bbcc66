/*
 * Parses JSON text into jansson's values. Jansson's own parser is not used, because it goes on
 * after a failed allocation, and then drops a byte of a string or reads past its end.
 */
#ifndef SRL_JSON_TREE_H
#define SRL_JSON_TREE_H

#include <jansson.h>

#include "base/error.h"

/*
 * Returns SRLOAD_ERR_ROW for text that is not JSON, or whose tree would take more than 16 MiB and
 * six times the text. A number that is no 64-bit integer becomes null. Equal values may be one
 * object, so the tree must not be changed.
 */
srload_status srl_json_tree(srl_span text, json_t **out, srload_error **err);

/* Returns an object's member if it is a string, and "" otherwise. */
const char *srl_json_member(const json_t *object, const char *key);

#endif

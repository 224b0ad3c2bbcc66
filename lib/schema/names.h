/*
 * Checks column names, reads lists of them, and finds one without regard to ASCII case. The caller
 * owns each list and index.
 */
#ifndef SRL_NAMES_H
#define SRL_NAMES_H

#include "base/error.h"
#include "base/keymap.h"

#define SRL_COLUMNS_MAX 10000
#define SRL_NAME_MAX_BYTES 4096 /* This is room for 1024 characters. */

/* These name the field that marks a delete, and the one that lists JSON columns set to `null`. */
#define SRL_OP_NAME "__op"
#define SRL_JSON_NULL_NAME "__json_null"

typedef struct srl_names {
    char **items;
    size_t count;
} srl_names;

/* Reads the comma-separated list of an option, where backticks are optional. */
srload_status srl_names_parse(const char *option, const char *text, srl_names *names,
                              srload_error **err);

/* Adds a copy of one name, which must pass srl_name_check(). */
srload_status srl_names_add(srl_names *names, srl_span item, srload_error **err);
void srl_names_free(srl_names *names);

/* Refuses a name that cannot travel in a load. */
srload_status srl_name_check(const char *name, srload_error **err);

/* Maps a name to its place in some array, and refuses a name that is already there. */
srload_status srl_index_add(srl_keymap *index, const char *name, size_t place, srload_error **err);
bool srl_index_find(const srl_keymap *index, srl_span name, size_t *place);

#endif

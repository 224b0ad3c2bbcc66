/*
 * Writes a nested Arrow value as the JSON text that ARRAY, MAP, STRUCT and JSON columns take. Each
 * element is checked against its own type first.
 */
#ifndef SRL_ARROW_JSON_H
#define SRL_ARROW_JSON_H

#include "input/arrow_value.h"

typedef struct srl_arrow_writer {
    srl_buf *out;
    size_t max_size; /* A value that makes `out` larger than this is refused. */
    const srl_rules *rules;
} srl_arrow_writer;

/* `type` is the type that will take the value. It is NULL for a part of a JSON document. */
srload_status srl_arrow_put_json(const srl_arrow_writer *writer, const srl_arrow_column *column,
                                 int64_t slot, const srl_type *type, srload_error **err);

/* Finds the range of a list's or a map's items, without the offset of their array. */
srload_status srl_arrow_find_items(const srl_arrow_column *column, int64_t slot, int64_t *start,
                                   int64_t *end, srload_error **err);

#endif

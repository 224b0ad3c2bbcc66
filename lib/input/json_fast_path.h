/*
 * The fast path of the JSON reader. Most rows have their members in the same order and spacing as
 * the row before, so it predicts the text before each value and skips the look-up of the name. It
 * never refuses a row: it leaves whatever it does not expect to the general code in json_row.c.
 */
#ifndef SRL_JSON_FAST_PATH_H
#define SRL_JSON_FAST_PATH_H

#include "base/text/json.h"
#include "row/layout.h"

/* What followed one field's value in the last row. */
typedef struct srl_json_prediction {
    char prefix[72]; /* The text up to the next value, such as `, "name": `. */
    size_t size;     /* The size of the prefix, or 0 where there is no prediction. */
    size_t next;     /* The index of the field that the prefix names. */
    uint32_t mask;   /* It has a bit for each of the prefix's first 32 bytes. */
    srl_type_kind kind;
} srl_json_prediction;

/* In both functions, `predictions` has one for each field, and then one for the start of a row. */

/*
 * Reads members into `values` for as long as each is the predicted one and has a scalar. `*last` is
 * the index of the field that was read last, both before and after the call. `strings` must have
 * room for the rest of the text. Returns true if nothing but the closing brace is left.
 */
bool srl_read_predicted_members(const srl_json_prediction *predictions, size_t field_count,
                                srl_json_reader *reader, srl_buf *strings, srload_value *values,
                                size_t *last);

/* Remembers that `prefix` led from the field `last` to the value of the field `next`. */
void srl_predict_member(srl_json_prediction *predictions, const srl_layout *layout, size_t last,
                        srl_span prefix, size_t next);

#endif

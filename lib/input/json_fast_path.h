/*
 * The fast path of the JSON reader. Most rows have their members in the same order and spacing as
 * the row before, so it predicts the text before each value and skips the look-up of the name. It
 * never refuses a row: it leaves whatever it does not expect to the general code in json_row.c.
 *
 * The text must be followed by SRL_WINDOW_BYTES of NUL, which srl_json_row_pad() sees to.
 */
#ifndef SRL_JSON_FAST_PATH_H
#define SRL_JSON_FAST_PATH_H

#include "base/text/digits.h"
#include "base/text/json.h"
#include "base/text/window.h"
#include "row/layout.h"

/* What followed one field's value in the last row. If it is zeroed, no value follows a match. */
typedef struct srl_json_prediction {
    char prefix[2 * SRL_WINDOW_BYTES]; /* The text up to the next value, such as `, "name": `. */
    size_t size;
    size_t next;      /* The index of the field that the prefix names. */
    uint32_t ignored; /* It has a bit for each byte of the first window that follows the prefix. */
    srl_type_kind kind;
} srl_json_prediction;

SRL_INLINE bool srl_is_as_predicted(const char *at, const srl_json_prediction *prediction)
{
    size_t size = prediction->size;
    return srl_windows_agree(at, prediction->prefix, prediction->ignored) &&
           (size <= SRL_WINDOW_BYTES ||
            srl_windows_agree(at + size - SRL_WINDOW_BYTES,
                              prediction->prefix + size - SRL_WINDOW_BYTES, 0));
}

/* Returns the size of the `true` or `false` at `at`, or else 0. It has no branch on which it is. */
SRL_INLINE size_t srl_json_boolean_size(const char *at)
{
    static const char words[2][8] = {"false", "true"};
    bool is_true = *at == 't';
    size_t size = strlen("false") - is_true;
    return (srl_load_word(at) ^ srl_load_word(words[is_true])) << 8 * (8 - size) == 0 ? size : 0;
}

/* Reads the scalar that follows a predicted prefix, and returns its end or NULL. */
const char *srl_read_predicted_value(const srl_json_prediction *prediction, const char *at,
                                     const char *end, srl_buf *strings, srload_value *value);

/* In the last two functions, `predictions` has one for each field, and then one for the start of a
 * row. */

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

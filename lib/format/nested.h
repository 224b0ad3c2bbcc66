/*
 * Checks and writes JSON, ARRAY, MAP and STRUCT values, which are given as JSON text. A store may
 * turn a bad element into NULL, so each element meets the same check as a column of its type.
 *
 * Brackets, commas and colons are always JSON's. A syntax spells the parts between them, and may
 * refuse what its store would misread. The writer's scratch is the encoder's.
 */
#ifndef SRL_NESTED_H
#define SRL_NESTED_H

#include "format/encoder.h"

typedef struct srl_nested_syntax srl_nested_syntax;

/* This is the state of writing one value. */
typedef struct srl_nested_writer {
    const srl_nested_syntax *syntax;
    const srl_format *format;
    srl_buf *out;
    unsigned enclosing_kinds; /* It has the bit 1 << kind for each type around the current part. */

    srl_buf *strings;
    srl_keymap *seen_keys;
    uint32_t object_count;
} srl_nested_writer;

typedef srload_status srl_part_cell_writer(srl_nested_writer *writer, const srl_type *type,
                                           const srl_cell *cell, srload_error **err);

struct srl_nested_syntax {
    /* Writes a checked element. It passes a cell of kind JSON to srl_write_document(). */
    srl_part_cell_writer *write_cell;

    /* Writes the checked key of a MAP, whose cell also has its plain text. */
    srl_part_cell_writer *write_key;

    /* The rest may be NULL. This one judges a value of the type JSON before it is written. */
    srload_status (*check_document)(const srl_nested_writer *writer, srl_span json,
                                    srload_error **err);

    /* Judges a 64-bit integer in such a value that lies within objects and within no array. */
    srload_status (*check_member_integer)(const srl_nested_writer *writer, const srl_type *type,
                                          srl_span text, uint64_t magnitude, srload_error **err);

    /* Judges an ARRAY, MAP or STRUCT once it is seen to have more than one item. */
    srload_status (*check_several_items)(const srl_nested_writer *writer, const srl_type *type,
                                         srload_error **err);
};

/* Adds a value to `out`. `json` must be valid JSON, as the text of a checked cell is. */
srload_status srl_write_nested(srl_encoder *encoder, const srl_nested_syntax *syntax,
                               const srl_type *type, srl_span json, srl_buf *out,
                               srload_error **err);

/*
 * Copies valid JSON without its spacing. It refuses a repeated key, and a number that would change.
 * The value at a typed path is checked and written as an element.
 */
srload_status srl_write_document(srl_nested_writer *writer, const srl_type *type, srl_span json,
                                 srload_error **err);

#endif

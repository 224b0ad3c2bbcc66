/* A JSON object into one value for each field. */
#ifndef SRL_JSON_ROW_H
#define SRL_JSON_ROW_H

#include "row/envelope.h"
#include "row/layout.h"
#include "value/json_value.h"

/* What followed a field's value in the last row, so that most members need no look-up. */
typedef struct srl_json_guess {
    char lead[40]; /* Up to the next value, as in `, "name": `. */
    uint64_t mask; /* For the last word of that, which a short one does not fill. */
    size_t size;   /* 0 where there is no guess. */
    size_t next;   /* The field that it names. */
    srl_type_kind kind;
} srl_json_guess;

/* The last row read. Its values point into that row's text, or into `strings`. */
typedef struct srl_json_row {
    const srl_layout *layout;
    srload_value *values;
    bool is_delete;
    srl_buf strings;
    srl_buf dropped; /* Of srl_span: the names that ignore_unknown_fields has passed over. */
    srl_buf others;  /* Of srl_other_field. */
    srl_json_guess *guesses; /* For each field, and then for the start of a row. */

    bool has_unknown; /* It has a field that is no column. */
    srl_envelope_names unknown_names, column_names;
} srl_json_row;

srload_status srl_json_row_init(srl_json_row *row, const srl_layout *layout, srload_error **err);
srload_status srl_json_row_read(srl_json_row *row, srl_span object, srload_error **err);
void srl_json_row_free(srl_json_row *row);

/*
 * usual_members.c: reads members for as long as each is the one guessed, with a plain scalar for a
 * value. It only ever accepts. `*last` is the field before them, and then the last of them.
 */
void srl_take_usual_members(srl_json_row *row, srl_json_reader *reader, size_t *last);

/* Remembers that this text led from field `last`, or the row's start, to the value of `next`. */
void srl_learn_member(srl_json_row *row, size_t last, srl_span lead, size_t next);

/* Notes a name that no field has. True where the sink takes no row that has one. */
bool srl_json_row_note_unknown(srl_json_row *row, srl_span name);

/* Whether the row that was read needs the slower look of srl_outline_check(). */
static inline bool srl_json_row_is_suspect(const srl_json_row *row, bool has_column)
{
    return row->has_unknown &&
           ((!has_column && row->others.size == 0) ||
            srl_may_be_envelope(row->unknown_names | row->column_names, row->unknown_names));
}

static inline srl_outline srl_json_row_outline(const srl_json_row *row)
{
    const srl_layout *layout = row->layout;
    return (srl_outline){.layout = layout,
                         .keeps_unknown = layout->schema.takes_other_fields &&
                                          !layout->options.ignore_unknown_fields};
}

/* For a name that no field has: keeps it where the layout passes it on, and else refuses it. */
srload_status srl_json_row_add_other(srl_json_row *row, srl_span name, srload_value value,
                                     srload_error **err);

/* Says why no field has this name, and what to do. */
srload_status srl_refuse_unknown_field(const srl_layout *layout, srl_span name, srload_error **err);

#endif

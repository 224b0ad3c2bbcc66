/*
 * Writes one value as LazySimpleSerDe reads it, and turns such text back into JSON. That SerDe
 * gives NULL for what it cannot read, so a value that would not read back as it is gets refused.
 * This module keeps no state, and its refusals do not name the column yet.
 */
#ifndef SRL_HIVE_VALUE_H
#define SRL_HIVE_VALUE_H

#include "drivers/hive/options.h"
#include "format/checked.h"

typedef struct srl_hive_value_writer {
    const srl_hive_serde *serde;
    const srl_rules *rules;
    srl_buf *out;
    srl_buf *strings, *spelling; /* These two are scratch. */
    bool has_checked_parts;      /* The parts of nested values have passed their checks already. */
} srl_hive_value_writer;

/* Returns a scalar's text before any escaping. It lasts until the writer is used again. */
srl_span srl_hive_spell(const srl_hive_value_writer *writer, const srl_type *type, srl_cell *cell);

/* Adds a column's value. The cell of a nested value holds its JSON, and NULL stands for a null. */
srload_status srl_hive_put_value(const srl_hive_value_writer *writer, const srl_type *type,
                                 srl_cell *cell, srload_error **err);

/* Takes the next column's text off a line, together with the separator that follows it. */
srl_span srl_hive_take_column(const srl_hive_serde *serde, srl_span *line);

/* Adds the text of a scalar column to `out` with its escapes undone. */
void srl_hive_unescape(const srl_hive_serde *serde, srl_span text, srl_buf *out);

/* Adds what srl_hive_spell() gave as standard JSON. It may change `text`. */
void srl_hive_put_json(const srl_type *type, srl_buf *text, srl_buf *out);

#endif

/* Writes one scalar cell. Inline, since it runs for every value. */
#ifndef SRL_PUT_H
#define SRL_PUT_H

#include <math.h>

#include "base/text/json.h"
#include "value/cell.h"

/* The most that either writer needs. */
static inline size_t srl_cell_room(const srl_cell *cell)
{
    return SRL_CELL_TEXT_MAX + (srl_cell_has_text(cell) ? 6 * cell->text.size : 0);
}

static inline char *srl_write_plain_cell(char *out, const srl_cell *cell)
{
    return srl_cell_has_text(cell) ? mempcpy(out, cell->text.data, cell->text.size)
                                   : srl_cell_write(out, cell);
}

static inline bool srl_cell_is_non_finite(const srl_cell *cell)
{
    return cell->kind == SRL_CELL_REAL && !isfinite(cell->real);
}

/* Long numbers go as strings, which no release of the server takes through a double. */
static inline char *srl_write_json_cell(char *out, const srl_cell *cell)
{
    if (cell->kind == SRL_CELL_TEXT) {
        return srl_json_write_string(out, cell->text);
    }
    if (cell->kind <= SRL_CELL_REAL && !srl_cell_is_non_finite(cell)) {
        return srl_cell_write(out, cell);
    }
    *out = '"';
    out = srl_write_plain_cell(out + 1, cell);
    *out = '"';
    return out + 1;
}

#endif

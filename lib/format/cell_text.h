/*
 * Writes one scalar cell as plain text or as JSON. These run for many values, so they are inline.
 */
#ifndef SRL_CELL_TEXT_H
#define SRL_CELL_TEXT_H

#include <math.h>

#include "base/text/json.h"
#include "value/cell.h"

static inline bool srl_cell_is_non_finite(const srl_cell *cell)
{
    return cell->kind == SRL_CELL_REAL && !isfinite(cell->real);
}

/* Returns enough room for either form of the cell, or NULL. */
static inline char *srl_cell_room(srl_buf *out, const srl_cell *cell)
{
    return srl_buf_room(out,
                        SRL_CELL_TEXT_MAX + (srl_cell_has_text(cell) ? 6 * cell->text.size : 0));
}

static inline char *srl_write_plain_cell(char *out, const srl_cell *cell)
{
    return srl_cell_has_text(cell) ? mempcpy(out, cell->text.data, cell->text.size)
                                   : srl_cell_write(out, cell);
}

static inline srload_status srl_put_plain_cell(srl_buf *out, const srl_cell *cell,
                                               srload_error **err)
{
    char *room = srl_cell_room(out, cell);
    if (room == NULL) {
        return srl_fail_nomem(err);
    }
    srl_buf_end_at(out, srl_write_plain_cell(room, cell));
    return SRLOAD_OK;
}

/* An integer or a finite real becomes a JSON number, and any other cell becomes a string. */
static inline srload_status srl_put_json_cell(srl_buf *out, const srl_cell *cell,
                                              srload_error **err)
{
    char *at = srl_cell_room(out, cell);
    if (at == NULL) {
        return srl_fail_nomem(err);
    }
    if (cell->kind == SRL_CELL_TEXT) {
        at = srl_json_write_string(at, cell->text);
    } else if (cell->kind <= SRL_CELL_REAL && !srl_cell_is_non_finite(cell)) {
        at = srl_cell_write(at, cell);
    } else {
        *at = '"';
        at = srl_write_plain_cell(at + 1, cell);
        *at++ = '"';
    }
    srl_buf_end_at(out, at);
    return SRLOAD_OK;
}

#endif

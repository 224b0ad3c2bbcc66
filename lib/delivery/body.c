#include "delivery/body.h"

#include "base/alloc.h"

/* Whole blocks are passed over, since a search for bad rows sends many small parts of a batch. */
static void go_to_selection(srl_body *body)
{
    const srl_block *block = body->rows->first;
    body->next_index = 0;
    while (block != NULL && body->next_index + block->count < body->selection.first) {
        body->next_index += block->count;
        block = block->next;
    }
    body->cursor = (srl_row_cursor){.block = block};
}

static void rewind_body(srl_source *source)
{
    srl_body *body = (srl_body *)source;
    go_to_selection(body);
    body->piece = body->format->opening;
    body->bytes_left = body->row_bytes - body->format->row_end.size;
    body->is_closed = false;
}

/* Gives the next row of the selection, with its row_end. */
static bool next_selected(srl_body *body, srl_span *row)
{
    const srl_selection *selection = &body->selection;
    srl_slot slot;
    while (body->next_index < selection->end && srl_rows_next(&body->cursor, row, &slot)) {
        uint64_t index = body->next_index++;
        if (index >= selection->first && (slot & SRL_SLOT_SUPERSEDED) == 0 &&
            (selection->entries == NULL ||
             selection->entries[index].skip_reason == SRL_SKIP_NONE)) {
            return true;
        }
    }
    return false;
}

bool srl_body_next_row(srl_source *source, srl_span *row, uint64_t *index)
{
    srl_body *body = (srl_body *)source;
    if (!next_selected(body, row)) {
        return false;
    }
    row->size -= body->format->row_end.size;
    *index = body->next_index - 1;
    return true;
}

/* Gives a whole block at a time, unless single rows must be passed over. */
static srl_span next_rows(srl_body *body)
{
    const srl_block *block = body->cursor.block;
    srl_span rows = {0};
    if (body->row_count < body->rows->count) {
        next_selected(body, &rows);
    } else {
        rows = (srl_span){block->bytes, block->used};
        body->cursor.block = block->next;
    }
    return rows;
}

static bool take_piece(srl_body *body)
{
    if (body->bytes_left > 0) {
        body->piece = next_rows(body);
        body->piece.size = SRL_MIN(body->piece.size, body->bytes_left);
        body->bytes_left -= body->piece.size;
        return true;
    }
    if (body->is_closed) {
        return false;
    }
    body->piece = body->format->closing;
    body->is_closed = true;
    return true;
}

static size_t read_body(srl_source *source, char *out, size_t max)
{
    srl_body *body = (srl_body *)source;
    size_t size = 0;
    while (size < max && (body->piece.size > 0 || take_piece(body))) {
        size += srl_span_read(&body->piece, out + size, max - size);
    }
    return size;
}

void srl_body_init(srl_body *body, const srl_rows *rows, srl_selection selection,
                   const srl_format *format)
{
    *body = (srl_body){.rows = rows, .selection = selection, .format = format};
    if (selection.entries == NULL) {
        body->row_count = rows->count - rows->superseded_count;
        body->row_bytes = rows->sent_bytes;
    } else {
        go_to_selection(body);
        for (srl_span row; next_selected(body, &row); body->row_count++) {
            body->row_bytes += row.size;
        }
    }
    size_t size =
        format->opening.size + body->row_bytes - format->row_end.size + format->closing.size;
    body->source = (srl_source){size, rewind_body, read_body};
    rewind_body(&body->source);
}

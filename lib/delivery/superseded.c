#include "delivery/superseded.h"

#include "base/keymap.h"
#include "format/decoder.h"

/* `waiting` maps a key to 1 + the index of its last row, while that row is one that is left out. */
static bool link_rows(const srl_batch *batch, srl_row_entry *entries, srl_decoder *decoder,
                      srl_keymap *waiting, srl_buf *key)
{
    srl_row_cursor cursor = {.block = batch->rows.first};
    srl_span row;
    srl_slot slot;
    for (uint32_t i = 0; srl_rows_next(&cursor, &row, &slot); i++) {
        bool is_superseded = (slot & SRL_SLOT_SUPERSEDED) != 0;
        entries[i].skip_reason = is_superseded ? SRL_SKIP_SUPERSEDED : SRL_SKIP_NONE;
        bool is_delete;
        row.size -= batch->shape->format.row_end.size;
        if ((slot & SRL_SLOT_LOST) != 0 || !srl_decode_key(decoder, row, &is_delete, key)) {
            if (key->failed || decoder->scratch.failed) {
                return false;
            }
            continue;
        }
        srl_keymap_value *last = is_superseded ? srl_keymap_add(waiting, srl_buf_span(key))
                                               : srl_keymap_find(waiting, srl_buf_span(key));
        if (last == NULL && is_superseded) {
            return false;
        }
        if (last != NULL && last->index != 0) {
            entries[last->index - 1].superseded_by = i;
        }
        if (last != NULL) {
            last->index = is_superseded ? i + 1 : 0;
        }
    }
    return true;
}

bool srl_find_superseded(const srl_batch *batch, srl_row_entry *entries)
{
    if (batch->rows.superseded_count == 0) {
        return true;
    }
    srl_decoder decoder;
    srl_keymap waiting = {0};
    srl_buf key = {0};
    bool is_complete = srl_decoder_init(&decoder, &batch->shape->format, NULL) == SRLOAD_OK &&
                       link_rows(batch, entries, &decoder, &waiting, &key);
    srl_buf_free(&key);
    srl_keymap_free(&waiting);
    srl_decoder_free(&decoder);
    return is_complete;
}

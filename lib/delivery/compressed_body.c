#include "delivery/compressed_body.h"

typedef struct piece_writer {
    srl_drain drain;
    srl_delivery *delivery;
    srl_rows *pieces;
} piece_writer;

/* A stopping sink gives no block, so that close does not wait for a long compression. */
static bool add_block(srl_delivery *delivery, srl_rows *pieces)
{
    srl_monitor_lock(delivery->parts.monitor);
    bool is_stopping = delivery->phase >= SRL_STOPPING;
    srl_monitor_unlock(delivery->parts.monitor);
    return !is_stopping && srl_rows_extend(pieces, srl_buffer_memory(delivery->parts.buffer),
                                           2 * sizeof(srl_slot), SRL_FOR_A_COPY) == SRLOAD_OK;
}

static bool put_piece(srl_drain *drain, srl_span piece)
{
    piece_writer *self = (piece_writer *)drain;
    srl_rows *pieces = self->pieces;
    while (piece.size > 0) {
        if (srl_rows_room(pieces) == 0 && !add_block(self->delivery, pieces)) {
            return false;
        }
        size_t size = SRL_MIN(piece.size, srl_rows_room(pieces));
        srl_rows_add(pieces, (srl_span){piece.data, size}, srl_span_of(""), 0);
        piece = (srl_span){piece.data + size, piece.size - size};
    }
    return true;
}

bool srl_compress_body(srl_delivery *delivery, srl_source *plain, srl_compressed_body *compressed)
{
    static const srl_format unframed = {.opening = {"", 0}, .row_end = {"", 0}, .closing = {"", 0}};
    srl_rows *pieces = &compressed->pieces;
    piece_writer writer = {{put_piece}, delivery, pieces};
    if (delivery->settings.compression == SRL_COMPRESSION_NONE) {
        return false;
    }
    if (!srl_compress(delivery->settings.compression, plain, &writer.drain) ||
        pieces->sent_bytes >= plain->size) {
        srl_compressed_body_free(delivery, compressed);
        plain->rewind(plain);
        return false;
    }
    srl_body_init(&compressed->body, pieces, (srl_selection){.end = pieces->count}, &unframed);
    return true;
}

void srl_compressed_body_free(srl_delivery *delivery, srl_compressed_body *compressed)
{
    if (compressed->pieces.first != NULL) {
        srl_rows_release(&compressed->pieces, srl_buffer_memory(delivery->parts.buffer));
        srl_budget_announce(delivery->parts.client->budget);
    }
}

/* The compressed copy of a body. It lies in blocks, so the one memory limit covers it. */
#include "api/sink.h"
#include "base/alloc.h"

typedef struct packer {
    srl_drain drain;
    srload_sink *sink;
    srl_rows *pieces;
} packer;

static bool is_stopping(srload_sink *sink)
{
    srl_monitor_lock(&sink->monitor);
    bool is_stopping = sink->phase >= SRL_STOPPING;
    srl_monitor_unlock(&sink->monitor);
    return is_stopping;
}

static bool put_piece(srl_drain *drain, srl_span piece)
{
    packer *self = (packer *)drain;
    srl_rows *pieces = self->pieces;
    while (piece.size > 0) {
        if (srl_rows_room(pieces) == 0 &&
            (is_stopping(self->sink) ||
             srl_rows_extend(pieces, self->sink->memory, 2 * sizeof(srl_slot), SRL_FOR_A_COPY) !=
                 SRLOAD_OK)) {
            return false;
        }
        size_t size = SRL_MIN(piece.size, srl_rows_room(pieces));
        srl_rows_add(pieces, (srl_span){piece.data, size}, srl_span_of(""), 0);
        piece = (srl_span){piece.data + size, piece.size - size};
    }
    return true;
}

bool srl_pack(srload_sink *sink, srl_source *plain, srl_packed *packed)
{
    static const srl_format unframed = {.opening = {"", 0}, .row_end = {"", 0}, .closing = {"", 0}};
    srl_compression kind = (srl_compression)sink->options.compression;
    packer work = {{put_piece}, sink, &packed->pieces};
    if (kind == SRL_COMPRESSION_NONE) {
        return false;
    }
    if (!srl_compress(kind, plain, &work.drain) || packed->pieces.sent_bytes >= plain->size) {
        srl_packed_free(sink, packed);
        plain->rewind(plain);
        return false;
    }
    srl_body_init(&packed->body, &packed->pieces, (srl_selection){.end = packed->pieces.count},
                  &unframed);
    return true;
}

void srl_packed_free(srload_sink *sink, srl_packed *packed)
{
    if (packed->pieces.first != NULL) {
        srl_rows_release(&packed->pieces, sink->memory);
        srl_budget_announce(sink->member.budget);
    }
}

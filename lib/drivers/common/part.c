#include "drivers/common/part.h"

#include "base/alloc.h"

/* In a batch, a line feed follows each row. */
static srl_span piece_at(srl_part *part, size_t place)
{
    const srl_row_ref *row = &part->rows.items[place];
    if (part->write == NULL) {
        return (srl_span){row->data, row->size + 1};
    }
    part->scratch.size = 0;
    part->write(part, row, &part->scratch);
    return srl_buf_span(&part->scratch);
}

static void rewind_part(srl_source *source)
{
    srl_part *part = (srl_part *)source;
    part->next = 0;
    part->piece = part->opening;
}

static size_t read_part(srl_source *source, char *out, size_t max)
{
    srl_part *part = (srl_part *)source;
    size_t size = 0;
    while (size < max && (part->piece.size > 0 || part->next < part->rows.count)) {
        if (part->piece.size == 0) {
            part->piece = piece_at(part, part->next++);
        }
        size_t taken = SRL_MIN(part->piece.size, max - size);
        memcpy(out + size, part->piece.data, taken);
        part->piece = (srl_span){part->piece.data + taken, part->piece.size - taken};
        size += taken;
    }
    return part->scratch.failed ? 0 : size;
}

bool srl_part_init(srl_part *part)
{
    part->source = (srl_source){part->opening.size, rewind_part, read_part};
    for (size_t i = 0; i < part->rows.count; i++) {
        part->source.size += piece_at(part, i).size;
    }
    rewind_part(&part->source);
    return !part->scratch.failed;
}

void srl_part_free(srl_part *part)
{
    srl_buf_free(&part->scratch);
}

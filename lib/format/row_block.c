#include "format/row_block.h"

#include "base/alloc.h"

enum {
    /* Every thread of a large call has a block, and may allocate only so much at once. */
    FIELDS_MAX = (128 << 10) / sizeof(srl_block_field),
    SPILL_MAX_BYTES = 64 << 10,
};

/* A spilled field is found by its offset, because the buffer moves as it grows. */
typedef struct spilled_field {
    size_t offset, size;
} spilled_field;

srload_status srl_row_block_init(srl_row_block *block, const srl_format *format, size_t row_count,
                                 srload_error **err)
{
    const srl_fast_path *fast = &format->fast_path;
    size_t stride = fast->count + SRL_BLOCK_PADDING_FIELDS;
    size_t fitting = SRL_MAX(FIELDS_MAX / stride, 1);
    fitting -= fitting > 8 ? fitting % 8 : 0; /* Numbers are written eight at a time. */
    *block = (srl_row_block){.format = format,
                             .capacity = SRL_MIN(SRL_MIN(row_count, SRL_BLOCK_ROWS_MAX), fitting),
                             .room_bytes = fast->affix_text.size +
                                           fast->count * sizeof(srl_block_field) +
                                           format->row_end.size + sizeof(srl_affix),
                             .stride = stride};

    /* Zeroing this much would cost a small batch a good part of its time. */
    block->fields = srl_realloc(NULL, block->capacity * stride * sizeof *block->fields);
    return block->fields != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_row_block_free(srl_row_block *block)
{
    srl_free(block->fields);
    srl_buf_free(&block->spill);
}

void srl_row_block_reset(srl_row_block *block)
{
    srl_buf_reset(&block->spill);
    block->left_out = 0;
    memset(block->traits, 0, sizeof block->traits);
}

static void put_copies(srl_row_block *block, size_t index, srl_block_field field, srl_row_set rows)
{
    srl_block_column column = srl_row_block_column(block, index);
    while (rows != 0) {
        *srl_block_field_at(column, srl_row_set_pop(&rows)) = field;
    }
}

void srl_row_block_put_nulls(srl_row_block *block, size_t index, srl_row_set rows)
{
    const srl_fast_path *fast = &block->format->fast_path;
    srl_block_field null = {"null", 4};
    if (!fast->syntax.is_json) {
        memcpy(null.text, fast->syntax.null, sizeof fast->syntax.null);
        null.size = (uint8_t)fast->null_size;
    }
    put_copies(block, index, null, rows);
}

/* Keeps a copy of an encoded value. Returns false if there is no room for it. */
static bool keep(srl_row_block *block, srl_span text, srl_block_field *field)
{
    if (text.size <= sizeof field->text) {
        memcpy(field->text, text.data, text.size);
        field->size = (uint8_t)text.size;
        return true;
    }
    spilled_field spilled = {block->spill.size, text.size};
    if (text.size > SPILL_MAX_BYTES - spilled.offset) {
        return false;
    }
    srl_buf_put_span(&block->spill, text);
    memcpy(field->text, &spilled, sizeof spilled);
    field->size = SRL_BLOCK_SPILLED;
    return !block->spill.failed;
}

void srl_row_block_put_value(srl_row_block *block, srl_encoder *encoder, const srload_value *values,
                             size_t index, srl_row_set rows)
{
    srl_span text;
    srl_block_field field = {0};
    if (srl_encode_field(encoder, values, index, &text, NULL) != SRLOAD_OK) {
        srl_row_block_refuse(block, srl_row_set_first(rows));
        return;
    }
    if (text.data == NULL || !keep(block, text, &field)) {
        block->left_out |= rows;
        return;
    }
    put_copies(block, index, field, rows);
    while (encoder->traits != 0 && rows != 0) {
        block->traits[srl_row_set_pop(&rows)] |= (uint8_t)encoder->traits;
    }
}

/* `*spare` is the room that is left for long fields. Returns NULL if this one needs more. */
static inline char *join_long_field(const srl_row_block *block, const srl_block_field *field,
                                    char *out, size_t *spare)
{
    srl_span text;
    bool is_quoted = block->format->fast_path.syntax.is_json && field->size == SRL_BLOCK_BORROWED;
    if (field->size == SRL_BLOCK_BORROWED) {
        memcpy(&text, field->text, sizeof text);
    } else {
        spilled_field spilled;
        memcpy(&spilled, field->text, sizeof spilled);
        text = (srl_span){block->spill.data + spilled.offset, spilled.size};
    }
    if (text.size > *spare) {
        return NULL;
    }
    *spare -= text.size;
    *out = '"';
    out = mempcpy(out + is_quoted, text.data, text.size);
    *out = '"';
    return out + is_quoted;
}

/* With `is_separated`, one separator byte stands between the fields, in place of their prefixes. */
SRL_INLINE size_t join(const srl_row_block *block, size_t first, size_t count, char *out,
                       size_t room, uint32_t *sizes, bool is_separated)
{
    /* No write to `out` can change these copies, so they stay in registers. */
    const srl_fast_path *fast = &block->format->fast_path;
    const srl_span row_end = block->format->row_end;
    const size_t field_count = fast->count;
    const size_t row_room = block->room_bytes;
    const bool has_ending = fast->ending.text.size > 0;
    const char separator = *(is_separated ? fast->syntax.separator.data : "");

    const srl_block_field *field = block->fields + first * block->stride;
    size_t joined = 0;
    for (; joined < count && room >= row_room; joined++, field += SRL_BLOCK_PADDING_FIELDS) {
        const char *start = out;
        const srl_fast_field *plan = fast->fields;
        size_t spare = room - row_room;
        for (const srl_block_field *end = field + field_count; field < end; field++, plan++) {
            size_t size = field->size;
            out = is_separated ? out : srl_write_affix(out, &plan->prefix);
            if (__builtin_expect(size <= sizeof field->text, true)) {
                memcpy(out, field, sizeof *field);
                out += size;
            } else if ((out = join_long_field(block, field, out, &spare)) == NULL) {
                return joined;
            }
            if (is_separated) {
                *out++ = separator;
            }
        }
        out = has_ending ? srl_write_affix(out - is_separated, &fast->ending) : out - is_separated;
        if (row_end.size == 1) {
            *out++ = row_end.data[0];
        } else {
            out = mempcpy(out, row_end.data, row_end.size);
        }
        sizes[joined] = (uint32_t)(out - start);
        room -= (size_t)(out - start);
    }
    return joined;
}

size_t srl_row_block_join(const srl_row_block *block, size_t first, size_t count, char *out,
                          size_t room, uint32_t *sizes)
{
    const srl_fast_path *fast = &block->format->fast_path;
    srl_row_set left_out = block->left_out >> first;
    count = left_out != 0 ? SRL_MIN(count, srl_row_set_first(left_out)) : count;
    room = SRL_MIN(room, block->format->row_max_bytes);
    bool is_separated = !fast->syntax.is_json && fast->syntax.separator.size == 1 &&
                        fast->fields[0].prefix.text.size == 0;
    return is_separated ? join(block, first, count, out, room, sizes, true)
                        : join(block, first, count, out, room, sizes, false);
}

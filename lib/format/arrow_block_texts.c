/*
 * Writes a column of text into a row block, for arrow_block.h. The short texts are also gathered
 * end to end, so that one pass can check the bytes of them all.
 */
#include "base/alloc.h"
#include "format/arrow_block.h"
#include "format/fast_scalar.h"
#include "format/fast_text.h"
#include "input/arrow_bytes.h"
#include "input/arrow_numbers.h"

enum {
    MOVE_BYTES = sizeof(srl_block_field),
    GATHERED_TEXT_MAX = 4 * MOVE_BYTES, /* A longer text is worth a check of its own. */
    PREFETCH_BYTES = 4096,
};

/* Where the texts of a slice are. For a dictionary-encoded column, they are in the dictionary. */
typedef struct text_source {
    srl_arrow_bytes bytes;
    int64_t width; /* This is the size of an offset or of a view. */
    int64_t first_slot;
    const int64_t *indexes; /* If set, a row's slot is this far from the first. */
} text_source;

SRL_INLINE bool find_text(const text_source *source, size_t row, srl_arrow_span *found)
{
    int64_t slot =
        source->first_slot + (source->indexes != NULL ? source->indexes[row] : (int64_t)row);
    return source->width == SRL_ARROW_VIEW_BYTES
               ? srl_arrow_find_by_view(&source->bytes, slot, found)
               : srl_arrow_find_by_offsets(&source->bytes, source->width, slot, found);
}

/* What follows a long text is likely the next one, which can be fetched while this is checked. */
SRL_INLINE void prefetch_beyond(srl_arrow_span text)
{
    size_t end = SRL_MIN(text.bytes.size + PREFETCH_BYTES, text.readable_size);
    for (size_t at = PREFETCH_BYTES; at < SRL_MIN(end, 2 * PREFETCH_BYTES); at += 64) {
        __builtin_prefetch(text.bytes.data + at);
    }
}

/* Returns those of the rows whose text is not UTF-8, or has a byte that cannot stand for itself. */
SRL_OUT_OF_LINE static srl_row_set check_each(const srl_arrow_slice *slice,
                                              const text_source *source, srl_row_set rows)
{
    srl_row_set declined = 0;
    while (rows != 0) {
        size_t row = srl_row_set_pop(&rows);
        srl_arrow_span found;
        bool is_found = find_text(source, row, &found);
        if (is_found) {
            prefetch_beyond(found);
        }
        if (!is_found || !srl_is_plain_utf8(found.bytes, slice->field->stops)) {
            declined |= srl_row_set_of(row);
        }
    }
    return declined;
}

/* The compiler makes a loop for each width. Returns the rows that are declined. */
SRL_INLINE srl_row_set put_as_text(const srl_arrow_slice *slice, const text_source *given,
                                   int64_t width, srl_row_set rows)
{
    /* No write to the block can change these copies, so they stay in registers. */
    const text_source source = {given->bytes, width, given->first_slot, given->indexes};
    const srl_fast_field field = *slice->field;
    const srl_block_column column = slice->out;
    const size_t held_max = sizeof column.first->text - (field.is_quoted ? strlen("\"\"") : 0);

    char gathered[SRL_BLOCK_ROWS_MAX * GATHERED_TEXT_MAX];
    char *end = gathered;
    bool may_split_character = false;
    srl_row_set declined = 0;
    srl_row_set ungathered = 0;
    for (srl_row_set left = rows; left != 0;) {
        size_t row = srl_row_set_pop(&left);
        srl_block_field *out = srl_block_field_at(column, row);
        srl_arrow_span found;
        if (!find_text(&source, row, &found) ||
            !srl_fast_takes_text_size(slice->fast, &field, found.bytes)) {
            declined |= srl_row_set_of(row);
            continue;
        }
        srl_span text = found.bytes;
        if (text.size <= held_max && found.readable_size >= MOVE_BYTES) {
            char moved[MOVE_BYTES];
            memcpy(moved, text.data, sizeof moved);
            memcpy(end, moved, sizeof moved);
            char *start = memcpy(srl_block_field_begin(out, field.is_quoted), moved, sizeof moved);
            srl_block_field_end(out, start + text.size, field.is_quoted);
        } else if (text.size <= GATHERED_TEXT_MAX && found.readable_size >= GATHERED_TEXT_MAX) {
            memcpy(end, text.data, GATHERED_TEXT_MAX);
            srl_block_field_borrow(out, text);
        } else {
            ungathered |= srl_row_set_of(row);
            srl_block_field_borrow(out, text);
            continue;
        }
        __builtin_prefetch(text.data + SRL_MIN(found.readable_size, PREFETCH_BYTES / 4));
        may_split_character |= (text.size > 0) & ((text.data[0] & 0xC0) == 0x80);
        end += text.size;
    }

    /* If the whole is valid, and each text starts at a character, then each is valid. */
    bool are_plain = !may_split_character &&
                     srl_is_plain_utf8((srl_span){gathered, (size_t)(end - gathered)}, field.stops);
    return declined | check_each(slice, given, are_plain ? ungathered : rows & ~declined);
}

/* Copies numbers, booleans or times that are given as text. Returns the rows that are declined. */
static srl_row_set put_as_scalars(const srl_arrow_slice *slice, const text_source *source,
                                  srl_row_set rows)
{
    const srl_fast_field *field = slice->field;
    srl_row_set declined = 0;
    while (rows != 0) {
        size_t row = srl_row_set_pop(&rows);
        srl_block_field *out = srl_block_field_at(slice->out, row);
        srl_arrow_span found;
        char *end = find_text(source, row, &found)
                        ? srl_fast_copy_scalar(srl_block_field_begin(out, field->is_quoted), field,
                                               slice->recent_times, found.bytes, false)
                        : NULL;
        if (!srl_block_field_end(out, end, field->is_quoted)) {
            declined |= srl_row_set_of(row);
        }
    }
    return declined;
}

static srl_row_set put_from(const srl_arrow_slice *slice, const srl_arrow_column *texts,
                            int64_t first_slot, const int64_t *indexes, srl_row_set rows)
{
    text_source source = {srl_arrow_bytes_of(texts), texts->width, first_slot, indexes};
    if (slice->field->kind != SRL_FAST_TEXT) {
        return put_as_scalars(slice, &source, rows);
    }
    switch (source.width) {
    case sizeof(int32_t):
        return put_as_text(slice, &source, sizeof(int32_t), rows);
    case sizeof(int64_t):
        return put_as_text(slice, &source, sizeof(int64_t), rows);
    default:
        return put_as_text(slice, &source, SRL_ARROW_VIEW_BYTES, rows);
    }
}

/* Returns the rows whose index names a value of the dictionary that is not null. */
static srl_row_set read_indexes(const srl_arrow_slice *slice, srl_arrow_numbers *indexes)
{
    const srl_arrow_column *dictionary = slice->column->dictionary;
    const struct ArrowArray *array = dictionary->array;
    srl_row_set rows =
        slice->valid & srl_arrow_read_numbers(slice->column, slice->slot, slice->count, indexes);
    for (srl_row_set left = rows; left != 0;) {
        size_t row = srl_row_set_pop(&left);
        int64_t index = indexes->numbers[row];
        if (index < 0 || index >= array->length ||
            srl_arrow_is_null(dictionary, array->offset + index)) {
            rows &= ~srl_row_set_of(row);
        }
    }
    return rows;
}

srl_row_set srl_arrow_put_texts(const srl_arrow_slice *slice)
{
    const srl_arrow_column *dictionary = slice->column->dictionary;
    if (dictionary == NULL) {
        return put_from(slice, slice->column, slice->slot, NULL, slice->valid);
    }
    srl_arrow_numbers indexes;
    srl_row_set rows = read_indexes(slice, &indexes);
    return (slice->valid & ~rows) |
           put_from(slice, dictionary, dictionary->array->offset, indexes.numbers, rows);
}

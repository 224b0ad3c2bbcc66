/*
 * A row block holds the encoded fields of a few rows, so that they can be written column by column
 * and then joined row by row. It serves any format that has a fast path (fast_path.h). It belongs
 * to one thread at a time and needs no lock.
 */
#ifndef SRL_ROW_BLOCK_H
#define SRL_ROW_BLOCK_H

#include "format/encoder.h"

/* A set of a block's rows has a bit for each, with the first row in the lowest. */
typedef uint64_t srl_row_set;

#define SRL_BLOCK_ROWS_MAX 64

static inline srl_row_set srl_row_set_of(size_t row)
{
    return (srl_row_set)1 << row;
}

/* Returns the first `count` rows, which is at least one. */
static inline srl_row_set srl_row_set_below(size_t count)
{
    return UINT64_MAX >> (SRL_BLOCK_ROWS_MAX - count);
}

/* These return the first row of a set that is not empty. The second also removes it. */
static inline size_t srl_row_set_first(srl_row_set rows)
{
    return (unsigned)__builtin_ctzll(rows);
}

static inline size_t srl_row_set_pop(srl_row_set *rows)
{
    size_t row = srl_row_set_first(*rows);
    *rows &= *rows - 1;
    return row;
}

/*
 * One encoded field, without its prefix. A short one is held here, so that one move of a fixed size
 * copies it. For a longer one, `size` is one of the codes below, and `text` says where it is.
 */
typedef struct srl_block_field {
    char text[31];
    uint8_t size;
} srl_block_field;

enum {
    SRL_BLOCK_BORROWED = sizeof(srl_block_field), /* It is a span of the input, without quotes. */
    SRL_BLOCK_SPILLED,                            /* It lies in the block's `spill`. */
};

/* A fast writer may scribble on this many fields after its own. */
#define SRL_BLOCK_PADDING_FIELDS (SRL_FAST_VALUE_BYTES / sizeof(srl_block_field))

typedef struct srl_row_block {
    const srl_format *format;
    size_t capacity;   /* The block can hold this many rows. */
    size_t room_bytes; /* Joining a row takes at most this much room, besides its long fields. */

    /*
     * A row has `stride` of these, with its padding. Because of the scribbling, the columns must be
     * filled from first to last.
     */
    srl_block_field *fields;
    size_t stride;
    srl_buf spill;

    srl_row_set left_out; /* These rows are incomplete, and must be encoded the general way. */
    uint8_t traits[SRL_BLOCK_ROWS_MAX];
} srl_row_block;

/* The fields of one column. A loop keeps a copy of this, which no write to a field can change. */
typedef struct srl_block_column {
    srl_block_field *first;
    size_t stride;
} srl_block_column;

/* It makes room for at most `row_count` rows. Free the block even after a failure. */
srload_status srl_row_block_init(srl_row_block *block, const srl_format *format, size_t row_count,
                                 srload_error **err);
void srl_row_block_free(srl_row_block *block);

/* Empties the block for its next rows. */
void srl_row_block_reset(srl_row_block *block);

static inline srl_block_column srl_row_block_column(const srl_row_block *block, size_t index)
{
    return (srl_block_column){block->fields + index, block->stride};
}

static inline srl_block_field *srl_block_field_at(srl_block_column column, size_t row)
{
    return column.first + row * column.stride;
}

/* Returns where a fast writer starts the field's value. */
static inline char *srl_block_field_begin(srl_block_field *field, bool is_quoted)
{
    field->text[0] = '"';
    return (char *)field + is_quoted;
}

/* Takes what the fast writer returned. Returns false if it declined, or the value is too long. */
static inline bool srl_block_field_end(srl_block_field *field, char *end, bool is_quoted)
{
    size_t size = (uintptr_t)end - (uintptr_t)field + is_quoted;
    if (end == NULL || size > sizeof field->text) {
        return false;
    }
    if (is_quoted) {
        *end = '"';
    }
    field->size = (uint8_t)size;
    return true;
}

/* Makes the field a text that needs no escapes, and that stays in place until the row is joined. */
static inline void srl_block_field_borrow(srl_block_field *field, srl_span text)
{
    /* A copy of the whole span would go through the stack, and wait there for its two halves. */
    memcpy(field->text + offsetof(srl_span, data), &text.data, sizeof text.data);
    memcpy(field->text + offsetof(srl_span, size), &text.size, sizeof text.size);
    field->size = SRL_BLOCK_BORROWED;
}

/* An append stops at a row that is refused, so this leaves out the rows after it too. */
static inline void srl_row_block_refuse(srl_row_block *block, size_t row)
{
    block->left_out |= UINT64_MAX << row;
}

/* Makes field `index` NULL in these rows. The fast path must take NULL for that field. */
void srl_row_block_put_nulls(srl_row_block *block, size_t index, srl_row_set rows);

/*
 * Checks values[index], which may be of any kind, and makes it field `index` of these rows, of
 * which there must be one at least. It leaves them out if the value is refused, or if the format
 * cannot write that field by itself.
 */
void srl_row_block_put_value(srl_row_block *block, srl_encoder *encoder, const srload_value *values,
                             size_t index, srl_row_set rows);

/*
 * Joins rows from number `first` on, each with the format's row_end, and sets their sizes. It stops
 * after `count` rows, or at one that is left out or does not fit. Returns how many it has joined.
 */
size_t srl_row_block_join(const srl_row_block *block, size_t first, size_t count, char *out,
                          size_t room, uint32_t *sizes);

#endif

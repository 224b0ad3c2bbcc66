/*
 * Encoded rows in a chain of blocks that count against the memory limit. Rows grow up from the
 * start of a block's bytes, and their slots down from its end, so a body can be sent straight from
 * the blocks. An srl_rows has no lock: it belongs to whoever has its batch or its event.
 */
#ifndef SRL_ROWS_H
#define SRL_ROWS_H

#include "buffer/memory.h"
#include "buffer/run.h"

/* A slot holds a row's size, with its row_end, and these flags. */
typedef uint32_t srl_slot;
#define SRL_SLOT_RAW (UINT32_C(1) << 31)        /* The host gave the row already encoded. */
#define SRL_SLOT_SUPERSEDED (UINT32_C(1) << 30) /* It is not sent, since its key changed again. */
#define SRL_SLOT_LOST (UINT32_C(1) << 29)       /* Damage has made its bytes meaningless. */
#define SRL_SLOT_SIZE (SRL_SLOT_LOST - 1)

typedef struct srl_rows {
    srl_block *first, *last;
    uint32_t count;
    uint32_t superseded_count;
    size_t sent_bytes; /* The size of the rows that are not superseded. */
    size_t charged;    /* The part of srl_memory.used that the rows take. */
} srl_rows;

/* A batch is charged so much besides its blocks, for its own struct, its job and its event. */
#define SRL_ROWS_OVERHEAD_BYTES 1072

/* The largest row, with its row_end, that fits beside undelivered rows and compressed bodies. */
size_t srl_largest_row(const srl_memory *memory);

/* Adds a block with this much room for rows and slots. It fails as srl_memory_take() does. */
srload_status srl_rows_extend(srl_rows *rows, srl_memory *memory, size_t room, srl_purpose purpose);

static inline srl_slot *srl_block_slot(const srl_block *block, size_t index)
{
    return (srl_slot *)(block->bytes + block->capacity) - 1 - index;
}

/* The size of the largest row, with its row_end, that fits in the last block. */
static inline size_t srl_rows_room(const srl_rows *rows)
{
    const srl_block *last = rows->last;
    size_t taken = last != NULL ? last->used + (last->count + 1) * sizeof(srl_slot) : 0;
    return last != NULL && taken < last->capacity ? last->capacity - taken : 0;
}

/* Where the next row would go. There must be a block. */
static inline char *srl_rows_end(const srl_rows *rows)
{
    return rows->last->bytes + rows->last->used;
}

/* Reused memory is not in the cache, and taking a lock waits for all of a thread's stores. */
static inline void srl_prefetch_room(const char *place, size_t row_size)
{
    const char *ahead = place + 1024 + row_size;
    __builtin_prefetch(ahead, 1);
    __builtin_prefetch(ahead + 64, 1);
    for (size_t line = 128; line < row_size && line < 4096; line += 64) {
        __builtin_prefetch(ahead + line, 1);
    }
}

/* Writes a row_end, which is too short to be worth a call, and returns the place after it. */
static inline char *srl_put_row_end(char *out, srl_span row_end)
{
    if (row_end.size == 1) {
        *out = row_end.data[0];
        return out + 1;
    }
    return mempcpy(out, row_end.data, row_end.size);
}

/*
 * Copies in a row, for which there must be room. If its row_end is empty, the row may come from
 * further on in the same block.
 */
static inline void srl_rows_add(srl_rows *rows, srl_span row, srl_span row_end, srl_slot flags)
{
    srl_block *block = rows->last;
    size_t size = row.size + row_end.size;
    char *place = srl_rows_end(rows);
    *srl_block_slot(block, block->count++) = (srl_slot)size | flags;
    block->used += size;
    rows->count++;
    rows->sent_bytes += size;

    srl_prefetch_room(place, size);

    /* The row is copied last, so that the copy can be a tail call. */
    srl_put_row_end(place + row.size, row_end);
    memmove(place, row.data, row.size);
}

/* Copies in a run, for which there must be room. */
void srl_rows_add_run(srl_rows *rows, const srl_run *run);

/* Flags a row as one that is not to be sent, because a later row has its key. */
void srl_rows_supersede(srl_rows *rows, uint64_t index);

typedef bool srl_row_filter(const void *context, uint64_t index);

/* Drops, in place, each row that is lost or not wanted. It cannot fail. */
void srl_rows_keep(srl_rows *rows, srl_memory *memory, srl_row_filter *is_wanted,
                   const void *context);

/* Releases the oldest block, and returns how many rows it held. */
size_t srl_rows_drop_block(srl_rows *rows, srl_memory *memory);
void srl_rows_release(srl_rows *rows, srl_memory *memory);

typedef struct srl_row_cursor {
    const srl_block *block;
    size_t index;
    size_t offset;
} srl_row_cursor;

/* Gives the next row, with its row_end, and its slot. Start the cursor at {rows->first}. */
bool srl_rows_next(srl_row_cursor *cursor, srl_span *row, srl_slot *slot);

#endif

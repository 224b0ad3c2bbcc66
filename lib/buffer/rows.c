#include "buffer/rows.h"

#include "base/alloc.h"

enum {
    FIRST_BLOCK_BYTES = 1 << 10 /* A batch of one row should cost little. */
};

static size_t aligned(size_t size)
{
    return (size + sizeof(srl_slot) - 1) / sizeof(srl_slot) * sizeof(srl_slot);
}

size_t srl_largest_row(const srl_memory *memory)
{
    const srl_budget *budget = memory->budget;
    return budget->limit - srl_budget_held_max(budget) - memory->copy_room_bytes -
           SRL_ROWS_OVERHEAD_BYTES - sizeof(srl_block) - 2 * sizeof(srl_slot);
}

srload_status srl_rows_extend(srl_rows *rows, srl_memory *memory, size_t room, srl_purpose purpose)
{
    /* Rows that may exceed the limit get no extra room, since thousands may each have a block. */
    size_t first_bytes = purpose == SRL_FOR_ACCEPTED_ROWS ? 0 : FIRST_BLOCK_BYTES;
    size_t doubled = rows->last != NULL ? 2 * rows->last->capacity : first_bytes;
    size_t capacity = SRL_MAX(SRL_MIN(doubled, memory->budget->block_bytes), aligned(room));
    size_t cost = sizeof(srl_block) + capacity + (rows->last == NULL ? SRL_ROWS_OVERHEAD_BYTES : 0);
    srl_block *block;
    SRL_TRY(srl_memory_take(memory, (srl_block_request){capacity, cost, purpose}, &block));
    *(rows->last != NULL ? &rows->last->next : &rows->first) = block;
    rows->last = block;
    rows->charged += cost;
    return SRLOAD_OK;
}

void srl_rows_add_run(srl_rows *rows, const srl_run *run)
{
    srl_block *block = rows->last;
    memcpy(srl_rows_end(rows), run->bytes, run->size);
    srl_slot *slot = srl_block_slot(block, block->count);
    for (size_t i = 0; i < run->count; i++) {
        *slot-- = (srl_slot)srl_run_entry_size(run->entries[i]);
    }
    block->count += run->count;
    block->used += run->size;
    rows->count += (uint32_t)run->count;
    rows->sent_bytes += run->size;
}

void srl_rows_supersede(srl_rows *rows, uint64_t index)
{
    const srl_block *block = rows->first;
    for (; index >= block->count; block = block->next) {
        index -= block->count;
    }
    srl_slot *slot = srl_block_slot(block, index);
    if ((*slot & SRL_SLOT_SUPERSEDED) == 0) {
        *slot |= SRL_SLOT_SUPERSEDED;
        rows->superseded_count++;
        rows->sent_bytes -= *slot & SRL_SLOT_SIZE;
    }
}

static void give(srl_rows *rows, srl_memory *memory, srl_block *block, size_t cost)
{
    rows->charged -= cost;
    srl_memory_give(memory, block, cost);
}

static void compact(srl_block *block, uint64_t first_index, srl_row_filter *is_wanted,
                    const void *context)
{
    size_t count = block->count;
    block->count = block->used = 0;
    for (size_t i = 0, offset = 0; i < count; i++) {
        srl_slot slot = *srl_block_slot(block, i);
        size_t size = slot & SRL_SLOT_SIZE;
        if (is_wanted(context, first_index + i) && (slot & SRL_SLOT_LOST) == 0) {
            memmove(block->bytes + block->used, block->bytes + offset, size);
            *srl_block_slot(block, block->count++) = slot;
            block->used += size;
        }
        offset += size;
    }
}

/* Gives back a block's unused room, so that one bad row does not hold that of its whole batch. */
static srl_block *shrink(srl_rows *rows, srl_memory *memory, srl_block *block)
{
    size_t slot_bytes = block->count * sizeof(srl_slot);
    size_t capacity = aligned(block->used) + slot_bytes;
    memmove(block->bytes + capacity - slot_bytes, block->bytes + block->capacity - slot_bytes,
            slot_bytes);
    give(rows, memory, NULL, block->capacity - capacity);
    block->capacity = capacity;
    srl_block *smaller = srl_realloc(block, sizeof *block + capacity);
    return smaller != NULL ? smaller : block;
}

void srl_rows_keep(srl_rows *rows, srl_memory *memory, srl_row_filter *is_wanted,
                   const void *context)
{
    uint64_t index = 0;
    srl_block *block = rows->first;
    *rows = (srl_rows){.charged = rows->charged};
    for (srl_block *next; block != NULL; block = next) {
        size_t count = block->count;
        next = block->next;
        compact(block, index, is_wanted, context);
        index += count;
        if (block->count == 0) {
            give(rows, memory, block, sizeof *block + block->capacity);
            continue;
        }
        block = shrink(rows, memory, block);
        block->next = NULL;
        *(rows->last != NULL ? &rows->last->next : &rows->first) = block;
        rows->last = block;
        rows->count += block->count;
    }
    give(rows, memory, NULL, rows->first == NULL ? rows->charged : 0);
}

size_t srl_rows_drop_block(srl_rows *rows, srl_memory *memory)
{
    srl_block *block = rows->first;
    size_t count = block->count;
    rows->first = block->next;
    rows->last = rows->first != NULL ? rows->last : NULL;
    rows->count -= count;
    give(rows, memory, block,
         rows->first != NULL ? sizeof *block + block->capacity : rows->charged);
    return count;
}

void srl_rows_release(srl_rows *rows, srl_memory *memory)
{
    while (rows->first != NULL) {
        srl_rows_drop_block(rows, memory);
    }
    *rows = (srl_rows){0};
}

bool srl_rows_next(srl_row_cursor *cursor, srl_span *row, srl_slot *slot)
{
    while (cursor->block != NULL && cursor->index == cursor->block->count) {
        *cursor = (srl_row_cursor){.block = cursor->block->next};
    }
    if (cursor->block == NULL) {
        return false;
    }
    *slot = *srl_block_slot(cursor->block, cursor->index++);
    *row = (srl_span){cursor->block->bytes + cursor->offset, *slot & SRL_SLOT_SIZE};
    cursor->offset += row->size;
    return true;
}

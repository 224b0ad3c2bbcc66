#include "drivers/hive/parts.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/row_format.h"

typedef struct grouping {
    srl_hive_parts *parts;
    srl_keymap numbers; /* It maps a partition to its part's number, which counts from 1. */
    size_t last_number; /* The previous row is in this part, and the next one most likely too. */
    srl_span last_partition;
} grouping;

/* Makes the partition's part the last one used, and adds it if it is new. */
static bool find_part(grouping *self, srl_span partition)
{
    if (self->last_number != 0 && srl_span_equals(partition, self->last_partition)) {
        return true;
    }
    srl_hive_parts *parts = self->parts;
    srl_keymap_value *known = srl_keymap_add(&self->numbers, partition);
    if (known == NULL) {
        return false;
    }
    if (known->index == 0) {
        srl_hive_part *part = srl_push(&parts->items, &parts->count, sizeof *part);
        if (part == NULL ||
            (part->partition = srl_strndup(partition.data, partition.size)) == NULL) {
            return false;
        }
        known->index = parts->count;
    }
    self->last_number = known->index;
    self->last_partition = srl_span_of(parts->items[known->index - 1].partition);
    return true;
}

/* Fills the parts' lists, whose counts are known. A rejected row has the number 0. */
static void gather(srl_hive_parts *parts, srl_row_list pending, const uint32_t *numbers)
{
    srl_row_ref *room = parts->rows;
    for (size_t i = 0; i < parts->count; i++) {
        size_t count = parts->items[i].rows.count;
        parts->items[i].rows = (srl_row_list){room, 0};
        room += count;
    }
    for (size_t i = 0; i < pending.count; i++) {
        if (numbers[i] != 0) {
            srl_row_list *rows = &parts->items[numbers[i] - 1].rows;
            rows->items[rows->count++] = pending.items[i];
        }
    }
}

bool srl_hive_group_rows(srl_converter *converter, const srl_row_load *load, srl_hive_parts *parts,
                         srl_verdict *verdict)
{
    grouping self = {.parts = parts};
    uint32_t *numbers = srl_alloc(load->pending.count, sizeof *numbers);
    parts->rows = srl_alloc(load->pending.count, sizeof *parts->rows);
    bool is_whole = numbers != NULL && parts->rows != NULL;
    for (size_t i = 0; i < load->pending.count && is_whole; i++) {
        const srl_row_ref *row = &load->pending.items[i];
        srload_error *reason = NULL;
        srl_span stored;
        if (srl_converter_get(converter, row, &stored, &reason) != SRLOAD_OK) {
            is_whole = srl_reject_row(load, row, reason, verdict);
        } else if (find_part(&self, srl_hive_split_row(stored).partition)) {
            numbers[i] = (uint32_t)self.last_number;
            parts->items[self.last_number - 1].rows.count++;
        } else {
            is_whole = false;
        }
    }
    if (is_whole) {
        gather(parts, load->pending, numbers);
    }
    srl_free(numbers);
    srl_keymap_free(&self.numbers);
    return is_whole;
}

void srl_hive_parts_free(srl_hive_parts *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        srl_free(parts->items[i].partition);
    }
    srl_free(parts->items);
    srl_free(parts->rows);
}

/* Divides a load by partition. The same rows always give the same parts. */
#include "base/alloc.h"
#include "drivers/hive/hive.h"

typedef struct division {
    srl_hive_writer *writer;
    const srl_row_load *load;
    srl_hive_parts *parts;
    srl_verdict *verdict;
    srl_keymap numbers; /* Of the parts, from 1, by their partition. */
    srl_buf text;
} division;

static bool find_part(division *self, srl_span partition, uint32_t *number)
{
    srl_hive_parts *parts = self->parts;
    srl_keymap_value *known = srl_keymap_add(&self->numbers, partition);
    if (known != NULL && known->index == 0) {
        srl_hive_part *part = srl_push(&parts->items, &parts->count, sizeof *part);
        if (part == NULL ||
            (part->partition = srl_strndup(partition.data, partition.size)) == NULL) {
            return false;
        }
        known->index = parts->count;
    }
    if (known != NULL) {
        *number = (uint32_t)known->index;
        parts->items[*number - 1].rows.count++;
    }
    return known != NULL;
}

/* Its line is only tried. A rejected row keeps the number 0. */
static bool place_row(division *self, const srl_row_ref *row, uint32_t *number)
{
    srload_error *reason = NULL;
    srl_buf_reset(&self->text);
    if (srl_hive_put_line(self->writer, srl_row_text(row), &self->text, &reason) == SRLOAD_OK) {
        srl_buf_reset(&self->text);
        if (srl_hive_put_partition(self->writer, &self->text, &reason) == SRLOAD_OK) {
            return find_part(self, srl_buf_span(&self->text), number);
        }
    }
    if (!srl_error_is_nomem(reason)) {
        srl_error_set_cause(reason, "bad_rows");
    }
    return srl_reject_row(self->load, row, reason, self->verdict);
}

static void gather(srl_hive_parts *parts, srl_row_list due, const uint32_t *numbers)
{
    srl_row_ref *room = parts->rows;
    for (size_t i = 0; i < parts->count; i++) {
        size_t count = parts->items[i].rows.count;
        parts->items[i].rows = (srl_row_list){room, 0};
        room += count;
    }
    for (size_t i = 0; i < due.count; i++) {
        if (numbers[i] != 0) {
            srl_row_list *rows = &parts->items[numbers[i] - 1].rows;
            rows->items[rows->count++] = due.items[i];
        }
    }
}

bool srl_hive_divide(srl_hive_writer *writer, const srl_row_load *load, srl_hive_parts *parts,
                     srl_verdict *verdict)
{
    division self = {.writer = writer, .load = load, .parts = parts, .verdict = verdict};
    uint32_t *numbers = srl_alloc(load->pending.count, sizeof *numbers);
    parts->rows = srl_alloc(load->pending.count, sizeof *parts->rows);
    bool is_whole = numbers != NULL && parts->rows != NULL;
    for (size_t i = 0; i < load->pending.count && is_whole; i++) {
        is_whole = place_row(&self, &load->pending.items[i], &numbers[i]);
    }
    if (is_whole) {
        gather(parts, load->pending, numbers);
    }
    srl_free(numbers);
    srl_keymap_free(&self.numbers);
    srl_buf_free(&self.text);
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

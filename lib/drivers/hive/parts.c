#include "drivers/hive/parts.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/row_format.h"
#include "drivers/hive/table.h"

typedef struct srl_hive_variant {
    struct srl_hive_variant *next;
    srl_schema schema;
    char *lines;
    srl_converter converter;
} variant;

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
        part->converter = &parts->converter;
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

static bool convert_for(const srl_schema *table, const srload_config *config, const srl_load *load,
                        srl_converter *converter)
{
    srl_converter_target target = {&srl_hive_conversion_format, srl_hive_convert_json, config,
                                   table};
    return srl_converter_init(converter, load, target, NULL) == SRLOAD_OK;
}

/* Rows are converted if they are from another sink's spool, or from before the table changed. */
static bool choose_converter(const srl_hive *hive, const srl_load *load, srl_converter *converter)
{
    converter->format = load->format;
    if (hive->thrift == NULL) {
        return load->format->destination == hive ||
               convert_for(hive->schema, hive->web.config, load, converter);
    }
    char *written = srl_hive_describe_lines(&load->layout->schema);
    char *wanted = srl_hive_describe_lines(load->table);
    bool is_ready = written != NULL && wanted != NULL &&
                    ((load->format->ops == &srl_hive_row_format && strcmp(written, wanted) == 0) ||
                     convert_for(load->table, hive->web.config, load, converter));
    srl_free(written);
    srl_free(wanted);
    return is_ready;
}

bool srl_hive_group_rows(const srl_hive *hive, const srl_row_load *load, srl_hive_parts *parts,
                         srl_verdict *verdict)
{
    srl_converter *converter = &parts->converter;
    grouping self = {.parts = parts};
    uint32_t *numbers = srl_alloc(load->pending.count, sizeof *numbers);
    parts->rows = srl_alloc(load->pending.count, sizeof *parts->rows);
    bool is_whole =
        numbers != NULL && parts->rows != NULL && choose_converter(hive, &load->base, converter);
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

/* Returns NULL without memory. Partitions with the same schema share one. */
static variant *find_variant(srl_hive_parts *parts, srl_schema *schema, char **lines,
                             const srl_load *load)
{
    for (variant *known = parts->variants; known != NULL; known = known->next) {
        if (strcmp(known->lines, *lines) == 0) {
            return known;
        }
    }
    variant *added = srl_alloc(1, sizeof *added);
    if (added == NULL) {
        return NULL;
    }
    *added = (variant){.next = parts->variants, .schema = *schema, .lines = *lines};
    parts->variants = added;
    *schema = (srl_schema){0};
    *lines = NULL;
    return convert_for(&added->schema, &added->schema.format_options, load, &added->converter)
               ? added
               : NULL;
}

bool srl_hive_reformat_part(srl_hive_parts *parts, srl_hive_part *part, srl_schema *schema,
                            char **lines, const srl_row_load *load, srl_verdict *verdict)
{
    variant *own = find_variant(parts, schema, lines, &load->base);
    if (own == NULL) {
        return false;
    }
    part->converter = &own->converter;
    size_t kept = 0;
    for (size_t i = 0; i < part->rows.count; i++) {
        srl_row_ref row = part->rows.items[i];
        srload_error *reason = NULL;
        if (srl_converter_get(part->converter, &row, &(srl_span){0}, &reason) == SRLOAD_OK) {
            part->rows.items[kept++] = row;
            continue;
        }
        srl_error_suffix(&reason, "; the partition %s has its own columns or SerDe",
                         part->partition + 1);
        if (!srl_reject_row(load, &row, reason, verdict)) {
            return false;
        }
    }
    part->rows.count = kept;
    return true;
}

static void free_part(srl_hive_part *part)
{
    srl_free(part->partition);
    srl_free(part->directory.path);
}

void srl_hive_drop_empty_parts(srl_hive_parts *parts)
{
    size_t kept = 0;
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].rows.count > 0) {
            parts->items[kept++] = parts->items[i];
        } else {
            free_part(&parts->items[i]);
        }
    }
    parts->count = kept;
}

void srl_hive_parts_free(srl_hive_parts *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        free_part(&parts->items[i]);
    }
    for (variant *each; (each = parts->variants) != NULL; srl_free(each)) {
        parts->variants = each->next;
        srl_converter_free(&each->converter);
        srl_schema_free(&each->schema);
        srl_free(each->lines);
    }
    srl_converter_free(&parts->converter);
    srl_free(parts->items);
    srl_free(parts->rows);
}

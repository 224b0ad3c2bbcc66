#include "drivers/starrocks/partitions.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "drivers/starrocks/row_format.h"
#include "schema/sql.h"

enum {
    FIELDS_MAX = 16,
    NESTING_MAX = 3, /* A hidden column reads a generated one, which reads an expression's. */
};

/* The byte that starts a value in a key. */
enum {
    MARK_ABSENT = 1,
    MARK_NULL,
    MARK_NEGATIVE,
    MARK_POSITIVE,
    MARK_TEXT,
    MARK_MAXVALUE,
};

typedef struct srl_partition_field {
    const char *name; /* It is set only if the layout has no fields, and rows are raw JSON. */
    size_t place;
    const srl_type *type; /* It is NULL if the type is not known. */
} field;

/*
 * A range of keys. Its lower bound lies in `bounds` from `low` to `high`, and its upper bound from
 * `high` to `end`.
 */
typedef struct srl_partition_range {
    size_t low, high, end;
} range;

int srl_partition_key_compare(srl_span a, srl_span b)
{
    int order = memcmp(a.data, b.data, SRL_MIN(a.size, b.size));
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* ---- Values as keys ------------------------------------------------------------------------ */

/* Integers sort by their value. The order of the bytes suits dates, and is enough for the rest. */
static void put_sortable(srl_buf *out, srl_span text)
{
    bool is_negative = text.size > 0 && text.data[0] == '-';
    size_t end = is_negative;
    while (end < text.size && srl_is_digit(text.data[end])) {
        end++;
    }
    if (end < text.size || text.size > INT8_MAX) {
        srl_buf_put_char(out, MARK_TEXT);
        srl_buf_put_span(out, text);
        srl_buf_put_char(out, '\0');
        return;
    }
    int flip = is_negative ? 0xFF : 0;
    srl_buf_put_char(out, is_negative ? MARK_NEGATIVE : MARK_POSITIVE);
    srl_buf_put_char(out, (char)((int)text.size ^ flip));
    for (size_t i = 0; i < text.size; i++) {
        srl_buf_put_char(out, (char)(text.data[i] ^ flip));
    }
}

/*
 * Adds a value in the sink's own spelling, since bounds and raw rows may have another. Returns
 * false if it is no value of the type.
 */
static bool put_value(srl_buf *out, const srl_type *type, srl_span text)
{
    srl_cell cell;
    srload_value value = srload_text(text.data, text.size);
    bool is_typed = type != NULL && type->kind != SRL_ANY && type->kind < SRL_JSON;
    bool is_valid =
        !is_typed || srl_check_for(type)(type, &value, &(srl_rules){0}, &cell, NULL) == SRLOAD_OK;
    put_sortable(out, is_typed && is_valid ? srl_cell_spell(&cell) : text);
    return is_valid;
}

/* ---- The fields that decide the partition -------------------------------------------------- */

static void add_field(srl_partitions *self, field added)
{
    if (self->field_count < FIELDS_MAX) {
        self->fields[self->field_count++] = added;
    }
}

static bool add_fields_of(srl_partitions *self, srl_span expression, int depth, bool reads_fields);

/* Returns whether the column's value is simply that of one field. */
static bool add_column(srl_partitions *self, srl_span name, int depth, bool is_field)
{
    const srl_layout *layout = self->load->base.layout;
    const srl_schema *table =
        self->load->base.table != NULL ? self->load->base.table : &layout->schema;
    size_t place;
    const srl_column *column =
        srl_index_find(&table->index, name, &place) ? &table->columns[place] : NULL;
    for (size_t i = 0; i < layout->mapping_count && !is_field; i++) {
        if (srl_span_is_nocase(name, layout->mappings[i].column->name)) {
            add_fields_of(self, srl_span_of(layout->mappings[i].expression), depth + 1, true);
            return false;
        }
    }
    if (srl_index_find(&layout->index, name, &place)) {
        add_field(self, (field){.place = place, .type = layout->fields[place].type});
        return true;
    }
    if (column != NULL && column->generated_from != NULL) {
        add_fields_of(self, srl_span_of(column->generated_from), depth + 1, false);
        return false;
    }
    if (layout->count == 0 && !srl_stream_load_of(self->load->base.format)->is_csv) {
        char *copy = srl_strndup(name.data, name.size);
        self->bounds.failed |= copy == NULL;
        if (copy != NULL && self->field_count < FIELDS_MAX) {
            add_field(self, (field){.name = copy});
            return true;
        }
        srl_free(copy);
    }
    return false;
}

/* Returns whether the expression is only a list of columns, each the value of one field. */
static bool add_fields_of(srl_partitions *self, srl_span expression, int depth, bool reads_fields)
{
    bool is_plain = true;
    srl_sql sql = srl_sql_read(expression);
    while (depth <= NESTING_MAX && sql.kind != SRL_SQL_END && sql.kind != SRL_SQL_UNCLOSED) {
        srl_span name = srl_sql_name(&sql);
        bool is_punctuation =
            srl_sql_at(&sql, "(") || srl_sql_at(&sql, ",") || srl_sql_at(&sql, ")");
        srl_sql_advance(&sql);
        bool is_column = name.size > 0 && !srl_sql_at(&sql, "(");
        is_plain &= is_column ? add_column(self, name, depth, reads_fields) : is_punctuation;
    }
    return is_plain && self->field_count < FIELDS_MAX;
}

/* ---- The partitions ------------------------------------------------------------------------ */

static bool skip(const char **text, const char *start)
{
    bool is_there = strncmp(*text, start, strlen(start)) == 0;
    *text += is_there ? strlen(start) : 0;
    return is_there;
}

/* The server escapes nothing here, so a value ends at the quote that a comma or bracket follows. */
static bool take_value(srl_partitions *self, const char **text, const srl_type *type)
{
    if (skip(text, "MAXVALUE")) {
        srl_buf_put_char(&self->bounds, MARK_MAXVALUE);
        return true;
    }
    char quote = **text;
    const char *end = quote == '"' || quote == '\'' ? strchr(*text + 1, quote) : NULL;
    while (end != NULL && end[1] != ',' && end[1] != ')') {
        end = strchr(end + 1, quote);
    }
    if (end == NULL) {
        return false;
    }
    srl_span value = {*text + 1, (size_t)(end - *text - 1)};
    if (srl_span_equals(value, srl_span_of("NULL"))) {
        srl_buf_put_char(&self->bounds, MARK_NULL);
    } else {
        put_value(&self->bounds, type, value);
    }
    *text = end + 1;
    return true;
}

/* Reads one value for each column, and the comma after them. */
static bool take_tuple(srl_partitions *self, const char **text)
{
    bool has_brackets = skip(text, "(");
    for (size_t i = 0; i < self->field_count; i++) {
        if (!take_value(self, text, self->fields[i].type)) {
            return false;
        }
        skip(text, ", ");
    }
    bool is_closed = !has_brackets || skip(text, ")");
    skip(text, ", ");
    return is_closed;
}

/* Reads a range. A value of a list partition becomes the range that holds only its own key. */
static bool take_range(srl_partitions *self, const char **text)
{
    range taken = {.low = self->bounds.size};
    const char *start = *text;
    if (!take_tuple(self, text)) {
        return false;
    }
    taken.high = self->bounds.size;
    if (!take_tuple(self, self->is_list ? &start : text)) {
        return false;
    }
    srl_buf_put(&self->bounds, "", self->is_list);
    taken.end = self->bounds.size;
    range *added = srl_push(&self->ranges, &self->range_count, sizeof *added);
    self->bounds.failed |= added == NULL;
    if (added != NULL) {
        *added = taken;
    }
    return added != NULL;
}

static bool is_chosen(srl_span name, const char *chosen)
{
    srl_span list = srl_span_of(chosen != NULL ? chosen : "");
    for (srl_span item; srl_next_item(&list, ',', &item);) {
        if (srl_span_equals(srl_span_trim(item), name)) {
            return true;
        }
    }
    return chosen == NULL;
}

static srl_span bound(const srl_partitions *self, size_t start, size_t end)
{
    return (srl_span){srl_buf_span(&self->bounds).data + start, end - start};
}

static int compare_ranges(const void *a, const void *b, void *self)
{
    const range *first = a;
    const range *second = b;
    return srl_partition_key_compare(bound(self, first->low, first->high),
                                     bound(self, second->low, second->high));
}

static bool read_ranges(srl_partitions *self, const char *text, const char *chosen)
{
    while ((text = strstr(text, "PARTITION ")) != NULL) {
        text += strlen("PARTITION ");
        srl_span name = {text, strcspn(text, " ")};
        text += name.size;
        size_t kept_count = self->range_count;
        if (!skip(&text, self->is_list ? " VALUES IN (" : " VALUES [")) {
            continue;
        }
        do {
            if (!take_range(self, &text)) {
                return false;
            }
        } while (*text != ')');
        self->range_count = is_chosen(name, chosen) ? self->range_count : kept_count;
    }
    if (self->range_count == 0 || self->bounds.failed) {
        return false;
    }
    qsort_r(self->ranges, self->range_count, sizeof(range), compare_ranges, self);
    return true;
}

bool srl_partitions_init(srl_partitions *partitions, const srl_whole_load *load,
                         const char *definition, const char *chosen)
{
    *partitions = (srl_partitions){.load = load, .fields = srl_alloc(FIELDS_MAX, sizeof(field))};
    if (partitions->fields == NULL ||
        srl_decoder_init(&partitions->decoder, load->base.format, NULL) != SRLOAD_OK) {
        return false;
    }
    const char *clause = strstr(definition, "\nPARTITION BY ");
    if (clause == NULL) {
        return true;
    }
    clause += strlen("\nPARTITION BY ");
    partitions->is_list = skip(&clause, "LIST(");
    bool has_bounds = partitions->is_list || skip(&clause, "RANGE(");
    srl_span columns = {clause, strcspn(clause, "\n")};
    if (partitions->is_list && columns.size > 0) {
        columns.size--; /* This drops the bracket that opens the list of partitions. */
    }
    partitions->has_ranges = add_fields_of(partitions, columns, 0, false) && has_bounds &&
                             partitions->field_count > 0 && read_ranges(partitions, clause, chosen);
    return !partitions->bounds.failed;
}

void srl_partitions_free(srl_partitions *partitions)
{
    for (size_t i = 0; i < partitions->field_count; i++) {
        srl_free((char *)partitions->fields[i].name);
    }
    srl_free(partitions->fields);
    srl_free(partitions->ranges);
    srl_buf_free(&partitions->bounds);
    srl_decoder_free(&partitions->decoder);
}

/* ---- Rows ---------------------------------------------------------------------------------- */

static bool is_inside(const srl_partitions *self, srl_span key)
{
    size_t low = 0;
    for (size_t high = self->range_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const range *each = &self->ranges[middle];
        if (srl_partition_key_compare(bound(self, each->low, each->high), key) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const range *last = low > 0 ? &self->ranges[low - 1] : NULL;
    return last != NULL && srl_partition_key_compare(key, bound(self, last->high, last->end)) < 0;
}

/* The result has no data for NULL, nor for an absent value. */
static srl_span find_value(srl_partitions *self, const field *wanted, srl_span row, bool *is_absent)
{
    srl_decoder *decoder = &self->decoder;
    if (wanted->name != NULL) {
        srl_json_token value = srl_json_find(row, wanted->name);
        *is_absent = value.text.size == 0;
        srl_buf_reset(&decoder->scratch);
        return value.kind == SRL_JSON_NULL     ? (srl_span){0}
               : value.kind == SRL_JSON_STRING ? srl_json_string(&value, &decoder->scratch)
                                               : value.text;
    }
    bool is_decoded = srl_decode_texts(decoder, row);
    srl_span text = is_decoded ? decoder->texts[wanted->place] : (srl_span){0};
    *is_absent = decoder->values[wanted->place].kind == SRLOAD_KIND_ABSENT;
    return text;
}

void srl_partitions_put_key(srl_partitions *partitions, srl_span row, srl_buf *out)
{
    size_t start = out->size;
    srl_buf_put_char(out, SRL_PLACEMENT_UNKNOWN);
    bool is_known = partitions->has_ranges;
    for (size_t i = 0; i < partitions->field_count; i++) {
        bool is_absent;
        srl_span text = find_value(partitions, &partitions->fields[i], row, &is_absent);
        if (text.data != NULL) {
            is_known &= put_value(out, partitions->fields[i].type, text);
        } else {
            /* A range holds NULL if it starts at its type's least value. */
            srl_buf_put_char(out, is_absent ? MARK_ABSENT : MARK_NULL);
            is_known &= !is_absent && partitions->is_list;
        }
    }
    if (is_known && out->data != NULL && !out->failed) {
        srl_span values = {srl_buf_span(out).data + start + 1, out->size - start - 1};
        out->data[start] =
            is_inside(partitions, values) ? SRL_INSIDE_PARTITIONS : SRL_OUTSIDE_PARTITIONS;
    }
}

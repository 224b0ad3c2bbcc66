#include "readers/json_path.h"

#include "readers/json_split.h"
#include "readers/marks.h"

#define AT_END SIZE_MAX

typedef struct path_member {
    buffer text, spelt; /* These are the member with each form of its column's value. */
    size_t name_size;
    /* So many of a row's own members come before it. The library is fastest in the table's order.
     */
    size_t place;
    bool is_in_row, was_used, was_unused;
} path_member;

static void put_member(buffer *out, const path_column *column, const char *text)
{
    json_put_string(out, span_of(column->name));
    buffer_put(out, span_of(":"));
    if (text == NULL || column->is_integer) {
        buffer_put(out, span_of(text != NULL ? text : "null"));
    } else {
        json_put_string(out, span_of(text));
    }
}

bool json_path_open(json_path *self, const reader *base, const value_type *table)
{
    self->base = base;
    self->table = table;
    bool is_chosen = path_columns_choose(&self->columns, base);
    size_t count = self->columns.count, column_count = srload_sink_column_count(base->sink);
    self->members = check_alloc(calloc(count + 1, sizeof *self->members));
    for (size_t i = 0; i < count; i++) {
        const path_column *column = &self->columns.items[i];
        path_member *member = &self->members[i];
        put_member(&member->text, column, column->text);
        put_member(&member->spelt, column, column->spelt);
        member->name_size = strlen(column->name);
        bool is_last = column->target >= column_count || column->target + count - i == column_count;
        member->place = is_last ? AT_END : column->target - i;
    }
    return is_chosen;
}

void json_path_clear(json_path *self)
{
    for (size_t i = 0; i < self->columns.count; i++) {
        free(self->members[i].text.data);
        free(self->members[i].spelt.data);
    }
    free(self->members);
    free(self->out.data);
    free(self->name.data);
    path_columns_clear(&self->columns);
}

/*
 * Whether the row may have a member of this name, which is much cheaper to tell than whether it
 * does. It looks for two quotes around as many bytes and the right initial, or an escape.
 */
static bool may_have(span row, const char *name, size_t name_size)
{
    size_t reach = name_size + 1 + sizeof(byte_vector);
    if (row.size < reach || span_has(row, '\\')) {
        return true;
    }
    const char initial = (char)(name[0] | ' ');
    byte_vector found = {0};
    for (size_t i = 0, last = row.size - reach;; i += sizeof(byte_vector)) {
        const char *at = row.data + (i < last ? i : last);
        byte_vector open, first, close;
        memcpy(&open, at, sizeof open);
        memcpy(&first, at + 1, sizeof first);
        memcpy(&close, at + 1 + name_size, sizeof close);
        found |= (open == '"') & ((first | ' ') == initial) & (close == '"');
        if (i >= last) {
            return top_bits(found) != 0;
        }
    }
}

static void find_members(json_path *self, span row, bool is_as_written)
{
    bool is_in_doubt = is_as_written;
    for (size_t i = 0; i < self->columns.count; i++) {
        self->members[i].is_in_row = false;
        is_in_doubt |= may_have(row, self->columns.items[i].name, self->members[i].name_size);
    }
    for (span key, value; is_in_doubt && json_next_member(&row, &key, &value);) {
        span name = json_text_of(key, &self->name);
        const path_column *column = path_columns_find(
            &self->columns, is_as_written ? renamed(self->base->rules, name) : name);
        if (column != NULL) {
            self->members[column - self->columns.items].is_in_row = true;
        }
    }
}

static void note_once(json_path *self, size_t index)
{
    path_member *member = &self->members[index];
    if (member->is_in_row && !member->was_unused) {
        path_column_note_unused(&self->columns.items[index], self->base);
        member->was_unused = true;
    } else if (!member->is_in_row && !member->was_used) {
        path_column_note_used(&self->columns.items[index], self->base);
        member->was_used = true;
    }
}

/* With a member from the path, the library would take such a row, and store NULL for the rest. */
static bool would_lose_each_field(json_path *self, span row, bool is_as_written)
{
    const reading_rules *rules = self->base->rules;
    bool has_field = false;
    for (span key, value; rules->ignores_unknown_names && json_next_member(&row, &key, &value);) {
        span name = json_text_of(key, &self->name);
        name = is_as_written ? renamed(rules, name) : name;
        if (value_type_field(self->table, name, 0) != NULL) {
            return false;
        }
        has_field |= !span_equals_any_case(name, "__op");
    }
    return has_field && self->table->part_count > 0;
}

/* Adds the row to `out`. One that is malformed or no row stays so, for the library to refuse. */
static void complete(json_path *self, span row, bool is_as_written)
{
    buffer *out = &self->out;
    const char *end = row.data + row.size;
    if (row.size == 0 || row.data[0] != '{' || would_lose_each_field(self, row, is_as_written)) {
        buffer_put(out, row);
        return;
    }
    while (is_space(end[-1])) {
        end--;
    }
    find_members(self, row, is_as_written);
    const char *copied = row.data + 1, *at = copied, *first = skip_space(copied, end);
    bool is_empty = first < end && *first == '}';
    buffer_put(out, span_of("{"));
    span rest = row, key, value;
    for (size_t i = 0, passed_count = 0; i < self->columns.count; i++) {
        const path_member *member = &self->members[i];
        note_once(self, i);
        if (member->is_in_row) {
            continue;
        }
        /* A refused row may have lost its end, so it gets the members at its start. */
        size_t place = is_as_written || is_empty ? 0 : member->place;
        at = place == AT_END && end[-1] == '}' ? end - 1 : at;
        for (; place != AT_END && passed_count < place && json_next_member(&rest, &key, &value);
             passed_count++) {
            at = value.data + value.size;
        }
        const buffer *text = is_as_written ? &member->spelt : &member->text;
        bool is_at_start = at == row.data + 1;
        buffer_put(out, span_between(copied, at));
        buffer_put(out, span_of(is_at_start ? "" : ","));
        buffer_put(out, (span){text->data, text->size});
        buffer_put(out, span_of(is_at_start ? "," : ""));
        copied = at;
    }
    out->size -= is_empty;
    buffer_put(out, span_between(copied, end));
}

void json_path_complete(json_path *self, const char **objects, size_t *sizes, size_t count)
{
    if (self->columns.count == 0) {
        return;
    }
    self->out.size = 0;
    for (size_t i = 0; i < count; i++) {
        size_t start = self->out.size;
        complete(self, (span){objects[i], sizes[i]}, false);
        sizes[i] = self->out.size - start;
    }
    for (size_t i = 0, offset = 0; i < count; offset += sizes[i++]) {
        objects[i] = self->out.data + offset;
    }
}

span json_path_complete_refused(json_path *self, span row)
{
    if (self->columns.count == 0) {
        return row;
    }
    self->out.size = 0;
    complete(self, row, true);
    return (span){self->out.data, self->out.size};
}

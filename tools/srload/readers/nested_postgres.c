/* Reads PostgreSQL's arrays, hstores and rows, in which every scalar is text. */
#include "readers/json_split.h"
#include "readers/nested_text.h"

typedef struct parser {
    const char *at, *end;
    cell_rules *rules;
    buffer *out;
    buffer unescaped; /* Holds the current item, if that had escapes. */
} parser;

static bool take(parser *self, const char *mark)
{
    span rest = span_between(skip_space(self->at, self->end), self->end);
    bool is_there = span_skip_prefix(&rest, mark);
    self->at = is_there ? rest.data : self->at;
    return is_there;
}

/* Reads what follows an opening quote. An array escapes a quote, and a row doubles it. */
static bool take_quoted(parser *self, span *out)
{
    const char *start = self->at, *pending = start;
    self->unescaped.size = 0;
    for (const char *at = start; at < self->end; at++) {
        if (*at == '"' && (at + 1 == self->end || at[1] != '"')) {
            *out = span_between(start, at);
            if (pending != start) {
                buffer_put(&self->unescaped, span_between(pending, at));
                *out = (span){self->unescaped.data, self->unescaped.size};
            }
            self->at = at + 1;
            return true;
        }
        if ((*at == '"' || *at == '\\') && at + 1 < self->end) {
            buffer_put(&self->unescaped, span_between(pending, at));
            pending = ++at;
        }
    }
    return false;
}

/* Reads an item in quotes, or else up to a comma or `closer`. */
static bool take_item(parser *self, char closer, cell *out)
{
    if (take(self, "\"")) {
        out->is_quoted = true;
        return take_quoted(self, &out->text);
    }
    const char *start = self->at;
    for (; self->at < self->end && *self->at != ',' && *self->at != closer; self->at++) {
        if (*self->at == '"' || *self->at == '\\' || (*self->at == '{' && closer == '}')) {
            return false;
        }
    }
    *out = (cell){.text = span_between(start, self->at)};
    return true;
}

static bool put_item(parser *self, value_type *type, span text)
{
    if (type->shape != SHAPE_SCALAR) {
        return postgres_nested_to_json(text, type, self->rules, self->out);
    }
    if (type->kind == SRLOAD_KIND_JSON) {
        return nested_put_document(self->out, text);
    }
    /* A number here has a point whatever the file's decimal mark, so it needs no rule. */
    srload_value value;
    if ((type->cell.kind == COLUMN_BOOLEAN || type->cell.kind == COLUMN_TIME) &&
        cell_read(&(cell){.text = text}, &type->cell, self->rules, &value) == NULL &&
        value.kind == SRLOAD_KIND_TEXT) {
        text = (span){value.as.ptr, value.size};
    }
    json_put_string(self->out, text);
    return true;
}

/* Reads an array's element or an hstore's value, where the bare word NULL is NULL. */
static bool read_element(parser *self, value_type *type)
{
    cell item;
    if (!take_item(self, '}', &item)) {
        return false;
    }
    span text = item.text;
    if (!item.is_quoted) { /* PostgreSQL leaves a no-break space bare, so that is text. */
        text = span_between(skip_space(text.data, self->at), self->at);
        while (text.size > 0 && is_space(text.data[text.size - 1])) {
            text.size--;
        }
    }
    if (!item.is_quoted && span_equals_any_case(text, "NULL")) {
        buffer_put(self->out, span_of("null"));
        return true;
    }
    return (item.is_quoted || text.size > 0) && put_item(self, type, text);
}

/* Reads what follows an opening brace. */
static bool read_array(parser *self, value_type *element)
{
    buffer_put(self->out, span_of("["));
    for (bool is_first = true; !take(self, "}"); is_first = false) {
        if (!is_first && !take(self, ",")) {
            return false;
        }
        buffer_put(self->out, span_of(is_first ? "" : ","));
        if (element->shape == SHAPE_ARRAY && take(self, "{") ? !read_array(self, element->parts)
                                                             : !read_element(self, element)) {
            return false;
        }
    }
    buffer_put(self->out, span_of("]"));
    return true;
}

static bool read_hstore(parser *self, value_type *type)
{
    buffer_put(self->out, span_of("{"));
    for (bool is_first = true; self->at < self->end; is_first = false) {
        span key;
        if ((!is_first && !take(self, ",")) || !take(self, "\"") || !take_quoted(self, &key)) {
            return false;
        }
        buffer_put(self->out, span_of(is_first ? "" : ","));
        json_put_string(self->out, key);
        buffer_put(self->out, span_of(":"));
        if (!take(self, "=>") || !read_element(self, &type->parts[1])) {
            return false;
        }
    }
    buffer_put(self->out, span_of("}"));
    return true;
}

/* Reads what follows an opening parenthesis. A row's fields have no names, and NULL is nothing. */
static bool read_row(parser *self, value_type *type)
{
    for (size_t i = 0; i < type->part_count; i++) {
        cell item;
        if ((i > 0 && !take(self, ",")) || !take_item(self, ')', &item)) {
            return false;
        }
        buffer_put(self->out, span_of(i == 0 ? "{" : ","));
        json_put_string(self->out, type->parts[i].name);
        buffer_put(self->out, span_of(":"));
        if (!item.is_quoted && item.text.size == 0) {
            buffer_put(self->out, span_of("null"));
        } else if (!put_item(self, &type->parts[i], item.text)) {
            return false;
        }
    }
    buffer_put(self->out, span_of("}"));
    return take(self, ")");
}

bool is_postgres_nested(span text, const value_type *type)
{
    static const char openers[] = {[SHAPE_ARRAY] = '{', [SHAPE_MAP] = '"', [SHAPE_STRUCT] = '('};
    return text.data[0] == openers[type->shape];
}

bool postgres_nested_to_json(span text, value_type *type, cell_rules *rules, buffer *out)
{
    parser self = {text.data, text.data + text.size, rules, .out = out};
    bool is_read = type->shape == SHAPE_ARRAY ? take(&self, "{") && read_array(&self, type->parts)
                   : type->shape == SHAPE_MAP ? read_hstore(&self, type)
                                              : take(&self, "(") && read_row(&self, type);
    free(self.unescaped.data);
    return is_read && self.at == self.end;
}

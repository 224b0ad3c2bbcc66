#include "readers/csv_names.h"

#include <ctype.h>
#include <stdio.h>

/* StarRocks, or a load, takes no column whose name has such a byte. */
static bool is_unusable(char byte)
{
    return (unsigned char)byte < ' ' || byte == 0x7F || strchr("`=<>!*", byte) != NULL;
}

static char usable(char byte)
{
    return (char)(is_unusable(byte) ? '_' : byte);
}

/* Compares a header's name with a column's, so that "Order Id" matches order_id. */
static bool matches_column(span name, const char *column)
{
    size_t i = 0;
    while (i < name.size && column[i] != '\0' &&
           (tolower((unsigned char)name.data[i]) == tolower((unsigned char)column[i]) ||
            (column[i] == '_' && (name.data[i] == ' ' || is_unusable(name.data[i]))))) {
        i++;
    }
    return i == name.size && column[i] == '\0';
}

size_t csv_target_of(const srload_sink *sink, span name, size_t index)
{
    name = span_trim(name);
    const char *column = srload_sink_column_name(sink, index);
    if (column != NULL && span_equals_any_case(name, column)) {
        return index;
    }
    size_t target = name.size == 0                       ? TARGET_UNNAMED
                    : span_equals_any_case(name, "__op") ? TARGET_OP
                                                         : TARGET_UNKNOWN;
    for (size_t i = 0; (column = srload_sink_column_name(sink, i)) != NULL; i++) {
        if (matches_column(name, column) &&
            (target == TARGET_UNKNOWN || span_equals_any_case(name, column))) {
            target = i;
        }
    }
    return target;
}

bool csv_names_clash(span one, span other)
{
    size_t i = 0;
    while (i < one.size && i < other.size &&
           to_lower(usable(one.data[i])) == to_lower(usable(other.data[i]))) {
        i++;
    }
    return i == one.size && i == other.size;
}

csv_name csv_numbered_name(size_t index)
{
    csv_name name;
    snprintf(name.text, sizeof name.text, "column_%zu", index + 1);
    return name;
}

size_t csv_numbered_target(const srload_sink *sink, size_t index)
{
    csv_name name = csv_numbered_name(index);
    return csv_target_of(sink, span_of(name.text), index);
}

bool csv_add_column(const reader *base, span name)
{
    name = span_trim(name);
    char *column = check_alloc(calloc(name.size + 1, 1));
    for (size_t i = 0; i < name.size; i++) {
        column[i] = usable(name.data[i]);
    }
    srload_error *error = NULL;
    srload_value absent = srload_absent();
    bool is_added = srload_sink_append_named(base->sink, (const char *[]){column}, &absent, 1,
                                             &error) == SRLOAD_OK;
    if (!is_added) {
        input_fail(base->in, EXIT_BAD_INPUT, "%s; see --rename and --encoding",
                   srload_error_message(error));
    }
    srload_error_free(error);
    free(column);
    return is_added;
}

bool csv_names_target(const csv_row *row, const srload_sink *sink, size_t target)
{
    const char *column = target == TARGET_OP ? "__op" : srload_sink_column_name(sink, target);
    for (size_t i = 0; i < row->count; i++) {
        if (matches_column(span_trim(row->cells[i].text), column)) {
            return true;
        }
    }
    return false;
}

void csv_initials_fill(csv_initials *initials, const srload_sink *sink)
{
    /* These begin the spaces that span_trim() drops, and __op. */
    for (const char *byte = " \t\r\n\xC2_"; *byte != '\0'; byte++) {
        initials->has[(unsigned char)*byte] = true;
    }
    const char *column;
    for (size_t i = 0; (column = srload_sink_column_name(sink, i)) != NULL; i++) {
        initials->has[tolower((unsigned char)column[0])] = true;
        initials->has[toupper((unsigned char)column[0])] = true;
    }
}

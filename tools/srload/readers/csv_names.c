#include "readers/csv_names.h"

#include <ctype.h>

/* Compares a header's name with a column's, so that "Order Id" matches order_id. */
static bool matches_column(span name, const char *column)
{
    size_t i = 0;
    while (i < name.size && column[i] != '\0' &&
           (tolower((unsigned char)name.data[i]) == tolower((unsigned char)column[i]) ||
            (name.data[i] == ' ' && column[i] == '_'))) {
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

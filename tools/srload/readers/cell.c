#include "readers/cell.h"

static const char *const database_nulls[] = {"\\N", "NULL"};

void cell_rules_prepare(cell_rules *rules, char separator)
{
    rules->is_point_ambiguous = separator == ';';
    for (size_t i = 0; i < COUNT(database_nulls); i++) {
        rules->may_start_null[(unsigned char)database_nulls[i][0]] = true;
    }
    for (size_t i = 0; i < rules->null_count; i++) {
        rules->may_start_null[(unsigned char)rules->nulls[i].text.data[0]] = true;
    }
}

bool cell_looks_null(span text)
{
    for (size_t i = 0; i < COUNT(database_nulls); i++) {
        if (span_equals(text, span_of(database_nulls[i]))) {
            return true;
        }
    }
    return false;
}

column_kind column_kind_of(const srload_sink *sink, size_t index)
{
    switch (srload_sink_column_kind(sink, index)) {
    case SRLOAD_KIND_ABSENT: /* The type is not known, so the cell must arrive as it stands. */
    case SRLOAD_KIND_TEXT:
    case SRLOAD_KIND_BYTES:
        return COLUMN_TEXT;
    case SRLOAD_KIND_INT:
        return COLUMN_INTEGER;
    case SRLOAD_KIND_DOUBLE:
    case SRLOAD_KIND_DECIMAL:
        return COLUMN_NUMBER;
    case SRLOAD_KIND_DATE:
    case SRLOAD_KIND_DATETIME:
        return COLUMN_TIME;
    default:
        return COLUMN_OTHER;
    }
}

static bool is_null(const cell *given, span text, const cell_rules *rules)
{
    for (size_t i = 0; i < rules->null_count; i++) {
        if (given->is_quoted == rules->nulls[i].is_quoted &&
            span_equals(text, rules->nulls[i].text)) {
            return true;
        }
    }
    return false;
}

const char *cell_read(const cell *given, cell_column *column, cell_rules *rules, srload_value *out)
{
    column_kind kind = column->kind;
    span text = kind == COLUMN_TEXT ? given->text : span_trim(given->text);
    if (is_null(given, text, rules)) {
        *out = srload_null();
        return NULL;
    }
    if (text.size == 0 &&
        (kind != COLUMN_TEXT || (!given->is_quoted && rules->empty != EMPTY_IS_TEXT))) {
        *out = rules->empty == EMPTY_IS_DEFAULT ? srload_absent() : srload_null();
        return NULL;
    }
    const char *problem = NULL;
    if (kind == COLUMN_TIME) {
        problem = normalize_date(&text, column->buffer, rules->order);
    } else if (kind == COLUMN_INTEGER || kind == COLUMN_NUMBER) {
        problem = normalize_number(&text, column->buffer, kind == COLUMN_INTEGER, rules);
        if (rules->is_point_ambiguous && problem == NULL &&
            memchr(text.data, '.', text.size) != NULL) {
            rules->is_point_ambiguous = false;
        }
    }
    *out = srload_text(text.data, text.size);
    return problem;
}

const char *cell_hint(const cell *given, const cell_column *column, const cell_rules *rules)
{
    static const char *const usual_nulls[] = {"\\N", "NULL", "NA", "N/A", "#N/A", "None", "-"};
    span text = span_trim(given->text);
    if (text.size == 0 && rules->empty == EMPTY_IS_NULL) {
        return "; an empty cell is NULL, unless --empty says otherwise";
    }
    for (size_t i = 0; i < COUNT(usual_nulls) && column->kind != COLUMN_TEXT; i++) {
        if (span_equals_any_case(text, usual_nulls[i]) && !is_null(given, text, rules)) {
            return given->is_quoted ? "; if it stands for NULL, name it with --null, quotes and all"
                                    : "; if it stands for NULL, name it with --null";
        }
    }
    return "";
}

#include "readers/cell.h"

#include "readers/cell_epoch.h"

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

static column_kind column_kind_of(srload_kind kind)
{
    switch (kind) {
    case SRLOAD_KIND_ABSENT: /* The type is not known, so the cell must arrive as it stands. */
    case SRLOAD_KIND_TEXT:
        return COLUMN_TEXT;
    case SRLOAD_KIND_BYTES:
        return COLUMN_BYTES;
    case SRLOAD_KIND_BOOL:
        return COLUMN_BOOLEAN;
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

cell_column cell_column_of(srload_kind kind)
{
    return (cell_column){column_kind_of(kind), .is_date = kind == SRLOAD_KIND_DATE};
}

const char *cell_cause(const cell_column *column)
{
    return column->kind == COLUMN_TIME ? "invalid_date"
           : cell_is_verbatim(column)  ? "malformed_row"
                                       : "invalid_number";
}

/* PostgreSQL writes t and f, and MySQL writes a BIT(1) as one byte. */
static span normalize_boolean(span text)
{
    if (text.size == 1) {
        int letter = to_lower(text.data[0]);
        return letter == 't' || letter == 'y' || letter == 1   ? span_of("1")
               : letter == 'f' || letter == 'n' || letter == 0 ? span_of("0")
                                                               : text;
    }
    return span_equals_any_case(text, "yes") || span_equals_any_case(text, "on")   ? span_of("1")
           : span_equals_any_case(text, "no") || span_equals_any_case(text, "off") ? span_of("0")
                                                                                   : text;
}

bool cell_is_named_null(const cell *given, span text, const cell_rules *rules)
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
    bool is_verbatim = cell_is_verbatim(column);
    span text = is_verbatim ? given->text : span_trim(given->text);
    if (given->is_null || cell_is_named_null(given, text, rules)) {
        *out = srload_null();
        return NULL;
    }
    if (text.size == 0 && (!is_verbatim || (!given->is_quoted && rules->empty != EMPTY_IS_TEXT))) {
        *out = rules->empty == EMPTY_IS_DEFAULT ? srload_absent() : srload_null();
        return is_verbatim && rules->empty == EMPTY_IS_UNCLEAR
                   ? "is NULL to Spark and an empty string to MySQL; pass --empty null or --empty "
                     "text"
                   : NULL;
    }
    const char *problem = NULL;
    if (kind == COLUMN_TIME) {
        problem = cell_is_count(text, column->is_date, rules)
                      ? normalize_epoch(&text, column->buffer, rules)
                      : normalize_date(&text, column->buffer, rules);
    } else if (kind == COLUMN_BOOLEAN) {
        text = normalize_boolean(text);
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
    static const char *const usual_nulls[] = {
        "\\N", "NULL", "NA", "N/A", "#N/A", "None", "-", "0000-00-00", "0000-00-00 00:00:00"};
    span text = span_trim(given->text);
    if (text.size == 0 && !given->is_null && rules->empty == EMPTY_IS_NULL) {
        return "; an empty cell is NULL, unless --empty says otherwise";
    }
    if (!given->is_quoted && !cell_is_verbatim(column) && span_equals(text, span_of("\\N")) &&
        !cell_is_named_null(given, text, rules)) {
        return "; if it stands for NULL, pass --backslash-escapes, or name it with --null";
    }
    for (size_t i = 0; i < COUNT(usual_nulls) && !cell_is_verbatim(column); i++) {
        if (span_equals_any_case(text, usual_nulls[i]) && !cell_is_named_null(given, text, rules)) {
            return given->is_quoted ? "; if it stands for NULL, name it with --null, quotes and all"
                                    : "; if it stands for NULL, name it with --null";
        }
    }
    return "";
}

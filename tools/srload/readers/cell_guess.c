#include "readers/cell_guess.h"

#include "cli/notes.h"

enum {
    /* Any inferred text column holds this much, so it also holds a cell that was rewritten. */
    REWRITABLE_MAX_BYTES = 255
};

/* Whether the text has only what a number can have. Without a point or a sign, 12E3 is a code. */
static bool may_be_number(span text, bool *is_plain)
{
    size_t exponent = 0, digit_count = 0, point_count = 0;
    *is_plain = true;
    for (size_t i = text.data[0] == '-'; i < text.size; i++) {
        char byte = text.data[i];
        if (is_digit(byte)) {
            digit_count++;
        } else if (byte == '.' || byte == ',') {
            *is_plain &= byte == '.' && point_count == 0;
            point_count++;
        } else if (to_lower(byte) == 'e' && exponent == 0 && digit_count > 0 && i + 1 < text.size) {
            exponent = i;
            bool has_sign = text.data[i + 1] == '-' || text.data[i + 1] == '+';
            i += has_sign;
            if (!has_sign && point_count == 0) {
                return false;
            }
        } else if (byte == ' ' || byte == '\'' || (byte & 0x80) != 0) {
            *is_plain = false;
        } else {
            return false;
        }
    }
    return digit_count > 0;
}

static bool is_non_finite(span text)
{
    bool is_negative = span_skip_prefix(&text, "-");
    return span_equals_any_case(text, "inf") || span_equals_any_case(text, "infinity") ||
           (!is_negative && span_equals_any_case(text, "nan"));
}

/* A flag is worth naming only if the cell would be read with it. */
static bool is_number_with_mark(span text, char *buffer, cell_rules rules)
{
    for (const char *mark = ".,"; *mark != '\0'; mark++) {
        span number = text;
        rules.decimal_mark = *mark;
        if (normalize_number(&number, buffer, false, &rules) == NULL) {
            return true;
        }
    }
    return false;
}

static bool guess_number(span text, cell_column *column, const cell_rules *rules,
                         srload_value *value, const char **problem)
{
    bool is_plain;
    if (!may_be_number(text, &is_plain)) {
        return false;
    }
    bool is_ambiguous = rules->is_point_ambiguous && !column->has_shown_point;
    if (!is_plain || rules->decimal_mark != '\0' || is_ambiguous) {
        /* Another column cannot show what the point means, since that may turn out to be text. */
        cell_rules own = {.decimal_mark = rules->decimal_mark, .is_point_ambiguous = is_ambiguous};
        const char *refusal = normalize_number(&text, column->buffer, false, &own);
        if (refusal != NULL || !may_be_number(text, &is_plain) || !is_plain) {
            bool lacks_flag = own.decimal_mark == '\0' && refusal != NULL;
            *problem =
                lacks_flag && is_number_with_mark(text, column->buffer, own) ? refusal : NULL;
            return false;
        }
        column->has_shown_point |= memchr(text.data, '.', text.size) != NULL;
    }
    *value = srload_decimal(text.data, text.size);
    return true;
}

static bool guess_time(span text, cell_column *column, const cell_rules *rules, srload_value *value,
                       const char **problem)
{
    span time = text;
    const char *refusal = normalize_date(&time, column->buffer, rules);
    if (refusal != NULL) {
        /* 1.2.3 is more often a version than a date. */
        *problem = text.size >= strlen("1/1/24") ? refusal : NULL;
        return false;
    }
    /* 1234-5-6 is more often a code than a date, so a rewritten one must be of our time. */
    bool is_time = time.data == text.data
                       ? text.size >= 10 && text.data[4] == '-' && text.data[7] == '-'
                       : memcmp(time.data, "18", 2) >= 0 && memcmp(time.data, "21", 2) <= 0;
    *value = is_time ? srload_text(time.data, time.size) : *value;
    return is_time;
}

static bool guess_other(span text, srload_value *value)
{
    if (text.data[0] == '{' || text.data[0] == '[') {
        *value = srload_json(text.data, text.size);
    } else if (span_equals_any_case(text, "true") || span_equals_any_case(text, "false")) {
        *value = srload_bool(text.size == strlen("true"));
    } else if (is_non_finite(text)) {
        *value = srload_decimal(text.data, text.size);
    }
    return value->kind != SRLOAD_KIND_TEXT;
}

/* Most cells of a column that is not text are such numbers, which no flag changes. */
static bool is_plain_number(span text, const cell_rules *rules)
{
    size_t i = text.size > 0 && text.data[0] == '-', start = i;
    bool takes_point = rules->decimal_mark != ',' && !rules->is_point_ambiguous;
    for (; i < text.size && (is_digit(text.data[i]) || (takes_point && text.data[i] == '.')); i++) {
        takes_point &= text.data[i] != '.';
    }
    return i == text.size && i > start && i < CELL_BUFFER_BYTES && rules->null_count == 0;
}

static void guess_text(const cell *given, cell_column *column, const cell_rules *rules,
                       srload_value *value)
{
    span text = given->text.size <= REWRITABLE_MAX_BYTES ? span_trim(given->text) : given->text;
    if (text.size == 0 || cell_is_named_null(given, text, rules)) {
        *value = srload_null();
        return;
    }
    const char *problem = NULL;
    bool is_short = text.size <= REWRITABLE_MAX_BYTES;
    if (is_iso_date(text)) {
        *value = srload_text(text.data, text.size);
    } else if (!(is_short && guess_number(text, column, rules, value, &problem)) &&
               !guess_other(text, value) &&
               !(is_short && problem == NULL && guess_time(text, column, rules, value, &problem))) {
        const char *hint = cell_looks_null(text) ? "" : cell_hint(given, column, rules);
        if (column->name.size > 0 && (problem != NULL || hint[0] != '\0')) {
            print_unmuted_note("\"%.*s\" makes the column `%.*s` text%s%s", EXCERPT(text),
                               EXCERPT(column->name), problem != NULL ? ", since it " : "",
                               problem != NULL ? problem : hint);
        }
        column->kind = COLUMN_TEXT;
    }
}

const char *cell_guess(const cell *given, cell_column *column, cell_rules *rules, srload_value *out)
{
    if (is_plain_number(given->text, rules)) {
        *out = srload_decimal(given->text.data, given->text.size);
        return NULL;
    }
    /* The column may turn out to be text, so the cell must suit that too. */
    column->kind = COLUMN_TEXT;
    const char *problem = cell_read(given, column, rules, out);
    column->kind = COLUMN_GUESSED;
    if (problem == NULL && out->kind == SRLOAD_KIND_TEXT) {
        guess_text(given, column, rules, out);
    }
    return problem;
}

bool cell_looks_like_data(span text)
{
    bool is_plain;
    text = span_trim(text);
    return text.size > 0 && (is_iso_date(text) || (may_be_number(text, &is_plain) && is_plain));
}

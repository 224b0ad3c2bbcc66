/* Rewrites numbers that have a decimal comma or thousands separators. No digit changes. */
#include "readers/cell.h"

static size_t count_digits(span text)
{
    size_t count = 0;
    while (count < text.size && is_digit(text.data[count])) {
        count++;
    }
    return count;
}

static size_t move(span *text, size_t size, char **out)
{
    *out = mempcpy(*out, text->data, size);
    *text = (span){text->data + size, text->size - size};
    return size;
}

static bool take_group_mark(span *text, char decimal_mark)
{
    return span_skip_prefix(text, decimal_mark == ',' ? "." : ",") || span_skip_prefix(text, " ") ||
           span_skip_prefix(text, "'") || span_skip_prefix(text, "\u00A0") ||
           span_skip_prefix(text, "\u202F") || span_skip_prefix(text, "\u2019");
}

/* Returns the end of the rewritten number, or NULL if a separator is misplaced. */
static char *remove_marks(span text, char *out, char decimal_mark)
{
    move(&text, text.data[0] == '-' || text.data[0] == '+', &out);
    bool has_leading_zero = text.size > 0 && text.data[0] == '0';
    size_t group = move(&text, count_digits(text), &out);
    for (bool is_first = true; take_group_mark(&text, decimal_mark); is_first = false) {
        if (group == 0 || group > 3 || has_leading_zero || (!is_first && group == 1)) {
            return NULL;
        }
        group = move(&text, count_digits(text), &out);
        span rest = text;
        if (group != 3 && !take_group_mark(&rest, decimal_mark)) { /* India writes 1,23,456. */
            return NULL;
        }
    }
    if (span_skip_prefix(&text, (char[]){decimal_mark, '\0'})) {
        *out++ = '.';
    }
    if (memchr(text.data, '.', text.size) != NULL || memchr(text.data, ',', text.size) != NULL) {
        return NULL;
    }
    return mempcpy(out, text.data, text.size);
}

/*
 * Recognises text such as 1.234, whose point may separate thousands. The library would read 1.000
 * as the integer 1.
 */
static bool may_be_thousands(span text)
{
    (void)(span_skip_prefix(&text, "-") || span_skip_prefix(&text, "+"));
    size_t count = count_digits(text);
    return count >= 1 && count <= 3 && text.data[0] != '0' && text.size == count + 4 &&
           text.data[count] == '.' && count_digits((span){text.data + count + 1, 3}) == 3;
}

static bool has_marks(span text)
{
    size_t point_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        point_count += text.data[i] == '.';
        span rest = {text.data + i, text.size - i};
        if (i > 0 && !is_digit(*rest.data) && is_digit(text.data[i - 1]) && *rest.data != '.' &&
            take_group_mark(&rest, '.') && count_digits(rest) > 0) {
            return true;
        }
    }
    return point_count > 1;
}

const char *normalize_number(span *text, char *buffer, bool is_integer, const cell_rules *rules)
{
    if (text->size < CELL_BUFFER_BYTES && count_digits(*text) == text->size) {
        return NULL;
    }
    if (rules->decimal_mark == '\0') {
        bool is_unclear = has_marks(*text) ||
                          ((is_integer || rules->is_point_ambiguous) && may_be_thousands(*text));
        return is_unclear ? "depends on the file's decimal mark; pass --decimal-mark . or "
                            "--decimal-mark ,"
                          : NULL;
    }
    if (text->size >= CELL_BUFFER_BYTES) {
        return rules->decimal_mark == '.' ? NULL : "is too long for a number with a decimal comma";
    }
    char *end = remove_marks(*text, buffer, rules->decimal_mark);
    if (end == NULL) {
        return rules->decimal_mark == ',' ? "is no number with the decimal mark \",\""
                                          : "is no number with the decimal mark \".\"";
    }
    *text = span_between(buffer, end);
    return NULL;
}

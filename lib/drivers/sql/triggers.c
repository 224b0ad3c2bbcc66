/*
 * Finds the columns that a trigger fills. No catalogue lists them, so this looks for assignments in
 * the trigger's text.
 */
#include "base/text/text.h"
#include "drivers/sql/traits.h"

typedef struct scanner {
    const char *rest;
    srl_span last[5]; /* These are the latest tokens, newest first. */
} scanner;

static const char *skip_past(const char *sql, const char *mark)
{
    const char *found = strstr(sql, mark);
    return found != NULL ? found + strlen(mark) : sql + strlen(sql);
}

/* A colon counts as blank, so that `:=` reads as `=`. */
static const char *skip_blanks(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\r\n:");
        if (strncmp(sql, "--", 2) != 0 && strncmp(sql, "/*", 2) != 0) {
            return sql;
        }
        sql = skip_past(sql + 2, *sql == '-' ? "\n" : "*/");
    }
}

/* Reads a word, a name without its quotes, a string with them, or a sign. */
static bool advance(scanner *self)
{
    const char *start = skip_blanks(self->rest);
    size_t size = strcspn(start, " \t\r\n:'\"`;,.=()+-*/<>|!");
    if (*start == '\0') {
        return false;
    }
    if (strchr("'\"`", *start) != NULL) {
        size = (size_t)(skip_past(start + 1, (char[]){*start, '\0'}) - start);
    }
    size += size == 0;
    self->rest = start + size;
    bool is_quoted_name = size > 2 && (*start == '"' || *start == '`');
    memmove(self->last + 1, self->last, sizeof self->last - sizeof *self->last);
    self->last[0] = is_quoted_name ? (srl_span){start + 1, size - 2} : (srl_span){start, size};
    return true;
}

static bool was(const scanner *self, size_t age, const char *text)
{
    return srl_span_is_nocase(self->last[age], text);
}

static bool was_new_value(const scanner *self, size_t age, const char *column)
{
    return was(self, age, column) && was(self, age + 1, ".") && was(self, age + 2, "new");
}

/* Whether the latest token is the `=` of an assignment to the column, and not of a comparison. */
static bool begins_assignment(const scanner *self, const char *column, bool updates_table)
{
    if (!was(self, 0, "=") || !was(self, 1, column)) {
        return false;
    }
    bool is_new = was_new_value(self, 1, column);
    size_t age = is_new ? 4 : 2;
    return (is_new || updates_table) &&
           (was(self, age, ",") ||
            srl_span_is_listed(";,set,begin,then,else,loop", self->last[age]));
}

/* Whether the assigned value is neither NULL nor the given one, tidied as by lower(NEW.name). */
static bool assigns_own_value(scanner self, const char *column)
{
    size_t depth = 0;
    while (advance(&self) && !was(&self, 0, ";") && (depth > 0 || !was(&self, 0, ","))) {
        depth += was(&self, 0, "(");
        depth -= depth > 0 && was(&self, 0, ")");
        if ((was(&self, 1, "=") && was(&self, 0, "null")) ||
            (was_new_value(&self, 0, column) &&
             !srl_span_is_listed("coalesce,ifnull", self.last[4]))) {
            return false;
        }
    }
    return true;
}

bool srl_db_trigger_fills(const char *sql, const char *table, const char *column)
{
    scanner self = {sql, {{";", 1}, {";", 1}, {";", 1}, {";", 1}, {";", 1}}};
    bool updates_table = false;
    while (advance(&self)) {
        if (was(&self, 0, "set") || was(&self, 0, ";")) {
            updates_table = was(&self, 0, "set") && was(&self, 1, table);
        }
        if ((begins_assignment(&self, column, updates_table) && assigns_own_value(self, column)) ||
            (was_new_value(&self, 0, column) && was(&self, 3, "into"))) {
            return true;
        }
    }
    return false;
}

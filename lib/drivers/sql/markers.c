/*
 * Finds the parameter markers in PostgreSQL's SQL. The other client libraries do this themselves.
 */
#include "base/text/text.h"
#include "drivers/sql/dialect.h"

static bool is_in_word(char byte)
{
    return srl_is_letter(byte) || srl_is_digit(byte) || byte == '_' || (byte & 0x80) != 0;
}

static const char *after_quotes(const char *at, bool has_escapes)
{
    char quote = *at++;
    for (; *at != '\0' && (*at != quote || at[1] == quote); at++) {
        at += *at == quote || (has_escapes && *at == '\\' && at[1] != '\0');
    }
    return at + (*at != '\0');
}

static const char *after_comment(const char *at)
{
    size_t depth = 0;
    do {
        bool opens = at[0] == '/' && at[1] == '*';
        bool closes = at[0] == '*' && at[1] == '/';
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
    } while (depth > 0 && *at != '\0');
    return at;
}

static const char *after_dollar_quotes(const char *at)
{
    size_t size = 1;
    while (is_in_word(at[size])) {
        size++;
    }
    if (at[size++] != '$') {
        return at + 1;
    }
    const char *closing = memmem(at + size, strlen(at + size), at, size);
    return closing != NULL ? closing + size : at + strlen(at);
}

static const char *after_token(const char *at)
{
    if (*at == '\'' || *at == '"') {
        return after_quotes(at, false);
    }
    if (srl_lower(at[0]) == 'e' && at[1] == '\'') {
        return after_quotes(at + 1, true);
    }
    if (at[0] == '-' && at[1] == '-') {
        return at + strcspn(at, "\r\n");
    }
    if (at[0] == '/' && at[1] == '*') {
        return after_comment(at);
    }
    if (!is_in_word(*at)) {
        return *at == '$' ? after_dollar_quotes(at) : at + 1;
    }
    while (is_in_word(*at) || *at == '$') {
        at++;
    }
    return at;
}

size_t srl_db_number_markers(srl_buf *out, const char *sql)
{
    size_t count = 0;
    while (*sql != '\0') {
        const char *end = after_token(sql);
        if (sql[0] == '?' && sql[1] != '?') {
            srl_buf_printf(out, " $%zu ", ++count);
        } else {
            srl_buf_put(out, sql, (size_t)(end - sql));
            end += sql[0] == '?';
        }
        sql = end;
    }
    return count;
}

#include "schema/sql.h"

#include "base/text/text.h"

static bool is_word_byte(char byte)
{
    return srl_is_letter(byte) || srl_is_digit(byte) || byte == '_' || byte == '$' || byte == '.' ||
           (unsigned char)byte >= 0x80;
}

static bool starts_with(const char *at, const char *end, const char *pair)
{
    return end - at >= 2 && memcmp(at, pair, 2) == 0;
}

/* Skips spaces and comments, but stops at a block comment that is never closed. */
static const char *skip_blanks(const char *at, const char *end)
{
    for (;;) {
        const char *close = NULL;
        if (at == end) {
            return at;
        }
        if (srl_is_space(*at)) {
            at++;
        } else if (starts_with(at, end, "--")) {
            close = memchr(at, '\n', (size_t)(end - at));
            at = close != NULL ? close : end;
        } else if (starts_with(at, end, "/*") &&
                   (close = memmem(at + 2, (size_t)(end - at - 2), "*/", 2)) != NULL) {
            at = close + 2;
        } else {
            return at;
        }
    }
}

/* Returns where the quoted token at `at` ends, or NULL if it is not closed. */
static const char *end_of_quoted(const char *at, const char *end)
{
    char quote = *at++;
    while (at < end) {
        bool is_pair =
            end - at >= 2 && (*at == quote ? at[1] == quote : *at == '\\' && quote != '`');
        if (*at == quote && !is_pair) {
            return at + 1;
        }
        at += is_pair ? 2 : 1;
    }
    return NULL;
}

void srl_sql_advance(srl_sql *sql)
{
    const char *start = skip_blanks(sql->token.data + sql->token.size, sql->end);
    const char *at = start;
    if (at == sql->end) {
        sql->kind = SRL_SQL_END;
    } else if (is_word_byte(*at)) {
        sql->kind = SRL_SQL_WORD;
        while (at < sql->end && is_word_byte(*at)) {
            at++;
        }
    } else if (*at == '`' || *at == '\'' || *at == '"') {
        sql->kind = *at == '`' ? SRL_SQL_QUOTED_NAME : SRL_SQL_STRING;
        at = end_of_quoted(at, sql->end);
    } else {
        sql->kind = SRL_SQL_MARK;
        at = starts_with(at, sql->end, "/*") ? NULL : at + 1;
    }
    if (at == NULL) {
        sql->kind = SRL_SQL_UNCLOSED;
        at = sql->end;
    }
    sql->token = (srl_span){start, (size_t)(at - start)};
}

srl_sql srl_sql_read(srl_span text)
{
    text = srl_span_without_bom(text);
    srl_sql sql = {.token = {text.data, 0}, .end = text.data + text.size};
    srl_sql_advance(&sql);
    return sql;
}

bool srl_sql_at(const srl_sql *sql, const char *word)
{
    return srl_span_is_nocase(sql->token, word);
}

bool srl_sql_take(srl_sql *sql, const char *word)
{
    bool is_at = srl_sql_at(sql, word);
    if (is_at) {
        srl_sql_advance(sql);
    }
    return is_at;
}

srl_span srl_sql_name(const srl_sql *sql)
{
    if (sql->kind == SRL_SQL_QUOTED_NAME) {
        return (srl_span){sql->token.data + 1, sql->token.size - 2};
    }
    return (srl_span){sql->token.data, sql->kind == SRL_SQL_WORD ? sql->token.size : 0};
}

void srl_sql_put_unquoted(srl_buf *out, const srl_sql *sql)
{
    static const char letters[] = "nrtbZ";
    const char *text = sql->token.data;
    for (size_t i = 1; i + 1 < sql->token.size; i++) {
        bool is_escape = text[i] == '\\';
        i += is_escape || text[i] == text[0];
        const char *letter = is_escape ? memchr(letters, text[i], sizeof letters - 1) : NULL;
        srl_buf_put(out, letter != NULL ? &"\n\r\t\b\x1A"[letter - letters] : &text[i], 1);
    }
}

void srl_sql_put_string(srl_buf *out, const char *text)
{
    srl_buf_put_char(out, '\'');
    for (; *text != '\0'; text++) {
        if (*text == '\'' || *text == '\\') {
            srl_buf_put_char(out, '\\');
        }
        srl_buf_put_char(out, *text);
    }
    srl_buf_put_char(out, '\'');
}

bool srl_sql_skip_expression(srl_sql *sql)
{
    size_t depth = 0;
    for (; sql->kind != SRL_SQL_END; srl_sql_advance(sql)) {
        bool closes = srl_sql_at(sql, ")") || srl_sql_at(sql, "]") || srl_sql_at(sql, "}");
        if (sql->kind == SRL_SQL_UNCLOSED || srl_sql_at(sql, ";")) {
            return false;
        }
        if (depth == 0 && (closes || srl_sql_at(sql, ","))) {
            return true;
        }
        depth += srl_sql_at(sql, "(") || srl_sql_at(sql, "[") || srl_sql_at(sql, "{");
        depth -= closes;
    }
    return depth == 0;
}

bool srl_sql_put_expression(srl_buf *out, const char *expression)
{
    srl_sql sql = srl_sql_read(srl_span_of(expression));
    srl_sql ahead = sql;
    if (sql.kind == SRL_SQL_END || !srl_sql_skip_expression(&ahead) || ahead.kind != SRL_SQL_END) {
        return false;
    }
    for (const char *last_end = sql.token.data; sql.kind != SRL_SQL_END; srl_sql_advance(&sql)) {
        if (!srl_span_is_one_line(sql.token)) {
            return false;
        }
        srl_buf_put_text(out, sql.token.data > last_end ? " " : "");
        srl_buf_put_span(out, sql.token);
        last_end = sql.token.data + sql.token.size;
    }
    return true;
}

bool srl_sql_refers_to(const char *expression, const char *name)
{
    for (srl_sql sql = srl_sql_read(srl_span_of(expression)); sql.kind != SRL_SQL_END;) {
        bool is_named = srl_span_is_nocase(srl_sql_name(&sql), name);
        srl_sql_advance(&sql);
        if (is_named && !srl_sql_at(&sql, "(")) {
            return true;
        }
    }
    return false;
}

bool srl_sql_read_call(const char *expression, const char *function, srl_span *name)
{
    srl_sql sql = srl_sql_read(srl_span_of(expression));
    if (!srl_sql_take(&sql, function) || !srl_sql_take(&sql, "(")) {
        return false;
    }
    *name = srl_sql_name(&sql);
    if (name->size > 0) {
        srl_sql_advance(&sql);
    }
    return srl_sql_take(&sql, ")") && sql.kind == SRL_SQL_END;
}

bool srl_sql_is_call(const char *expression, const char *function, const char *name)
{
    srl_span argument;
    return srl_sql_read_call(expression, function, &argument) && srl_span_is_nocase(argument, name);
}

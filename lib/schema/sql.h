/*
 * Splits SQL into tokens, as far as column definitions and expressions need that. An srl_sql is a
 * cursor in the caller's text. It allocates nothing, and may be copied to look ahead.
 */
#ifndef SRL_SQL_H
#define SRL_SQL_H

#include "base/buf.h"

typedef enum srl_sql_kind {
    SRL_SQL_END,
    SRL_SQL_WORD, /* This is a bare name, a keyword or an unsigned number. */
    SRL_SQL_QUOTED_NAME,
    SRL_SQL_STRING,
    SRL_SQL_MARK,     /* This is any other single byte. */
    SRL_SQL_UNCLOSED, /* This is a quote or a comment that runs to the end. */
} srl_sql_kind;

typedef struct srl_sql {
    srl_sql_kind kind;
    srl_span token; /* The token includes its quotes. */
    const char *end;
    size_t type_part_count; /* It counts the parts of the nested types read so far. */
} srl_sql;

/* Starts at the text's first token. Space and comments are passed over. */
srl_sql srl_sql_read(srl_span text);
void srl_sql_advance(srl_sql *sql);

/* Whether the token is this word, in any case, or this mark; srl_sql_take() also steps past it. */
bool srl_sql_at(const srl_sql *sql, const char *word);
bool srl_sql_take(srl_sql *sql, const char *word);

/* Returns the name that the token spells, or an empty span. */
srl_span srl_sql_name(const srl_sql *sql);

/* Adds a string token's characters. */
void srl_sql_put_unquoted(srl_buf *out, const srl_sql *sql);

/* Adds text as a string literal. */
void srl_sql_put_string(srl_buf *out, const char *text);

/*
 * Steps to the next ',' or ')' outside brackets, or to the end. Returns false if the brackets or
 * quotes do not pair up.
 */
bool srl_sql_skip_expression(srl_sql *sql);

/*
 * Adds an expression on one line, without its comments. Returns false unless the text is exactly
 * one expression, so that it cannot spill into what surrounds it.
 */
bool srl_sql_put_expression(srl_buf *out, const char *expression);

/* Whether the expression uses this name other than as a function. */
bool srl_sql_refers_to(const char *expression, const char *name);

/* Whether the expression is exactly function(name) or function(). It also sets `*name`. */
bool srl_sql_read_call(const char *expression, const char *function, srl_span *name);

/* Whether the expression is exactly function(name) or, for an empty name, function(). */
bool srl_sql_is_call(const char *expression, const char *function, const char *name);

#endif

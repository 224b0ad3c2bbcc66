/*
 * This strict JSON reader allocates nothing and converts nothing. A token points into the text, so
 * a number keeps every digit.
 */
#ifndef SRL_JSON_H
#define SRL_JSON_H

#include "base/error.h"

#define SRL_JSON_DEPTH_MAX 256

typedef enum srl_json_kind {
    SRL_JSON_NULL,
    SRL_JSON_BOOL,
    SRL_JSON_NUMBER,
    SRL_JSON_STRING,
    SRL_JSON_ARRAY,
    SRL_JSON_OBJECT,
    SRL_JSON_PUNCTUATION, /* Only srl_json_lex() gives this kind. */
} srl_json_kind;

typedef struct srl_json_token {
    srl_json_kind kind;
    bool has_escapes;
    srl_span text; /* The text includes its quotes or brackets. */
} srl_json_token;

typedef struct srl_json_reader {
    const char *start;
    const char *at;
    const char *end;
    const char *problem; /* This says why reading stopped at `at`. */
    int depth;
    bool has_item;
    bool takes_non_finite; /* NaN, Infinity and -Infinity are numbers, as Python writes them. */
} srl_json_reader;

srl_json_reader srl_json_read(srl_span text);

/* Steps into a row's object, which does not count as a level: its values may nest in full. */
srl_json_reader srl_json_read_row(srl_span text);

/* Checks that the text is one value, and gives it without the space around it. */
srload_status srl_json_parse(srl_span text, srl_json_token *value, srload_error **err);

/* Steps over one value of any kind, which counts as a row does. More text may follow it. */
bool srl_json_skip_row(srl_json_reader *reader);

/* Steps into the array ('[') or object ('{') that comes next. */
bool srl_json_enter(srl_json_reader *reader, char bracket);

/*
 * Reads and checks the next element or, with `key`, the next member. Returns false at the end or at
 * a problem.
 */
bool srl_json_next(srl_json_reader *reader, srl_json_token *key, srl_json_token *value);

/*
 * Reads a member's value, where the caller knows that the next `lead_size` bytes are its comma and
 * name.
 */
bool srl_json_value_after(srl_json_reader *reader, size_t lead_size, srl_json_token *value);

/*
 * Finds an object's first member whose name is spelt like this. Without one, it returns a null that
 * has no text.
 */
srl_json_token srl_json_find(srl_span object, const char *name);

/* Refuses the row unless the text was read to its end without a problem. */
srload_status srl_json_finish(srl_json_reader *reader, srload_error **err);

/* Reads the next scalar or punctuation mark of text that is known to be valid. */
bool srl_json_lex(srl_json_reader *reader, srl_json_token *token);

/*
 * Checks a string from `at`, which is inside it, and writes the rest of its characters at
 * `*cursor`. Returns the end of the closing quote, or NULL if the string is not valid.
 */
const char *srl_json_unescape(const char *at, const char *end, char **cursor);

/* Returns a string's characters. They lie in the token, or in `scratch` if it has escapes. */
srl_span srl_json_string(const srl_json_token *string, srl_buf *scratch);

/* Adds a string's characters, or any other value as it is spelt. */
void srl_json_put_bare(srl_buf *out, const srl_json_token *value);

/* Writes the escape of a quote, a backslash or a control character: at most 6 bytes. */
char *srl_json_write_escape(char *out, unsigned char byte);

/* Writes valid UTF-8 as a JSON string: at most 2 + 6 * size bytes. Returns their end. */
char *srl_json_write_string(char *out, srl_span text);
void srl_json_put_string(srl_buf *out, srl_span text);

#endif

/* Column types. */
#ifndef SRL_TYPE_H
#define SRL_TYPE_H

#include <stdint.h>

#include "base/buf.h"
#include "schema/limits.h"

#define SRL_TYPE_DEPTH_MAX 32
#define SRL_DECIMAL_DIGITS_MAX 76

typedef enum srl_type_kind {
    SRL_ANY, /* Not known, so only the server can judge a value. */
    SRL_BOOLEAN,
    SRL_TINYINT,
    SRL_SMALLINT,
    SRL_INT,
    SRL_BIGINT,
    SRL_LARGEINT,
    SRL_FLOAT,
    SRL_DOUBLE,
    SRL_DECIMAL,
    SRL_CHAR,
    SRL_VARCHAR,
    SRL_VARBINARY,
    SRL_DATE,
    SRL_DATETIME,
    SRL_JSON,
    SRL_ARRAY,
    SRL_MAP,
    SRL_STRUCT,
    SRL_BITMAP,
    SRL_HLL,
    SRL_TYPE_KIND_COUNT
} srl_type_kind;

typedef struct srl_type {
    srl_type_kind kind;
    uint32_t length; /* Of strings and binaries, in bytes; 0 where not known. */
    bool is_string;  /* Declared as STRING or TEXT, so the length is only StarRocks' own. */
    int precision;
    int scale;
    struct srl_type *children; /* An element; a key and a value; or fields. */
    size_t child_count;
    char *field_name; /* Where this is a field of a STRUCT. */
    srl_limits limits;
} srl_type;

extern const srl_type srl_any_type;

static inline bool srl_type_is_nested(const srl_type *type)
{
    return type->kind == SRL_ARRAY || type->kind == SRL_MAP || type->kind == SRL_STRUCT;
}

/* A sketch summarises many values, and only an expression can fill one. */
static inline bool srl_type_is_sketch(const srl_type *type)
{
    return type->kind == SRL_BITMAP || type->kind == SRL_HLL;
}

static inline bool srl_type_has_length(const srl_type *type)
{
    return type->kind == SRL_CHAR || type->kind == SRL_VARCHAR || type->kind == SRL_VARBINARY;
}

/* The kind with that SQL name or alias, or SRL_ANY. */
srl_type_kind srl_type_kind_named(srl_span name);
const char *srl_type_kind_name(srl_type_kind kind);

/* Whether the type or any part of it is of that kind. */
bool srl_type_holds(const srl_type *type, srl_type_kind kind);

/* Whether the two can be one type: what either leaves unknown matches anything. */
bool srl_type_agrees(const srl_type *a, const srl_type *b);

/* Of two types that agree: whether the limits of the first, or of a part, are narrower. */
bool srl_type_narrows(const srl_type *narrow, const srl_type *wide);

/* Without its limits. */
void srl_type_put_sql(srl_buf *out, const srl_type *type);
void srl_type_free(srl_type *type);

#endif

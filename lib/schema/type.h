/*
 * Describes column types, as the option `schema` spells them. A driver maps each of its store's
 * types to one of these, with limits (limits.h). A type owns its parts, and never changes once its
 * schema is shared, so it needs no lock.
 *
 * To add a column type:
 *
 *  1. Add its kind below, and its SQL names to the table in type.c. A scalar goes before SRL_JSON.
 *     Files store a type by its name, so the kinds' numbers may change.
 *  2. Give it a check in srl_check_for() (value/check.c), which turns a value into a cell. If one
 *     of the kinds in value/cell.h can hold it, every row format can already write it.
 *  3. Give it a kind of value in value_kind_of() (api/columns.c).
 *  4. Map the stores' own types to it, where each driver reads its table. A row format that fills
 *     the other columns of a delete uses the integer 0, so give it a filler if the check refuses 0.
 *  5. List it in docs/types.md.
 *
 * Two steps are optional: row/widening.c says which types can take its rows after the table
 * changes, and plan_kind() in format/fast_plan.c lets its common values take the fast path.
 */
#ifndef SRL_TYPE_H
#define SRL_TYPE_H

#include <stdint.h>

#include "base/buf.h"
#include "schema/limits.h"

#define SRL_TYPE_DEPTH_MAX 32
#define SRL_DECIMAL_DIGITS_MAX 76

/* The order matters: the numbers run from BOOLEAN to DECIMAL, and all scalars come before JSON. */
typedef enum srl_type_kind {
    SRL_ANY, /* The type is not known, so only the server can judge a value. */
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
    uint32_t length; /* It limits a string or binary, in bytes. 0 means not known. */
    bool is_string;  /* It was declared as STRING or TEXT, so its length is only the default. */
    int precision;
    int scale;

    /*
     * These are an element, a key and a value, or the fields. For JSON they are the paths that have
     * a type, such as "a.b", which its SQL leaves out.
     */
    struct srl_type *children;
    size_t child_count;
    char *field_name;     /* It is set if this type is a field of a STRUCT, or a path in JSON. */
    char *unchecked_name; /* See srl_column_mark_unchecked(). Only a whole column has one. */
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

/* Returns the kind with that SQL name or alias, or SRL_ANY. */
srl_type_kind srl_type_kind_named(srl_span name);
const char *srl_type_kind_name(srl_type_kind kind);

/* Whether the type or any part of it is of that kind. */
bool srl_type_holds(const srl_type *type, srl_type_kind kind);

/* Says why no row can give a value of this type, whatever the store, or returns NULL. */
const char *srl_type_problem(const srl_type *type);

/* Whether the two can be the same type. What either leaves unknown matches anything. */
bool srl_type_agrees(const srl_type *a, const srl_type *b);

/* Whether the first of two types that agree has narrower limits, in itself or in a part. */
bool srl_type_narrows(const srl_type *narrow, const srl_type *wide);

/* Writes the type as SQL, which leaves its limits out. */
void srl_type_put_sql(srl_buf *out, const srl_type *type);
void srl_type_free(srl_type *type);

#endif

/* A table's columns, as far as they are known. */
#ifndef SRL_SCHEMA_H
#define SRL_SCHEMA_H

#include "schema/driver_data.h"
#include "schema/names.h"
#include "schema/type.h"

typedef enum srl_default_kind {
    SRL_DEFAULT_UNKNOWN,
    SRL_DEFAULT_NONE,
    SRL_DEFAULT_CONSTANT,
    SRL_DEFAULT_EXPRESSION,
    SRL_DEFAULT_AUTO_INCREMENT,
    SRL_DEFAULT_BY_STORE, /* Whatever it is, a row without the field gets it. */
} srl_default_kind;

typedef enum srl_nullability {
    SRL_NULLABILITY_UNKNOWN,
    SRL_NULLABLE,
    SRL_NOT_NULL,
} srl_nullability;

typedef enum srl_table_model {
    SRL_MODEL_UNKNOWN,
    SRL_MODEL_DUPLICATE,
    SRL_MODEL_PRIMARY,
    SRL_MODEL_MERGING, /* Unique or aggregate keys: order matters, but there are no deletes. */
} srl_table_model;

typedef struct srl_column {
    char *name;
    srl_type type;
    srl_nullability nullability;
    bool is_key;
    srl_default_kind default_kind;
    char *default_text;   /* The constant, or the expression's SQL. */
    char *generated_from; /* The SQL of a generated column, else NULL. */
} srl_column;

/* What a driver needs to tell cheaply whether a table is still as it was read. */
typedef struct srl_schema_digest {
    int source; /* The driver's own number for the reply that it came from; 0 for no digest. */
    uint32_t value;
} srl_schema_digest;

typedef struct srl_schema {
    srl_column *columns;
    size_t count;
    srl_keymap index;
    size_t type_part_count; /* Of the nested types of all columns but the last. */
    srl_table_model model;
    bool knows_generated;    /* Whether every generated column is marked. */
    bool takes_other_fields; /* It keeps any field as it is given, or else rejects the row. */
    bool drops_repeats;      /* It stores a load once, however often that is sent. */

    /* With either of these, the server computes columns that are not listed from those that are. */
    bool has_views;
    bool is_being_altered;

    srl_driver_data *driver_data; /* NULL if the driver needs only the columns. */

    srl_schema_digest digest; /* It is no part of a copy or a description. */
} srl_schema;

/* Adds a column of which only the name is known. The pointer lasts until the next is added. */
srload_status srl_schema_add(srl_schema *schema, srl_span name, srl_column **column,
                             srload_error **err);

/* NULL where there is no such column. */
srl_column *srl_schema_find(const srl_schema *schema, const char *name);

/* As srl_schema_find(), for a name that `option` gave: the error offers the nearest. */
srload_status srl_schema_require(const srl_schema *schema, const char *option, const char *name,
                                 srl_column **column, srload_error **err);

/* Whether a generated column reads the column of this name. */
bool srl_schema_generates_from(const srl_schema *schema, const char *name);

srload_status srl_column_set_default(srl_column *column, srl_default_kind kind, const char *text,
                                     srload_error **err);

void srl_schema_free(srl_schema *schema);

/* Reads column definitions as CREATE TABLE has them. Free the schema even after a failure. */
srload_status srl_schema_parse(const char *text, srl_schema *schema, srload_error **err);

/* Reads one type, such as "array<decimal(9, 2)>". Free it even after a failure. */
srload_status srl_type_parse(const char *text, srl_type *type, srload_error **err);

/* The same for a type within a longer text, which it steps past. */
struct srl_sql;
srload_status srl_type_take(struct srl_sql *sql, srl_type *type, srload_error **err);

/* Reads what follows the word DEFAULT into the column, and steps past it. */
srload_status srl_default_take(struct srl_sql *sql, srl_column *column, srload_error **err);

#endif

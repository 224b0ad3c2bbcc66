/*
 * A schema describes a table's columns, as far as they are known. It comes from a driver, from the
 * option `schema`, or from a spool file, and owns its columns. Whoever fills it does so before
 * sharing it, so readers need no lock.
 */
#ifndef SRL_SCHEMA_H
#define SRL_SCHEMA_H

#include "base/options.h"
#include "schema/driver_data.h"
#include "schema/names.h"
#include "schema/type.h"

typedef enum srl_default_kind {
    SRL_DEFAULT_UNKNOWN,
    SRL_DEFAULT_NONE,
    SRL_DEFAULT_CONSTANT,
    SRL_DEFAULT_EXPRESSION,
    SRL_DEFAULT_AUTO_INCREMENT,
    SRL_DEFAULT_BY_STORE, /* The store gives its DEFAULT to a row that lacks the field. */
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
    SRL_MODEL_MERGING, /* Rows with one key are merged in order, and there are no deletes. */
} srl_table_model;

typedef struct srl_column {
    char *name;
    srl_type type;
    srl_nullability nullability;
    bool is_key;
    srl_default_kind default_kind;
    char *default_text;   /* This is the constant, or the SQL of the expression. */
    char *generated_from; /* This is the SQL of a generated column, or NULL. */
} srl_column;

/* A digest lets a driver tell cheaply whether a table is still as it was read. */
typedef struct srl_schema_digest {
    int source; /* The driver numbers the kinds of reply that give one. 0 means no digest. */
    uint32_t value;
} srl_schema_digest;

typedef struct srl_schema {
    srl_column *columns;
    size_t count;
    srl_keymap index;
    /* It counts the parts of the nested types of all columns but the last. */
    size_t type_part_count;
    srl_table_model model;
    bool knows_generated;    /* Every generated column is marked as one. */
    bool takes_other_fields; /* The store keeps an unknown field as it is, or rejects the row. */
    bool drops_repeats;      /* The table stores a load once, however often it is sent. */

    /* With either of these, the server computes columns that are not listed from those that are. */
    bool has_views;
    bool is_being_altered;

    /* The table itself sets these options of the row format, such as its separators. */
    srload_config format_options;

    srl_driver_data *driver_data; /* It is NULL if the driver needs only the columns. */

    srl_schema_digest digest; /* The digest is left out of a copy and of a description. */
} srl_schema;

/* Adds a column of which only the name is known. The pointer lasts until the next is added. */
srload_status srl_schema_add(srl_schema *schema, srl_span name, srl_column **column,
                             srload_error **err);

/* Returns NULL if there is no such column. */
srl_column *srl_schema_find(const srl_schema *schema, const char *name);

/* Finds a column that `option` names. If there is none, the error suggests the nearest name. */
srload_status srl_schema_require(const srl_schema *schema, const char *option, const char *name,
                                 srl_column **column, srload_error **err);

/* Whether a generated column reads the column of this name. */
bool srl_schema_generates_from(const srl_schema *schema, const char *name);

srload_status srl_column_set_default(srl_column *column, srl_default_kind kind, const char *text,
                                     srload_error **err);

/*
 * Records that the sink cannot check the column's type, which the store calls `store_type`. Call it
 * after setting the type, which becomes ANY unless a part of it is. row/unchecked.h has the rule.
 */
srload_status srl_column_mark_unchecked(srl_column *column, const char *store_type,
                                        srload_error **err);

void srl_schema_free(srl_schema *schema);

/* Reads column definitions as CREATE TABLE has them. Free the schema even after a failure. */
srload_status srl_schema_parse(const char *text, srl_schema *schema, srload_error **err);

/* Reads one type, such as "array<decimal(9, 2)>". Free it even after a failure. */
srload_status srl_type_parse(const char *text, srl_type *type, srload_error **err);

/* Reads a type within a longer text, and steps past it. */
struct srl_sql;
srload_status srl_type_take(struct srl_sql *sql, srl_type *type, srload_error **err);

/* Reads what follows the word DEFAULT into the column, and steps past it. */
srload_status srl_default_take(struct srl_sql *sql, srl_column *column, srload_error **err);

#endif

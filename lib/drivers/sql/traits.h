/*
 * What the catalogue says about a table besides its columns' names and types. The traits are a
 * schema's driver_data, so they are refreshed with it, and never change once it is shared.
 */
#ifndef SRL_DB_TRAITS_H
#define SRL_DB_TRAITS_H

#include "schema/schema.h"

typedef struct srl_db_table_traits {
    bool takes_copy;
    bool has_sole_unique_key; /* The keys have a unique index, and nothing else has one. */
    bool can_upsert;          /* The dialect's upsert clause would find a row by its keys. */
    bool is_indirect;         /* Its rows may be stored in other tables, as those of a view are. */
    bool is_unlogged;         /* A crash of the server empties it. */
} srl_db_table_traits;

typedef struct srl_db_column_traits {
    bool is_identity;      /* It is GENERATED ALWAYS AS IDENTITY, so no UPDATE may set it. */
    bool is_server_filled; /* A trigger fills it, or a default that is no literal, as now() is. */
    bool equates_texts;    /* Its collation takes some different texts for the same. */
} srl_db_column_traits;

/* Gives a schema that has all its columns the traits, which start false. */
srload_status srl_db_add_traits(srl_schema *schema, srl_db_table_traits **table,
                                srl_db_column_traits **columns, srload_error **err);

/* All traits are false for a table that has not been read, whose schema may be NULL. */
srl_db_table_traits srl_db_traits_of(const srl_schema *schema);
srl_db_column_traits srl_db_column_traits_of(const srl_schema *schema, const srl_column *column);

/* Whether the SQL of a default is one literal, which may have a prefix or a cast. */
bool srl_db_is_literal(const char *sql);

/* Whether the SQL of one of the table's triggers gives this column a value of its own making. */
bool srl_db_trigger_fills(const char *sql, const char *table, const char *column);

#endif

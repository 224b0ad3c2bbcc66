/*
 * The SQL dialects: what differs between PostgreSQL, MariaDB, SQLite and standard SQL. Each dialect
 * is a constant table of statements and traits, in which NULL stands for a statement that the
 * database lacks. To support another database, add a dialect in dialects.c and its types in
 * types.c.
 */
#ifndef SRL_DB_DIALECT_H
#define SRL_DB_DIALECT_H

#include "schema/type.h"

typedef enum srl_db_family {
    SRL_DB_POSTGRESQL = 1,
    SRL_DB_MARIADB = 2,
    SRL_DB_SQLITE = 4,
    SRL_DB_STANDARD = 8, /* This stands for any other database, reached through ODBC. */
} srl_db_family;

/* These are the cells in a row of the query `columns`. A flag is false if it is "0" or empty. */
enum {
    SRL_DB_COLUMN_NAME,
    SRL_DB_COLUMN_TYPE,
    SRL_DB_COLUMN_IS_NOT_NULL,
    /* The cell has the SQL of the default, or a word such as "identity", or is empty for none. */
    SRL_DB_COLUMN_DEFAULT,
    SRL_DB_COLUMN_IS_GENERATED,
    SRL_DB_TABLE_SUPPORTS_COPY,
    SRL_DB_TABLE_LACKS_ROLLBACK,
    /* traits.h explains the rest. */
    SRL_DB_COLUMN_EQUATES_TEXTS,
    SRL_DB_COLUMN_IS_IDENTITY,
    SRL_DB_TABLE_IS_INDIRECT,
    SRL_DB_TABLE_IS_UNLOGGED,
    SRL_DB_COLUMN_CELLS
};

/*
 * These are the cells in a row of the query `keys`. That query gives a row for each column of each
 * unique index, sorted by index.
 */
enum {
    SRL_DB_KEY_INDEX,
    SRL_DB_KEY_IS_PRIMARY,
    SRL_DB_KEY_COLUMN, /* The cell is empty if the index covers only part of a column. */
    SRL_DB_KEY_CELLS
};

/*
 * The statements of two-phase commit. In each, `#` stands for the transaction's name, which is made
 * from the label.
 */
typedef struct srl_db_two_phase {
    const char *begin; /* It is NULL where such a transaction begins like any other. */
    const char *end, *prepare, *commit, *roll_back;
    /* This query lists the prepared transactions, with the label in the last cell of each row. */
    const char *list;
    const char
        *max_prepared; /* This query gives 0 if the server is set to prepare no transaction. */
    /* If it is not 0, a transaction's name has two parts of at most this size. */
    size_t name_part_bytes;
    /*
     * Another connection can end a prepared transaction only after the one that prepared it has
     * closed.
     */
    bool holds_connection;
} srl_db_two_phase;

typedef struct srl_db_dialect {
    srl_db_family family;
    /*
     * These two queries describe a table. Their parameters are the schema's name, or "", and the
     * table's.
     */
    const char *columns, *keys;
    bool names_table_twice; /* The query `columns` takes those two parameters twice. */
    const char *triggers;   /* With the same parameters, this gives the SQL of each trigger. */
    const char *ping;
    /* This query gives a row if the database has a table whose changes a rollback cannot undo. */
    const char *tables_without_rollback;
    /* After the first of these, a query that a row policy would filter fails, until the second. */
    const char *forbid_hidden_rows, *allow_hidden_rows;

    /*
     * These queries give an id in their last cell. Replicas share the cluster's id, but not the
     * server's.
     */
    const char *cluster_id, *server_id;

    /* This sets the session to UTC, for a database whose times cannot carry a zone. */
    const char *use_utc;
    const char *label_table; /* This follows the label table's name in CREATE TABLE. */
    const char *no_values;   /* This follows the table's name in an INSERT that has no columns. */
    /* These words before VALUES let an INSERT give an identity its value. */
    const char *override_identity;
    /* In an upsert, these go around a column's name to mean its new value. */
    const char *new_value[2];
    const char *upsert; /* These words begin the clause that makes an INSERT an upsert. */
    /* The clause names the keys. If it does not, a clash in any unique index causes an update. */
    bool upsert_names_keys;
    /* One statement carries many rows, because each execution costs a round trip. */
    bool has_multi_row_statements;
    bool has_savepoints;
    /* An UPDATE cannot say DEFAULT, so it repeats the SQL of the default. */
    bool lacks_default_keyword;
    /* The database may drop a row and report success, so the driver counts the rows. */
    bool may_drop_rows;
    srl_db_two_phase two_phase;
} srl_db_dialect;

extern const srl_db_dialect srl_db_postgresql, srl_db_mariadb, srl_db_sqlite, srl_db_standard;

/* This is the standard dialect, with what PostgreSQL needs so that no change goes wrong. */
extern const srl_db_dialect srl_db_odbc_postgresql;

/*
 * Maps the name of a database's type to a column type. An unknown name gives ANY. The caller frees
 * the type, even after a failure.
 */
srload_status srl_db_parse_type(const char *text, srl_db_family family, srl_type *type,
                                srload_error **err);

/*
 * Copies PostgreSQL's SQL to `out` with $1, $2... in place of each `?`, and `?` in place of `??`.
 * Returns the number of markers.
 */
size_t srl_db_number_markers(srl_buf *out, const char *sql);

#endif

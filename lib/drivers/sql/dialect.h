/* How one kind of database spells things. A NULL statement is one that it does not have. */
#ifndef SRL_DB_DIALECT_H
#define SRL_DB_DIALECT_H

#include "schema/type.h"

typedef enum srl_db_family {
    SRL_DB_POSTGRESQL = 1,
    SRL_DB_MARIADB = 2,
    SRL_DB_SQLITE = 4,
    SRL_DB_STANDARD = 8, /* Any other, through ODBC. */
} srl_db_family;

/* The cells of a row of `columns`. A flag is false where it is "0" or empty. */
enum {
    SRL_DB_COLUMN_NAME,
    SRL_DB_COLUMN_TYPE,
    SRL_DB_COLUMN_IS_NOT_NULL,
    SRL_DB_COLUMN_DEFAULT, /* Empty where it has none. */
    SRL_DB_COLUMN_IS_GENERATED,
    SRL_DB_TABLE_TAKES_COPY,
    SRL_DB_TABLE_LACKS_ROLLBACK,
    SRL_DB_COLUMN_CELLS
};

/* Those of a row of `keys`: one for each column of each unique index, index by index. */
enum {
    SRL_DB_KEY_INDEX,
    SRL_DB_KEY_IS_PRIMARY,
    SRL_DB_KEY_COLUMN, /* Empty where it is only partly that column. */
    SRL_DB_KEY_CELLS
};

/* In each of these, `#` stands for the name of the label's transaction. */
typedef struct srl_db_two_phases {
    const char *begin, *end, *prepare, *commit, *roll_back;
    const char *list;         /* The last cell of each row is a prepared label. */
    const char *room;         /* Gives 0 where the server is set to prepare nothing. */
    size_t name_part_bytes;   /* A name is two parts, each of at most this; or 0. */
    bool takes_up_connection; /* Others can end it only when its connection has gone. */
} srl_db_two_phases;

typedef struct srl_db_dialect {
    srl_db_family family;
    const char *columns, *keys; /* Each is given the schema's name, or "", and the table's. */
    bool names_table_twice;     /* In `columns`. */
    const char *ping;

    /* Each has the id in its last cell. A server shares only the first with its replicas. */
    const char *cluster_id, *server_id;

    const char *use_utc;      /* Where a time cannot carry its zone. */
    const char *label_table;  /* What follows its name in CREATE TABLE. */
    const char *no_values;    /* What follows the table's in an INSERT without columns. */
    const char *new_value[2]; /* Around a column's name, in an upsert. */
    const char *upsert;       /* Begins that clause. */
    bool upsert_names_keys;   /* Otherwise a clash in any unique index is an update. */
    bool joins_rows;          /* Many in one statement, since each execution is a round trip. */
    bool has_savepoints;
    bool spells_defaults; /* An UPDATE cannot say DEFAULT; the default's cell is its SQL. */
    bool may_drop_rows;   /* And call it success, so they are counted. */
    srl_db_two_phases two_phases;
} srl_db_dialect;

extern const srl_db_dialect srl_db_postgresql, srl_db_mariadb, srl_db_sqlite, srl_db_standard;

/* types.c. A type that is not known becomes ANY. Free it even after a failure. */
srload_status srl_db_parse_type(const char *text, srl_db_family family, srl_type *type,
                                srload_error **err);

/* markers.c: adds PostgreSQL's SQL with $1, $2... for each `?`, and `?` for `??`. Gives a count. */
size_t srl_db_number_markers(srl_buf *out, const char *sql);

#endif

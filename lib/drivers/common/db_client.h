/*
 * The interface between a driver and the SQL modules. A module wraps one client library (libpq,
 * libmariadb or ODBC): it connects and runs statements, and knows nothing of rows or loads.
 *
 * A session and its connection belong to one thread at a time, so no lock guards them. A function
 * that returns false has stored the reason in its session.
 */
#ifndef SRL_DB_CLIENT_H
#define SRL_DB_CLIENT_H

#include "drivers/common/target.h"
#include "net/routes.h"

/* The settings with which a module connects. */
typedef struct srl_db_settings {
    srl_net_options net;
    const srload_config *config; /* The config holds the query.NAME options. */
    const char *database;        /* It may be NULL for ODBC. */
    const char *odbc_text;       /* This is the URL after "odbc:", or NULL for the other modules. */
    bool requires_tls;
    bool skips_set_up; /* The server only speaks the protocol, and has other session variables. */
    int64_t load_timeout_ms;
    int64_t transaction_timeout_ms; /* This is the server's limit, or 0 for none. */
} srl_db_settings;

/*
 * The classes of error that the driver tells apart. The order matters: up to CONFLICT the server
 * has surely undone the statement, and from LOST on the connection cannot be used again.
 */
typedef enum srl_db_error_class {
    SRL_DB_OK,
    SRL_DB_BAD_ROW,
    SRL_DB_DUPLICATE, /* A duplicate key is a bad row, unless the key is a label. */
    SRL_DB_CONFLICT,  /* The server rolled this transaction back in favour of another. */
    SRL_DB_LOCKED,
    SRL_DB_NO_TABLE,
    SRL_DB_DENIED,
    SRL_DB_BAD_REQUEST,
    SRL_DB_OVERLOADED,
    SRL_DB_UNAVAILABLE,
    SRL_DB_UNKNOWN_ERROR,
    SRL_DB_LOST,
    SRL_DB_UNREACHABLE,
    SRL_DB_TLS,
    SRL_DB_INTERRUPTED,
    SRL_DB_NO_MEMORY,
} srl_db_error_class;

/* One thread's current connection, with its deadlines and its first error. */
typedef struct srl_db_session {
    const srl_db_settings *settings;
    struct srl_db_connection *connection;
    int wake_fd;            /* It becomes readable when the request is interrupted. */
    int64_t end_ms;         /* This is the deadline of the caller, for all its requests. */
    int64_t request_end_ms; /* This is the deadline for the server's answer to this request. */
    srl_db_error_class error_class;
    srload_error *error;
} srl_db_session;

/* A connection to the database. It is the first member of each module's own struct. */
typedef struct srl_db_connection {
    const struct srl_db_dialect *dialect;
    char quote; /* This character quotes identifiers. */
    /*
     * Client libraries never shrink their buffers, so such a connection is closed after its load.
     */
    bool has_large_buffers;
    struct srl_db_connection *next_idle;
} srl_db_connection;

typedef enum srl_db_kind {
    SRL_DB_NULL,
    SRL_DB_TEXT,
    SRL_DB_BYTES,
    SRL_DB_BOOLEAN, /* The text is "true" or "false". */
    SRL_DB_NUMBER,  /* The text is an integer or a decimal, which must not pass through a double. */
    SRL_DB_REAL,
    SRL_DB_DATE,
    SRL_DB_DATETIME,
} srl_db_kind;

/* The value of one parameter, as the text that the database reads. */
typedef struct srl_db_value {
    srl_db_kind kind;
    srl_span text; /* A NUL follows the text. */
} srl_db_value;

/*
 * A statement runs `times` times, each time with the next `width` values. If `times` is 0, the
 * server only parses it.
 */
typedef struct srl_db_statement {
    const char *sql;
    const srl_db_value *values;
    size_t width;
    size_t times;
} srl_db_statement;

typedef struct srl_db_result {
    uint64_t count; /* This counts the rows that were returned, or else those that were changed. */
    size_t width;
    /* The cells lie row by row, each followed by a NUL. SQL's NULL is an empty cell. */
    srl_buf cells;
} srl_db_result;

typedef struct srl_db_table_name {
    char *schema; /* It is empty if the option names no schema. */
    char *table;
} srl_db_table_name;

typedef enum srl_db_step {
    SRL_DB_BEGIN,
    SRL_DB_COMMIT,
    SRL_DB_ROLL_BACK,
} srl_db_step;

/* The functions that a module exports. */
typedef struct srl_db_client {
    /* Sets the session's connection, which must be closed even after a failure. */
    bool (*connect)(srl_db_session *session, const srl_address *address);
    void (*close)(srl_db_connection *connection);

    /* Runs a statement. The caller passes an empty result. */
    bool (*run)(srl_db_session *session, const srl_db_statement *statement, srl_db_result *result);

    /*
     * Begins or ends a transaction. It is NULL where BEGIN, COMMIT and ROLLBACK, as SQL, are all
     * that is needed.
     */
    bool (*transact)(srl_db_session *session, srl_db_step step);

    /*
     * These send data for the COPY statement that was just run, and end it. They are NULL
     * where the database has no COPY.
     */
    bool (*copy)(srl_db_session *session, srl_span text);
    bool (*end_copy)(srl_db_session *session, srl_db_result *result);

    /*
     * Gives the rows that a dialect's queries `columns` and `keys` would give. It is only called
     * for a dialect that lacks those queries.
     */
    bool (*describe)(srl_db_session *session, const srl_db_table_name *name, srl_db_result *columns,
                     srl_db_result *keys);
} srl_db_client;

/* Sets the session's connection, which must be closed even after a failure. */
bool srl_db_connect(const srl_db_client *client, srl_db_session *session,
                    const srl_address *address);

/*
 * Records an error and returns false. The session keeps its first error, unless a later one means
 * that the connection is lost.
 */
SRL_PRINTF(3)
bool srl_db_fail(srl_db_session *session, srl_db_error_class error_class, const char *format, ...);
bool srl_db_fail_nomem(srl_db_session *session);

/* Classifies a server's error by its SQLSTATE. */
srl_db_error_class srl_db_classify_sqlstate(const char *state);

/* Fails unless the statement has as many parameter markers, `count`, as it has values. */
bool srl_db_check_markers(srl_db_session *session, const srl_db_statement *statement, size_t count);

/* Fails if a deadline has passed or the request has been interrupted. */
bool srl_db_check_deadline(srl_db_session *session);

/*
 * Waits for any of these events of poll(), and returns those that came. It returns 0 if the session
 * fails first.
 */
int srl_db_wait(srl_db_session *session, int fd, int events);

/* Points the values at their texts, which follow one another in `texts`, each with a NUL. */
void srl_db_place_values(srl_db_value *values, size_t count, const char *texts);

void srl_db_put_cell(srl_db_result *result, srl_span text);

/*
 * Gives the first `count` cells of a result's next row, or returns false at the end. The cursor
 * starts at 0.
 */
bool srl_db_next_row(const srl_db_result *result, size_t *cursor, const char **cells, size_t count);

/* Returns the host as client libraries take it, without the brackets of an IPv6 address. */
srl_address_text srl_db_host(const srl_address *address);

#endif

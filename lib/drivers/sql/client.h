/*
 * What a module does for the driver: it connects, and runs statements. A call that returns false
 * has said why, in its session.
 */
#ifndef SRL_DB_CLIENT_H
#define SRL_DB_CLIENT_H

#include "drivers/sql/dialect.h"
#include "net/routes.h"

/* How to connect. */
typedef struct srl_db_settings {
    srl_net_options net;
    const srload_config *config; /* Which has the properties. */
    const char *database;        /* May be NULL. */
    const char *odbc_text;       /* What follows "odbc:". */
    bool needs_tls;
    int64_t load_timeout_ms;
} srl_db_settings;

/* What an error means. From LOST on, the connection is of no more use. */
typedef enum srl_db_trouble {
    SRL_DB_NO_TROUBLE,
    SRL_DB_BAD_ROW,
    SRL_DB_DUPLICATE, /* A bad row too, unless it is a label. */
    SRL_DB_CONFLICT,  /* With another transaction, so this one was rolled back. */
    SRL_DB_LOCKED,
    SRL_DB_NO_TABLE,
    SRL_DB_DENIED,
    SRL_DB_BAD_REQUEST,
    SRL_DB_OVERLOADED,
    SRL_DB_UNAVAILABLE,
    SRL_DB_UNLISTED,
    SRL_DB_LOST,
    SRL_DB_UNREACHABLE,
    SRL_DB_TLS,
    SRL_DB_INTERRUPTED,
    SRL_DB_NO_MEMORY,
} srl_db_trouble;

/* One thread's use of a connection. */
typedef struct srl_db_session {
    const srl_db_settings *settings;
    struct srl_db_connection *connection;
    int wake_fd;            /* Readable once the link is interrupted. */
    int64_t end_ms;         /* Of the caller's patience. */
    int64_t request_end_ms; /* Of the server's time to answer. */
    srl_db_trouble trouble;
    srload_error *error;
} srl_db_session;

/* The start of a module's own struct. */
typedef struct srl_db_connection {
    const srl_db_dialect *dialect;
    char quote;             /* Around names. */
    bool has_large_buffers; /* Client libraries never shrink theirs, so it is not kept idle. */
    struct srl_db_connection *next_idle;
} srl_db_connection;

typedef enum srl_db_kind {
    SRL_DB_NULL,
    SRL_DB_TEXT,
    SRL_DB_BYTES,
    SRL_DB_BOOLEAN, /* "true" or "false" */
    SRL_DB_NUMBER,  /* An exact one. */
    SRL_DB_REAL,
    SRL_DB_DATE,
    SRL_DB_DATETIME,
} srl_db_kind;

typedef struct srl_db_value {
    srl_db_kind kind;
    srl_span text; /* A NUL follows it, once it is bound. */
} srl_db_value;

/* It runs `times` times, each with the next `width` values. At 0 times it is only parsed. */
typedef struct srl_db_statement {
    const char *sql;
    const srl_db_value *values;
    size_t width;
    size_t times;
} srl_db_statement;

typedef struct srl_db_result {
    uint64_t count; /* The rows that it gave, or else changed. */
    size_t width;
    srl_buf cells; /* Row by row, each with a NUL after it. A NULL is empty. */
} srl_db_result;

typedef struct srl_db_table_name {
    char *schema; /* May be empty. */
    char *table;
} srl_db_table_name;

typedef enum srl_db_step {
    SRL_DB_BEGIN,
    SRL_DB_COMMIT,
    SRL_DB_ROLL_BACK,
} srl_db_step;

typedef struct srl_db_client {
    /* Sets the session's connection, which must be closed even after a failure. */
    bool (*connect)(srl_db_session *session, const srl_address *address);
    void (*close)(srl_db_connection *connection);

    /* The result starts empty. */
    bool (*run)(srl_db_session *session, const srl_db_statement *statement, srl_db_result *result);

    /* The rest may be NULL. This is for a client that does not take the steps as SQL. */
    bool (*transact)(srl_db_session *session, srl_db_step step);

    /* After a COPY has been run: some of its text, or none for its end. */
    bool (*copy)(srl_db_session *session, srl_span text);

    /* For a dialect without the queries `columns` and `keys`: the rows that they would give. */
    bool (*describe)(srl_db_session *session, const srl_db_table_name *name, srl_db_result *columns,
                     srl_db_result *keys);
} srl_db_client;

/* Keeps the first error, and the worst trouble. Returns false. */
SRL_PRINTF(3)
bool srl_db_fail(srl_db_session *session, srl_db_trouble trouble, const char *format, ...);
bool srl_db_fail_nomem(srl_db_session *session);

/* For a server's error, by its SQLSTATE. */
srl_db_trouble srl_db_trouble_of(const char *state);

/* For a statement with another number of markers than it has values. */
bool srl_db_check_markers(srl_db_session *session, const srl_db_statement *statement, size_t count);

/* Whether there is time left, and nobody has interrupted. */
bool srl_db_may_go_on(srl_db_session *session);

/* Waits for some of poll()'s events, and gives those that came; or fails, and gives 0. */
int srl_db_wait(srl_db_session *session, int fd, int events);

/* Points the values at their texts, which follow one another, each with a NUL. */
void srl_db_place_values(srl_db_value *values, size_t count, const char *texts);

void srl_db_put_cell(srl_db_result *result, srl_span text);

/* Takes a result's next row, of which it gives the first `count` cells. */
bool srl_db_next_row(const srl_db_result *result, size_t *cursor, const char **cells, size_t count);

/* A host as a client library takes it, without the brackets of IPv6. */
srl_address_text srl_db_host(const srl_address *address);

#endif

/*
 * The SQL driver: it writes each load to a table in one transaction. docs/sql.md describes its
 * behaviour. This header has its state, and the requests that all its files make. A row goes
 * through row_format.h at append, statement.h on the sender, and a module behind db_client.h.
 *
 * An srl_db holds one sink's options and idle connections. Its own mutex guards the idle list; the
 * rest is atomic or constant after open. An srl_db_context belongs to one thread. A function that
 * returns false has stored the reason in the context's session.
 */
#ifndef SRL_DB_H
#define SRL_DB_H

#include <pthread.h>
#include <signal.h>

#include "base/text/json.h"
#include "drivers/common/db_client.h"
#include "drivers/driver.h"
#include "drivers/sql/dialect.h"
#include "drivers/sql/traits.h"

/* The driver's state for one sink, which is its srl_destination. */
typedef struct srl_db {
    const char *statement;
    const char *label_table;
    bool allow_skipped_rows;
    int64_t transaction_timeout_ms;

    srl_db_settings settings;
    srl_driver_settings sink_settings;
    const srl_db_client *client;
    srl_db_family family; /* The URL gives it, so it is STANDARD for all of ODBC. */
    srl_addresses addresses;
    atomic_size_t preferred; /* This is the index of the address to try first. */
    srl_db_table_name table, labels;
    srl_names columns; /* These are the names in the option columns. */
    bool declares_schema;
    srl_names keys; /* These are the names in the option primary_key. */
    bool is_keyed;  /* A row replaces the one with its key. */
    /* This is the number of fields at open, for which `statement` must have markers. */
    size_t row_width;
    char *identity;
    atomic_bool has_label_table;
    atomic_bool has_checked_rollback;
    atomic_bool may_outlive_rollback; /* Rows may go to a table that has no transactions. */

    pthread_mutex_t lock;
    srl_db_connection *idle;
} srl_db;

/* Only a sink with the option `statement` may lack a table. */
static inline bool srl_db_has_table(const srl_db *db)
{
    return db->table.table != NULL;
}

/*
 * The driver's state for one thread, which is its srl_connection. It borrows a connection to the
 * database for each request.
 */
typedef struct srl_db_context {
    srl_db_session session;
    srl_db *db;
    sigset_t signals; /* These are the signals that the thread had blocked before the request. */
} srl_db_context;

/* Reads the option url, and loads the module that it names. */
srload_status srl_db_read_url(srl_db *db, srload_error **err);

/* These are the driver's srl_connection_ops. */
srload_status srl_db_context_new(srl_connection **out, srload_error **err);
void srl_db_context_free(srl_connection *context);
void srl_db_bind(srl_connection *context, srl_destination *destination, int64_t deadline_ms);
void srl_db_interrupt(srl_connection *context);

/*
 * Takes a working connection, and starts the deadline for a load or for a shorter request. The
 * caller must call srl_db_release(), even after a failure.
 */
bool srl_db_acquire(srl_db_context *context, bool is_load);

/*
 * Puts the connection on the idle list. After an error, it closes the connection and returns that
 * error.
 */
srload_error *srl_db_release(srl_db_context *context);

/* Does the same as srl_db_release(), and also gives a status for the error. */
srload_status srl_db_release_with_status(srl_db_context *context, srload_error **err);

void srl_db_disconnect(srl_db_context *context);

/* Takes the error out of the session, so that the session can go on. */
srload_error *srl_db_take_error(srl_db_context *context);

/* Fails the session with an error, which it takes over. */
bool srl_db_fail_with(srl_db_context *context, srl_db_error_class error_class, srload_error *error);

/*
 * These run a statement. `result` may be NULL; otherwise the caller frees its cells, even after a
 * failure.
 */
bool srl_db_run(srl_db_context *context, const srl_db_statement *statement, srl_db_result *result);
bool srl_db_exec(srl_db_context *context, const char *sql, srl_db_result *result);
bool srl_db_transact(srl_db_context *context, srl_db_step step);

/* Runs the SQL in the buffer once, and frees the buffer. */
bool srl_db_run_buf(srl_db_context *context, srl_buf *sql, const srl_db_value *values,
                    size_t count);

static inline const srl_db_dialect *srl_db_dialect_of(const srl_db_context *context)
{
    return context->session.connection->dialect;
}

/*
 * Reads a table's columns. If `keys` is not NULL, it marks those as keys, or else the primary key
 * if the list is empty.
 */
bool srl_db_describe(srl_db_context *context, const srl_db_table_name *name, const srl_names *keys,
                     srl_schema *schema);

/* Sets the database's may_outlive_rollback. The table is NULL if the sink has not read it. */
bool srl_db_learn_rollback(srl_db_context *context, const srl_schema *table);

/* Does that too, and marks the table as one that drops repeats if labels make it so. */
bool srl_db_learn_guarantee(srl_db_context *context, srl_schema *schema);

/*
 * Checks the label table once, and creates it if it is missing and `may_create` is set. It also
 * succeeds without the option label_table, and for a missing table that it may not create.
 */
bool srl_db_find_label_table(srl_db_context *context, bool may_create);

/* Inserts the label in the open transaction. It waits for any other that has inserted it. */
bool srl_db_insert_label(srl_db_context *context, const char *label);

/* Runs one of the statements in srl_db_two_phase for this label. It does nothing for NULL. */
bool srl_db_exec_for_label(srl_db_context *context, const char *pattern, const char *label);

/* Waits, as for a lock, until the sink that made this label has no prepared transaction. */
bool srl_db_await_prepared(srl_db_context *context, const char *label);

/* These are the driver's srl_table_ops. */
srload_status srl_db_read_schema(srl_connection *context, srl_schema *schema,
                                 srload_error **warnings, srload_error **err);
srload_status srl_db_identify(srl_connection *context, srl_buf *description, srload_error **err);

/* With a label table, these are its srl_label_ops. With `transactional`, a send only prepares. */
srl_verdict srl_db_send_whole(srl_connection *context, const srl_whole_load *load);
srl_verdict srl_db_ask(srl_connection *context, const char *label);
void srl_db_cancel(srl_connection *context, const char *label);
bool srl_db_leave_label(srl_connection *context, const char *label);
srl_verdict srl_db_commit(srl_connection *context, const char *label);

/* Without a label table, this is its srl_row_ops. A load is still one transaction. */
srl_verdict srl_db_send_rows(srl_connection *context, const srl_row_load *load);

#endif

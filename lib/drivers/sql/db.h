/* The SQL driver's parts. A call that returns false has said why, in its link's session. */
#ifndef SRL_DB_H
#define SRL_DB_H

#include <pthread.h>
#include <signal.h>

#include "base/text/json.h"
#include "drivers/driver.h"
#include "drivers/sql/client.h"

/* A destination. */
typedef struct srl_db {
    const char *statement;
    const char *label_table;

    srl_db_settings settings;
    srl_driver_settings needs;
    const srl_db_client *client;
    srl_addresses addresses;
    atomic_size_t preferred; /* The address to try first. */
    srl_db_table_name table, labels;
    srl_names keys;   /* The option primary_key. */
    bool is_keyed;    /* A row replaces the one with its key. */
    size_t row_width; /* At open. */
    char *identity;
    atomic_bool has_label_table;

    pthread_mutex_t lock;
    srl_db_connection *idle;
} srl_db;

typedef struct srl_db_link {
    srl_db_session session;
    srl_db *db;
    sigset_t signals; /* Those that the thread had blocked before. */
} srl_db_link;

/* url.c: reads the option, and loads the module that it names. */
srload_status srl_db_read_url(srl_db *db, srload_error **err);

/* connect.c: sets the session's connection, which must be closed even after a failure. */
bool srl_db_connect(srl_db_link *link, const srl_address *address);

/* link.c */
srload_status srl_db_link_new(srl_connection **out, srload_error **err);
void srl_db_link_free(srl_connection *link);
void srl_db_bind(srl_connection *link, srl_destination *destination, int64_t deadline_ms);
void srl_db_interrupt(srl_connection *link);

/* Takes a connection that answers, for a load or a shorter request. Leave even after a failure. */
bool srl_db_enter(srl_db_link *link, bool is_load);

/* Gives the connection back, unless there was trouble. Then it returns the error. */
srload_error *srl_db_leave(srl_db_link *link);

/* The same for a request of open. */
srload_status srl_db_leave_with_status(srl_db_link *link, srload_error **err);

void srl_db_disconnect(srl_db_link *link);

/* Takes the session's error, to go on after it. */
srload_error *srl_db_take_error(srl_db_link *link);

/* Fails with an error that it takes over. */
bool srl_db_give_error(srl_db_link *link, srl_db_trouble trouble, srload_error *error);

/* `result` may be NULL; otherwise free its cells, even after a failure. */
bool srl_db_run(srl_db_link *link, const srl_db_statement *statement, srl_db_result *result);
bool srl_db_say(srl_db_link *link, const char *sql, srl_db_result *result);
bool srl_db_transact(srl_db_link *link, srl_db_step step);

/* Runs what is in the buffer once, and frees that. */
bool srl_db_run_buf(srl_db_link *link, srl_buf *sql, const srl_db_value *values, size_t count);

static inline const srl_db_dialect *srl_db_dialect_of(const srl_db_link *link)
{
    return link->session.connection->dialect;
}

/* table.c. The words that a schema's notes may have. */
#define SRL_DB_NOTE_COPY "copy"
#define SRL_DB_NOTE_UNIQUE "unique" /* An index keeps the keys so, and none anything else. */
#define SRL_DB_NOTE_UPSERT "upsert" /* The dialect's clause would find a row by its keys. */

/* With `keys`, marks those; or where it lists none, the primary key. */
srload_status srl_db_build_schema(const srl_db_dialect *dialect, const srl_db_result *columns,
                                  const srl_db_result *indices, const srl_names *keys,
                                  srl_schema *schema, srload_error **err);
bool srl_db_describe(srl_db_link *link, const srl_db_table_name *name, const srl_names *keys,
                     srl_schema *schema);
srload_status srl_db_read_schema(srl_connection *link, srl_schema *schema, srload_error **warnings,
                                 srload_error **err);
bool srl_db_has_note(const srl_schema *schema, const char *note);

/* labels.c. It is true without the option too, and for a missing table that it may not create. */
bool srl_db_find_label_table(srl_db_link *link, bool may_create);

/* Within a transaction. It waits for any other that has the label. */
bool srl_db_insert_label(srl_db_link *link, const char *label);

/* Runs one of the dialect's two_phases, if it has that. */
bool srl_db_say_for_label(srl_db_link *link, const char *pattern, const char *label);

/* Waits, as for a lock, until no transaction is prepared by the sink that made this label. */
bool srl_db_await_prepared(srl_db_link *link, const char *label);

bool srl_db_leave_label(srl_connection *link, const char *label);
srl_verdict srl_db_ask(srl_connection *link, const char *label);
void srl_db_cancel(srl_connection *link, const char *label);
srl_verdict srl_db_commit(srl_connection *link, const char *label);

/* identify.c: the driver's. */
srload_status srl_db_identify(srl_connection *link, srl_buf *description, srload_error **err);

/* load.c: as one transaction, which with `transactional` it only prepares. */
srl_verdict srl_db_send_whole(srl_connection *link, const srl_whole_load *load);
srl_verdict srl_db_send_rows(srl_connection *link, const srl_row_load *load);

#endif

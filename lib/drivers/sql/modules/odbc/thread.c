/*
 * Runs ODBC's calls within a deadline. They block, and an ODBC driver need not heed their timeouts.
 * So each connection has a thread that makes the calls on copies of their arguments, and a caller
 * whose time is up abandons that thread.
 */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/module.h"
#include "base/os/thread.h"
#include "drivers/sql/modules/odbc/odbc.h"

enum {
    /* Closing waits this long for the rollback, so that the next attempt meets no locks. */
    ROLLBACK_WAIT_MS = 1000,
    INTERRUPTED_WAIT_MS = 50,
};

typedef struct threaded_connection {
    srl_db_connection common;
    pthread_t thread;
    /*
     * The caller sends a byte on this socket to start a task, and gets one back when it ends. The
     * thread's end is its session's wake_fd.
     */
    int caller_fd;
    bool is_interrupted; /* The caller was interrupted or has reached its deadline. */

    /*
     * The thread owns the members below while it runs a task, and for good once the caller has hung
     * up.
     */
    srl_db_settings settings;
    srl_db_session session;
    void (*task)(struct threaded_connection *self);
    char *attributes;
    srl_db_step step;
    srl_db_statement statement;
    srl_buf values, texts;
    srl_db_result results[2];
} threaded_connection;

static void free_connection(threaded_connection *self)
{
    srl_wipe_free(self->attributes);
    srload_error_free(self->session.error);
    srl_buf_free(&self->values);
    srl_buf_free(&self->texts);
    srl_buf_free(&self->results[0].cells);
    srl_buf_free(&self->results[1].cells);
    srl_free(self);
}

static void *serve(void *argument)
{
    threaded_connection *self = argument;
    int fd = self->session.wake_fd;
    for (char byte; recv(fd, &byte, 1, 0) == 1; send(fd, &byte, 1, MSG_NOSIGNAL)) {
        self->task(self);
    }
    if (self->session.connection != NULL) {
        srl_odbc_close(self->session.connection);
    }
    close(fd);
    free_connection(self);
    return NULL;
}

static bool run_on_thread(srl_db_session *session, void (*task)(threaded_connection *),
                          srl_db_result **results, size_t result_count)
{
    threaded_connection *self = (threaded_connection *)session->connection;
    if (self->texts.failed || self->values.failed) {
        return srl_db_fail_nomem(session);
    }
    self->task = task;
    self->session.end_ms = session->end_ms;
    self->session.request_end_ms = session->request_end_ms;
    if (!srl_db_check_deadline(session) || send(self->caller_fd, "", 1, MSG_NOSIGNAL) != 1 ||
        srl_db_wait(session, self->caller_fd, POLLIN) == 0 ||
        recv(self->caller_fd, &(char){0}, 1, 0) != 1) {
        self->is_interrupted = session->error_class == SRL_DB_INTERRUPTED;
        return srl_db_fail(session, SRL_DB_LOST, "the connection's thread is out of reach");
    }
    for (size_t i = 0; i < result_count; i++) {
        *results[i] = self->results[i];
        self->results[i] = (srl_db_result){0};
    }
    srl_error_replace(&session->error, self->session.error);
    session->error_class = self->session.error_class;
    self->session.error = NULL;
    self->session.error_class = SRL_DB_OK;
    return session->error_class == SRL_DB_OK;
}

/* Returns 0, or the errno of the failure. */
static int start_thread(threaded_connection *self)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0) {
        return errno;
    }
    self->caller_fd = fds[0];
    self->session = (srl_db_session){&self->settings, .wake_fd = fds[1]};
    int error = srl_thread_start(&self->thread, serve, self);
    if (error != 0) {
        close(fds[0]);
        close(fds[1]);
    }
    return error;
}

static void connect_task(threaded_connection *self)
{
    srl_odbc_connect(&self->session, self->attributes);
}

static bool connect_to(srl_db_session *session, const srl_address *address)
{
    (void)address;
    const srl_db_settings *settings = session->settings;
    threaded_connection *self = srl_alloc(1, sizeof *self);
    if (self == NULL) {
        return srl_db_fail_nomem(session);
    }
    self->settings.load_timeout_ms = settings->load_timeout_ms;
    self->settings.net.connect_timeout_ms = settings->net.connect_timeout_ms;
    if ((self->attributes = srl_odbc_write_attributes(settings)) == NULL) {
        free_connection(self);
        return srl_db_fail_nomem(session);
    }
    int error = start_thread(self);
    if (error != 0) {
        free_connection(self);
        return srl_db_fail(session, SRL_DB_UNREACHABLE, "the connection's thread cannot start: %s",
                           srl_describe_errno(error).text);
    }
    session->connection = &self->common;
    if (!run_on_thread(session, connect_task, NULL, 0)) {
        return false;
    }
    self->common = *self->session.connection;
    return true;
}

static void close_connection(srl_db_connection *common)
{
    pthread_t thread = ((threaded_connection *)common)->thread;
    int fd = ((threaded_connection *)common)->caller_fd;
    int wait_ms =
        ((threaded_connection *)common)->is_interrupted ? INTERRUPTED_WAIT_MS : ROLLBACK_WAIT_MS;
    /*
     * Closing is not enough, since a forked child may hold a copy. From here on, the thread frees
     * the connection.
     */
    shutdown(fd, SHUT_RDWR);
    close(fd);
    srl_thread_end(thread, wait_ms);
}

/* Copies a text for the thread, with a NUL after it. */
static void copy_text(threaded_connection *self, srl_span text)
{
    srl_buf_put_span(&self->texts, text);
    srl_buf_put_char(&self->texts, '\0');
}

static void run_task(threaded_connection *self)
{
    srl_db_statement *statement = &self->statement;
    srl_db_value *values = (srl_db_value *)self->values.data;
    statement->sql = self->texts.data;
    statement->values = values;
    srl_db_place_values(values, statement->width * statement->times,
                        statement->sql + strlen(statement->sql) + 1);
    srl_odbc_run(&self->session, statement, &self->results[0]);
}

static bool run(srl_db_session *session, const srl_db_statement *statement, srl_db_result *result)
{
    threaded_connection *self = (threaded_connection *)session->connection;
    self->statement = *statement;
    srl_buf_reset(&self->values);
    srl_buf_reset(&self->texts);
    copy_text(self, srl_span_of(statement->sql));
    for (size_t i = 0; i < statement->width * statement->times; i++) {
        srl_buf_put(&self->values, &statement->values[i], sizeof(srl_db_value));
        copy_text(self, statement->values[i].text);
    }
    return run_on_thread(session, run_task, &result, 1);
}

static void transact_task(threaded_connection *self)
{
    srl_odbc_transact(&self->session, self->step);
}

static bool transact(srl_db_session *session, srl_db_step step)
{
    ((threaded_connection *)session->connection)->step = step;
    return run_on_thread(session, transact_task, NULL, 0);
}

static void describe_task(threaded_connection *self)
{
    char *schema = self->texts.data;
    srl_db_table_name name = {schema, schema + strlen(schema) + 1};
    srl_odbc_describe(&self->session, &name, &self->results[0], &self->results[1]);
}

static bool describe(srl_db_session *session, const srl_db_table_name *name, srl_db_result *columns,
                     srl_db_result *keys)
{
    threaded_connection *self = (threaded_connection *)session->connection;
    srl_buf_reset(&self->texts);
    copy_text(self, srl_span_of(name->schema));
    copy_text(self, srl_span_of(name->table));
    return run_on_thread(session, describe_task, (srl_db_result *[]){columns, keys}, 2);
}

static const srl_db_client client = {connect_to, close_connection, run, transact,
                                     .describe = describe};

SRL_MODULE(client);

/*
 * ODBC's calls block, and a driver need not heed their timeouts. So each connection has a thread
 * that makes them, on copies of their arguments, and a caller whose time is up leaves it behind.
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
    ROLLBACK_WAIT_MS = 1000, /* For it to free its locks before the next attempt. */
    INTERRUPTED_WAIT_MS = 50,
};

typedef struct agent {
    srl_db_connection common;
    pthread_t thread;
    int caller_fd; /* A byte begins an errand, and another ends it. The thread's is its wake_fd. */
    bool is_interrupted; /* The caller's own deadline has come. */

    /* The thread's while it has an errand, and for good once the caller has hung up. */
    srl_db_settings settings;
    srl_db_session session;
    void (*errand)(struct agent *self);
    char *attributes;
    srl_db_step step;
    srl_db_statement statement;
    srl_buf values, texts;
    srl_db_result results[2];
} agent;

static void free_agent(agent *self)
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
    agent *self = argument;
    int fd = self->session.wake_fd;
    for (char byte; recv(fd, &byte, 1, 0) == 1; send(fd, &byte, 1, MSG_NOSIGNAL)) {
        self->errand(self);
    }
    if (self->session.connection != NULL) {
        srl_odbc_close(self->session.connection);
    }
    close(fd);
    free_agent(self);
    return NULL;
}

static bool delegate(srl_db_session *session, void (*errand)(agent *), srl_db_result **results,
                     size_t result_count)
{
    agent *self = (agent *)session->connection;
    if (self->texts.failed || self->values.failed) {
        return srl_db_fail_nomem(session);
    }
    self->errand = errand;
    self->session.end_ms = session->end_ms;
    self->session.request_end_ms = session->request_end_ms;
    if (!srl_db_may_go_on(session) || send(self->caller_fd, "", 1, MSG_NOSIGNAL) != 1 ||
        srl_db_wait(session, self->caller_fd, POLLIN) == 0 ||
        recv(self->caller_fd, &(char){0}, 1, 0) != 1) {
        self->is_interrupted = session->trouble == SRL_DB_INTERRUPTED;
        return srl_db_fail(session, SRL_DB_LOST, "the connection's thread is out of reach");
    }
    for (size_t i = 0; i < result_count; i++) {
        *results[i] = self->results[i];
        self->results[i] = (srl_db_result){0};
    }
    srl_error_replace(&session->error, self->session.error);
    session->trouble = self->session.trouble;
    self->session.error = NULL;
    self->session.trouble = SRL_DB_NO_TROUBLE;
    return session->trouble == SRL_DB_NO_TROUBLE;
}

/* Returns an errno. */
static int start_thread(agent *self)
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

static void connect_errand(agent *self)
{
    srl_odbc_connect(&self->session, self->attributes);
}

static bool connect_to(srl_db_session *session, const srl_address *address)
{
    (void)address;
    const srl_db_settings *settings = session->settings;
    agent *self = srl_alloc(1, sizeof *self);
    if (self == NULL) {
        return srl_db_fail_nomem(session);
    }
    self->settings.load_timeout_ms = settings->load_timeout_ms;
    self->settings.net.connect_timeout_ms = settings->net.connect_timeout_ms;
    if ((self->attributes = srl_odbc_write_attributes(settings)) == NULL) {
        free_agent(self);
        return srl_db_fail_nomem(session);
    }
    int error = start_thread(self);
    if (error != 0) {
        free_agent(self);
        return srl_db_fail(session, SRL_DB_UNREACHABLE, "the connection's thread cannot start: %s",
                           srl_describe_errno(error).text);
    }
    session->connection = &self->common;
    if (!delegate(session, connect_errand, NULL, 0)) {
        return false;
    }
    self->common = *self->session.connection;
    return true;
}

static void close_connection(srl_db_connection *common)
{
    pthread_t thread = ((agent *)common)->thread;
    int fd = ((agent *)common)->caller_fd;
    int wait_ms = ((agent *)common)->is_interrupted ? INTERRUPTED_WAIT_MS : ROLLBACK_WAIT_MS;
    shutdown(fd, SHUT_RDWR); /* A forked child may hold a copy. The thread now frees the agent. */
    close(fd);
    srl_thread_end(thread, wait_ms);
}

/* With its NUL. */
static void keep_text(agent *self, srl_span text)
{
    srl_buf_put_span(&self->texts, text);
    srl_buf_put_char(&self->texts, '\0');
}

static void run_errand(agent *self)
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
    agent *self = (agent *)session->connection;
    self->statement = *statement;
    srl_buf_reset(&self->values);
    srl_buf_reset(&self->texts);
    keep_text(self, srl_span_of(statement->sql));
    for (size_t i = 0; i < statement->width * statement->times; i++) {
        srl_buf_put(&self->values, &statement->values[i], sizeof(srl_db_value));
        keep_text(self, statement->values[i].text);
    }
    return delegate(session, run_errand, &result, 1);
}

static void transact_errand(agent *self)
{
    srl_odbc_transact(&self->session, self->step);
}

static bool transact(srl_db_session *session, srl_db_step step)
{
    ((agent *)session->connection)->step = step;
    return delegate(session, transact_errand, NULL, 0);
}

static void describe_errand(agent *self)
{
    char *schema = self->texts.data;
    srl_db_table_name name = {schema, schema + strlen(schema) + 1};
    srl_odbc_describe(&self->session, &name, &self->results[0], &self->results[1]);
}

static bool describe(srl_db_session *session, const srl_db_table_name *name, srl_db_result *columns,
                     srl_db_result *keys)
{
    agent *self = (agent *)session->connection;
    srl_buf_reset(&self->texts);
    keep_text(self, srl_span_of(name->schema));
    keep_text(self, srl_span_of(name->table));
    return delegate(session, describe_errand, (srl_db_result *[]){columns, keys}, 2);
}

static const srl_db_client client = {connect_to, close_connection, run, transact,
                                     .describe = describe};

SRL_MODULE(client);

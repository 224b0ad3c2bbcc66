/*
 * Connects within a deadline. libpq and libmariadb resolve a host's name in a call that nothing can
 * interrupt. So a thread connects, on its own copy of the settings, and a caller whose time is up
 * abandons that thread.
 */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/thread.h"
#include "drivers/common/db_client.h"

enum {
    /* Unless it is resolving a name, the thread ends as soon as the caller hangs up. */
    END_WAIT_MS = 100
};

typedef struct attempt {
    /* The caller and the thread each hold a reference. The last to let go closes what is left. */
    atomic_int references;
    const srl_db_client *client;
    srl_address address;
    srload_config config;
    srl_db_settings settings;
    /* The session belongs to the thread until that has sent a byte on its wake_fd. */
    srl_db_session session;
    atomic_bool is_done;
} attempt;

static void release(attempt *self)
{
    if (--self->references > 0) {
        return;
    }
    if (self->session.connection != NULL) {
        self->client->close(self->session.connection);
    }
    srload_error_free(self->session.error);
    srl_config_clear(&self->config);
    srl_free((char *)self->settings.database);
    srl_free(self);
}

static void *run_attempt(void *argument)
{
    attempt *self = argument;
    int fd = self->session.wake_fd;
    self->client->connect(&self->session, &self->address);
    self->is_done = true;
    send(fd, "", 1, MSG_NOSIGNAL);
    close(fd);
    release(self);
    return NULL;
}

static bool copy_settings(attempt *self, const srl_db_settings *given)
{
    self->settings = (srl_db_settings){.config = &self->config,
                                       .database = srl_strdup(given->database),
                                       .requires_tls = given->requires_tls,
                                       .skips_set_up = given->skips_set_up,
                                       .load_timeout_ms = given->load_timeout_ms,
                                       .transaction_timeout_ms = given->transaction_timeout_ms};
    return self->settings.database != NULL &&
           srl_config_copy(&self->config, given->config, NULL) == SRLOAD_OK &&
           srl_options_read(&srl_net_option_table, &self->config, &self->settings.net, NULL) ==
               SRLOAD_OK;
}

static bool await_attempt(attempt *self, srl_db_session *session, int fd)
{
    if (srl_db_wait(session, fd, POLLIN) == 0 || !self->is_done) {
        return srl_db_fail(session, SRL_DB_LOST, "the connection's thread is out of reach");
    }
    session->connection = self->session.connection;
    session->error_class = self->session.error_class;
    srl_error_replace(&session->error, self->session.error);
    self->session.connection = NULL;
    self->session.error = NULL;
    return session->error_class == SRL_DB_OK;
}

static bool fail_to_start(srl_db_session *session, int error)
{
    return srl_db_fail(session, SRL_DB_UNREACHABLE, "the connection's thread cannot start: %s",
                       srl_describe_errno(error).text);
}

static bool connect_on_thread(attempt *self, srl_db_session *session)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0) {
        return fail_to_start(session, errno);
    }
    self->session = (srl_db_session){&self->settings, .wake_fd = fds[1], .end_ms = session->end_ms,
                                     .request_end_ms = session->request_end_ms};
    self->references++;
    pthread_t thread;
    int error = srl_thread_start(&thread, run_attempt, self);
    if (error != 0) {
        self->references--;
        close(fds[0]);
        close(fds[1]);
        return fail_to_start(session, error);
    }
    bool is_connected = await_attempt(self, session, fds[0]);
    shutdown(fds[0], SHUT_RDWR); /* Closing is not enough, since a forked child may hold a copy. */
    close(fds[0]);
    srl_thread_end(thread, END_WAIT_MS);
    return is_connected;
}

bool srl_db_connect(const srl_db_client *client, srl_db_session *session,
                    const srl_address *address)
{
    /* The ODBC module makes every call on a thread of its own already. */
    if (session->settings->odbc_text != NULL) {
        return client->connect(session, address);
    }
    attempt *self = srl_alloc(1, sizeof *self);
    if (self == NULL) {
        return srl_db_fail_nomem(session);
    }
    *self = (attempt){.references = 1, .client = client, .address = *address};
    bool is_connected = copy_settings(self, session->settings) ? connect_on_thread(self, session)
                                                               : srl_db_fail_nomem(session);
    release(self);
    return is_connected;
}

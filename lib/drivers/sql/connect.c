/*
 * libpq and libmariadb look a host's name up in a call that nothing can cut short. So a thread
 * connects, on a copy of the settings, and a caller whose time is up leaves it behind.
 */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/thread.h"
#include "drivers/sql/db.h"

enum {
    END_WAIT_MS = 100 /* Outside a look-up, the thread ends as soon as the caller hangs up. */
};

typedef struct attempt {
    atomic_int holders; /* The caller and the thread. The last closes what is left. */
    const srl_db_client *client;
    srl_address address;
    srload_config config;
    srl_db_settings settings;
    srl_db_session session; /* The thread's, until it has sent a byte by its wake_fd. */
    atomic_bool is_done;
} attempt;

static void release(attempt *self)
{
    if (--self->holders > 0) {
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
                                       .needs_tls = given->needs_tls,
                                       .load_timeout_ms = given->load_timeout_ms};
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
    session->trouble = self->session.trouble;
    srl_error_replace(&session->error, self->session.error);
    self->session.connection = NULL;
    self->session.error = NULL;
    return session->trouble == SRL_DB_NO_TROUBLE;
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
    self->holders++;
    pthread_t thread;
    int error = srl_thread_start(&thread, run_attempt, self);
    if (error != 0) {
        self->holders--;
        close(fds[0]);
        close(fds[1]);
        return fail_to_start(session, error);
    }
    bool is_connected = await_attempt(self, session, fds[0]);
    shutdown(fds[0], SHUT_RDWR); /* A forked child may hold a copy. */
    close(fds[0]);
    srl_thread_end(thread, END_WAIT_MS);
    return is_connected;
}

bool srl_db_connect(srl_db_link *link, const srl_address *address)
{
    const srl_db *db = link->db;
    if (db->settings.odbc_text != NULL) { /* Its module makes every call on a thread. */
        return db->client->connect(&link->session, address);
    }
    attempt *self = srl_alloc(1, sizeof *self);
    if (self == NULL) {
        return srl_db_fail_nomem(&link->session);
    }
    *self = (attempt){.holders = 1, .client = db->client, .address = *address};
    bool is_connected = copy_settings(self, &db->settings) ? connect_on_thread(self, &link->session)
                                                           : srl_db_fail_nomem(&link->session);
    release(self);
    return is_connected;
}

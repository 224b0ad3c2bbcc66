/* A thread's requests. Between them, connections wait in their destination. */
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/thread.h"
#include "drivers/common/secrets.h"
#include "drivers/sql/db.h"

enum {
    GRACE_MS = 1000 /* So that the server's own timeout comes first. */
};

srload_status srl_db_link_new(srl_connection **out, srload_error **err)
{
    srl_db_link *self = srl_alloc(1, sizeof *self);
    if (self == NULL) {
        return srl_fail_nomem(err);
    }
    if ((self->session.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0) {
        srl_errno_text reason = srl_describe_errno(errno);
        srl_free(self);
        return srl_fail(err, SRLOAD_ERR_IO, "io", "eventfd: %s", reason.text);
    }
    *out = (srl_connection *)self;
    return SRLOAD_OK;
}

void srl_db_link_free(srl_connection *link)
{
    close(((srl_db_link *)link)->session.wake_fd);
    srl_free(link);
}

void srl_db_bind(srl_connection *link, srl_destination *destination, int64_t deadline_ms)
{
    srl_db_link *self = (srl_db_link *)link;
    self->db = (srl_db *)destination;
    self->session.settings = &self->db->settings;
    self->session.end_ms = deadline_ms;
    eventfd_read(self->session.wake_fd, &(eventfd_t){0});
}

void srl_db_interrupt(srl_connection *link)
{
    eventfd_write(((srl_db_link *)link)->session.wake_fd, 1);
}

void srl_db_disconnect(srl_db_link *link)
{
    if (link->session.connection != NULL) {
        link->db->client->close(link->session.connection);
        link->session.connection = NULL;
    }
}

srload_error *srl_db_take_error(srl_db_link *link)
{
    srload_error *error = link->session.error;
    if (error != NULL && !error->is_static) {
        srl_blank_secrets(link->db->settings.config, (char *)error->message);
    }
    link->session.error = NULL;
    link->session.trouble = SRL_DB_NO_TROUBLE;
    return error;
}

bool srl_db_give_error(srl_db_link *link, srl_db_trouble trouble, srload_error *error)
{
    srl_error_replace(&link->session.error, error);
    link->session.trouble = srl_error_is_nomem(error) ? SRL_DB_NO_MEMORY : trouble;
    return false;
}

static bool reuse(srl_db_link *link)
{
    srl_db *db = link->db;
    pthread_mutex_lock(&db->lock);
    srl_db_connection *connection = link->session.connection = db->idle;
    db->idle = connection != NULL ? connection->next_idle : NULL;
    pthread_mutex_unlock(&db->lock);

    link->session.request_end_ms = srl_deadline_after(db->settings.net.connect_timeout_ms);
    return connection != NULL &&
           (connection->dialect->ping == NULL || srl_db_say(link, connection->dialect->ping, NULL));
}

static bool connect_anew(srl_db_link *link)
{
    srl_db *db = link->db;
    srl_db_session *session = &link->session;
    size_t first = db->preferred;
    for (size_t i = 0; i < db->addresses.count && session->trouble < SRL_DB_INTERRUPTED; i++) {
        size_t place = (first + i) % db->addresses.count;
        srl_db_disconnect(link);
        srload_error_free(srl_db_take_error(link));
        session->request_end_ms = srl_deadline_after(db->settings.net.connect_timeout_ms);
        if (srl_db_may_go_on(session) && srl_db_connect(link, &db->addresses.items[place])) {
            db->preferred = place;
            return true;
        }
    }
    return false;
}

bool srl_db_enter(srl_db_link *link, bool is_load)
{
    const srl_db_settings *settings = &link->db->settings;
    /* Not every client library guards its writes, and some requests run on the host's threads. */
    srl_hold_sigpipe(&link->signals);
    if (!reuse(link) && !connect_anew(link)) {
        return false;
    }
    link->session.request_end_ms =
        srl_deadline_after(is_load ? srl_reply_timeout_ms(&link->db->needs)
                                   : 2 * settings->net.connect_timeout_ms + GRACE_MS);
    return true;
}

srload_error *srl_db_leave(srl_db_link *link)
{
    srl_db *db = link->db;
    srl_db_session *session = &link->session;
    if (session->trouble == SRL_DB_UNAVAILABLE) {
        db->preferred = (db->preferred + 1) % db->addresses.count; /* It may be a replica now. */
    }
    if (session->trouble != SRL_DB_NO_TROUBLE ||
        (session->connection != NULL && session->connection->has_large_buffers)) {
        srl_db_disconnect(link); /* Which ends its transaction, whatever the state. */
    } else if (session->connection != NULL) {
        pthread_mutex_lock(&db->lock);
        session->connection->next_idle = db->idle;
        db->idle = session->connection;
        pthread_mutex_unlock(&db->lock);
        session->connection = NULL;
    }
    srl_drop_sigpipe(&link->signals);
    return srl_db_take_error(link);
}

srload_status srl_db_leave_with_status(srl_db_link *link, srload_error **err)
{
    srl_db_trouble trouble = link->session.trouble;
    srload_error *error = srl_db_leave(link);
    if (error == NULL) {
        return SRLOAD_OK;
    }
    srl_error_give(err, error);
    return trouble == SRL_DB_NO_MEMORY                                   ? SRLOAD_ERR_NOMEM
           : trouble == SRL_DB_DENIED                                    ? SRLOAD_ERR_AUTH
           : trouble == SRL_DB_NO_TABLE || trouble == SRL_DB_BAD_REQUEST ? SRLOAD_ERR_USAGE
                                                                         : SRLOAD_ERR_CONNECT;
}

bool srl_db_run(srl_db_link *link, const srl_db_statement *statement, srl_db_result *result)
{
    srl_db_result ignored = {0};
    bool has_run = link->db->client->run(&link->session, statement, result ? result : &ignored);
    srl_buf_free(&ignored.cells);
    return result != NULL && result->cells.failed ? srl_db_fail_nomem(&link->session) : has_run;
}

bool srl_db_say(srl_db_link *link, const char *sql, srl_db_result *result)
{
    return srl_db_run(link, &(srl_db_statement){sql, .times = 1}, result);
}

bool srl_db_transact(srl_db_link *link, srl_db_step step)
{
    static const char *const words[] = {
        [SRL_DB_BEGIN] = "BEGIN", [SRL_DB_COMMIT] = "COMMIT", [SRL_DB_ROLL_BACK] = "ROLLBACK"};
    const srl_db_client *client = link->db->client;
    return client->transact != NULL ? client->transact(&link->session, step)
                                    : srl_db_say(link, words[step], NULL);
}

bool srl_db_run_buf(srl_db_link *link, srl_buf *sql, const srl_db_value *values, size_t count)
{
    srl_db_statement statement = {srl_buf_text(sql), values, count, 1};
    bool has_run =
        sql->failed ? srl_db_fail_nomem(&link->session) : srl_db_run(link, &statement, NULL);
    srl_buf_free(sql);
    return has_run;
}

/* Runs one thread's requests. Between requests, connections wait in the database's idle list. */
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/thread.h"
#include "drivers/common/secrets.h"
#include "drivers/sql/db.h"

enum {
    /* The client waits this much longer, so that the server's timeout comes first. */
    GRACE_MS = 1000
};

srload_status srl_db_context_new(srl_connection **out, srload_error **err)
{
    srl_db_context *self = srl_alloc(1, sizeof *self);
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

void srl_db_context_free(srl_connection *context)
{
    close(((srl_db_context *)context)->session.wake_fd);
    srl_free(context);
}

void srl_db_bind(srl_connection *context, srl_destination *destination, int64_t deadline_ms)
{
    srl_db_context *self = (srl_db_context *)context;
    self->db = (srl_db *)destination;
    self->session.settings = &self->db->settings;
    self->session.end_ms = deadline_ms;
    eventfd_read(self->session.wake_fd, &(eventfd_t){0});
}

void srl_db_interrupt(srl_connection *context)
{
    eventfd_write(((srl_db_context *)context)->session.wake_fd, 1);
}

void srl_db_disconnect(srl_db_context *context)
{
    if (context->session.connection != NULL) {
        context->db->client->close(context->session.connection);
        context->session.connection = NULL;
    }
}

srload_error *srl_db_take_error(srl_db_context *context)
{
    srload_error *error = context->session.error;
    if (error != NULL && !error->is_static) {
        srl_blank_secrets(context->db->settings.config, (char *)error->message);
    }
    context->session.error = NULL;
    context->session.error_class = SRL_DB_OK;
    return error;
}

bool srl_db_fail_with(srl_db_context *context, srl_db_error_class error_class, srload_error *error)
{
    srl_error_replace(&context->session.error, error);
    context->session.error_class = srl_error_is_nomem(error) ? SRL_DB_NO_MEMORY : error_class;
    return false;
}

static bool reuse(srl_db_context *context)
{
    srl_db *db = context->db;
    pthread_mutex_lock(&db->lock);
    srl_db_connection *connection = context->session.connection = db->idle;
    db->idle = connection != NULL ? connection->next_idle : NULL;
    pthread_mutex_unlock(&db->lock);

    context->session.request_end_ms = srl_deadline_after(db->settings.net.connect_timeout_ms);
    return connection != NULL && (connection->dialect->ping == NULL ||
                                  srl_db_exec(context, connection->dialect->ping, NULL));
}

static bool connect_to_any(srl_db_context *context)
{
    srl_db *db = context->db;
    srl_db_session *session = &context->session;
    size_t first = db->preferred;
    for (size_t i = 0; i < db->addresses.count && session->error_class < SRL_DB_INTERRUPTED; i++) {
        size_t place = (first + i) % db->addresses.count;
        srl_db_disconnect(context);
        srload_error_free(srl_db_take_error(context));
        session->request_end_ms = srl_deadline_after(db->settings.net.connect_timeout_ms);
        if (srl_db_check_deadline(session) &&
            srl_db_connect(db->client, &context->session, &db->addresses.items[place])) {
            db->preferred = place;
            return true;
        }
    }
    return false;
}

bool srl_db_acquire(srl_db_context *context, bool is_load)
{
    const srl_db_settings *settings = &context->db->settings;
    /* Not every client library suppresses SIGPIPE, and some requests run on the host's threads. */
    srl_hold_sigpipe(&context->signals);
    if (!reuse(context) && !connect_to_any(context)) {
        return false;
    }
    context->session.request_end_ms =
        srl_deadline_after(is_load ? srl_reply_timeout_ms(&context->db->sink_settings)
                                   : 2 * settings->net.connect_timeout_ms + GRACE_MS);
    return true;
}

srload_error *srl_db_release(srl_db_context *context)
{
    srl_db *db = context->db;
    srl_db_session *session = &context->session;
    if (session->error_class == SRL_DB_UNAVAILABLE) {
        /* This server may have become a replica, so the next connection tries another first. */
        db->preferred = (db->preferred + 1) % db->addresses.count;
    }
    if (session->error_class != SRL_DB_OK ||
        (session->connection != NULL && session->connection->has_large_buffers)) {
        srl_db_disconnect(context); /* Closing ends the transaction, whatever its state. */
    } else if (session->connection != NULL) {
        pthread_mutex_lock(&db->lock);
        session->connection->next_idle = db->idle;
        db->idle = session->connection;
        pthread_mutex_unlock(&db->lock);
        session->connection = NULL;
    }
    srl_drop_sigpipe(&context->signals);
    return srl_db_take_error(context);
}

srload_status srl_db_release_with_status(srl_db_context *context, srload_error **err)
{
    srl_db_error_class error_class = context->session.error_class;
    srload_error *error = srl_db_release(context);
    if (error == NULL) {
        return SRLOAD_OK;
    }
    srl_error_give(err, error);
    return error_class == SRL_DB_NO_MEMORY ? SRLOAD_ERR_NOMEM
           : error_class == SRL_DB_DENIED  ? SRLOAD_ERR_AUTH
           : error_class == SRL_DB_NO_TABLE || error_class == SRL_DB_BAD_REQUEST
               ? SRLOAD_ERR_USAGE
               : SRLOAD_ERR_CONNECT;
}

bool srl_db_run(srl_db_context *context, const srl_db_statement *statement, srl_db_result *result)
{
    srl_db_result ignored = {0};
    bool has_run =
        context->db->client->run(&context->session, statement, result ? result : &ignored);
    srl_buf_free(&ignored.cells);
    return result != NULL && result->cells.failed ? srl_db_fail_nomem(&context->session) : has_run;
}

bool srl_db_exec(srl_db_context *context, const char *sql, srl_db_result *result)
{
    return srl_db_run(context, &(srl_db_statement){sql, .times = 1}, result);
}

bool srl_db_transact(srl_db_context *context, srl_db_step step)
{
    static const char *const words[] = {
        [SRL_DB_BEGIN] = "BEGIN", [SRL_DB_COMMIT] = "COMMIT", [SRL_DB_ROLL_BACK] = "ROLLBACK"};
    const srl_db_client *client = context->db->client;
    return client->transact != NULL ? client->transact(&context->session, step)
                                    : srl_db_exec(context, words[step], NULL);
}

bool srl_db_run_buf(srl_db_context *context, srl_buf *sql, const srl_db_value *values, size_t count)
{
    srl_db_statement statement = {srl_buf_text(sql), values, count, 1};
    bool has_run =
        sql->failed ? srl_db_fail_nomem(&context->session) : srl_db_run(context, &statement, NULL);
    srl_buf_free(sql);
    return has_run;
}

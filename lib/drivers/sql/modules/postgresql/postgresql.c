/*
 * The module for PostgreSQL. It uses libpq without blocking, except to resolve a host's name, which
 * db_connect.c does on a thread.
 */
#include <curl/curl.h>
#include <inttypes.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/os/module.h"
#include "base/text/text.h"
#include "drivers/common/db_client.h"
#include "drivers/driver.h"
#include "drivers/sql/dialect.h"

typedef struct connection {
    srl_db_connection common;
    PGconn *handle;
} connection;

static PGconn *handle_of(const srl_db_session *session)
{
    return ((connection *)session->connection)->handle;
}

static bool fail_as_lost(srl_db_session *session)
{
    return srl_db_fail(session, SRL_DB_LOST, "%s", PQerrorMessage(handle_of(session)));
}

/*
 * Sends what is buffered. It reads meanwhile, since a server whose replies pile up stops reading.
 */
static bool flush(srl_db_session *session)
{
    PGconn *handle = handle_of(session);
    int left;
    while ((left = PQflush(handle)) == 1) {
        if (srl_db_wait(session, PQsocket(handle), POLLIN | POLLOUT) == 0 ||
            !PQconsumeInput(handle)) {
            return fail_as_lost(session);
        }
    }
    return left == 0 || fail_as_lost(session);
}

static bool await_reply(srl_db_session *session)
{
    PGconn *handle = handle_of(session);
    while (PQisBusy(handle)) {
        if (srl_db_wait(session, PQsocket(handle), POLLIN) == 0 || !PQconsumeInput(handle)) {
            return fail_as_lost(session);
        }
    }
    return true;
}

/*
 * Classifies an error. The SQLSTATE alone does not show that a row policy, a value's syntax or a
 * trigger has rejected a row.
 */
static srl_db_error_class classify(const PGresult *reply, const char *state)
{
    const char *source = PQresultErrorField(reply, PG_DIAG_SOURCE_FUNCTION);
    source = source != NULL ? source : "";
    srl_db_error_class error_class = srl_db_classify_sqlstate(state);
    bool is_of_row =
        strcmp(source, "ExecWithCheckOptions") == 0 || strcmp(source, "check_enable_rls") == 0 ||
        (error_class == SRL_DB_UNKNOWN_ERROR && strcmp(source, "exec_stmt_raise") == 0) ||
        (strcmp(state, "42601") == 0 &&
         PQresultErrorField(reply, PG_DIAG_STATEMENT_POSITION) == NULL &&
         PQresultErrorField(reply, PG_DIAG_INTERNAL_POSITION) == NULL &&
         PQresultErrorField(reply, PG_DIAG_CONTEXT) != NULL);
    return is_of_row ? SRL_DB_BAD_ROW : error_class;
}

static void take_error(srl_db_session *session, const PGresult *reply)
{
    const char *state = PQresultErrorField(reply, PG_DIAG_SQLSTATE);
    const char *detail = PQresultErrorField(reply, PG_DIAG_MESSAGE_DETAIL);
    if (state == NULL) {
        fail_as_lost(session);
    } else {
        srl_db_fail(session, classify(reply, state), "%s%s%s (SQLSTATE %s)",
                    PQresultErrorField(reply, PG_DIAG_MESSAGE_PRIMARY), detail ? ": " : "",
                    detail ? detail : "", state);
    }
}

static void take_rows(const PGresult *reply, srl_db_result *result)
{
    result->width = (size_t)PQnfields(reply);
    result->count += (uint64_t)PQntuples(reply);
    for (int row = 0; row < PQntuples(reply); row++) {
        for (int column = 0; column < PQnfields(reply); column++) {
            srl_db_put_cell(result, srl_span_of(PQgetvalue(reply, row, column)));
        }
    }
}

/* Reads replies up to the end of a pipeline or a statement, or up to the start of a COPY. */
static bool read_replies(srl_db_session *session, srl_db_result *result)
{
    PGconn *handle = handle_of(session);
    bool is_pipeline = PQpipelineStatus(handle) != PQ_PIPELINE_OFF;
    bool is_over = !flush(session);
    while (!is_over && session->error_class < SRL_DB_LOST && await_reply(session)) {
        PGresult *reply = PQgetResult(handle);
        ExecStatusType status = reply != NULL ? PQresultStatus(reply) : PGRES_COMMAND_OK;
        if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE) {
            take_error(session, reply);
        } else if (status == PGRES_TUPLES_OK) {
            take_rows(reply, result);
        } else if (status == PGRES_COMMAND_OK) {
            /* A run that changes two rows must not make up for one that changes none. */
            uint64_t count = strtoull(PQcmdTuples(reply), NULL, 10);
            result->count += is_pipeline ? count > 0 : count;
        } else if (PQstatus(handle) == CONNECTION_BAD || status == PGRES_COPY_OUT) {
            fail_as_lost(session);
        }
        is_over =
            is_pipeline ? status == PGRES_PIPELINE_SYNC : reply == NULL || status == PGRES_COPY_IN;
        PQclear(reply);
    }
    return session->error_class == SRL_DB_OK;
}

static bool send_values(srl_db_session *session, const srl_db_statement *statement)
{
    size_t width = statement->width;
    const char **texts = srl_alloc(width, sizeof *texts + 2 * sizeof(int));
    if (texts == NULL) {
        return srl_db_fail_nomem(session);
    }
    int *sizes = (int *)(texts + width);
    int *is_binary = sizes + width;
    bool is_sent = true;
    for (size_t time = 0; is_sent && time < statement->times; time++) {
        for (size_t i = 0; i < width; i++) {
            const srl_db_value *value = &statement->values[time * width + i];
            texts[i] = value->kind != SRL_DB_NULL ? value->text.data : NULL;
            sizes[i] = (int)value->text.size;
            is_binary[i] = value->kind == SRL_DB_BYTES;
        }
        is_sent =
            PQsendQueryPrepared(handle_of(session), "", (int)width, texts, sizes, is_binary, 0);
    }
    srl_free((void *)texts);
    return is_sent || fail_as_lost(session);
}

/* A pipeline takes one round trip, however many times the statement runs. */
static bool run_pipeline(srl_db_session *session, const char *sql,
                         const srl_db_statement *statement, srl_db_result *result)
{
    PGconn *handle = handle_of(session);
    if (!PQenterPipelineMode(handle) || !PQsendPrepare(handle, "", sql, 0, NULL) ||
        !send_values(session, statement) || !PQpipelineSync(handle)) {
        return fail_as_lost(session);
    }
    bool has_run = read_replies(session, result);
    return (PQexitPipelineMode(handle) || fail_as_lost(session)) && has_run;
}

static bool run(srl_db_session *session, const srl_db_statement *statement, srl_db_result *result)
{
    if (statement->width == 0 && statement->times == 1) {
        return (PQsendQuery(handle_of(session), statement->sql) || fail_as_lost(session)) &&
               read_replies(session, result);
    }
    srl_buf numbered = {0};
    size_t marker_count = srl_db_number_markers(&numbered, statement->sql);
    const char *sql = srl_buf_text(&numbered);
    bool has_run = numbered.failed ? srl_db_fail_nomem(session)
                                   : srl_db_check_markers(session, statement, marker_count) &&
                                         run_pipeline(session, sql, statement, result);
    srl_buf_free(&numbered);
    return has_run;
}

static bool copy(srl_db_session *session, srl_span text)
{
    PGconn *handle = handle_of(session);
    return (PQputCopyData(handle, text.data, (int)text.size) == 1 || fail_as_lost(session)) &&
           flush(session) && srl_db_check_deadline(session);
}

static bool end_copy(srl_db_session *session, srl_db_result *result)
{
    return (PQputCopyEnd(handle_of(session), NULL) == 1 || fail_as_lost(session)) &&
           read_replies(session, result);
}

/*
 * Makes the server give up too on a slow load, and on a client that vanishes during one. The
 * settings end with the transaction, since a pooler then gives the session to another client.
 */
static bool transact(srl_db_session *session, srl_db_step step)
{
    const srl_db_settings *settings = session->settings;
    char begin[320];
    snprintf(begin, sizeof begin,
             "BEGIN; SET LOCAL statement_timeout = %" PRId64
             "; SET LOCAL idle_in_transaction_session_timeout = %" PRId64
             "; SET LOCAL lock_timeout = %" PRId64 "; SET LOCAL standard_conforming_strings = on",
             settings->transaction_timeout_ms, settings->transaction_timeout_ms,
             settings->net.connect_timeout_ms);
    const char *sql = step == SRL_DB_BEGIN ? begin : step == SRL_DB_COMMIT ? "COMMIT" : "ROLLBACK";
    return run(session, &(srl_db_statement){sql, .times = 1}, &(srl_db_result){0});
}

/*
 * Returns the file of trusted certificates, or NULL to leave that to libpq. Before release 16 libpq
 * cannot find the system's, so it is given those that libcurl uses.
 */
static const char *choose_ca_file(const srl_db_settings *settings)
{
    if (!settings->net.tls_verify) {
        return "/dev/null/none";
    }
    if (settings->net.tls_ca_file != NULL || !settings->requires_tls ||
        getenv("PGSSLROOTCERT") != NULL) {
        return settings->net.tls_ca_file;
    }
    const char *chosen = getenv("SSL_CERT_FILE");
    return PQlibVersion() >= 160000 ? "system"
           : chosen != NULL         ? chosen
                                    : curl_version_info(CURLVERSION_NOW)->cainfo;
}

static void put_parameter(srl_buf *out, const char *key, const char *value)
{
    if (value != NULL) {
        srl_buf_printf(out, " %s='", key);
        for (; *value != '\0'; value++) {
            srl_buf_put(out, "\\", *value == '\'' || *value == '\\');
            srl_buf_put_char(out, *value);
        }
        srl_buf_put_char(out, '\'');
    }
}

/* Writes the connection string. Where a key occurs twice, libpq takes the later value. */
static char *write_parameters(const srl_db_settings *settings, const srl_address *address)
{
    const srl_net_options *net = &settings->net;
    srl_buf out = {0};
    srl_buf_printf(&out, "host=%s port=%d application_name=srload", srl_db_host(address).text,
                   address->port);
    put_parameter(&out, "hostaddr", ""); /* Otherwise PGHOSTADDR would override the URL. */
    /* libpq prints warnings about a password file, so it must find none. */
    put_parameter(&out, "passfile", "/dev/null/none");
    /* Without a password, OpenSSL would prompt on the terminal. */
    put_parameter(&out, "sslpassword", "none");
    put_parameter(&out, "dbname", settings->database);
    put_parameter(&out, "user", net->user);
    put_parameter(&out, "sslrootcert", choose_ca_file(settings));
    put_parameter(&out, "sslcert", net->tls_cert_file);
    put_parameter(&out, "sslkey", net->tls_key_file);
    if (settings->requires_tls) {
        put_parameter(&out, "sslmode", net->tls_verify ? "verify-full" : "require");
    }
    srl_setting property;
    for (size_t i = 0; srl_config_next(settings->config, SRL_QUERY_PREFIX, &i, &property);) {
        put_parameter(&out, property.key, property.value);
    }
    put_parameter(&out, "client_encoding", "UTF8");
    put_parameter(&out, "password", net->password);
    return srl_buf_take(&out);
}

/* libpq gives the SQLSTATE of a failed connection only within its verbose message. */
static bool fail_to_connect(srl_db_session *session)
{
    const char *message = PQerrorMessage(handle_of(session));
    const char *fatal = strstr(message, "FATAL:  ");
    srl_db_error_class error_class = SRL_DB_UNREACHABLE;
    if (fatal != NULL) {
        error_class = srl_db_classify_sqlstate(fatal + strlen("FATAL:  "));
    } else if (PQconnectionNeedsPassword(handle_of(session))) {
        error_class = SRL_DB_DENIED;
    } else if (strstr(message, "SSL") != NULL || strstr(message, "certificate") != NULL) {
        error_class = SRL_DB_TLS;
    } else if (strncmp(message, "invalid ", strlen("invalid ")) == 0) {
        error_class = SRL_DB_BAD_REQUEST;
    }
    return srl_db_fail(session, error_class, "%s", message);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

static bool connect_to(srl_db_session *session, const srl_address *address)
{
    connection *self = srl_alloc(1, sizeof *self);
    char *parameters = write_parameters(session->settings, address);
    if ((session->connection = (srl_db_connection *)self) != NULL && parameters != NULL) {
        *self = (connection){{&srl_db_postgresql, .quote = '"'}, PQconnectStart(parameters)};
    }
    srl_wipe_free(parameters);
    if (self == NULL || self->handle == NULL) {
        return srl_db_fail_nomem(session);
    }
    PQsetNoticeProcessor(self->handle, ignore_notice, NULL);
    PQsetErrorVerbosity(self->handle, PQERRORS_VERBOSE);
    PostgresPollingStatusType status =
        PQstatus(self->handle) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    for (; status != PGRES_POLLING_OK; status = PQconnectPoll(self->handle)) {
        if (status == PGRES_POLLING_FAILED) {
            return fail_to_connect(session);
        }
        if (srl_db_wait(session, PQsocket(self->handle),
                        status == PGRES_POLLING_READING ? POLLIN : POLLOUT) == 0) {
            return false;
        }
    }
    return PQsetnonblocking(self->handle, 1) == 0 || fail_as_lost(session);
}

static void close_connection(srl_db_connection *common)
{
    PQfinish(((connection *)common)->handle);
    srl_free(common);
}

static const srl_db_client client = {connect_to, close_connection, run,
                                     transact,   .copy = copy,     .end_copy = end_copy};

SRL_MODULE(client);

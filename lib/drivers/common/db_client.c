/* The helpers that all SQL modules share: recording errors, waiting, and reading results. */
#include "drivers/common/db_client.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/text/text.h"

static const char *const causes[] = {
    [SRL_DB_BAD_ROW] = "bad_rows",
    [SRL_DB_DUPLICATE] = "bad_rows",
    [SRL_DB_CONFLICT] = "aborted",
    [SRL_DB_LOCKED] = "aborted",
    [SRL_DB_NO_TABLE] = "unknown_table",
    [SRL_DB_DENIED] = "access_denied",
    [SRL_DB_BAD_REQUEST] = "bad_request",
    [SRL_DB_OVERLOADED] = "overloaded",
    [SRL_DB_UNAVAILABLE] = "unavailable",
    [SRL_DB_UNKNOWN_ERROR] = "server_error",
    [SRL_DB_LOST] = "no_reply",
    [SRL_DB_UNREACHABLE] = "unreachable",
    [SRL_DB_TLS] = "tls",
    [SRL_DB_INTERRUPTED] = "interrupted",
};

/* Each entry lists classes of SQLSTATE or whole codes. The first entry that matches applies. */
static const struct {
    const char *states;
    srl_db_error_class error_class;
} error_classes[] = {
    {"23505", SRL_DB_DUPLICATE},
    {"21000,22,23,27,44,45,40002,54000,P0", SRL_DB_BAD_ROW},
    {"40001,40P01", SRL_DB_CONFLICT},
    {"55P03", SRL_DB_LOCKED},
    {"3D,3F,42P01,42S02", SRL_DB_NO_TABLE},
    {"28,42501", SRL_DB_DENIED},
    {"07,0A,21,42,54,IM", SRL_DB_BAD_REQUEST},
    {"53", SRL_DB_OVERLOADED},
    {"25006,57014,57P03", SRL_DB_UNAVAILABLE},
    {"08,25P03,40003,57P,HYT", SRL_DB_LOST},
};

srl_db_error_class srl_db_classify_sqlstate(const char *state)
{
    for (size_t i = 0; i < SRL_COUNT(error_classes); i++) {
        srl_span list = srl_span_of(error_classes[i].states);
        for (srl_span item; srl_next_item(&list, ',', &item);) {
            if (strncmp(state, item.data, item.size) == 0) {
                return error_classes[i].error_class;
            }
        }
    }
    return SRL_DB_UNKNOWN_ERROR;
}

/* Puts a message on one line. Libraries end theirs with a line feed, and indent further lines. */
static void join_lines(char *text)
{
    char *out = text;
    for (const char *at = text; *at != '\0'; at++) {
        if (!srl_is_space(*at)) {
            *out++ = *at;
        } else if (at[1] != '\0' && !srl_is_space(at[1])) {
            *out++ = ' ';
        }
    }
    *out = '\0';
}

bool srl_db_fail(srl_db_session *session, srl_db_error_class error_class, const char *format, ...)
{
    if (session->error_class != SRL_DB_OK &&
        (session->error_class >= SRL_DB_LOST || error_class < SRL_DB_LOST)) {
        return false;
    }
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    join_lines(message);
    srl_error_replace(&session->error, srl_error_new(causes[error_class], "%s", message));
    session->error_class = srl_error_is_nomem(session->error) ? SRL_DB_NO_MEMORY : error_class;
    return false;
}

bool srl_db_fail_nomem(srl_db_session *session)
{
    srl_error_replace(&session->error, srl_error_nomem());
    session->error_class = SRL_DB_NO_MEMORY;
    return false;
}

bool srl_db_check_markers(srl_db_session *session, const srl_db_statement *statement, size_t count)
{
    return count == statement->width ||
           srl_db_fail(session, SRL_DB_BAD_REQUEST,
                       "the statement has %zu markers, but a row has %zu values; "
                       "list those in the option columns",
                       count, statement->width);
}

/* Polls once. Returns the events of `fd`, or -1 if the session has failed. */
static int poll_once(srl_db_session *session, int fd, int events, int64_t wait_ms)
{
    struct pollfd watched[] = {{session->wake_fd, POLLIN, 0}, {fd, (short)events, 0}};
    if (poll(watched, SRL_COUNT(watched), (int)SRL_MIN(wait_ms, INT32_MAX)) < 0 && errno != EINTR) {
        srl_db_fail(session, SRL_DB_LOST, "poll: %s", srl_describe_errno(errno).text);
    } else if (watched[0].revents != 0 || srl_now_ms() >= session->end_ms) {
        srl_db_fail(session, SRL_DB_INTERRUPTED, "the request was cut short");
    } else if (srl_now_ms() >= session->request_end_ms) {
        srl_db_fail(session, SRL_DB_LOST, "the server did not answer in time");
    } else {
        return watched[1].revents;
    }
    return -1;
}

bool srl_db_check_deadline(srl_db_session *session)
{
    return poll_once(session, -1, 0, 0) == 0;
}

int srl_db_wait(srl_db_session *session, int fd, int events)
{
    int ready_events = 0;
    while (ready_events == 0) {
        int64_t left_ms = SRL_MIN(session->end_ms, session->request_end_ms) - srl_now_ms();
        ready_events = poll_once(session, fd, events, SRL_MAX(left_ms, 0));
    }
    return SRL_MAX(ready_events, 0);
}

void srl_db_place_values(srl_db_value *values, size_t count, const char *texts)
{
    for (size_t i = 0; i < count; i++) {
        values[i].text.data = texts;
        texts += values[i].text.size + 1;
    }
}

void srl_db_put_cell(srl_db_result *result, srl_span text)
{
    srl_buf_put(&result->cells, text.data, strnlen(text.data, text.size));
    srl_buf_put_char(&result->cells, '\0');
}

bool srl_db_next_row(const srl_db_result *result, size_t *cursor, const char **cells, size_t count)
{
    if (*cursor >= result->cells.size) {
        return false;
    }
    for (size_t i = 0; i < SRL_MAX(count, result->width); i++) {
        bool is_there = i < result->width && *cursor < result->cells.size;
        const char *cell = is_there ? result->cells.data + *cursor : "";
        *cursor += is_there ? strlen(cell) + 1 : 0;
        if (i < count) {
            cells[i] = cell;
        }
    }
    return true;
}

srl_address_text srl_db_host(const srl_address *address)
{
    srl_address_text host;
    int brackets = address->host[0] == '[';
    snprintf(host.text, sizeof host.text, "%.*s", (int)strlen(address->host) - 2 * brackets,
             address->host + brackets);
    return host;
}

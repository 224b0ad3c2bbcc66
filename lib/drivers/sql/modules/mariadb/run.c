/* Runs statements on MariaDB or MySQL, and classifies their errors. */
#include <errmsg.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "drivers/sql/modules/mariadb/mariadb.h"

enum {
    VALUE_EXTRA_BYTES = 12,
    PACKET_EXTRA_BYTES = 64,
};

/* These are the error numbers whose SQLSTATE says too little. A 0 ends each list. */
static const unsigned short numbers[][12] = {
    [SRL_DB_BAD_ROW] = {1265, 1267, 1300, 1364, 1366, 1526, 1644, 3819, 3854, 3988, 4025},
    [SRL_DB_DUPLICATE] = {1062, 1586},
    [SRL_DB_LOCKED] = {1205},
    [SRL_DB_NO_TABLE] = {1049},
    [SRL_DB_DENIED] = {1044, 1130, 1142, 1143, 1227},
    [SRL_DB_BAD_REQUEST] = {1193, 1229, 1238},
    [SRL_DB_OVERLOADED] = {1021, 1040, 1114, 1203, 1226, 1461},
    [SRL_DB_UNAVAILABLE] = {1290, 1317, 1836},
    [SRL_DB_LOST] = {1927, 4031},
    [SRL_DB_UNREACHABLE] = {CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_UNKNOWN_HOST},
    [SRL_DB_TLS] = {CR_SSL_CONNECTION_ERROR},
};

static srl_db_error_class classify(unsigned number, const char *state)
{
    for (size_t error_class = 0; error_class < SRL_COUNT(numbers); error_class++) {
        for (const unsigned short *each = numbers[error_class]; *each != 0; each++) {
            if (*each == number) {
                return (srl_db_error_class)error_class;
            }
        }
    }
    return number >= CR_MIN_ERROR && number <= CR_MAX_ERROR ? SRL_DB_LOST
                                                            : srl_db_classify_sqlstate(state);
}

bool srl_mariadb_fail(srl_db_session *session, MYSQL_STMT *prepared)
{
    MYSQL *handle = srl_mariadb_handle(session);
    unsigned number = prepared != NULL ? mysql_stmt_errno(prepared) : mysql_errno(handle);
    const char *state = prepared != NULL ? mysql_stmt_sqlstate(prepared) : mysql_sqlstate(handle);
    return srl_db_fail(session, classify(number, state), "%s (error %u)",
                       prepared != NULL ? mysql_stmt_error(prepared) : mysql_error(handle), number);
}

/*
 * A non-blocking call that has begun must run to its end. So at a deadline this shuts the socket
 * down, which makes the call fail soon.
 */
int srl_mariadb_wait(srl_db_session *session, int wanted)
{
    int fd = mysql_get_socket(srl_mariadb_handle(session));
    int events = ((wanted & MYSQL_WAIT_READ) != 0 ? POLLIN : 0) |
                 ((wanted & MYSQL_WAIT_WRITE) != 0 ? POLLOUT : 0);
    if (((srl_mariadb *)session->connection)->packet_max_bytes == 0) {
        /* The library does not set this flag, and this is the first chance to do so. */
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    if (srl_db_wait(session, fd, events) == 0) {
        shutdown(fd, SHUT_RDWR);
    }
    return wanted & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE);
}

/* Runs a statement without preparing it, which XA and some other statements need. */
static bool run_text(srl_db_session *session, const char *sql, srl_db_result *result)
{
    MYSQL *handle = srl_mariadb_handle(session);
    int failed;
    MYSQL_RES *rows = NULL;
    SRL_AWAIT(session, &failed, mysql_real_query, handle, sql, strlen(sql));
    if (!failed && (result->width = mysql_field_count(handle)) > 0) {
        SRL_AWAIT(session, &rows, mysql_store_result, handle);
        failed = rows == NULL;
    }
    for (MYSQL_ROW row; rows != NULL && (row = mysql_fetch_row(rows)) != NULL; result->count++) {
        for (size_t i = 0; i < result->width; i++) {
            srl_db_put_cell(result, srl_span_of(row[i] != NULL ? row[i] : ""));
        }
    }
    mysql_free_result(rows);
    return !failed || srl_mariadb_fail(session, NULL);
}

typedef struct cell {
    unsigned long size;
    my_bool is_null;
} cell;

/* The fetch has told only the cell's size, since an ENUM's type can be of any length. */
static bool take_cell(MYSQL_STMT *prepared, unsigned place, const cell *fetched, srl_buf *cells)
{
    unsigned long size = fetched->is_null ? 0 : fetched->size;
    MYSQL_BIND bind = {.buffer = srl_buf_room(cells, size + 1),
                       .buffer_length = size + 1,
                       .buffer_type = MYSQL_TYPE_STRING};
    if (bind.buffer != NULL && size > 0) {
        if (mysql_stmt_fetch_column(prepared, &bind, place, 0) != 0) {
            return false;
        }
        cells->size += size;
    }
    srl_buf_put_char(cells, '\0');
    return true;
}

static bool fetch(srl_db_session *session, MYSQL_STMT *prepared, srl_db_result *result)
{
    result->width = mysql_stmt_field_count(prepared);
    MYSQL_BIND *binds = srl_alloc(result->width, sizeof *binds + sizeof(cell));
    if (binds == NULL) {
        return srl_db_fail_nomem(session);
    }
    cell *cells = (cell *)(binds + result->width);
    for (size_t i = 0; i < result->width; i++) {
        binds[i] =
            (MYSQL_BIND){&cells[i].size, &cells[i].is_null, .buffer_type = MYSQL_TYPE_STRING};
    }
    int status;
    SRL_AWAIT(session, &status, mysql_stmt_store_result, prepared);
    status = status != 0 || mysql_stmt_bind_result(prepared, binds);
    while (status != 1 && (status = mysql_stmt_fetch(prepared)) != 1 && status != MYSQL_NO_DATA) {
        for (unsigned i = 0; status != 1 && i < result->width; i++) {
            status = !take_cell(prepared, i, &cells[i], &result->cells);
        }
        result->count++;
    }
    srl_free(binds);
    return status != 1 || srl_mariadb_fail(session, prepared);
}

/*
 * A number is bound as a decimal, since the server would compare text with a number as two doubles.
 */
static MYSQL_BIND bind_of(const srl_db_value *value)
{
    srl_span text = value->kind != SRL_DB_BOOLEAN
                        ? value->text
                        : srl_span_of(*value->text.data == 't' ? "1" : "0");
    bool is_number = value->kind == SRL_DB_NUMBER || value->kind == SRL_DB_BOOLEAN;
    return (MYSQL_BIND){.buffer = (void *)text.data,
                        .buffer_length = text.size,
                        .buffer_type = value->kind == SRL_DB_NULL    ? MYSQL_TYPE_NULL
                                       : value->kind == SRL_DB_BYTES ? MYSQL_TYPE_BLOB
                                       : is_number                   ? MYSQL_TYPE_NEWDECIMAL
                                                                     : MYSQL_TYPE_STRING};
}

/* Checks the size first. The server would only hang up, which looks like a transient error. */
static bool fits_packet(srl_db_session *session, const MYSQL_BIND *binds, size_t count)
{
    uint64_t max_bytes = ((srl_mariadb *)session->connection)->packet_max_bytes;
    uint64_t size = PACKET_EXTRA_BYTES;
    for (size_t i = 0; i < count; i++) {
        size += binds[i].buffer_length + VALUE_EXTRA_BYTES;
    }
    return size <= max_bytes ||
           srl_db_fail(session, SRL_DB_BAD_ROW,
                       "it is larger than the server's max_allowed_packet of %" PRIu64, max_bytes);
}

static bool execute(srl_db_session *session, MYSQL_STMT *prepared, MYSQL_BIND *binds,
                    srl_db_result *result)
{
    int status = mysql_stmt_bind_param(prepared, binds) != 0;
    if (status == 0) {
        SRL_AWAIT(session, &status, mysql_stmt_execute, prepared);
    }
    /* A procedure may give several results. */
    while (status == 0) {
        if (mysql_stmt_field_count(prepared) > 0 && !fetch(session, prepared, result)) {
            return false;
        }
        if (!mysql_stmt_more_results(prepared)) {
            return true;
        }
        SRL_AWAIT(session, &status, mysql_stmt_next_result, prepared);
    }
    return srl_mariadb_fail(session, prepared);
}

static bool run_prepared(srl_db_session *session, MYSQL_STMT *prepared, MYSQL_BIND *binds,
                         const srl_db_statement *statement, srl_db_result *result)
{
    int failed;
    SRL_AWAIT(session, &failed, mysql_stmt_prepare, prepared, statement->sql,
              strlen(statement->sql));
    bool is_ok = failed
                     ? srl_mariadb_fail(session, prepared)
                     : srl_db_check_markers(session, statement, mysql_stmt_param_count(prepared));
    for (size_t time = 0; is_ok && time < statement->times; time++) {
        for (size_t i = 0; i < statement->width; i++) {
            binds[i] = bind_of(&statement->values[time * statement->width + i]);
        }
        is_ok = fits_packet(session, binds, statement->width) &&
                execute(session, prepared, binds, result);
    }
    return is_ok;
}

bool srl_mariadb_run(srl_db_session *session, const srl_db_statement *statement,
                     srl_db_result *result)
{
    if (statement->width == 0 && statement->times == 1) {
        return run_text(session, statement->sql, result);
    }
    MYSQL_BIND *binds = srl_alloc(statement->width, sizeof *binds);
    MYSQL_STMT *prepared = binds != NULL ? mysql_stmt_init(srl_mariadb_handle(session)) : NULL;
    if (prepared == NULL) {
        srl_free(binds);
        return srl_db_fail_nomem(session);
    }
    bool has_run = run_prepared(session, prepared, binds, statement, result);
    my_bool failed;
    SRL_AWAIT(session, &failed, mysql_stmt_close, prepared);
    srl_free(binds);
    return has_run && session->error_class == SRL_DB_OK;
}

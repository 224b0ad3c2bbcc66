/* The console driver, which writes each row as a line of JSON to standard output or a file. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/output.h"
#include "drivers/driver.h"
#include "format/standard_json.h"

enum {
    FILE_WRITE_BYTES = 64 << 10,
    POLL_MS = 50, /* An interruption goes unnoticed for at most this long. */
};

typedef struct console {
    const char *path;
    srl_output output;
    int64_t timeout_ms;
    char *identity;
    /* The file's absolute path, since a relative one differs between processes. */
    char place[PATH_MAX];
    bool is_pipe;
    bool had_name; /* A temporary file has no name from the start, and yet has a reader. */

    /* These need no lock, since the driver does not support max_in_flight. */
    bool is_within_line;
    char torn_row[160]; /* The label and index of the half-written row. */
    size_t torn_size;
} console;

typedef struct console_connection {
    console *console;
    atomic_bool is_interrupted;
} console_connection;

static const srl_option options[] = {
    {SRL_OPTION(console, path, TEXT), .unset = "standard output",
     .help = "A file to append to, which is made if need be."},
};

static const srl_option_table option_table = {"Console", options, SRL_COUNT(options)};

static bool is_file(const console *self)
{
    return self->output.kind == SRL_OUTPUT_FILE;
}

/* A crash may have left half a line. */
static bool ends_within_line(const char *path, off_t size)
{
    char last = '\n';
    int file = size > 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool is_read = file >= 0 && pread(file, &last, 1, size - 1) == 1;
    if (file >= 0) {
        close(file);
    }
    return is_read && last != '\n';
}

static void close_console(srl_destination *destination)
{
    console *self = (console *)destination;
    if (self->is_pipe) {
        flock(self->output.file, LOCK_UN); /* The host may have a copy of the descriptor. */
    }
    if (self->output.file >= 0) {
        close(self->output.file);
    }
    srl_free(self->identity);
    srl_free(self);
}

static srload_status create_connection(srl_connection **out, srload_error **err)
{
    *out = srl_alloc(1, sizeof(console_connection));
    return *out != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static void destroy_connection(srl_connection *connection)
{
    srl_free(connection);
}

static void bind_connection(srl_connection *connection, srl_destination *destination,
                            int64_t deadline_ms)
{
    (void)deadline_ms;
    ((console_connection *)connection)->console = (console *)destination;
    ((console_connection *)connection)->is_interrupted = false;
}

static void interrupt(srl_connection *connection)
{
    ((console_connection *)connection)->is_interrupted = true;
}

/* The sender's threads block SIGPIPE, so a closed pipe is only EPIPE. */
static bool stop_at_errno(srl_verdict *verdict)
{
    int number = errno;
    bool is_full = number == ENOSPC || number == EDQUOT;
    return srl_verdict_stop(verdict, is_full ? SRL_VERDICT_RETRY : SRL_VERDICT_REFUSED,
                            srl_error_new(is_full ? "disk_full" : "io", "cannot write the rows: %s",
                                          srl_describe_errno(number).text));
}

/* Returns false, and asks for a retry, if a wait must end. */
static bool may_wait(const console_connection *connection, int64_t deadline_ms,
                     srl_verdict *verdict)
{
    return (!connection->is_interrupted && srl_now_ms() <= deadline_ms) ||
           srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                            srl_error_new(connection->is_interrupted ? "interrupted" : "no_reply",
                                          "the reader takes no more rows"));
}

/*
 * A pipe keeps only PIPE_BUF bytes together, so the sinks that share one take turns by a lock on
 * it. Where the system has no such lock, the sink writes without it.
 */
static bool take_turn(const console_connection *connection, srl_verdict *verdict)
{
    const console *self = connection->console;
    int64_t deadline_ms = srl_deadline_after(self->timeout_ms);
    while (self->is_pipe && flock(self->output.file, LOCK_EX | LOCK_NB) != 0 &&
           errno == EWOULDBLOCK) {
        if (!may_wait(connection, deadline_ms, verdict)) {
            return false;
        }
        srl_sleep_ms(1);
    }
    return true;
}

/* The turn lasts through a retry if that has a line to finish. */
static void end_turn(const console *self)
{
    if (self->is_pipe && !self->is_within_line) {
        flock(self->output.file, LOCK_UN);
    }
}

static bool write_bytes(console_connection *connection, srl_span bytes, size_t *written,
                        srl_verdict *verdict)
{
    console *self = connection->console;
    for (int64_t deadline_ms = srl_deadline_after(self->timeout_ms); *written < bytes.size;) {
        if (!may_wait(connection, deadline_ms, verdict)) {
            return false;
        }
        srl_span rest = {bytes.data + *written, bytes.size - *written};
        ssize_t count = srl_output_write(&self->output, rest, POLL_MS);
        if (count < 0) {
            return stop_at_errno(verdict);
        }
        if (count > 0) {
            *written += (size_t)count;
            self->is_within_line = bytes.data[*written - 1] != '\n';
            deadline_ms = srl_deadline_after(self->timeout_ms);
        }
    }
    return true;
}

/*
 * Counts the rows that lie together in memory and fit one atomic write, so that no other writer can
 * come between their bytes.
 */
static size_t count_run(const console *self, srl_row_list rows, srl_span *bytes)
{
    size_t max_size = is_file(self) ? FILE_WRITE_BYTES : PIPE_BUF;
    *bytes = (srl_span){rows.items[0].data, 0};
    size_t count = 0;
    do {
        bytes->size += rows.items[count++].size + 1;
    } while (count < rows.count && rows.items[count].data == bytes->data + bytes->size &&
             bytes->size + rows.items[count].size < max_size);
    return count;
}

/*
 * Writes the next run of rows. No line is written twice: a half-written one is finished if its row
 * comes again, and is otherwise ended.
 */
static bool write_run(console_connection *connection, const srl_row_load *load, srl_row_list *rows,
                      srl_verdict *verdict)
{
    console *self = connection->console;
    char name[sizeof self->torn_row];
    snprintf(name, sizeof name, "%s %u", load->base.label, (unsigned)rows->items[0].index);
    size_t written =
        self->is_within_line && strcmp(name, self->torn_row) == 0 ? self->torn_size : 0;
    if (self->is_within_line && written == 0 &&
        !write_bytes(connection, srl_span_of("\n"), &(size_t){0}, verdict)) {
        return false;
    }
    srl_span bytes;
    size_t count = count_run(self, *rows, &bytes);
    bool is_whole = write_bytes(connection, bytes, &written, verdict);
    for (; count > 0 && written > rows->items[0].size; count--, rows->items++, rows->count--) {
        written -= rows->items[0].size + 1;
        srl_mark_row(load, &rows->items[0], SRL_ROW_WRITTEN);
    }
    if (written > 0) {
        snprintf(self->torn_row, sizeof self->torn_row, "%s %u", load->base.label,
                 (unsigned)rows->items[0].index);
        self->torn_size = written;
    }
    return is_whole;
}

/* Writes to a deleted file succeed, though nobody can open it to read them. */
static bool check_not_deleted(const console *self, srl_verdict *verdict)
{
    struct stat about;
    return !self->had_name || fstat(self->output.file, &about) != 0 || about.st_nlink > 0 ||
           srl_verdict_stop(verdict, SRL_VERDICT_REFUSED,
                            srl_error_new("io", "cannot write the rows: the file has been deleted "
                                                "or replaced; open a new sink"));
}

static bool sync_file(const console *self, srl_verdict *verdict)
{
    if (!is_file(self) || self->path == NULL || fdatasync(self->output.file) == 0) {
        return true;
    }
    stop_at_errno(verdict);
    /* The kernel reports a lost write only once, so a retry would seem to succeed. */
    verdict->kind = SRL_VERDICT_REFUSED;
    return false;
}

static srl_verdict send_rows(srl_connection *opaque, const srl_row_load *load)
{
    console_connection *connection = (console_connection *)opaque;
    const console *self = connection->console;
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED};
    srl_row_list rest = load->pending;
    if (!check_not_deleted(self, &verdict) || !load->base.before_send(&load->base) ||
        !take_turn(connection, &verdict)) {
        return verdict;
    }
    while (rest.count > 0 && write_run(connection, load, &rest, &verdict)) {
    }
    end_turn(self);
    if (!sync_file(self, &verdict) || !check_not_deleted(self, &verdict)) {
        srl_mark_rows(load, (srl_row_list){load->pending.items, load->pending.count - rest.count},
                      SRL_ROW_MAYBE_WRITTEN);
    }
    return verdict;
}

static const srl_connection_ops connections = {
    .create = create_connection,
    .destroy = destroy_connection,
    .bind = bind_connection,
    .interrupt = interrupt,
};

static const srl_row_ops by_row = {.send = send_rows};

static srload_status open_console(const srload_config *config, const srl_driver_settings *settings,
                                  srl_store *out, srload_error **err)
{
    console *self = srl_alloc(1, sizeof *self);
    if ((out->destination = (srl_destination *)self) == NULL) {
        return srl_fail_nomem(err);
    }
    *self = (console){.output.file = -1, .timeout_ms = settings->load_timeout_ms};
    SRL_TRY(srl_options_read(&option_table, config, self, err));
    bool is_open = self->path != NULL ? srl_output_open(&self->output, self->path)
                                      : srl_output_open_standard(&self->output, STDOUT_FILENO);
    struct stat file_status;
    if (!is_open || fstat(self->output.file, &file_status) != 0) {
        return srl_fail(err, SRLOAD_ERR_IO, "io", "cannot write %s: %s",
                        self->path != NULL ? self->path : "standard output",
                        srl_describe_errno(errno).text);
    }
    self->is_pipe = S_ISFIFO(file_status.st_mode);
    self->had_name = is_file(self) && file_status.st_nlink > 0;
    self->is_within_line =
        is_file(self) && self->path != NULL && ends_within_line(self->path, file_status.st_size);
    if (!is_file(self) || self->path == NULL || realpath(self->path, self->place) == NULL) {
        self->place[0] = '\0';
    }
    srl_buf identity = {0};
    srl_buf_printf(&identity, "/console/%s", self->path != NULL ? self->path : "");
    self->identity = srl_buf_take(&identity);
    *out = (srl_store){
        .destination = out->destination,
        .connections = &connections,
        .by_row = &by_row,
        .capabilities = {.wants_every_change = true},
        .identity = self->identity,
        .place = self->place,
    };
    return self->identity != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

const srl_driver srl_console_driver = {
    .option_tables = (const srl_option_table *const[]){&option_table, NULL},
    .supported_options = (const char *const[]){"enable_upsert_delete", NULL},
    .row_format = &srl_standard_json_format,
    .defaults = (const char *const[][2]){{"batch_interval_ms", "100"},
                                         {"batch_max_rows", "100000"},
                                         {NULL}},
    .guarantee = "`at_least_once`: lines repeat only from a spool, after a crash. Loaded means "
                 "written and, for `path`, synced",
    .open = open_console,
    .close = close_console,
};

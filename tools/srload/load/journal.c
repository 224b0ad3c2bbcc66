#include "load/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/message.h"
#include "load/letters.h"

enum {
    LETTERS_MAX_BYTES = 1 << 20, /* The state holds dead letters until they are in their file. */
    PASSED_MAX_RANGES = 1 << 16,
    STAMP_TRIES = 3,
    STAMP_TIMEOUT_MS = 5000
};

/* From this number on, the sink's rows are consecutive rows of one file. */
typedef struct stretch {
    uint64_t number;
    row_id row;
} stretch;

void journal_start(journal *self, srload_sink *sink, undelivered *keeper, const char *letters_path)
{
    const state_progress *earlier = &self->state.progress;
    keeper->is_given = letters_path != NULL;
    if (letters_path == NULL && earlier->has_own_letters && earlier->letters_path != NULL &&
        file_size(earlier->letters_path) > 0) {
        letters_path = earlier->letters_path;
    }
    state_set_text(&keeper->path, letters_path);
    self->sink = sink;
    self->undelivered = keeper;
    self->rejects_file = -1;
    pthread_mutex_init(&self->lock, NULL);
}

/* ---- Saving --------------------------------------------------------------------------------- */

static void take_passed(journal *self)
{
    row_set_add_all(&self->state.progress.done, &self->passed);
    row_set_clear(&self->passed);
}

/* A refused row counts as done only once its copy is on the disk. A pipe cannot be synced. */
static bool sync_rejects(journal *self)
{
    self->has_unsynced_rejects =
        self->has_unsynced_rejects && fdatasync(self->rejects_file) != 0 && errno != EINVAL;
    return !self->has_unsynced_rejects;
}

/* A load that worked before there were states must not fail for want of one. */
static void handle_write_error(journal *self)
{
    const char *reason = strerror(errno);
    char *path = check_alloc(strdup(self->file.path));
    self->has_failed = self->is_named || !state_file_remove(&self->file);
    print_message("%scannot write %s: %s%s", self->has_failed ? "" : "warning: ", path, reason,
                  self->has_failed ? ""
                                   : "; if this run is killed, no later one can go on from it");
    free(path);
}

bool journal_save(journal *self, bool is_durable)
{
    take_passed(self);
    if (self->file.path != NULL && !self->has_failed &&
        !(sync_rejects(self) && state_file_save(&self->file, &self->state, is_durable))) {
        handle_write_error(self);
    }
    return !self->has_failed;
}

/* ---- The main thread ------------------------------------------------------------------------ */

static void add_stretch(journal *self, row_id row)
{
    uint64_t taken_count = 0;
    srload_sink_stat(self->sink, "rows_appended", &taken_count, NULL);
    if (self->stretch_count > 0 &&
        self->stretches[self->stretch_count - 1].number == taken_count + 1) {
        self->stretch_count--;
    }
    if (self->stretch_count == self->stretch_capacity) {
        self->stretch_capacity = MAX(2 * self->stretch_capacity, 16);
        self->stretches = check_alloc(
            reallocarray(self->stretches, self->stretch_capacity, sizeof *self->stretches));
    }
    self->stretches[self->stretch_count++] = (stretch){taken_count + 1, row};
}

void journal_go_to(journal *self, row_id row)
{
    pthread_mutex_lock(&self->lock);
    add_stretch(self, row);
    pthread_mutex_unlock(&self->lock);
}

void journal_refuse(journal *self, row_id row, const rejects_mark *mark)
{
    pthread_mutex_lock(&self->lock);
    row_set_add(&self->passed, (row_range){row, row + 1});
    if (self->passed.count > PASSED_MAX_RANGES) {
        take_passed(self);
    }
    self->state.progress.bad_count++;
    if (mark != NULL) {
        self->state.progress.rejects = *mark;
        self->has_unsynced_rejects = true;
    }
    add_stretch(self, row + 1);
    pthread_mutex_unlock(&self->lock);
}

void journal_end_file(journal *self, row_id end)
{
    pthread_mutex_lock(&self->lock);
    row_set_add(&self->passed, (row_range){end, rows_of_file(row_file(end)).end});
    pthread_mutex_unlock(&self->lock);
}

bool journal_begin_rejects(journal *self, const char *path, const rejects_mark *mark, int file)
{
    pthread_mutex_lock(&self->lock);
    state_set_text(&self->state.progress.rejects_path, path);
    self->state.progress.rejects = *mark;
    bool goes_on = journal_save(self, false);
    if (self->rejects_file >= 0) {
        close(self->rejects_file);
    }
    self->rejects_file = fcntl(file, F_DUPFD_CLOEXEC, 0);
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

/* ---- The sink's events ---------------------------------------------------------------------- */

/* Returns the index of the first stretch that begins after `number`. */
static size_t stretch_after(const journal *self, uint64_t number)
{
    size_t low = 0, high = self->stretch_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->stretches[middle].number <= number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Rows before the first stretch are left out, since they are done. */
static row_set rows_of(const journal *self, const srload_event *event)
{
    row_set rows = {0};
    uint64_t first, end;
    for (size_t i = 0; srload_event_range(event, i, &first, &end); i++) {
        for (size_t next = stretch_after(self, first); first < end; next++) {
            uint64_t stop =
                next < self->stretch_count ? MIN(self->stretches[next].number, end) : end;
            if (next > 0) {
                row_id row =
                    self->stretches[next - 1].row + first - self->stretches[next - 1].number;
                row_set_add(&rows, (row_range){row, row + stop - first});
            }
            first = stop;
        }
    }
    return rows;
}

static void drop_done_stretches(journal *self)
{
    size_t count = 0;
    for (; count + 1 < self->stretch_count; count++) {
        const stretch *each = &self->stretches[count];
        row_range rows = {each->row, each->row + each[1].number - each->number};
        if (!row_set_has_all(&self->state.progress.done, rows)) {
            break;
        }
    }
    self->stretch_count -= count;
    memmove(self->stretches, self->stretches + count, self->stretch_count * sizeof(stretch));
}

static void begin_load(journal *self, const srload_event *event)
{
    const char *label = srload_event_label(event);
    state_open_load(&self->state.progress, label, srload_event_ticket(event), rows_of(self, event));
    if (journal_save(self, true)) {
        srload_sink_permit(self->sink, label, NULL);
    }
}

/* A table that makes its partitions on demand has nothing to tell it by until it has rows. */
static void renew_stamp(journal *self)
{
    char *stamp;
    if (!state_tells_table(&self->state.progress) && self->stamp_tries++ < STAMP_TRIES &&
        srload_sink_stamp_table(self->sink, NULL, STAMP_TIMEOUT_MS, &stamp, NULL) == SRLOAD_OK) {
        state_set_text(&self->state.progress.table_stamp, stamp);
        srload_text_free(stamp);
    }
}

static void end_load(journal *self, const srload_event *event)
{
    state_progress *progress = &self->state.progress;
    row_set stored = rows_of(self, event);
    row_set_add_all(&progress->done, &stored);
    progress->loaded_count += srload_event_row_count(event);
    state_end_load(progress, srload_event_label(event));
    if (stored.count > 0) {
        renew_stamp(self);
    }
    row_set_clear(&stored);
    journal_save(self, false);
    drop_done_stretches(self);
}

/* ---- Dead letters --------------------------------------------------------------------------- */

static void add_letters(journal *self, letters *to, const srload_event *event)
{
    if (to->stream == NULL) {
        to->stream = check_alloc(open_memstream(&to->text, &to->size));
    }
    char *lines = undelivered_format(self->sink, event, &to->row_count);
    check_alloc(fputs(lines, to->stream) >= 0 && fflush(to->stream) == 0 ? lines : NULL);
    srload_text_free(lines);
}

/* Closes the letters, and notes in the state which file they go to. Returns where that ends. */
static uint64_t address_letters(journal *self, letters *which)
{
    check_alloc(fclose(which->stream) == 0 ? which->text : NULL);
    const char *given = undelivered_path(self->undelivered);
    char *path = given != NULL ? absolute_path(given) : NULL;
    state_set_text(&self->state.progress.letters_path, path != NULL ? path : "/dev/null");
    self->state.progress.has_own_letters = given != NULL && !self->undelivered->is_given;
    free(path);
    return file_size(self->state.progress.letters_path);
}

static void write_letters(journal *self, letters *which)
{
    undelivered_write(self->undelivered, which->text, which->row_count);
    free(which->text);
    *which = (letters){0};
}

/* The state has the letters before their file does, so a crash neither loses nor repeats one. */
static void write_bad_letters(journal *self)
{
    state_progress *progress = &self->state.progress;
    if (self->bad.stream == NULL) {
        return;
    }
    progress->letters_offset = address_letters(self, &self->bad);
    progress->letters_text = self->bad.text;
    progress->bad_count += self->rejected_count;
    row_set_add_all(&progress->done, &self->bad_rows);
    row_set_clear(&self->bad_rows);
    self->rejected_count = 0;
    journal_save(self, true);
    progress->letters_text = NULL;
    write_letters(self, &self->bad);
    journal_save(self, false);
}

static void write_failed_letters(journal *self)
{
    failed_letters *failed = &self->state.progress.failed;
    if (self->failed.stream == NULL) {
        return;
    }
    failed->offset = address_letters(self, &self->failed);
    failed->rows = self->failed_rows;
    letters_describe(failed, (span){self->failed.text, self->failed.size});
    journal_save(self, true);
    write_letters(self, &self->failed);
    failed->changed_ns = letters_file_changed_ns(self->state.progress.letters_path);
}

/* Such rows are in the table, or may be, and no later run could learn more about them. */
static bool is_final_doubt(const char *cause)
{
    return strcmp(cause, "table_changed") == 0 || strcmp(cause, "row_count_mismatch") == 0 ||
           strcmp(cause, "label_clash") == 0;
}

/* Under a state that the user has named, rows that were not at fault just wait for the next run. */
static void keep_rows(journal *self, const srload_event *event)
{
    const char *cause = srload_event_cause(event);
    bool is_doubt = srload_event_kind(event) == SRLOAD_EVENT_IN_DOUBT;
    bool is_final = is_doubt ? is_final_doubt(cause) : strcmp(cause, "bad_rows") == 0;
    if (!is_final && self->is_named) {
        return;
    }
    add_letters(self, is_final ? &self->bad : &self->failed, event);
    row_set rows = rows_of(self, event);
    row_set_add_all(is_final ? &self->bad_rows : &self->failed_rows, &rows);
    row_set_clear(&rows);
    if (is_final && is_doubt) {
        state_end_load(&self->state.progress, srload_event_label(event));
    }
    self->rejected_count += is_final && !is_doubt ? srload_event_row_count(event) : 0;
    if (self->bad.size > LETTERS_MAX_BYTES || (is_final && is_doubt)) {
        write_bad_letters(self);
    }
}

bool journal_handle(journal *self, const srload_event *event)
{
    srload_event_type kind = srload_event_kind(event);
    pthread_mutex_lock(&self->lock);
    if (kind == SRLOAD_EVENT_SENDING) {
        begin_load(self, event);
    } else if (kind == SRLOAD_EVENT_ENDED) {
        end_load(self, event);
    } else if (kind == SRLOAD_EVENT_FAILED || kind == SRLOAD_EVENT_IN_DOUBT) {
        keep_rows(self, event);
    }
    bool goes_on = !self->has_failed;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

bool journal_flush(journal *self)
{
    pthread_mutex_lock(&self->lock);
    write_bad_letters(self);
    bool goes_on = !self->has_failed;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

void journal_finish(journal *self)
{
    write_bad_letters(self);
    write_failed_letters(self);
    journal_save(self, false);
    if (self->rejects_file >= 0) {
        close(self->rejects_file);
    }
    self->has_unsynced_rejects = false;
    free(self->stretches);
    pthread_mutex_destroy(&self->lock);
}

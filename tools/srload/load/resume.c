#include "load/resume.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/message.h"
#include "cli/signals.h"
#include "load/checksum.h"
#include "load/default_state.h"
#include "load/known_files.h"
#include "load/letters.h"
#include "load/recovery.h"

/* ---- Opening -------------------------------------------------------------------------------- */

static bool is_layout_flag(const char *name)
{
    static const char *const names[] = {"format",
                                        "encoding",
                                        "separator",
                                        "no-quotes",
                                        "header",
                                        "backslash-escapes",
                                        "no-backslash-escapes",
                                        "quoting"};
    bool is_listed = false;
    for (size_t i = 0; i < COUNT(names); i++) {
        is_listed |= strcmp(name, names[i]) == 0;
    }
    return is_listed;
}

/* Spells the flags for reading in the order of --help, so that theirs does not matter. */
static char *spell_flags(const invocation *call, bool wants_layout)
{
    char *text = NULL;
    size_t size;
    FILE *out = check_alloc(open_memstream(&text, &size));
    for (const flag *each = call->command->reading_flags; each->name != NULL; each++) {
        const char *value;
        for (size_t i = 0; is_layout_flag(each->name) == wants_layout &&
                           (value = flag_value_at(call, each->name, i)) != NULL;
             i++) {
            fprintf(out, "%s--%s%s%s", ftell(out) > 0 ? " " : "", each->name,
                    each->argument != NULL ? " " : "", each->argument != NULL ? value : "");
        }
    }
    check_alloc(fclose(out) == 0 ? text : NULL);
    if (size == 0) {
        free(text);
    }
    return size > 0 ? text : NULL;
}

static void describe_run(const invocation *call, const load_plan *plan, state_setup *now)
{
    const settings *options = &call->settings;
    const char *path = settings_get(options, "path");
    char *whole_path = path != NULL ? absolute_path(path) : NULL;
    now->table = checksum_add_item(CHECKSUM_START, settings_get(options, "database"));
    now->table = checksum_add_item(now->table, settings_get(options, "table"));
    now->address = checksum_add_item(CHECKSUM_START, settings_get(options, "url"));
    now->address = checksum_add_item(now->address, whole_path);
    free(whole_path);
    now->layout_flags = spell_flags(call, true);
    now->value_flags = spell_flags(call, false);
    known_files_list(&plan->sources, now);
}

/* Returns what rules a state out, or NULL. */
static const char *find_obstacle(const load_plan *plan, const settings *options)
{
    for (size_t i = 0; i < plan->sources.count; i++) {
        if (!source_is_regular(&plan->sources.items[i])) {
            return "standard input or a pipe, which cannot be read again";
        }
    }
    struct stat output;
    const char *path = settings_is_for(options, "console") ? settings_get(options, "path") : NULL;
    if (plan->prints_rows ||
        (path != NULL && stat(path, &output) == 0 && !S_ISREG(output.st_mode))) {
        return "rows that go to standard output or a pipe";
    }
    return settings_get(options, "spool_dir") != NULL
               ? "spool_dir, which would load rows of its own"
               : NULL;
}

static exit_code open_named(resume *self, const char *path)
{
    journal *kept = &self->journal;
    kept->is_named = true;
    if (!state_file_open(&kept->file, path, true)) {
        return errno == EWOULDBLOCK ? fail(EXIT_FILE, "another run is using the state %s", path)
                                    : fail(EXIT_FILE, "cannot write %s: %s", path, strerror(errno));
    }
    const char *problem = state_file_read(&kept->file, &kept->state);
    return problem == NULL ? EXIT_OK : fail(EXIT_FILE, "%s %s", path, problem);
}

exit_code resume_open(invocation *call, load_plan *plan, resume **out)
{
    *out = NULL;
    settings_set(&call->settings, "journal", "false");
    const char *obstacle = find_obstacle(plan, &call->settings);
    if (obstacle != NULL && plan->state_path != NULL && !plan->is_dry_run) {
        return fail(EXIT_USAGE, "--state does not work with %s", obstacle);
    }
    if (obstacle != NULL || plan->is_dry_run) {
        return EXIT_OK;
    }
    signal(SIGXFSZ, SIG_IGN); /* A limit on the size of files is then an error like a full disk. */
    resume *self = check_alloc(calloc(1, sizeof *self));
    describe_run(call, plan, &self->now);
    self->numbers = check_alloc(calloc(plan->sources.count + 1, sizeof *self->numbers));
    exit_code code = plan->state_path != NULL
                         ? open_named(self, plan->state_path)
                         : default_state_open(&self->journal, &self->now, call, plan->restarts);
    if (code != EXIT_OK || self->journal.file.path == NULL) {
        resume_close(self);
        return code;
    }
    *out = self;
    settings_set(&call->settings, "journal", "true");
    settings_set(&call->settings, "discard_undelivered", "false");
    if (plan->dead_letter_path == NULL) {
        return EXIT_OK;
    }
    /* The journal writes the dead letters in the sink's place. */
    state_set_text(&self->letters_path, plan->dead_letter_path);
    plan->dead_letter_path = self->letters_path;
    settings_set(&call->settings, "dead_letter_path", "");
    srload_error *error = NULL;
    return report_status(srload_dead_letters_append(self->letters_path, "", &error), &error);
}

/* ---- Beginning ------------------------------------------------------------------------------ */

static uint64_t skip_end(const load_plan *plan, size_t first_number)
{
    return plan->has_skip && plan->sources.count > 0 && first_number != FILE_UNKNOWN
               ? row_id_of(first_number, plan->skip_count) + 1
               : 0;
}

/* A --skip that the earlier run had too is no new word on where to begin. */
static bool is_placed_by_hand(const resume *self, const load_plan *plan)
{
    uint64_t end = skip_end(plan, self->numbers[0]);
    return plan->has_skip && (end == 0 || end != self->journal.state.setup.skip_end);
}

/* --skip counts in the first file, and would spoil a run that has stopped in a later one. */
static exit_code check_skip(const resume *self, const load_plan *plan)
{
    if (plan->restarts || !is_placed_by_hand(self, plan)) {
        return EXIT_OK;
    }
    const state_progress *progress = &self->journal.state.progress;
    bool is_first_finished =
        self->numbers[0] != FILE_UNKNOWN && state_has_finished(progress, self->numbers[0]);
    for (size_t i = 1; i < plan->sources.count; i++) {
        size_t number = self->numbers[i];
        if (number != FILE_UNKNOWN && !state_has_finished(progress, number) &&
            (is_first_finished || state_has_begun(progress, number))) {
            return fail(EXIT_USAGE,
                        "--skip counts the rows of %s, but an unfinished run has got as far as %s; "
                        "leave out --skip to go on from there, or begin with that file",
                        plan->sources.items[0].name, plan->sources.items[i].name);
        }
    }
    return EXIT_OK;
}

static void forget_unfinished_files(state *earlier)
{
    state_end_run(&earlier->progress);
    for (size_t i = 0; i < earlier->setup.file_count; i++) {
        if (!state_has_finished(&earlier->progress, i)) {
            row_set_remove(&earlier->progress.done, rows_of_file(i));
        }
    }
}

static exit_code fit_named_state(resume *self, const load_plan *plan)
{
    state *earlier = &self->journal.state;
    bool is_elsewhere =
        earlier->setup.address != self->now.address && !state_tells_table(&earlier->progress);
    if (earlier->setup.file_count > 0 &&
        (earlier->setup.table != self->now.table || is_elsewhere)) {
        return fail(EXIT_USAGE, "the state %s is for another %s", plan->state_path,
                    earlier->setup.table != self->now.table ? "table" : "url");
    }
    if (plan->restarts) {
        forget_unfinished_files(earlier);
    }
    if (is_placed_by_hand(self, plan) && plan->sources.count > 0 &&
        self->numbers[0] != FILE_UNKNOWN) {
        row_range rows = rows_of_file(self->numbers[0]);
        row_set_remove(&earlier->progress.done, rows);
        for (size_t i = 0; i < earlier->progress.load_count; i++) {
            row_set_remove(&earlier->progress.loads[i].rows, rows);
        }
    }
    return EXIT_OK;
}

static exit_code choose_state(resume *self, const load_plan *plan, srload_sink *sink)
{
    journal *kept = &self->journal;
    if (!kept->is_named) {
        TRY(default_state_adopt(kept, &self->now, plan->restarts || plan->has_skip, sink));
    }
    known_files_match(&self->now, &kept->state.setup, self->numbers);
    TRY(check_skip(self, plan));
    if (kept->is_named) {
        return fit_named_state(self, plan);
    }
    if (plan->restarts || is_placed_by_hand(self, plan)) {
        state_clear(&kept->state);
        known_files_match(&self->now, &kept->state.setup, self->numbers);
    }
    return EXIT_OK;
}

static void announce(const resume *self, const load_plan *plan)
{
    const state *earlier = &self->journal.state;
    const state_progress *progress = &earlier->progress;
    size_t finished_count = 0, next = plan->sources.count;
    for (size_t i = plan->sources.count; i-- > 0;) {
        bool is_finished = state_has_finished(progress, self->numbers[i]);
        finished_count += is_finished;
        next = is_finished ? next : i;
    }
    if (finished_count > 0) {
        print_message("%zu of %zu files %s loaded already", finished_count, plan->sources.count,
                      finished_count == 1 ? "is" : "are");
    }
    if (progress->loaded_count == 0 && progress->bad_count == 0) {
        return;
    }
    if (next < plan->sources.count) {
        print_message("going on at row %" PRIu64
                      " of %s, after an unfinished run that loaded %" PRIu64
                      " rows; --restart would begin again",
                      resume_next_row(self, next, 0) + 1, plan->sources.items[next].name,
                      progress->loaded_count);
    }
    if (progress->letters_path != NULL && file_size(progress->letters_path) > 0) {
        print_message("that run's dead letters are in %s", progress->letters_path);
    }
    const char *then = earlier->setup.value_flags, *now = self->now.value_flags;
    if (strcmp(then != NULL ? then : "", now != NULL ? now : "") != 0) {
        print_message("the rows that are loaded were read with other flags: %s",
                      then != NULL ? then : "none");
    }
}

static void take_setup(resume *self, const load_plan *plan)
{
    state_setup *setup = &self->journal.state.setup;
    setup->table = self->now.table;
    setup->address = self->now.address;
    state_set_text(&setup->layout_flags, self->now.layout_flags);
    state_set_text(&setup->value_flags, self->now.value_flags);
    setup->skip_end = skip_end(plan, self->numbers[0]);
    self->journal.file.setup_size = 0;
}

exit_code resume_begin(resume *self, const load_plan *plan, srload_sink *sink)
{
    journal *kept = &self->journal;
    state_progress *progress = &kept->state.progress;
    TRY(choose_state(self, plan, sink));
    TRY(recovery_ask_server(kept, plan, sink));
    TRY(known_files_update(&kept->state, &self->now, self->numbers, plan, sink));
    TRY(recovery_settle(kept, plan, self->numbers));
    row_set_add_all(&self->earlier, &progress->done);
    announce(self, plan);
    take_setup(self, plan);
    if (progress->bad_count > plan->max_bad_rows) {
        return fail(EXIT_BAD_INPUT,
                    "that run met %" PRIu64 " bad %s; to go on, pass --rejects FILE "
                    "or a --max-bad-rows of at least as many",
                    progress->bad_count, progress->bad_count == 1 ? "row" : "rows");
    }
    if (plan->sources.count > 0 && plan->skip_count >> ROW_INDEX_BITS == 0) {
        row_id first = rows_of_file(self->numbers[0]).first;
        row_set_add(&progress->done, (row_range){first, first + plan->skip_count});
    }
    self->has_begun = true;
    return journal_save(kept, false) ? EXIT_OK : EXIT_FILE;
}

uint64_t resume_next_row(const resume *self, size_t file_index, uint64_t index)
{
    size_t number = self->numbers[file_index];
    row_id row = row_id_of(number, index);
    const row_range *done = row_set_find(&self->earlier, row);
    if (index >> ROW_INDEX_BITS != 0 || done == NULL || done->first > row) {
        return index;
    }
    return row_file(done->end) == number ? row_index(done->end) : ROW_NONE;
}

bool resume_has_done_from(const resume *self, size_t file_index, uint64_t index)
{
    size_t number = self->numbers[file_index];
    return row_set_has_any(&self->earlier,
                           (row_range){row_id_of(number, index), rows_of_file(number).end});
}

/* ---- Ending --------------------------------------------------------------------------------- */

/* Whether the state is all that remembers a file which this run was not given, and is half done. */
static bool has_other_work(const state *kept)
{
    for (size_t i = 0; i < kept->setup.file_count; i++) {
        if (state_has_begun(&kept->progress, i) && !state_has_finished(&kept->progress, i) &&
            access(kept->setup.files[i].path, F_OK) == 0) {
            return true;
        }
    }
    return false;
}

static bool can_skip_by_hand(const resume *self, const load_plan *plan, const position *stop)
{
    for (size_t i = stop->file_index; i < plan->sources.count; i++) {
        if (resume_has_done_from(self, i, i == stop->file_index ? stop->row_index : 0)) {
            return false;
        }
    }
    return !self->journal.is_named;
}

void resume_end(resume *self, const load_plan *plan, exit_code reading, bool has_failed,
                position *stop)
{
    journal *kept = &self->journal;
    state_progress *progress = &kept->state.progress;
    /* The server may reject a row after the last one was read, and that fails the run too. */
    stop->excess_bad_count = progress->bad_count > plan->max_bad_rows ? progress->bad_count : 0;
    self->is_finished = reading == EXIT_OK && !has_failed && stop->excess_bad_count == 0 &&
                        signals_caught() == 0 && !has_other_work(&kept->state);
    if (reading == EXIT_BAD_INPUT && stop->row_index > 0 && kept->file.path != NULL) {
        progress->stop = resume_row(self, stop);
        progress->stop_checksum = known_files_checksum(&plan->sources.items[stop->file_index],
                                                       stop->row_index, plan, kept->sink);
    }
    if (self->is_finished && kept->is_named) {
        state_end_run(progress);
    }
    if (kept->is_named || (!self->is_finished && state_has_progress(progress))) {
        stop->has_state = journal_save(kept, true) && kept->file.path != NULL && !self->is_finished;
    }
    stop->has_failed_letters = progress->failed.rows.count > 0;
    stop->forbids_skip = !can_skip_by_hand(self, plan, stop);
}

void resume_close(resume *self)
{
    if (self == NULL) {
        return;
    }
    journal *kept = &self->journal;
    bool is_needless = self->is_finished || !state_has_progress(&kept->state.progress);
    if (self->has_begun && is_needless && !kept->is_named && kept->file.path != NULL) {
        fflush(stdout);
        state_file_remove(&kept->file);
    }
    state_file_close(&kept->file);
    state_clear(&kept->state);
    state_clear(&(state){.setup = self->now});
    row_set_clear(&self->earlier);
    free(self->letters_path);
    free(self->numbers);
    free(self);
}

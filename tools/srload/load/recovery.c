#include "load/recovery.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/message.h"
#include "load/letters.h"
#include "load/rejects.h"

enum {
    QUESTION_MS = 5000,
    QUESTION_TRIES = 60, /* These outlast the time for which a request may be on its way. */
    STAMP_TIMEOUT_MS = 30000
};

static exit_code resolve(state_progress *progress, size_t index, srload_sink *sink, bool *is_open)
{
    open_load *load = &progress->loads[index];
    srload_error *error = NULL;
    srload_status status;
    int is_loaded;
    for (int tries = 1;; tries++) {
        status = srload_sink_resolve(sink, load->ticket, QUESTION_MS, &is_loaded, &error);
        if (status != SRLOAD_ERR_TIMEOUT || tries == QUESTION_TRIES) {
            break;
        }
        if (tries % 6 == 1) {
            print_message("waiting for a load of the earlier run: %s", srload_error_message(error));
        }
        srload_error_free(error);
    }
    *is_open = status != SRLOAD_OK;
    if (status == SRLOAD_OK) {
        if (is_loaded) {
            row_set_add_all(&progress->done, &load->rows);
            progress->loaded_count += row_set_size(&load->rows);
        }
        state_end_load(progress, load->label);
        return EXIT_OK;
    }
    exit_code code = report_status(status, &error);
    return status == SRLOAD_ERR_IN_DOUBT  ? EXIT_OK
           : status == SRLOAD_ERR_TIMEOUT ? EXIT_UNREACHABLE
                                          : code;
}

/* A table that never had a partition has not been emptied if all its rows so far were bad. */
static bool has_loaded_rows(const state_progress *progress)
{
    return progress->loaded_count > 0 || progress->load_count > 0 ||
           (progress->done.count > 0 && (progress->bad_count == 0 || state_tells_table(progress)));
}

/* A table that is new and empty can take every row again. Of any other, only the user can tell. */
static exit_code check_table(journal *kept, const load_plan *plan, srload_sink *sink)
{
    state_progress *progress = &kept->state.progress;
    const char *earlier = has_loaded_rows(progress) ? progress->table_stamp : NULL;
    srload_error *error = NULL;
    char *stamp;
    srload_status status = srload_sink_stamp_table(sink, earlier, STAMP_TIMEOUT_MS, &stamp, &error);
    const char *cause = srload_error_cause(error);
    if (status == SRLOAD_OK || earlier == NULL) {
        state_set_text(&progress->table_stamp, stamp);
        srload_text_free(stamp);
        srload_error_free(error);
        return EXIT_OK;
    }
    if (strcmp(cause, "table_emptied") == 0) {
        print_message("the table has been emptied since the last run, so every row goes again");
        srload_error_free(error);
        state_clear_progress(progress);
        if (srload_sink_stamp_table(sink, NULL, STAMP_TIMEOUT_MS, &stamp, NULL) == SRLOAD_OK) {
            state_set_text(&progress->table_stamp, stamp);
            srload_text_free(stamp);
        }
        return EXIT_OK;
    }
    bool is_replaced = strcmp(cause, "table_replaced") == 0;
    exit_code code = report_status(status, &error);
    if (is_replaced) {
        print_message(
            "so it may lack the rows that were loaded before; to load them all again, %s%s",
            kept->is_named ? "remove " : "pass --restart", kept->is_named ? plan->state_path : "");
    }
    return code;
}

/* The loads end first, so that none can reach a table after that has been found empty. */
exit_code recovery_ask_server(journal *kept, const load_plan *plan, srload_sink *sink)
{
    state_progress *progress = &kept->state.progress;
    for (size_t i = 0; i < progress->load_count;) {
        bool is_open;
        TRY(resolve(progress, i, sink, &is_open));
        i += is_open;
    }
    return check_table(kept, plan, sink);
}

static void take_back_letters(journal *kept)
{
    state_progress *progress = &kept->state.progress;
    progress->failed.changed_ns = 0;
    journal_save(kept, true);
    letters_take_back(progress);
    if (progress->has_own_letters) {
        undelivered_drop_if_empty(check_alloc(strdup(progress->letters_path)));
    }
    row_set_clear(&progress->failed.rows);
}

/* Returns the path of a file that has failed rows and that this run does not read, or NULL. */
static const char *find_missing_file(const state *earlier, const size_t *numbers, size_t count)
{
    row_set unread = {0};
    row_set_add_all(&unread, &earlier->progress.failed.rows);
    for (size_t i = 0; i < count; i++) {
        row_set_remove(&unread, rows_of_file(numbers[i]));
    }
    const char *path =
        unread.count > 0 ? earlier->setup.files[row_file(unread.ranges[0].first)].path : NULL;
    row_set_clear(&unread);
    return path;
}

/* Whatever became of their dead letters, rows of a file that is gone leave nothing to decide. */
static void forget_gone_failures(state *earlier)
{
    row_set *failed = &earlier->progress.failed.rows;
    for (size_t i = 0; i < earlier->setup.file_count; i++) {
        if (row_set_has_any(failed, rows_of_file(i)) &&
            access(earlier->setup.files[i].path, F_OK) != 0) {
            row_set_remove(failed, rows_of_file(i));
        }
    }
}

/* Dead letters may be the only copy of their rows, so they stay unless this run reads them all. */
static exit_code spare_letters(state *earlier, const load_plan *plan, const size_t *numbers)
{
    state_progress *progress = &earlier->progress;
    const char *missing = find_missing_file(earlier, numbers, plan->sources.count);
    if (missing == NULL) {
        return EXIT_OK;
    }
    if (!letters_are_untouched(progress)) {
        forget_gone_failures(earlier);
        return EXIT_OK;
    }
    if (!plan->skips_in_doubt) {
        return fail(EXIT_FAILED,
                    "rows of %s failed in an unfinished run, and this one is not given that file; "
                    "give it too, or load %s and run again with --skip-in-doubt",
                    missing, progress->letters_path);
    }
    row_set_add_all(&progress->done, &progress->failed.rows);
    row_set_clear(&progress->failed.rows);
    return EXIT_OK;
}

static row_set list_doubts(const state_progress *progress)
{
    row_set doubts = {0};
    for (size_t i = 0; i < progress->load_count; i++) {
        row_set_add_all(&doubts, &progress->loads[i].rows);
    }
    if (progress->failed.rows.count > 0 && !letters_are_untouched(progress)) {
        print_message(
            "rows that failed went to %s, which has since been loaded, changed or removed",
            progress->letters_path);
        row_set_add_all(&doubts, &progress->failed.rows);
    }
    for (size_t i = 0; i < progress->done.count; i++) {
        row_set_remove(&doubts, progress->done.ranges[i]);
    }
    return doubts;
}

static exit_code report_doubts(const row_set *doubts, const state_setup *setup)
{
    for (size_t i = 0, next; i < doubts->count; i = next) {
        size_t file = row_file(doubts->ranges[i].first);
        uint64_t count = 0;
        for (next = i; next < doubts->count && row_file(doubts->ranges[next].first) == file;
             next++) {
            count += doubts->ranges[next].end - doubts->ranges[next].first;
        }
        print_message("%" PRIu64 " %s in doubt, from row %" PRIu64 " to row %" PRIu64 " of %s",
                      count, count == 1 ? "row is" : "rows are",
                      row_index(doubts->ranges[i].first) + 1,
                      row_index(doubts->ranges[next - 1].end), setup->files[file].path);
    }
    return fail(EXIT_IN_DOUBT, "look for them in the table, and run again with --skip-in-doubt if "
                               "they are there or --load-in-doubt if they are not");
}

static exit_code settle_doubts(journal *kept, const load_plan *plan)
{
    state_progress *progress = &kept->state.progress;
    row_set doubts = list_doubts(progress);
    bool is_untouched = progress->failed.rows.count > 0 && letters_are_untouched(progress);
    exit_code code = EXIT_OK;
    if (plan->skips_in_doubt) {
        row_set_add_all(&progress->done, &doubts);
    } else if (doubts.count > 0 && !plan->rules.loads_in_doubt) {
        code = report_doubts(&doubts, &kept->state.setup);
        journal_save(kept, true);
    }
    row_set_clear(&doubts);
    TRY(code);
    while (progress->load_count > 0) {
        state_end_load(progress, progress->loads[0].label);
    }
    if (is_untouched) {
        take_back_letters(kept);
    }
    row_set_clear(&progress->failed.rows);
    progress->failed = (failed_letters){0};
    return EXIT_OK;
}

exit_code recovery_settle(journal *kept, const load_plan *plan, const size_t *numbers)
{
    state_progress *progress = &kept->state.progress;
    TRY(letters_complete(progress));
    TRY(rejects_rewind(progress->rejects_path, &progress->rejects));
    TRY(spare_letters(&kept->state, plan, numbers));
    return settle_doubts(kept, plan);
}

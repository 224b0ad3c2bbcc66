/*
 * Appends the rows of each file to the sink. However the run stops, each row before one position
 * has a known outcome, and this run has sent no row from that position on.
 */
#include <errno.h>
#include <inttypes.h>

#include "cli/notes.h"
#include "cli/signals.h"
#include "load/letters.h"
#include "load/monitor.h"
#include "load/rejects.h"
#include "load/result.h"
#include "load/resume.h"
#include "load/run.h"
#include "readers/detect.h"

/* The state is static, since should_stop() is called from within a read and takes no argument. */
static struct {
    const load_plan *plan;
    resume *resuming; /* It is NULL for a run without a state. */
    monitor monitor;
    rejects refused;
    position at;
} run;

/* A dry run goes on, to count every bad row. */
static bool should_stop(void)
{
    return signals_caught() > 0 || run.monitor.has_fatal_failure ||
           (monitor_has_too_many_bad_rows(&run.monitor) && !run.plan->is_dry_run);
}

static int interrupt_if_stopping(void *context)
{
    (void)context;
    return should_stop();
}

static exit_code refuse_row(const reader *from)
{
    run.monitor.refused_count++;
    bool stops_run = monitor_has_too_many_bad_rows(&run.monitor) && !run.plan->is_dry_run;
    summary_add(&run.monitor.summary,
                &(mishap){ROW_REFUSED, from->cause, from->column, 1, from->in->name, from->line,
                          from->reason, stops_run});
    if (stops_run) {
        print_message("to go on past bad rows, pass --rejects FILE or %s--max-bad-rows",
                      run.plan->max_bad_rows > 0 ? "a higher " : "");
        return EXIT_BAD_INPUT;
    }
    bool is_kept = run.plan->rejects_path != NULL;
    TRY(is_kept ? rejects_add(&run.refused, from) : EXIT_OK);
    if (run.resuming != NULL) {
        journal_refuse(&run.resuming->journal, resume_row(run.resuming, &run.at),
                       is_kept ? &run.refused.mark : NULL);
    }
    return EXIT_OK;
}

static exit_code load_row(reader *from)
{
    srload_status status;
    do {
        if (should_stop()) {
            return EXIT_INTERRUPTED;
        }
        status = from->append(from);
    } while (status != SRLOAD_OK && monitor_can_resume(&run.monitor, status));
    if (status == SRLOAD_OK) {
        origins_add_row(&run.monitor.origins, from);
        return EXIT_OK;
    }
    if (status == SRLOAD_ERR_ROW) {
        return refuse_row(from);
    }
    if (should_stop()) {
        return EXIT_INTERRUPTED;
    }
    /* A reader that decodes rows only as it appends them meets a file's damage here. */
    exit_code damage = status == SRLOAD_ERR_IO ? from->in->bytes.error_code : EXIT_OK;
    return fail_at(damage != EXIT_OK ? damage : exit_code_of(status), from->in->name, from->line,
                   "%s", from->reason);
}

/*
 * Loads the rows that need no message. The row at which that stops is left to load_row(), unless it
 * has already waited for room as long as it may.
 */
static exit_code load_batch(reader *from)
{
    if (from->append_batch == NULL || should_stop()) {
        return EXIT_OK;
    }
    size_t taken = 0;
    srload_error *error = NULL;
    srload_status status = from->append_batch(from, &taken, &error);
    origins_add_batch(&run.monitor.origins, from, taken);
    run.at.row_index += taken;
    run.at.line = from->in->line;
    exit_code code = EXIT_OK;
    if (status == SRLOAD_ERR_FULL && !should_stop()) {
        const char *reason = srload_error_message(error);
        srload_error_row(error, &reason);
        code = fail_at(exit_code_of(status), from->in->name, run.at.line, "%s", reason);
    }
    srload_error_free(error);
    return code;
}

/* Whether earlier runs have left only some of the file's rows from here on. */
static bool has_gaps(void)
{
    return run.resuming != NULL &&
           resume_has_done_from(run.resuming, run.at.file_index, run.at.row_index);
}

/* Moves past the rows that earlier runs have done. Returns false if that leaves none of the file.
 */
static bool pass_done_rows(void)
{
    if (run.resuming == NULL) {
        return true;
    }
    uint64_t next = resume_next_row(run.resuming, run.at.file_index, run.at.row_index);
    if (next != ROW_NONE) {
        run.at.row_index = next;
        journal_go_to(&run.resuming->journal, resume_row(run.resuming, &run.at));
    }
    return next != ROW_NONE;
}

/* No later run may take dead letters back once they are being loaded. */
static void touch_if_dead_letters(const reader *from, const source *file)
{
    if (!run.plan->is_dry_run && from->row.size > 0 && is_dead_letter(from->row)) {
        letters_touch(source_is_standard_input(file) ? "/dev/stdin" : file->path);
    }
}

static exit_code end_rows(const input *in, uint64_t read_count)
{
    run.at.line = read_count >= run.at.row_index ? in->line : 0;
    if (in->bytes.error_code == EXIT_INTERRUPTED) {
        return EXIT_INTERRUPTED;
    }
    if (in->bytes.error_code != EXIT_OK) {
        return fail_at(in->bytes.error_code, in->name, in->line, "%s", in->bytes.error_message);
    }
    if (read_count < run.at.row_index) {
        bool is_by_hand = run.at.file_index == 0 && run.at.row_index == run.plan->skip_count;
        return fail(EXIT_USAGE, "%s %" PRIu64 ", but %s has only %" PRIu64 " rows",
                    is_by_hand ? "--skip is" : "an earlier run has got past row", run.at.row_index,
                    in->name, read_count);
    }
    if (read_count == 0) {
        print_note("%s has no rows", in->name);
    }
    if (run.resuming != NULL) {
        journal_end_file(&run.resuming->journal, resume_row(run.resuming, &run.at));
    }
    return EXIT_OK;
}

/* A batch cannot stop short of a row that is done, so the rows between such rows go one by one. */
static exit_code load_rows(reader *from, const source *file)
{
    uint64_t read_count = 0;
    while (from->next(from)) {
        if (read_count == 0) {
            touch_if_dead_letters(from, file);
        }
        bool is_skipped = read_count++ < run.at.row_index;
        progress_follow(&run.monitor.progress, from, is_skipped);
        if (is_skipped) {
            continue;
        }
        run.at.line = from->line;
        uint64_t refused_count = run.monitor.refused_count;
        TRY(load_row(from));
        run.at.row_index++;
        bool is_alone = has_gaps();
        /* Bad rows come in crowds, and a batch that began with one would only refuse it twice. */
        bool was_refused = run.monitor.refused_count > refused_count;
        TRY(is_alone || was_refused ? EXIT_OK : load_batch(from));
        read_count = run.at.row_index;
        if (is_alone && !pass_done_rows()) {
            return EXIT_OK;
        }
    }
    progress_follow(&run.monitor.progress, from, read_count < run.at.row_index);
    return end_rows(from->in, read_count);
}

static exit_code load_file(const source *file)
{
    run.at.line = 0;
    progress_begin_file(&run.monitor.progress, run.at.file_index);
    input *in = input_open(file, run.plan->rules.encoding, should_stop);
    if (in == NULL) {
        return should_stop() ? EXIT_INTERRUPTED
                             : fail(EXIT_FILE, "cannot open %s: %s", file->name, strerror(errno));
    }
    reader *from = reader_open(in, run.monitor.sink, &run.plan->rules);
    exit_code code = load_rows(from, file);
    run.at.line = in->zip != NULL ? 0 : run.at.line; /* A line is that of a member. */
    from->close(from);
    input_close(in);
    return code;
}

static exit_code load_files(void)
{
    run.at.row_index = run.plan->skip_count;
    for (; run.at.file_index < run.plan->sources.count; run.at.file_index++, run.at.row_index = 0) {
        if (pass_done_rows()) {
            TRY(load_file(&run.plan->sources.items[run.at.file_index]));
        }
    }
    return EXIT_OK;
}

exit_code load_run(const load_plan *plan, srload_sink *sink, resume *resuming)
{
    run.plan = plan;
    run.resuming = resuming;
    journal *kept = resuming != NULL ? &resuming->journal : NULL;
    TRY(resuming != NULL ? resume_begin(resuming, plan, sink) : EXIT_OK);
    exit_code reading =
        plan->rejects_path != NULL ? rejects_open(&run.refused, plan->rejects_path, kept) : EXIT_OK;
    if (reading != EXIT_OK) {
        rejects_close(&run.refused);
        return reading;
    }
    signals_catch();
    monitor_start(&run.monitor, plan, sink, kept);
    /* A batch may wait for room many times, and must not keep a stop waiting for all of them. */
    if (srload_thread_set_interrupt(interrupt_if_stopping, NULL, NULL) != SRLOAD_OK) {
        check_alloc(NULL);
    }
    reading = load_files();
    srload_thread_set_interrupt(NULL, NULL, NULL);
    monitor_finish(&run.monitor);
    if (resuming != NULL) {
        resume_end(resuming, plan, reading, run.monitor.has_fatal_failure, &run.at);
    }

    result_summarize(&run.monitor);
    rejects_close(&run.refused);
    exit_code code = result_report(plan, &run.monitor, reading, &run.at);
    monitor_clear(&run.monitor);
    return code;
}

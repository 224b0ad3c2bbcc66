/*
 * Appends the rows of each file to the sink. However the run stops, each row before one position
 * has a known outcome, and no row from that position on was sent.
 */
#include <errno.h>
#include <inttypes.h>

#include "cli/notes.h"
#include "cli/signals.h"
#include "load/monitor.h"
#include "load/rejects.h"
#include "load/result.h"
#include "load/run.h"
#include "readers/detect.h"

/* The state is static, since should_stop() is called from within a read and takes no argument. */
static struct {
    const load_plan *plan;
    monitor monitor;
    rejects refused;
    position at;
} run;

static bool has_too_many_bad_rows(void)
{
    return run.monitor.refused_count + run.monitor.rejected_count > run.plan->max_bad_rows;
}

/* A dry run goes on, to count every bad row. */
static bool should_stop(void)
{
    return signals_caught() > 0 || run.monitor.has_fatal_failure ||
           (has_too_many_bad_rows() && !run.plan->is_dry_run);
}

static int interrupt_if_stopping(void *context)
{
    (void)context;
    return should_stop();
}

static exit_code refuse_row(const reader *from)
{
    run.monitor.refused_count++;
    bool stops_run = has_too_many_bad_rows() && !run.plan->is_dry_run;
    summary_add(&run.monitor.summary,
                &(mishap){ROW_REFUSED, from->cause, from->column, 1, from->in->name, from->line,
                          from->reason, stops_run});
    if (stops_run) {
        print_message("to go on past bad rows, pass --rejects FILE or %s--max-bad-rows",
                      run.plan->max_bad_rows > 0 ? "a higher " : "");
        return EXIT_BAD_INPUT;
    }
    return run.plan->rejects_path != NULL ? rejects_add(&run.refused, from) : EXIT_OK;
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

static exit_code load_rows(reader *from)
{
    const input *in = from->in;
    uint64_t skip_count = run.at.row_index;
    for (; from->next(from); skip_count -= skip_count > 0) {
        progress_follow(&run.monitor.progress, from, skip_count > 0);
        if (skip_count == 0) {
            run.at.line = from->line;
            TRY(load_row(from));
            run.at.row_index++;
            TRY(load_batch(from));
        }
    }
    progress_follow(&run.monitor.progress, from, skip_count > 0);
    run.at.line = skip_count == 0 ? in->line : 0;
    if (in->bytes.error_code != EXIT_OK && in->bytes.error_code != EXIT_INTERRUPTED) {
        fail_at(in->bytes.error_code, in->name, in->line, "%s", in->bytes.error_message);
    } else if (in->bytes.error_code == EXIT_OK && skip_count > 0) {
        return fail(EXIT_USAGE, "--skip is %" PRIu64 ", but %s has only %" PRIu64 " rows",
                    run.at.row_index, in->name, run.at.row_index - skip_count);
    } else if (in->bytes.error_code == EXIT_OK && run.at.row_index == 0) {
        print_note("%s has no rows", in->name);
    }
    return in->bytes.error_code;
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
    exit_code code = load_rows(from);
    from->close(from);
    input_close(in);
    return code;
}

static exit_code load_files(void)
{
    run.at.row_index = run.plan->skip_count;
    for (; run.at.file_index < run.plan->sources.count; run.at.file_index++, run.at.row_index = 0) {
        TRY(load_file(&run.plan->sources.items[run.at.file_index]));
    }
    return EXIT_OK;
}

exit_code load_run(const load_plan *plan, srload_sink *sink)
{
    run.plan = plan;
    exit_code reading =
        plan->rejects_path != NULL ? rejects_open(&run.refused, plan->rejects_path) : EXIT_OK;
    if (reading != EXIT_OK) {
        rejects_close(&run.refused);
        return reading;
    }
    signals_catch();
    monitor_start(&run.monitor, plan, sink);
    /* A batch may wait for room many times, and must not keep a stop waiting for all of them. */
    if (srload_thread_set_interrupt(interrupt_if_stopping, NULL, NULL) != SRLOAD_OK) {
        check_alloc(NULL);
    }
    reading = load_files();
    srload_thread_set_interrupt(NULL, NULL, NULL);
    monitor_finish(&run.monitor);

    result_summarize(&run.monitor);
    rejects_close(&run.refused);
    exit_code code = result_report(plan, &run.monitor, reading, &run.at);
    monitor_clear(&run.monitor);
    return code;
}

/*
 * Takes the rows of each file to the sink. However it stops, each row before one place has a
 * known outcome, and none from that place on was sent.
 */
#include <errno.h>
#include <inttypes.h>

#include "delivery.h"
#include "load.h"
#include "message.h"
#include "rejects.h"
#include "signals.h"

/* Static, since should_stop() is asked from deep within a read. */
static struct {
    const load_plan *plan;
    delivery sent;
    rejects refused;

    /* The first row that has not been dealt with. */
    size_t file_index;
    uint64_t row_index, line;
} run;

static bool has_too_many_bad_rows(void)
{
    return run.sent.refused_count + run.sent.rejected_count > run.plan->max_bad_rows;
}

/* A dry run goes on, to show every bad row. */
static bool should_stop(void)
{
    return signals_caught() > 0 || run.sent.has_broken ||
           (has_too_many_bad_rows() && !run.plan->is_dry_run);
}

static exit_code refuse_row(const reader *from)
{
    say_at(from->in->name, from->line, "%s", from->reason);
    run.sent.refused_count++;
    if (has_too_many_bad_rows() && !run.plan->is_dry_run) {
        say("to go on past bad rows, pass --rejects FILE or %s--max-bad-rows",
            run.plan->max_bad_rows > 0 ? "a higher " : "");
        return EXIT_BAD_INPUT;
    }
    return run.plan->rejects_path != NULL ? rejects_add(&run.refused, from) : EXIT_OK;
}

static exit_code take_row(reader *from)
{
    srload_status status;
    do {
        if (should_stop()) {
            return EXIT_INTERRUPTED;
        }
        status = from->append(from);
    } while (status != SRLOAD_OK && delivery_can_resume(&run.sent, status));
    if (status == SRLOAD_OK || status == SRLOAD_ERR_ROW) {
        return status == SRLOAD_OK ? EXIT_OK : refuse_row(from);
    }
    if (should_stop()) {
        return EXIT_INTERRUPTED;
    }
    say_at(from->in->name, from->line, "%s", from->reason);
    return exit_code_of(status);
}

static exit_code take_rows(reader *from)
{
    const input *in = from->in;
    uint64_t skip_count = run.row_index;
    for (; from->next(from); skip_count -= skip_count > 0) {
        if (skip_count == 0) {
            run.line = from->line;
            TRY(take_row(from));
            run.row_index++;
        }
    }
    run.line = skip_count == 0 ? in->line : 0;
    if (in->bytes.trouble != EXIT_OK && in->bytes.trouble != EXIT_INTERRUPTED) {
        say_at(in->name, in->line, "%s", in->bytes.problem);
    } else if (in->bytes.trouble == EXIT_OK && skip_count > 0) {
        return fail(EXIT_USAGE, "--skip is %" PRIu64 ", but %s has only %" PRIu64 " rows",
                    run.row_index, in->name, run.row_index - skip_count);
    } else if (in->bytes.trouble == EXIT_OK && run.row_index == 0) {
        say("%s has no rows", in->name);
    }
    return in->bytes.trouble;
}

static exit_code take_file(const char *path)
{
    run.line = 0;
    input *in = input_open(path, run.plan->rules.encoding, should_stop);
    if (in == NULL) {
        return should_stop() ? EXIT_INTERRUPTED
                             : fail(EXIT_FILE, "cannot open %s: %s", path, strerror(errno));
    }
    reader *from = reader_open(in, run.sent.sink, &run.plan->rules);
    exit_code code = take_rows(from);
    from->close(from);
    input_close(in);
    return code;
}

static exit_code take_files(void)
{
    run.row_index = run.plan->skip_count;
    for (; run.file_index < run.plan->path_count; run.file_index++, run.row_index = 0) {
        TRY(take_file(run.plan->paths[run.file_index]));
    }
    return EXIT_OK;
}

static uint64_t counter(const char *name)
{
    return delivery_counter(&run.sent, name);
}

static void tell_how_to_resume(void)
{
    if (run.file_index == 0 && run.row_index == run.plan->skip_count) {
        return;
    }
    const char *name = input_name(run.plan->paths[run.file_index]);
    char line[32] = "", rest[64] = "";
    if (run.line > 0) {
        sprintf(line, ":%" PRIu64, run.line);
    }
    size_t later_count = run.plan->path_count - run.file_index - 1;
    if (later_count > 0) {
        sprintf(rest, " and the files after it (%zu)", later_count);
    }
    bool is_all_loaded = counter("rows_loaded") == counter("rows_appended") &&
                         run.sent.refused_count <= (run.plan->max_bad_rows == 0);
    say("stopped at %s%s: each row before that is loaded%s, and no later one", name, line,
        is_all_loaded ? "" : " or accounted for above");
    say("to resume, load %s%s with --skip %" PRIu64, name, rest, run.row_index);
}

static void print_if_any(FILE *out, const char *name, const char *words)
{
    if (counter(name) > 0) {
        fprintf(out, ", %" PRIu64 " %s", counter(name), words);
    }
}

static void print_totals(void)
{
    FILE *out = run.plan->prints_rows ? stderr : stdout;
    uint64_t refused_count = run.sent.refused_count;
    if (run.plan->is_dry_run) {
        fprintf(out, "%" PRIu64 " passed, %" PRIu64 " refused, none sent\n",
                counter("rows_filtered"), refused_count);
        return;
    }
    fprintf(out, "%" PRIu64 " loaded, %" PRIu64 " refused, %" PRIu64 " failed",
            counter("rows_loaded"), refused_count, counter("rows_failed"));
    print_if_any(out, "rows_in_doubt", "in doubt");
    print_if_any(out, "rows_filtered", "filtered");
    print_if_any(out, "rows_pending", "left in the spool");
    fputc('\n', out);
}

/* What became of rows that were sent matters more than why the reading ended. */
static exit_code judge(exit_code reading)
{
    uint64_t failed_count = counter("rows_failed");
    if (counter("rows_in_doubt") > 0) {
        return EXIT_IN_DOUBT;
    }
    if (failed_count > run.sent.rejected_count || (failed_count > 0 && has_too_many_bad_rows())) {
        return EXIT_FAILED;
    }
    if (signals_caught() > 0) {
        return EXIT_INTERRUPTED;
    }
    return reading == EXIT_OK && has_too_many_bad_rows() ? EXIT_BAD_INPUT : reading;
}

exit_code load_run(const load_plan *plan, srload_sink *sink)
{
    run.plan = plan;
    run.sent.sink = sink;
    run.sent.is_dry_run = plan->is_dry_run;
    run.sent.kept.prefix = plan->letters_prefix;
    exit_code reading =
        plan->rejects_path != NULL ? rejects_open(&run.refused, plan->rejects_path) : EXIT_OK;
    if (reading != EXIT_OK) {
        rejects_close(&run.refused);
        return reading;
    }
    signals_catch();
    delivery_start(&run.sent);
    reading = take_files();
    delivery_finish(&run.sent);

    rejects_close(&run.refused);
    if (counter("rows_dead_lettered") > 0) {
        say("undelivered rows in %s: %" PRIu64, plan->dead_letter_path,
            counter("rows_dead_lettered"));
    }
    exit_code code = judge(reading);
    if (reading != EXIT_OK && !plan->is_dry_run) {
        tell_how_to_resume();
    } else if (code != EXIT_OK && !plan->is_dry_run) {
        say("every row was read, so there is nothing to resume");
    }
    print_totals();
    return code;
}

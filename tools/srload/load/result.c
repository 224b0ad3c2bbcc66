#include "load/result.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "cli/dropped.h"
#include "cli/notes.h"
#include "cli/signals.h"
#include "load/kept.h"
#include "load/result_json.h"

static void print_if_any(FILE *out, uint64_t count, const char *words)
{
    if (count > 0) {
        fprintf(out, ", %" PRIu64 " %s", count, words);
    }
}

static void print_totals(const load_plan *plan, const monitor *watched)
{
    FILE *out = plan->prints_rows || plan->wants_json ? stderr : stdout;
    uint64_t refused_count = watched->refused_count;
    if (plan->is_dry_run) {
        fprintf(out, "%" PRIu64 " passed, %" PRIu64 " refused, none sent\n",
                monitor_counter(watched, "rows_filtered"), refused_count);
        return;
    }
    fprintf(out, "%" PRIu64 " loaded, %" PRIu64 " refused, %" PRIu64 " failed",
            monitor_counter(watched, "rows_loaded"), refused_count,
            monitor_counter(watched, "rows_failed"));
    print_if_any(out, monitor_counter(watched, "rows_in_doubt"), "in doubt");
    print_if_any(out, monitor_counter(watched, "rows_filtered"), "filtered");
    print_if_any(out, monitor_counter(watched, "rows_pending"), "left in the spool");
    fputc('\n', out);
}

/* The outcome of the rows that were sent matters more than why reading ended. */
static exit_code choose_exit_code(const monitor *watched, exit_code reading)
{
    uint64_t failed_count = monitor_counter(watched, "rows_failed");
    bool has_too_many = monitor_has_too_many_bad_rows(watched);
    if (signals_last() == SIGPIPE) {
        return EXIT_INTERRUPTED;
    }
    if (watched->journal != NULL && watched->journal->has_failed) {
        return EXIT_FILE;
    }
    if (monitor_counter(watched, "rows_in_doubt") > 0) {
        return EXIT_IN_DOUBT;
    }
    if (failed_count > watched->rejected_count || (failed_count > 0 && has_too_many)) {
        return EXIT_FAILED;
    }
    if (signals_caught() > 0) {
        return EXIT_INTERRUPTED;
    }
    return reading == EXIT_OK && has_too_many ? EXIT_BAD_INPUT : reading;
}

void result_summarize(monitor *watched)
{
    if (signals_last() != SIGPIPE) {
        dropped_print();
        summary_print(&watched->summary);
    }
    undelivered_close(&watched->undelivered);
    kept_announce(KEPT_DEAD_LETTERS, watched->plan->dead_letter_path,
                  monitor_counter(watched, "rows_dead_lettered"));
}

exit_code result_report(const load_plan *plan, const monitor *watched, exit_code reading,
                        const position *stop)
{
    exit_code code = choose_exit_code(watched, reading);
    if (plan->wants_json) {
        result_json_record(plan, watched, reading != EXIT_OK ? stop : NULL);
    }
    if (signals_last() == SIGPIPE) {
        return code;
    }
    print_omitted_notes();
    if (code != EXIT_OK && !plan->is_dry_run) {
        bool is_all_loaded =
            monitor_counter(watched, "rows_loaded") == monitor_counter(watched, "rows_appended") &&
            watched->refused_count <= (plan->max_bad_rows == 0);
        position_print_resume_hint(stop, plan, is_all_loaded);
    }
    print_totals(plan, watched);
    return code;
}

#include "load/result.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/message.h"
#include "cli/signals.h"

static void print_if_any(FILE *out, uint64_t count, const char *words)
{
    if (count > 0) {
        fprintf(out, ", %" PRIu64 " %s", count, words);
    }
}

static void print_totals(const load_plan *plan, const monitor *watched)
{
    FILE *out = plan->prints_rows ? stderr : stdout;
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
static exit_code choose_exit_code(const load_plan *plan, const monitor *watched, exit_code reading)
{
    uint64_t failed_count = monitor_counter(watched, "rows_failed");
    bool has_too_many = watched->refused_count + watched->rejected_count > plan->max_bad_rows;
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

exit_code result_report(const load_plan *plan, const monitor *watched, exit_code reading,
                        const position *stop)
{
    uint64_t dead_letter_count = monitor_counter(watched, "rows_dead_lettered");
    if (dead_letter_count > 0) {
        print_message("undelivered rows in %s: %" PRIu64, plan->dead_letter_path,
                      dead_letter_count);
    }
    exit_code code = choose_exit_code(plan, watched, reading);
    if (reading != EXIT_OK && !plan->is_dry_run) {
        bool is_all_loaded =
            monitor_counter(watched, "rows_loaded") == monitor_counter(watched, "rows_appended") &&
            watched->refused_count <= (plan->max_bad_rows == 0);
        position_print_resume_hint(stop, plan, is_all_loaded);
    } else if (code != EXIT_OK && !plan->is_dry_run) {
        print_message("every row was read, so there is nothing to resume");
    }
    print_totals(plan, watched);
    return code;
}

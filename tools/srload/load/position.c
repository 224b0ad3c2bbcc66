#include "load/position.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/message.h"

static void print_command_hint(const position *at, const char *opening)
{
    char limit[96] = "";
    if (at->excess_bad_count > 0) {
        sprintf(limit, ", with --rejects FILE or a --max-bad-rows of at least %" PRIu64,
                at->excess_bad_count);
    }
    if (at->has_state) {
        print_message("%srun the same command again%s%s", opening, limit,
                      at->has_failed_letters ? " (it takes the rows that were not at fault back "
                                               "from the dead letters, so do not load those too)"
                                             : "");
    }
}

void position_print_resume_hint(const position *at, const load_plan *plan, bool is_all_loaded)
{
    if (at->file_index == plan->sources.count && !at->has_state) {
        print_message("every row was read, so there is nothing to resume");
    }
    if (at->file_index == plan->sources.count ||
        (at->file_index == 0 && at->row_index == plan->skip_count)) {
        print_command_hint(at, "to resume, ");
        return;
    }
    const char *name = plan->sources.items[at->file_index].name;
    char line[32] = "", rest[64] = "";
    if (at->line > 0) {
        sprintf(line, ":%" PRIu64, at->line);
    } else if (at->row_index > 0) { /* The name alone would say that none of it is loaded. */
        sprintf(line, ", row %" PRIu64, at->row_index + 1);
    }
    if (at->forbids_skip) {
        print_message("stopped at %s%s", name, line);
        print_command_hint(at, "to resume, ");
        return;
    }
    size_t later_count = plan->sources.count - at->file_index - 1;
    if (later_count > 0) {
        sprintf(rest, " and the files after it (%zu)", later_count);
    }
    print_message("stopped at %s%s: each row before that is loaded%s, and no later one", name, line,
                  is_all_loaded ? "" : " or accounted for above");
    print_message("to resume, load %s%s with --skip %" PRIu64, name, rest, at->row_index);
    print_command_hint(at, "or ");
}

#include "load/position.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/message.h"

void position_print_resume_hint(const position *at, const load_plan *plan, bool is_all_loaded)
{
    if (at->file_index == 0 && at->row_index == plan->skip_count) {
        return;
    }
    const char *name = plan->sources.items[at->file_index].name;
    char line[32] = "", rest[64] = "";
    if (at->line > 0) {
        sprintf(line, ":%" PRIu64, at->line);
    }
    size_t later_count = plan->sources.count - at->file_index - 1;
    if (later_count > 0) {
        sprintf(rest, " and the files after it (%zu)", later_count);
    }
    print_message("stopped at %s%s: each row before that is loaded%s, and no later one", name, line,
                  is_all_loaded ? "" : " or accounted for above");
    print_message("to resume, load %s%s with --skip %" PRIu64, name, rest, at->row_index);
}

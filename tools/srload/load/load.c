/* Defines `srload load`: reads its flags into a plan, checks the files, and opens the sink. */
#include "load/run.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/message.h"
#include "load/new_table.h"
#include "load/result_json.h"
#include "load/resume.h"
#include "load/spare_names.h"
#include "load/undelivered.h"
#include "readers/detect.h"
#include "readers/flags.h"
#include "schema/flags.h"

enum {
    SHOWN_BAD_ROWS = 10
};

static const flag flags[] = {
    {"dry-run", NULL, "Check every row against the table, and send none.", .option = "dry_run",
     .letter = 'n'},
    {"create-table", NULL,
     .help = "If the table is missing, first read the files and create the one that srload schema "
             "prints for them."},
    PRIMARY_KEY_FLAG,
    PARTITION_BY_FLAG,
    REPLICAS_FLAG,
    {"mysql-port", "PORT", "Where the FE takes the CREATE TABLE. The default is 9030.",
     .option = "mysql_port"},
    {"rejects", "FILE",
     .help = "Go on past bad rows, and write those that are refused to FILE in their own format. "
             "FILE must be new or empty, unless the run goes on from one that wrote it."},
    {"max-bad-rows", "N",
     .help = "Go on past N bad rows. The default is 0, and no limit with --rejects."},
    {"dead-letters", "FILE",
     "Add the rows that the server does not load to FILE. Otherwise they go to a new file, which "
     "a message names.",
     .option = "dead_letter_path"},
    {"state", "FILE",
     .help = "Keep the run's state in FILE, and remember there the files that are loaded, so that "
             "later runs load only new ones."},
    {"restart", NULL,
     .help = "Forget an unfinished run, and load its files from their first rows."},
    {"skip", "N",
     .help =
         "Pass over the first N rows of the first file, whatever an unfinished run has loaded."},
    {"show-bad-rows", "N",
     .help =
         "Print N bad rows as they come, or all. The default is 10. A summary counts them all."},
    {"progress", "SECONDS",
     .help = "Show progress this often, or never for 0. The default is 30 in a log, and all the "
             "time on a terminal."},
    {"json", NULL, .help = "Print the result as one line of JSON, also after a failure."},
    {"load-in-doubt", NULL,
     .help = "Also load the rows that are in doubt, as dead letters or after an unfinished run. "
             "That may double them."},
    {"skip-in-doubt", NULL,
     .help = "Go on without the rows that an unfinished run has left in doubt."},
    {0},
};

/* The state outlives the run, since it must not go before the result is out. */
static resume *resuming;

static bool is_standard_output(const char *path)
{
    struct stat named;
    struct stat output;
    return path == NULL || (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
                            named.st_dev == output.st_dev && named.st_ino == output.st_ino);
}

static bool prints_rows(const settings *options)
{
    return settings_is_for(options, "console") && is_standard_output(settings_get(options, "path"));
}

static bool writes_to_pipe(const settings *options)
{
    const char *path = settings_get(options, "path");
    struct stat output;
    return settings_is_for(options, "console") &&
           (path != NULL ? stat(path, &output) : fstat(STDOUT_FILENO, &output)) == 0 &&
           (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
}

static exit_code read_reporting(const invocation *call, load_plan *plan)
{
    plan->prints_rows = prints_rows(&call->settings);
    plan->writes_to_pipe = writes_to_pipe(&call->settings);
    plan->wants_json = flag_value(call, "json") != NULL;

    const char *interval = flag_value(call, "progress");
    char *end = NULL;
    plan->progress_interval = interval != NULL ? strtod(interval, &end) : -1;
    if (interval != NULL && (end == interval || *end != '\0' || !(plan->progress_interval >= 0))) {
        return fail(EXIT_USAGE, "--progress takes a number of seconds, not \"%s\"", interval);
    }
    const char *shown = flag_value(call, "show-bad-rows");
    bool shows_all = shown != NULL && strcmp(shown, "all") == 0;
    plan->shown_bad_rows = shows_all ? UINT64_MAX : SHOWN_BAD_ROWS;
    return shows_all ? EXIT_OK : flag_number(call, "show-bad-rows", &plan->shown_bad_rows);
}

static exit_code read_resuming(const invocation *call, load_plan *plan)
{
    plan->state_path = flag_value(call, "state");
    plan->restarts = flag_value(call, "restart") != NULL;
    plan->has_skip = flag_value(call, "skip") != NULL;
    plan->skips_in_doubt = flag_value(call, "skip-in-doubt") != NULL;
    if (plan->skips_in_doubt && flag_value(call, "load-in-doubt") != NULL) {
        return fail(EXIT_USAGE, "--skip-in-doubt and --load-in-doubt rule each other out");
    }
    return flag_number(call, "skip", &plan->skip_count);
}

static exit_code read_plan(const invocation *call, load_plan *plan)
{
    plan->rejects_path = flag_value(call, "rejects");
    plan->dead_letter_path = settings_get(&call->settings, "dead_letter_path");
    plan->dead_letter_prefix = plan->rejects_path != NULL ? plan->rejects_path : "srload";
    plan->is_dry_run = settings_is_true(&call->settings, "dry_run");
    TRY(read_reporting(call, plan));
    plan->max_bad_rows = plan->rejects_path != NULL ? UINT64_MAX : 0;
    TRY(flag_number(call, "max-bad-rows", &plan->max_bad_rows));
    TRY(read_resuming(call, plan));
    if (settings_is_true(&call->settings, "transactional")) {
        return fail(EXIT_USAGE, "srload load makes no checkpoints, so it cannot use transactional");
    }
    return reading_rules_read(call, &plan->rules);
}

static bool is_regular_file_at(const struct stat *file, const char *path)
{
    return path != NULL && S_ISREG(file->st_mode) && is_same_file(path, file);
}

/* Checks every input before the first row is sent, so that a wrong name loads nothing. */
static exit_code list_sources(const invocation *call, load_plan *plan)
{
    const char *outputs[] = {
        plan->rejects_path,
        plan->state_path,
        plan->is_dry_run ? NULL : plan->dead_letter_path,
        settings_get(&call->settings, "spool_dir"),
        settings_is_for(&call->settings, "console") ? settings_get(&call->settings, "path") : NULL,
    };
    TRY(source_list_make(&plan->sources, call->operands, call->operand_count, outputs,
                         COUNT(outputs)));
    return check_kinds(&plan->sources, &plan->rules);
}

static exit_code check_outputs(const load_plan *plan)
{
    struct stat file;
    if (plan->state_path != NULL && stat(plan->state_path, &file) == 0 &&
        (is_regular_file_at(&file, plan->rejects_path) ||
         is_regular_file_at(&file, plan->dead_letter_path))) {
        return fail(EXIT_USAGE, "--state needs a file of its own");
    }
    return plan->dead_letter_path != NULL && stat(plan->dead_letter_path, &file) == 0 &&
                   is_regular_file_at(&file, plan->rejects_path)
               ? fail(EXIT_USAGE, "--rejects and --dead-letters need a file each")
               : EXIT_OK;
}

static exit_code load(const load_plan *plan, settings *options)
{
    settings_default(options, "max_retries", "10");
    settings_default(options, "on_failure", "stop");
    settings_default(options, "append_timeout_ms", "-1");
    if (plan->is_dry_run) {
        settings_set(options, "spool_dir", "");
        settings_set(options, "dead_letter_path", "");
    }
    srload_sink *sink;
    TRY(settings_open_sink(options, &sink));
    exit_code code = plan->is_dry_run ? EXIT_OK : check_outputs(plan);
    code = code == EXIT_OK ? load_run(plan, sink, resuming) : code;
    srload_sink_free(sink);
    return code;
}

/*
 * Gives a sink with a spool a dead-letter file. A row leaves the spool when it is polled, so only
 * the sink can move it to a file without a moment in which a crash would lose it.
 */
static char *make_dead_letter_file(load_plan *plan, settings *options)
{
    bool is_needed = settings_get(options, "spool_dir") != NULL && !plan->is_dry_run &&
                     plan->dead_letter_path == NULL;
    char *path = is_needed ? undelivered_make_file(plan->dead_letter_prefix) : NULL;
    if (path != NULL) {
        plan->dead_letter_path = path;
        settings_set(options, "dead_letter_path", path);
    }
    return path;
}

static exit_code run(invocation *call)
{
    load_plan plan = {0};
    exit_code code = read_plan(call, &plan);
    code = code == EXIT_OK ? list_sources(call, &plan) : code;
    code = code == EXIT_OK ? prepare_table(call, &plan) : code;
    code = code == EXIT_OK ? spare_names_drop(&call->settings, &plan.rules) : code;
    char *own_file = code == EXIT_OK ? make_dead_letter_file(&plan, &call->settings) : NULL;
    code = code == EXIT_OK ? resume_open(call, &plan, &resuming) : code;
    code = code == EXIT_OK ? load(&plan, &call->settings) : code;
    undelivered_drop_if_empty(own_file);
    source_list_free(&plan.sources);
    reading_rules_clear(&plan.rules);
    return code;
}

static void finish(const invocation *call, exit_code code)
{
    if (flag_value(call, "json") != NULL) {
        result_json_print(prints_rows(&call->settings) ? stderr : stdout, code);
    }
    resume_close(resuming);
}

const command load_command = {
    .name = "load",
    .operands = "[FILE...]",
    .summary = "Load files of CSV, TSV, JSON, Parquet or dead letters.",
    .description =
        "Loads CSV, TSV, JSON Lines, JSON arrays, Parquet and dead-letter files, plain or as gzip, "
        "zstd, "
        "bzip2, xz or zip. A folder stands for the files in it, in name order. Without a "
        "FILE, or for -, it reads standard input. It ends with the number of rows loaded, refused "
        "and failed.\n"
        "A bad row is reported as FILE:LINE, with its column and the reason, and stops the run "
        "unless such rows are allowed. After a stop or Ctrl-C, the rows that were read are still "
        "sent.\n"
        "After a stop, a crash or a kill, the same command goes on where the last run stopped, and "
        "stores each row once. For that it keeps a state under $XDG_STATE_HOME or ~/.local/state, "
        "until a run finishes. Standard input and pipes have no state.",
    .flags = flags,
    .reading_flags = reading_flags,
    .run = run,
    .finish = finish,
};

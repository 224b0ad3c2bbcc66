/*
 * Implements `srload check`. Opening a sink reads the table and then probes a load's path. The
 * command first tries the reading alone, so it knows which half failed, and the error's cause tells
 * the step within that half.
 */
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/text.h"

typedef enum step {
    STEP_FE,
    STEP_LOGIN,
    STEP_TABLE,
    STEP_PRIVILEGES,
    STEP_REDIRECT,
    STEP_BE,
    STEP_COUNT
} step;

static const char *const step_names[] = {"FE", "login", "table", "privileges", "redirect", "BE"};

typedef struct diagnosis {
    const char *cause; /* NULL matches any cause, and ends a list. */
    step failed;
    /* Nothing is known about the steps from this one up to the failed one. */
    step first_unknown;
    const char *advice;
} diagnosis;

static const diagnosis reading_diagnoses[] = {
    {"unknown_table", STEP_TABLE, STEP_TABLE, "Correct --database or --table. Their case matters."},
    {"access_denied", STEP_LOGIN, STEP_LOGIN,
     "Correct --user, or the password in $SRLOAD_PASSWORD or --password-file."},
    {"tls", STEP_FE, STEP_FE,
     "Correct the scheme in --url, or name the right certificates with -o tls_ca_file=FILE."},
    {NULL, STEP_FE, STEP_FE,
     "Give --url the HTTP address of a running FE: its port is usually 8030, not MySQL's 9030."},
};

static const diagnosis probe_diagnoses[] = {
    {"access_denied", STEP_PRIVILEGES, STEP_PRIVILEGES, "Grant the account INSERT on the table."},
    {"redirect_refused", STEP_REDIRECT, STEP_REDIRECT,
     "Allow that address, or map it to another with -o redirect_map=FROM=TO."},
    {"unreachable", STEP_BE, STEP_BE,
     "Start that BE, open its port to this machine, or use -o redirect_map=FROM=TO."},
    {"tls", STEP_BE, STEP_BE, "Correct the scheme in redirect_map, or tls_ca_file."},
    {"unavailable", STEP_BE, STEP_PRIVILEGES,
     "Start a BE; SHOW BACKENDS lists them. If one is alive, look at the FE and at any proxy in "
     "front of it."},
    {NULL, STEP_REDIRECT, STEP_PRIVILEGES,
     "The FE must answer a load with a redirect to a BE. Look at any proxy in front of it."},
};

static const diagnosis lacks_select = {
    NULL, STEP_PRIVILEGES, STEP_PRIVILEGES,
    "Grant the account SELECT on the table, or send unchecked rows with -o allow_unchecked=true "
    "and -o schema=..."};

static const diagnosis *diagnose(const diagnosis *list, const srload_error *error)
{
    while (list->cause != NULL && strcmp(list->cause, srload_error_cause(error)) != 0) {
        list++;
    }
    return list;
}

static bool is_path_error(srload_status status, const srload_error *error)
{
    return status == SRLOAD_ERR_CONNECT || status == SRLOAD_ERR_AUTH ||
           (status != SRLOAD_OK && strcmp(srload_error_cause(error), "unknown_table") == 0);
}

/*
 * Tells a missing privilege from a refused login, which only the message's hint does. Both have the
 * cause access_denied, and no further request separates them, since an FE checks the privilege
 * before it looks for the table.
 */
static bool lacks_privilege(srload_status status, const srload_error *error)
{
    return status == SRLOAD_ERR_AUTH &&
           strstr(srload_error_message(error), "check user and password") == NULL;
}

/*
 * Opens a sink for a column that no table has. Without allow_unchecked, that stops once the table
 * is read. With it, an account that may not read the table goes on to the probe.
 */
static srload_status try_open(srload_config *trial, bool allows_unchecked, srload_error **error)
{
    srload_sink *sink = NULL;
    srload_status status = srload_config_set(trial, "columns", "srload_no_such_column", error);
    if (status == SRLOAD_OK) {
        status =
            srload_config_set(trial, "allow_unchecked", allows_unchecked ? "true" : "false", error);
    }
    if (status == SRLOAD_OK) {
        status = srload_sink_open(trial, &sink, error);
    }
    srload_sink_free(sink);
    return status;
}

/* Prints the steps before `end`. The ones from `first_unknown` on were not seen to pass. */
static void print_steps(step end, step first_unknown, bool is_table_read)
{
    for (step each = 0; each < end; each++) {
        bool is_known = each < first_unknown && (each != STEP_TABLE || is_table_read);
        printf("%-11s %s\n", step_names[each], is_known ? "ok" : "not known");
    }
}

static exit_code report_failure(const diagnosis *found, bool is_table_read, srload_status status,
                                srload_error *error)
{
    print_steps(found->failed, found->first_unknown, is_table_read);
    printf("%-11s FAILED\n", step_names[found->failed]);
    fflush(stdout);
    exit_code code = report_status(status, &error);
    printf("%s\n", found->advice);
    return code;
}

static void print_warnings(srload_sink *sink)
{
    srload_event *event;
    while (srload_sink_poll(sink, 0, &event, NULL) == SRLOAD_OK && event != NULL) {
        print_message("warning: %s", srload_event_message(event));
        srload_event_free(event);
    }
}

/* `trial` starts as a copy of `config`, and is changed. */
static exit_code check_steps(const srload_config *config, srload_config *trial)
{
    srload_error *error = NULL;
    srload_status status = try_open(trial, false, &error);
    bool is_table_read = !is_path_error(status, error);
    if (!is_table_read && !lacks_privilege(status, error)) {
        return report_failure(diagnose(reading_diagnoses, error), false, status, error);
    }
    srload_error_free(error);

    error = NULL;
    srload_sink *sink;
    status = srload_sink_open(config, &sink, &error);
    if (status == SRLOAD_OK) {
        print_warnings(sink);
        print_steps(STEP_COUNT, STEP_COUNT, is_table_read);
        srload_sink_free(sink);
        return EXIT_OK;
    }
    if (!is_path_error(status, error)) {
        return report_status(status, &error);
    }
    bool lacks_only_select = status == SRLOAD_ERR_AUTH && !is_table_read &&
                             try_open(trial, true, NULL) != SRLOAD_ERR_AUTH;
    return report_failure(lacks_only_select ? &lacks_select : diagnose(probe_diagnoses, error),
                          is_table_read, status, error);
}

static exit_code check_starrocks(const settings *options)
{
    srload_config *config, *trial;
    TRY(settings_to_config(options, &config));
    exit_code code = settings_to_config(options, &trial);
    if (code == EXIT_OK) {
        code = check_steps(config, trial);
    }
    srload_config_free(trial);
    srload_config_free(config);
    return code;
}

/*
 * With `schema` a sink opens without the network and would test nothing. So this keeps only the
 * schema's column names, which allow_unchecked needs.
 */
static exit_code replace_schema_by_columns(settings *options)
{
    srload_sink *sink;
    TRY(settings_open_sink(options, &sink));
    char *names = NULL;
    size_t size;
    FILE *list = check_alloc(open_memstream(&names, &size));
    for (size_t i = 0; i < srload_sink_column_count(sink); i++) {
        fprintf(list, "%s`%s`", i > 0 ? "," : "", srload_sink_column_name(sink, i));
    }
    fclose(list);
    settings_default(options, "columns", check_alloc(names));
    settings_set(options, "schema", "");
    if (settings_get(options, "transactional") == NULL) {
        settings_set(options, "dry_run", "true"); /* Some stores take no rows without `schema`. */
    }
    free(names);
    srload_sink_free(sink);
    return EXIT_OK;
}

static exit_code run(invocation *call)
{
    /* A spool would load the rows that wait in it, and a dead-letter file would be created. */
    settings_set(&call->settings, "spool_dir", "");
    settings_set(&call->settings, "dead_letter_path", "");
    if (settings_get(&call->settings, "schema") != NULL) {
        TRY(replace_schema_by_columns(&call->settings));
    }
    if (settings_is_for(&call->settings, "starrocks")) {
        return check_starrocks(&call->settings);
    }
    srload_sink *sink;
    TRY(settings_open_sink(&call->settings, &sink));
    print_warnings(sink);
    printf("ok, %s\n", srload_sink_guarantee(sink));
    srload_sink_free(sink);
    return EXIT_OK;
}

const command check_command = {
    .name = "check",
    .summary = "Try the path to a table, and say what to change.",
    .description =
        "Walks the path that a load takes: FE, login, table, privileges, redirect and BE. "
        "At the first step that fails, it says what to change. It loads no row, and "
        "begins no transaction.",
    .run = run,
};

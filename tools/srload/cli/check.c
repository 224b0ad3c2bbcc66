/*
 * Implements `srload check`. Opening a sink tries each step of a load's path, and its error tells
 * which step failed.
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
    const char *cause; /* NULL matches any cause. */
    /* The message must hold this. The command's tests tie each phrase to its step. */
    const char *phrase;
    step failed;
    /* Nothing is known about the steps from this one up to the failed one. */
    step first_unknown;
    const char *advice;
} diagnosis;

#define OF_SCHEMA "cannot read the schema"

static const diagnosis diagnoses[] = {
    {"unknown_table", "", STEP_TABLE, STEP_TABLE,
     "Correct --database or --table. Their case matters."},
    {"access_denied", "SELECT privilege", STEP_PRIVILEGES, STEP_TABLE,
     "Grant the account SELECT on the table, or send unchecked rows with -o allow_unchecked=true "
     "and -o schema=..."},
    {"access_denied", "grant the account the INSERT", STEP_PRIVILEGES, STEP_PRIVILEGES,
     "Grant the account INSERT on the table."},
    {"access_denied", "grant the account", STEP_PRIVILEGES, STEP_TABLE,
     "Grant the account INSERT on the table."},
    {"access_denied", "", STEP_LOGIN, STEP_LOGIN,
     "Correct --user, or the password in $SRLOAD_PASSWORD or --password-file."},
    {"tls", OF_SCHEMA, STEP_FE, STEP_FE,
     "Correct the scheme in --url, or name the right certificates with -o tls_ca_file=FILE."},
    {NULL, OF_SCHEMA, STEP_FE, STEP_FE,
     "Give --url the HTTP address of a running FE: its port is usually 8030, not MySQL's 9030."},
    {"redirect_refused", "", STEP_REDIRECT, STEP_REDIRECT,
     "Allow that address, or map it to another with -o redirect_map=FROM=TO."},
    {NULL, " redirects to ", STEP_BE, STEP_BE,
     "Start that BE, open its port to this machine, or use -o redirect_map=FROM=TO."},
    {"tls", "", STEP_BE, STEP_BE, "Correct the scheme in redirect_map, or tls_ca_file."},
    {"unavailable", "alive", STEP_BE, STEP_REDIRECT, "Start a BE; SHOW BACKENDS lists them."},
    {NULL, "", STEP_REDIRECT, STEP_PRIVILEGES,
     "The FE must answer a load with a redirect to a BE. Look at any proxy in front of it."},
};

static const diagnosis *diagnose(const srload_error *error)
{
    const diagnosis *each = diagnoses;
    while ((each->cause != NULL && strcmp(each->cause, srload_error_cause(error)) != 0) ||
           strstr(srload_error_message(error), each->phrase) == NULL) {
        each++;
    }
    return each;
}

static void print_step(step which, const char *result)
{
    printf("%-11s %s\n", step_names[which], result);
}

static exit_code report_failure(srload_status status, srload_error *error)
{
    bool is_path_error = status == SRLOAD_ERR_CONNECT || status == SRLOAD_ERR_AUTH ||
                         strcmp(srload_error_cause(error), "unknown_table") == 0;
    if (!is_path_error) {
        return report_status(status, &error);
    }
    const diagnosis *found = diagnose(error);
    for (step each = 0; each < found->failed; each++) {
        print_step(each, each < found->first_unknown ? "ok" : "not known");
    }
    print_step(found->failed, "FAILED");
    fflush(stdout);
    exit_code code = report_status(status, &error);
    printf("%s\n", found->advice);
    return code;
}

static void report_success(srload_sink *sink, bool has_steps)
{
    bool is_table_unread = false;
    srload_event *event;
    while (srload_sink_poll(sink, 0, &event, NULL) == SRLOAD_OK && event != NULL) {
        print_message("warning: %s", srload_event_message(event));
        is_table_unread |= strstr(srload_event_message(event), "may not read the schema") != NULL;
        srload_event_free(event);
    }
    if (!has_steps) {
        printf("ok, %s\n", srload_sink_guarantee(sink));
        return;
    }
    for (step each = 0; each < STEP_COUNT; each++) {
        print_step(each, each == STEP_TABLE && is_table_unread ? "not known" : "ok");
    }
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
    srload_config *config;
    TRY(settings_to_config(&call->settings, &config));
    srload_sink *sink;
    srload_error *error = NULL;
    srload_status status = srload_sink_open(config, &sink, &error);
    srload_config_free(config);
    bool has_steps = settings_is_for(&call->settings, "starrocks");
    if (status != SRLOAD_OK) {
        return has_steps ? report_failure(status, error) : report_status(status, &error);
    }
    report_success(sink, has_steps);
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

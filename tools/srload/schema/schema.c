/* Defines `srload schema`, which prints what srload_sink_table_sql() writes for some files. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/message.h"
#include "readers/flags.h"
#include "schema/flags.h"
#include "schema/infer.h"

static const flag flags[] = {
    PRIMARY_KEY_FLAG,
    PARTITION_BY_FLAG,
    REPLICAS_FLAG,
    {"max-bad-rows", "N", .help = "Pass over N rows that no table could take. The default is 0."},
    {0},
};

/* Names the table after its first file or folder, so that exports/orders.csv.gz gives orders. */
static void name_table(invocation *call)
{
    const char *path = call->operand_count > 0 ? call->operands[0] : "";
    const char *end = path + strlen(path);
    while (end > path && end[-1] == '/') {
        end--;
    }
    const char *start = end;
    while (start > path && start[-1] != '/') {
        start--;
    }
    char *name = check_alloc(strndup(start, strcspn(start, "./`")));
    settings_default(&call->settings, "table",
                     name[0] != '\0' && strcmp(name, "-") != 0 ? name : "new_table");
    free(name);
}

static exit_code print_statement(const inference_plan *plan, const settings *options)
{
    srload_sink *sink;
    exit_code code = infer_table(plan, options, &sink);
    if (code == EXIT_OK) {
        char *statement;
        srload_error *error = NULL;
        code = report_status(srload_sink_table_sql(sink, &statement, &error), &error);
        if (code == EXIT_OK) {
            printf("%s;\n", statement);
        }
        srload_text_free(statement);
    }
    srload_sink_free(sink);
    return code;
}

static exit_code run(invocation *call)
{
    source_list sources = {0};
    reading_rules rules = {0};
    inference_plan plan = {&sources, &rules, 0};
    name_table(call);
    exit_code code = flag_number(call, "max-bad-rows", &plan.max_bad_rows);
    code = code == EXIT_OK ? reading_rules_read(call, &rules) : code;
    if (code == EXIT_OK) {
        code = source_list_make(&sources, call->operands, call->operand_count, NULL, 0);
    }
    code = code == EXIT_OK ? print_statement(&plan, &call->settings) : code;
    source_list_free(&sources);
    reading_rules_clear(&rules);
    return code;
}

const command schema_command = {
    .name = "schema",
    .operands = "[FILE...]",
    .summary = "Print a CREATE TABLE that holds the values of some files.",
    .description =
        "Reads every row of the files and folders, as load would with the same flags, and prints a "
        "StarRocks table that holds each value exactly, with room to grow. Codes with leading "
        "zeros "
        "stay text, and money is DECIMAL. It needs no server.\n"
        "The table is named by --table, or else after the first FILE. load --create-table runs the "
        "same statement.",
    .flags = flags,
    .reading_flags = reading_flags,
    .run = run,
};

#include "load/new_table.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/notes.h"
#include "readers/detect.h"
#include "schema/infer.h"

/* Unlike tmpfile(), this honours TMPDIR, since /tmp may be too small for the copy. */
static FILE *open_nameless_file(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/srload-XXXXXX",
             folder != NULL && folder[0] != '\0' ? folder : "/tmp");
    int file = mkostemp(path, O_CLOEXEC);
    return file >= 0 && unlink(path) == 0 ? fdopen(file, "w") : NULL;
}

/* Puts a copy of standard input in its place. The copy has no name, so a kill leaves nothing. */
static exit_code copy_standard_input(void)
{
    FILE *copy = open_nameless_file();
    char block[1 << 16];
    ssize_t size = -1;
    while (copy != NULL && (size = read(STDIN_FILENO, block, sizeof block)) > 0 &&
           fwrite(block, (size_t)size, 1, copy) == 1) {
    }
    exit_code code =
        size == 0 && fflush(copy) == 0 && dup2(fileno(copy), STDIN_FILENO) >= 0 &&
                lseek(STDIN_FILENO, 0, SEEK_SET) == 0
            ? EXIT_OK
            : fail(EXIT_FILE, "cannot copy standard input, to read it twice: %s", strerror(errno));
    if (copy != NULL) {
        fclose(copy);
    }
    return code;
}

/* Reads the files into a sink that infers their table, and leaves them ready to be read again. */
static exit_code infer_before_load(const load_plan *plan, const settings *options,
                                   srload_sink **out)
{
    off_t start = -1;
    for (size_t i = 0; i < plan->sources.count; i++) {
        const source *file = &plan->sources.items[i];
        if (source_is_standard_input(file)) {
            TRY(S_ISREG(file->status.st_mode) ? EXIT_OK : copy_standard_input());
            start = lseek(STDIN_FILENO, 0, SEEK_CUR);
        } else if (!source_is_regular(file)) {
            return fail(EXIT_USAGE,
                        "%s cannot be read twice, as finding its columns needs; save it as a file, "
                        "or give it as standard input",
                        file->name);
        }
    }
    /* A dry run goes on past bad rows. They and the notes come when the files are read again. */
    inference_plan inference = {&plan->sources, &plan->rules,
                                plan->is_dry_run ? UINT64_MAX : plan->max_bad_rows};
    mute_notes(true);
    exit_code code = infer_table(&inference, options, out);
    mute_notes(false);
    TRY(code);
    return start < 0 || lseek(STDIN_FILENO, start, SEEK_SET) == start
               ? EXIT_OK
               : fail(EXIT_FILE, "cannot read standard input again: %s", strerror(errno));
}

static void declare_columns(const srload_sink *sink, settings *options)
{
    char *text;
    size_t size;
    FILE *out = check_alloc(open_memstream(&text, &size));
    for (size_t i = 0; i < srload_sink_column_count(sink); i++) {
        fprintf(out, "%s`%s` %s", i > 0 ? ", " : "", srload_sink_column_name(sink, i),
                srload_sink_column_type(sink, i));
    }
    fclose(out);
    settings_set(options, "schema", check_alloc(text));
    free(text);
}

/* Asks by a sink that can change nothing, since it sends no row and adopts no spool. */
static exit_code find_table(const settings *options, bool *exists)
{
    settings asking = settings_copy(options);
    settings_set(&asking, "dry_run", "true");
    settings_set(&asking, "spool_dir", "");
    settings_set(&asking, "dead_letter_path", "");
    srload_config *config;
    exit_code code = settings_to_config(&asking, &config);
    settings_clear(&asking);
    TRY(code);

    srload_sink *sink;
    srload_error *error = NULL;
    srload_status status = srload_sink_open(config, &sink, &error);
    srload_sink_free(sink);
    srload_config_free(config);
    *exists = status == SRLOAD_OK;
    if (!*exists && strcmp(srload_error_cause(error), "unknown_table") == 0) {
        srload_error_free(error);
        return EXIT_OK;
    }
    return report_status(status, &error);
}

static void print_lines(char *text)
{
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        print_message("  %s", line);
    }
}

static exit_code create_from(srload_sink *sink, const load_plan *plan, settings *options)
{
    char *statement;
    srload_error *error = NULL;
    TRY(report_status(srload_sink_table_sql(sink, &statement, &error), &error));
    print_message(plan->is_dry_run ? "a real run would create the table:" : "creating the table:");
    print_lines(statement);
    srload_text_free(statement);
    if (plan->is_dry_run) {
        declare_columns(sink, options);
    }
    return report_status(srload_sink_close(sink, -1, &error), &error);
}

static exit_code create_if_missing(const load_plan *plan, settings *options)
{
    if (!settings_is_for(options, "starrocks") || settings_get(options, "schema") != NULL) {
        return fail(EXIT_USAGE, "--create-table is for StarRocks, and without the option schema");
    }
    bool exists;
    TRY(find_table(options, &exists));
    if (exists) {
        return EXIT_OK;
    }
    print_message("the table is missing, so the files are first read for its columns");
    settings creating = settings_copy(options);
    settings_set(&creating, "create_table", "true");
    srload_sink *sink = NULL;
    exit_code code = infer_before_load(plan, &creating, &sink);
    code = code == EXIT_OK ? create_from(sink, plan, options) : code;
    srload_sink_free(sink);
    settings_clear(&creating);
    return code;
}

/* The console passes JSON on as it is. A pipe may never end, so it counts as JSON unless told. */
static bool needs_columns(const load_plan *plan)
{
    file_format format = plan->rules.format;
    for (size_t i = 0; i < plan->sources.count; i++) {
        const source *file = &plan->sources.items[i];
        if (source_is_regular(file) ? !source_is_json(file, &plan->rules)
                                    : format == FORMAT_CSV || format == FORMAT_PARQUET) {
            return true;
        }
    }
    return false;
}

static exit_code find_console_columns(const load_plan *plan, settings *options)
{
    /* The console keeps instants, so they need no zone of the user's. */
    settings finding = settings_copy(options);
    settings_default(&finding, "timezone", "UTC");
    load_plan lenient = *plan;
    lenient.max_bad_rows = UINT64_MAX;
    srload_sink *sink = NULL;
    srload_error *error = NULL;
    exit_code code = infer_before_load(&lenient, &finding, &sink);
    code = code == EXIT_OK ? report_status(srload_sink_close(sink, -1, &error), &error) : code;
    if (code == EXIT_OK) {
        declare_columns(sink, options);
    }
    srload_sink_free(sink);
    settings_clear(&finding);
    return code;
}

exit_code prepare_table(invocation *call, const load_plan *plan)
{
    settings *options = &call->settings;
    if (flag_value(call, "create-table") != NULL) {
        return create_if_missing(plan, options);
    }
    static const char *const shaping_flags[] = {"primary-key", "partition-by", "replicas"};
    for (size_t i = 0; i < COUNT(shaping_flags); i++) {
        if (flag_value(call, shaping_flags[i]) != NULL) {
            return fail(EXIT_USAGE, "--%s shapes a new table, so it needs --create-table",
                        shaping_flags[i]);
        }
    }
    return settings_is_for(options, "console") && settings_get(options, "schema") == NULL &&
                   settings_get(options, "columns") == NULL && needs_columns(plan)
               ? find_console_columns(plan, options)
               : EXIT_OK;
}

#include "load/result_json.h"

#include <jansson.h>
#include <stdlib.h>

#include "cli/dropped.h"
#include "cli/message.h"
#include "cli/signals.h"
#include "load/kept.h"

/* These are the members that only a run can tell, or NULL. */
static json_t *recorded;

/* This is the reason of the largest group of each outcome, or NULL. */
static json_t *reasons[ROW_IN_DOUBT + 1];

static json_t *text_or_null(const char *text)
{
    if (text == NULL || text[0] == '\0') {
        return json_null();
    }
    char *valid = escape_invalid_utf8(text);
    json_t *string = check_alloc(json_string(valid));
    free(valid);
    return string;
}

static json_t *line_or_null(uint64_t line)
{
    return line > 0 ? check_alloc(json_integer((json_int_t)line)) : json_null();
}

static void append(json_t *array, json_t *item)
{
    check_alloc(json_array_append_new(array, item) == 0 ? array : NULL);
}

static json_t *describe_group(const summary_group *group)
{
    static const char *const outcomes[] = {
        [ROW_REFUSED] = "refused", [ROW_FAILED] = "failed", [ROW_IN_DOUBT] = "in_doubt"};
    json_t *examples = json_array();
    for (size_t i = 0; i < group->example_count; i++) {
        const struct summary_example *each = &group->examples[i];
        append(examples, json_pack("{so so so}", "file", text_or_null(each->file), "line",
                                   line_or_null(each->line), "reason", text_or_null(each->reason)));
    }
    return json_pack("{ss so ss sI so}", "outcome", outcomes[group->outcome], "column",
                     text_or_null(group->column), "cause", group->cause, "rows",
                     (json_int_t)group->row_count, "examples", examples);
}

static json_t *describe_summary(const summary *bad_rows)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < bad_rows->group_count; i++) {
        const summary_group *group = &bad_rows->groups[i];
        append(groups, describe_group(group));
        if (reasons[group->outcome] == NULL) {
            reasons[group->outcome] = text_or_null(group->examples[0].reason);
        }
    }
    return groups;
}

static json_t *describe_dropped(void)
{
    json_t *names = json_array();
    const char *name;
    for (size_t i = 0; (name = dropped_name(i)) != NULL; i++) {
        append(names, name[0] != '\0' ? text_or_null(name) : json_string(""));
    }
    return names;
}

static json_t *describe_kept(kept_kind kind)
{
    json_t *files = json_array();
    const kept_file *each;
    for (size_t i = 0; (each = kept_file_at(i)) != NULL; i++) {
        if (each->kind == kind) {
            append(files, json_pack("{so sI}", "file", text_or_null(each->path), "rows",
                                    (json_int_t)each->row_count));
        }
    }
    return files;
}

static json_t *describe_stop(const load_plan *plan, const position *stop)
{
    if (stop == NULL || stop->file_index >= plan->sources.count) {
        return json_null();
    }
    return json_pack("{so so so}", "file", text_or_null(plan->sources.items[stop->file_index].name),
                     "line", line_or_null(stop->line), "skip",
                     stop->forbids_skip ? json_null() : json_integer((json_int_t)stop->row_index));
}

static void set(json_t *object, const char *name, json_t *value)
{
    check_alloc(json_object_set_new(object, name, value) == 0 ? object : NULL);
}

static void set_count(json_t *object, const char *name, uint64_t count)
{
    set(object, name, json_integer((json_int_t)count));
}

/* A monitor that has never had a sink gives the members of a run that has not begun. */
static json_t *describe_run(const load_plan *plan, const monitor *watched, const position *stop)
{
    json_t *run = json_object();
    uint64_t filtered_count = monitor_counter(watched, "rows_filtered");
    set_count(run, "loaded", monitor_counter(watched, "rows_loaded"));
    set_count(run, "passed", plan->is_dry_run ? filtered_count : 0);
    set_count(run, "refused", watched->refused_count);
    set_count(run, "failed", monitor_counter(watched, "rows_failed"));
    set_count(run, "in_doubt", monitor_counter(watched, "rows_in_doubt"));
    set_count(run, "filtered", plan->is_dry_run ? 0 : filtered_count);
    set_count(run, "spooled", monitor_counter(watched, "rows_pending"));
    set_count(run, "bytes", watched->progress.read_bytes - watched->progress.skipped_bytes);
    set(run, "seconds",
        json_real(watched->sink != NULL ? progress_elapsed_seconds(&watched->progress) : 0));
    set(run, "stopped_at", describe_stop(plan, stop));
    set(run, "summary", describe_summary(&watched->summary));
    set(run, "ignored_fields", describe_dropped());
    set(run, "rejects", describe_kept(KEPT_REJECTS));
    set(run, "dead_letters", describe_kept(KEPT_DEAD_LETTERS));
    return run;
}

void result_json_record(const load_plan *plan, const monitor *watched, const position *stop)
{
    json_decref(recorded);
    recorded = describe_run(plan, watched, stop);
}

static json_t *describe_error(exit_code code)
{
    if (code == EXIT_OK || code == EXIT_INTERRUPTED) {
        return text_or_null(code == EXIT_OK ? NULL : strsignal(signals_last()));
    }
    json_t *reason = NULL;
    if (code == EXIT_IN_DOUBT || code == EXIT_FAILED) {
        reason = reasons[code == EXIT_FAILED ? ROW_FAILED : ROW_IN_DOUBT];
    } else if (code == EXIT_BAD_INPUT && first_failure() == NULL) {
        reason = reasons[ROW_REFUSED];
    }
    return reason != NULL ? json_incref(reason)
                          : text_or_null(first_failure() != NULL ? first_failure()
                                                                 : exit_code_meaning((int)code));
}

void result_json_print(FILE *out, exit_code code)
{
    if (recorded == NULL) {
        result_json_record(&(load_plan){0}, &(monitor){0}, NULL);
    }
    json_t *result = json_object();
    set_count(result, "exit_code",
              code + (code == EXIT_INTERRUPTED ? (unsigned)signals_last() : 0));
    set(result, "error", describe_error(code));
    check_alloc(json_object_update(result, recorded) == 0 ? result : NULL);
    char *text =
        check_alloc(json_dumps(result, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6)));
    fprintf(out, "%s\n", text);
    free(text);
    json_decref(result);
}

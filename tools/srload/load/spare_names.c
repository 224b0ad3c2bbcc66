#include "load/spare_names.h"

#include "cli/buffer.h"
#include "cli/dropped.h"

/* Takes the next name, which ends at a comma outside backticks. */
static span take_item(const char **list)
{
    const char *start = *list, *end = start;
    for (bool is_quoted = false; *end != '\0' && (is_quoted || *end != ','); end++) {
        is_quoted ^= *end == '`';
    }
    *list = end + (*end == ',');
    return span_trim(span_between(start, end));
}

static bool is_item_of(span item, const char *name)
{
    bool is_quoted = item.size >= 2 && item.data[0] == '`';
    return span_equals_any_case(is_quoted ? (span){item.data + 1, item.size - 2} : item, name);
}

/* Marks each place of `name`, and sets `rest` to the other names. Returns whether it found one. */
static bool mark_spare(const char *list, const char *name, reading_rules *rules, buffer *rest)
{
    bool is_found = false;
    size_t count = 0;
    for (rest->size = 0; *list != '\0'; count++) {
        span item = take_item(&list);
        if (!rules->is_spare[count] && is_item_of(item, name)) {
            rules->is_spare[count] = is_found = true;
        } else if (!rules->is_spare[count]) {
            buffer_put(rest, span_of(rest->size > 0 ? "," : ""));
            buffer_put(rest, item);
        }
    }
    *buffer_room(rest, 1) = '\0';
    rules->cell_name_count = is_found ? count : rules->cell_name_count;
    return is_found;
}

/* Returns the error of a sink that can write nothing, if it names a column that the table lacks. */
static srload_error *find_unknown_column(srload_config *config, const char *columns)
{
    srload_sink *sink = NULL;
    srload_error *error = NULL;
    if (srload_config_set(config, "columns", columns, &error) == SRLOAD_OK &&
        srload_config_set(config, "dry_run", "true", &error) == SRLOAD_OK &&
        srload_config_set(config, "spool_dir", "", &error) == SRLOAD_OK &&
        srload_config_set(config, "dead_letter_path", "", &error) == SRLOAD_OK &&
        srload_sink_open(config, &sink, &error) == SRLOAD_OK) {
        srload_sink_free(sink);
        return NULL;
    }
    if (strcmp(srload_error_cause(error), "unknown_column") == 0 &&
        srload_error_column(error) != NULL) {
        return error;
    }
    srload_error_free(error);
    return NULL;
}

exit_code spare_names_drop(settings *options, reading_rules *rules)
{
    if (settings_get(options, "columns") == NULL || rules->header_line != 0 ||
        !rules->ignores_unknown_names) {
        return EXIT_OK;
    }
    srload_config *config;
    TRY(settings_to_config(options, &config));
    if (srload_config_get(config, "columns") == NULL) {
        srload_config_free(config);
        return EXIT_OK;
    }
    /* The library knows every form of a list, and gives back the comma-separated one. */
    settings_set(options, "columns", srload_config_get(config, "columns"));
    const char *list = settings_get(options, "columns");
    rules->is_spare = check_alloc(calloc(strlen(list), sizeof *rules->is_spare));
    buffer rest = {0};
    const char *columns = list;
    for (srload_error *error; *columns != '\0' && (error = find_unknown_column(config, columns));) {
        bool is_spare = mark_spare(list, srload_error_column(error), rules, &rest);
        if (is_spare) {
            const char *name = srload_error_column(error);
            dropped_add(name, "the table has no column `%s`, so its cells are dropped", name);
        }
        srload_error_free(error);
        columns = rest.data;
        if (!is_spare) {
            break;
        }
    }
    srload_config_free(config);
    exit_code code =
        *columns == '\0' ? fail(EXIT_USAGE, "--columns names no column of the table") : EXIT_OK;
    if (rules->cell_name_count > 0) {
        settings_set(options, "columns", columns);
    }
    free(rest.data);
    return code;
}

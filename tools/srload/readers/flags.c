#include "readers/flags.h"

#include <stdlib.h>

#include "cli/message.h"

const flag reading_flags[] = {
    {"columns", "NAME,...", "Load only these columns. Without a header, the cells' order.",
     .option = "columns"},
    {"rename", "FROM=TO",
     .help = "Load what the file calls FROM into the column TO. May be repeated."},
    {"ignore-unknown", NULL, "Drop the cells and fields that have no column.",
     .option = "ignore_unknown_fields"},
    {"deletes", NULL, "Let a row whose __op is 1 delete its key.",
     .option = "enable_upsert_delete"},
    {"format", "FORMAT",
     .help = "csv, json or dead-letters, where the file's start does not tell."},
    {"encoding", "NAME",
     .help = "As iconv calls it, such as CP1252, GB18030 or UTF-16. The default is UTF-8."},
    {"separator", "CHARACTER",
     .help = "Between cells: any ASCII character, or tab. By default the header tells which of "
             ", ; | and tab it is."},
    {"no-quotes", NULL, .help = "A double quote is text like any other."},
    {"backslash-escapes", NULL,
     .help = "A backslash escapes the next character and \\N is NULL, as in the text that MySQL "
             "and PostgreSQL export."},
    {"short-rows", NULL, .help = "Read the cells that a row lacks at its end as empty."},
    {"header", "LINE", .help = "The header's line, or none. By default the columns' names tell."},
    {"empty", "MEANING",
     .help = "Of an empty cell: null, which is the default; default, for the column's DEFAULT; or "
             "text, for an empty string in a text column and NULL in others."},
    {"null", "TEXT",
     .help = "Read a cell of just TEXT as NULL. Its quotes count. May be repeated."},
    {"date-order", "ORDER", .help = "dmy or mdy, for dates such as 01/02/2024."},
    {"century", "YEAR",
     .help = "The first of the hundred years that two digits can mean. With 1950, 50 is 1950 and "
             "49 is 2049."},
    {"epoch", "UNIT",
     .help = "s, ms, us or ns, for dates and times that are given as a count since 1970."},
    {"decimal-mark", "MARK",
     .help = "A point or a comma, for numbers such as 1,234. The other may then stand between "
             "thousands."},
    {0},
};

/*
 * Reads a flag that takes one of `choices`, which ends in NULL. The first choice is the default. If
 * it is "", the user cannot name it.
 */
static exit_code read_choice(const invocation *call, const char *name, const char *const *choices,
                             const char *listed, int *out)
{
    const char *value = flag_value(call, name);
    for (*out = 0; value != NULL && choices[*out] != NULL; ++*out) {
        if (value[0] != '\0' && strcasecmp(value, choices[*out]) == 0) {
            return EXIT_OK;
        }
    }
    return value == NULL ? EXIT_OK
                         : fail(EXIT_USAGE, "--%s takes %s, not \"%s\"", name, listed, value);
}

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

static exit_code read_century(const invocation *call, int *out)
{
    uint64_t year = 0;
    TRY(flag_number(call, "century", &year));
    if (flag_value(call, "century") != NULL && (year < 1000 || year > 9900)) {
        return fail(EXIT_USAGE, "--century takes a year of four digits, such as 1950 or 2000");
    }
    *out = (int)year;
    return EXIT_OK;
}

static exit_code read_cell_rules(const invocation *call, cell_rules *rules)
{
    int empty, order, epoch, mark;
    TRY(read_choice(call, "empty", CHOICES("null", "text", "default"), "null, text or default",
                    &empty));
    TRY(read_choice(call, "date-order", CHOICES("", "dmy", "mdy"), "dmy or mdy", &order));
    TRY(read_choice(call, "decimal-mark", CHOICES("", ".", ","), "a point or a comma", &mark));
    TRY(read_choice(call, "epoch", CHOICES("", "s", "ms", "us", "ns"), "s, ms, us or ns", &epoch));
    TRY(read_century(call, &rules->century));
    rules->epoch = (epoch_unit)epoch;
    rules->empty = (empty_meaning)empty;
    rules->order = (date_order)order;
    rules->decimal_mark = "\0.,"[mark];
    rules->nulls = check_alloc(calloc(call->flag_count + 1, sizeof *rules->nulls));
    for (const char *text; (text = flag_value_at(call, "null", rules->null_count)) != NULL;) {
        size_t size = strlen(text);
        bool is_quoted = size >= 2 && text[0] == '"' && text[size - 1] == '"';
        rules->nulls[rules->null_count++] =
            (cell){span_between(text + is_quoted, text + size - is_quoted), is_quoted};
    }
    return EXIT_OK;
}

static exit_code read_separator(const invocation *call, char *out)
{
    const char *text = flag_value(call, "separator");
    if (text == NULL) {
        return EXIT_OK;
    }
    text = strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0 ? "\t" : text;
    if (strlen(text) != 1 || (text[0] & 0x80) != 0 || text[0] == '"' || is_line_end(text[0])) {
        return fail(EXIT_USAGE,
                    "--separator takes tab, or one ASCII character that is no quote or line end");
    }
    *out = text[0];
    return EXIT_OK;
}

/* A header may hold any text, while a column's name seldom has a '='. So the last one counts. */
static exit_code read_renames(const invocation *call, reading_rules *rules)
{
    rules->renames = check_alloc(calloc(call->flag_count + 1, sizeof *rules->renames));
    for (const char *text; (text = flag_value_at(call, "rename", rules->rename_count)) != NULL;) {
        const char *equals = strrchr(text, '=');
        if (equals == NULL || equals[1] == '\0') {
            return fail(EXIT_USAGE, "--rename takes FROM=TO, not \"%s\"", text);
        }
        span from = span_between(text, equals);
        if (renamed(rules, from).data != from.data) {
            return fail(EXIT_USAGE, "--rename names \"%.*s\" twice", (int)from.size, from.data);
        }
        rules->renames[rules->rename_count++] = (renaming){from, span_of(equals + 1)};
    }
    return EXIT_OK;
}

exit_code reading_rules_read(const invocation *call, reading_rules *rules)
{
    int format;
    TRY(read_choice(call, "format", CHOICES("", "csv", "json", "dead-letters"),
                    "csv, json or dead-letters", &format));
    rules->format = (file_format)format;
    rules->encoding = flag_value(call, "encoding");
    if (rules->encoding != NULL && !input_knows_encoding(rules->encoding)) {
        return fail(EXIT_USAGE, "there is no encoding \"%s\"; iconv -l lists them",
                    rules->encoding);
    }
    const char *header = flag_value(call, "header");
    rules->header_line = header == NULL ? HEADER_BY_NAMES : 0;
    if (header != NULL && strcmp(header, "none") != 0) {
        TRY(flag_number(call, "header", &rules->header_line));
    }
    rules->ignores_quotes = flag_value(call, "no-quotes") != NULL;
    rules->has_escapes = flag_value(call, "backslash-escapes") != NULL;
    rules->allows_short_rows = flag_value(call, "short-rows") != NULL;
    rules->ignores_unknown_names = settings_is_true(&call->settings, "ignore_unknown_fields");
    rules->allows_deletes = settings_is_true(&call->settings, "enable_upsert_delete");
    rules->loads_in_doubt = flag_value(call, "load-in-doubt") != NULL;
    rules->sink_name = settings_get(&call->settings, "name");
    if (rules->sink_name == NULL) {
        rules->sink_name = settings_get(&call->settings, "table");
    }
    if (rules->sink_name == NULL) {
        rules->sink_name = settings_get(&call->settings, "destination");
    }
    TRY(read_renames(call, rules));
    TRY(read_separator(call, &rules->separator));
    return read_cell_rules(call, &rules->cells);
}

void reading_rules_clear(reading_rules *rules)
{
    free(rules->renames);
    free(rules->cells.nulls);
}

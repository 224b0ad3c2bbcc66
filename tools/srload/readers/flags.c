#include "readers/flags.h"

#include <stdlib.h>

#include "cli/message.h"

/* flag_scope.c lists those that apply only to some formats. */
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
     .help = "csv, json, dead-letters or parquet. By default the file's start tells."},
    {"encoding", "NAME",
     .help = "As iconv calls it, such as CP1252, GB18030 or UTF-16. The default is UTF-8."},
    {"separator", "TEXT",
     .help = "Between cells: one or more characters, tab, or bytes in hex such as \\x01. By "
             "default the header tells which of , ; | and tab it is."},
    {"no-quotes", NULL, .help = "A double quote is text like any other."},
    {"backslash-escapes", NULL,
     .help = "A backslash escapes the next character and \\N is NULL, as in the text that MySQL "
             "and PostgreSQL export."},
    {"no-backslash-escapes", NULL,
     .help = "A backslash is text, even in a file that looks like such an export."},
    {"quoting", "WRITER",
     .help = "mysql or spark, for a file with backslash escapes and enclosed cells whose start "
             "does not tell. Spark escapes only within quotes."},
    {"short-rows", NULL, .help = "Read the cells that a row lacks at its end as empty."},
    {"binary", "SPELLING",
     .help = "Of a VARBINARY cell: raw, for the bytes as they stand, or bytea, as PostgreSQL "
             "writes them. By default the cell tells."},
    {"header", "LINE", .help = "The header's line, or none. By default the columns' names tell."},
    {"empty", "MEANING",
     .help = "Of an empty cell: null, which is the default; default, for the column's DEFAULT; or "
             "text, for an empty string in a text column and NULL in others."},
    {"null", "TEXT",
     .help = "Read a cell of just TEXT as NULL. Its quotes count. May be repeated."},
    {"date-order", "ORDER", .help = "dmy, mdy or ymd, for dates such as 01/02/2024 or 01/02/24."},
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

static exit_code read_cell_rules(const invocation *call, bool has_null_escape, cell_rules *rules)
{
    int empty, order, epoch, mark;
    TRY(read_choice(call, "empty", CHOICES("", "null", "text", "default"), "null, text or default",
                    &empty));
    TRY(read_choice(call, "date-order", CHOICES("", "dmy", "mdy", "ymd"), "dmy, mdy or ymd",
                    &order));
    TRY(read_choice(call, "decimal-mark", CHOICES("", ".", ","), "a point or a comma", &mark));
    TRY(read_choice(call, "epoch", CHOICES("", "s", "ms", "us", "ns"), "s, ms, us or ns", &epoch));
    TRY(read_century(call, &rules->century));
    rules->epoch = (epoch_unit)epoch;
    rules->empty = (empty_meaning)empty;
    rules->order = (date_order)order;
    rules->decimal_mark = "\0.,"[mark];
    rules->nulls = check_alloc(calloc(call->flag_count + 1, sizeof *rules->nulls));
    const char *text;
    for (size_t i = 0; (text = flag_value_at(call, "null", i)) != NULL; i++) {
        size_t size = strlen(text);
        bool is_quoted = size >= 2 && text[0] == '"' && text[size - 1] == '"';
        if (!has_null_escape || strcmp(text, "\\N") != 0) { /* The text \N is then a value. */
            rules->nulls[rules->null_count++] = (cell){
                span_between(text + is_quoted, text + size - is_quoted), .is_quoted = is_quoted};
        }
    }
    return EXIT_OK;
}

/* Reads the next byte of a separator, or the bytes of an escape. Returns how many there are. */
static size_t read_separator_bytes(const char **text, char *out, size_t room)
{
    const char *at = *text;
    size_t size = 0;
    if (at[0] == '\\' && to_lower(at[1]) == 'x') { /* StarRocks spells two bytes as \x0102. */
        for (at += 2; size < room && hex_digit(at[0]) >= 0 && hex_digit(at[1]) >= 0; at += 2) {
            out[size++] = (char)(hex_digit(at[0]) * 16 + hex_digit(at[1]));
        }
    } else if (at[0] == '\\' && at[1] == '0' && strspn(at + 2, "01234567") >= 2) {
        out[size++] = (char)((at[2] - '0') * 8 + at[3] - '0'); /* Hive spells it \001. */
        at += 4;
    } else if (at[0] == '\\' && at[1] != '\0') {
        out[0] = '\t';
        size = at[1] == 't';
        at += 2;
    } else {
        out[size++] = *at++;
    }
    *text = at;
    return size;
}

static exit_code read_separator(const invocation *call, reading_rules *rules)
{
    const char *text = flag_value(call, "separator");
    if (text == NULL) {
        return EXIT_OK;
    }
    text = strcmp(text, "tab") == 0 ? "\t" : text;
    size_t size = 0, added = 1;
    while (*text != '\0' && added > 0 && size < SEPARATOR_MAX_BYTES) {
        added = read_separator_bytes(&text, rules->separator + size, SEPARATOR_MAX_BYTES - size);
        size += added;
    }
    if (size == 0 || added == 0 || *text != '\0' ||
        strcspn(rules->separator, rules->has_escapes ? "\"\r\n\\" : "\"\r\n") != size) {
        return fail(EXIT_USAGE,
                    "--separator takes tab, or up to %d bytes as text or as in \\x01, with no "
                    "quote, line end, NUL or other escape among them",
                    SEPARATOR_MAX_BYTES);
    }
    return EXIT_OK;
}

static exit_code read_escapes(const invocation *call, reading_rules *rules)
{
    int writer;
    TRY(read_choice(call, "quoting", CHOICES("", "mysql", "spark"), "mysql or spark", &writer));
    bool has_no_quotes = flag_value(call, "no-quotes") != NULL;
    rules->quoting = has_no_quotes ? QUOTING_NONE : (quoting)writer;
    rules->has_escapes = writer != 0 || flag_value(call, "backslash-escapes") != NULL;
    rules->has_no_escapes = flag_value(call, "no-backslash-escapes") != NULL;
    if (writer != 0 && has_no_quotes) {
        return fail(EXIT_USAGE, "--quoting and --no-quotes contradict each other");
    }
    return rules->has_escapes && rules->has_no_escapes
               ? fail(EXIT_USAGE, "--%s and --no-backslash-escapes contradict each other",
                      writer != 0 ? "quoting" : "backslash-escapes")
               : EXIT_OK;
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
    int format, binary;
    TRY(read_choice(call, "format", CHOICES("", "csv", "json", "dead-letters", "parquet"),
                    "csv, json, dead-letters or parquet", &format));
    TRY(read_choice(call, "binary", CHOICES("", "raw", "bytea"), "raw or bytea", &binary));
    rules->call = call;
    rules->binary = (binary_spelling)binary;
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
    TRY(read_escapes(call, rules));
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
    TRY(read_separator(call, rules));
    return read_cell_rules(call, rules->has_escapes && rules->quoting != QUOTING_SPARK,
                           &rules->cells);
}

void reading_rules_clear(reading_rules *rules)
{
    free(rules->is_spare);
    free(rules->renames);
    free(rules->cells.nulls);
}

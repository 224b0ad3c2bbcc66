/* Reads the command line, the config files and the environment into flags and settings. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/secrets.h"
#include "cli/text.h"

enum {
    MAX_FLAGS = 64,
    FIRST_LONG = 256
};

const flag common_flags[] = {
    {"url", "HOST:PORT",
     "The FE's HTTP address, or several with commas between them. A scheme such as postgresql:// "
     "chooses another destination.",
     .option = "url"},
    {"database", "NAME", "The database.", .option = "database", .letter = 'd'},
    {"table", "NAME", "The table.", .option = "table", .letter = 't'},
    {"user", "NAME", "The account. The default is root.", .option = "user", .letter = 'u'},
    {"password-file", "FILE", .help = "Read the password from FILE, not from $SRLOAD_PASSWORD."},
    {"timezone", "ZONE", "The zone of the table's wall clock, such as Asia/Shanghai or +08:00.",
     .option = "timezone"},
    {"option", "KEY=VALUE", "Set any option of libsrload that holds no secret. May be repeated.",
     .letter = 'o'},
    {"option-env", "KEY=VARIABLE",
     .help = "Set an option, such as a token, from the environment. May be repeated."},
    {"option-file", "KEY=FILE",
     .help = "Set an option to the lines of FILE, less the last one's end. May be repeated."},
    {"config", "FILE",
     .help = "Read options from FILE: lines of key = value, and comments that begin with #. "
             "The command line and $SRLOAD_PASSWORD override it. May be repeated."},
    {"help", NULL, "Show the help.", .letter = 'h'},
    {0},
};

typedef struct getopt_tables {
    const flag *flags[MAX_FLAGS];
    size_t count;
    struct option longs[MAX_FLAGS + 1];
    char shorts[2 * MAX_FLAGS + 2];
} getopt_tables;

static int code_of(const getopt_tables *tables, size_t index)
{
    char letter = tables->flags[index]->letter;
    return letter != '\0' ? letter : FIRST_LONG + (int)index;
}

static void add_flags(getopt_tables *tables, const flag *flags)
{
    for (; flags != NULL && flags->name != NULL && tables->count < MAX_FLAGS; flags++) {
        size_t index = tables->count++;
        tables->flags[index] = flags;
        tables->longs[index] =
            (struct option){flags->name, flags->argument != NULL, NULL, code_of(tables, index)};
        if (flags->letter != '\0') {
            sprintf(strchr(tables->shorts, '\0'), "%c%s", flags->letter,
                    flags->argument != NULL ? ":" : "");
        }
    }
}

static const flag *flag_of(const getopt_tables *tables, int code)
{
    for (size_t i = 0; i < tables->count; i++) {
        if (code_of(tables, i) == code) {
            return tables->flags[i];
        }
    }
    return NULL;
}

/* getopt accepts any unique prefix of a flag, and would take --password X for --password-file. */
static bool is_abbreviated(const char *word, const flag *meant)
{
    return strncmp(word, "--", 2) == 0 && strcspn(word + 2, "=") != strlen(meant->name);
}

static exit_code refuse_flag(const invocation *call, const char *word)
{
    return fail(EXIT_USAGE, "there is no flag %.*s; see srload %s --help", (int)strcspn(word, "="),
                word, call->command->name);
}

/* Splits the value of a flag that takes KEY=VALUE. The caller frees the key. */
static exit_code split_pair(const given_flag *given, char **key, const char **value)
{
    const char *equals = strchr(given->value, '=');
    if (equals == NULL) { /* The message does not quote the value, which may be a secret. */
        return fail(EXIT_USAGE, "--%s takes %s", given->flag->name, given->flag->argument);
    }
    *key = check_alloc(strndup(given->value, (size_t)(equals - given->value)));
    *value = equals + 1;
    return EXIT_OK;
}

static bool is_flag(const given_flag *given, const char *name)
{
    return strcmp(given->flag->name, name) == 0;
}

static exit_code refuse_secret(const given_flag *given)
{
    if (!is_flag(given, "option")) {
        return secrets_refuse(given->flag->option != NULL ? given->flag->option : "", given->value);
    }
    char *key = NULL;
    const char *value = NULL;
    TRY(split_pair(given, &key, &value));
    exit_code code = secrets_refuse(key, value);
    free(key);
    return code;
}

static void add_given(invocation *call, const flag *found)
{
    call->flags = check_alloc(reallocarray(call->flags, call->flag_count + 1, sizeof(given_flag)));
    call->flags[call->flag_count++] = (given_flag){found, optarg != NULL ? optarg : "true"};
}

/* Takes the flag for which getopt has just returned `code`. */
static exit_code read_flag(invocation *call, const getopt_tables *tables, int code, char **argv)
{
    const flag *found = flag_of(tables, code == ':' || code == '?' ? optopt : code);
    if (found == NULL) {
        return refuse_flag(call, optopt ? (char[]){'-', (char)optopt, 0} : argv[optind - 1]);
    }
    if (code == ':' || code == '?') {
        return fail(EXIT_USAGE, "--%s takes %s", found->name,
                    found->argument != NULL ? found->argument : "no value");
    }
    const char *word = argv[optind - (optarg == argv[optind - 1] ? 2 : 1)];
    if (is_abbreviated(word, found)) {
        return refuse_flag(call, word);
    }
    add_given(call, found);
    return refuse_secret(&call->flags[call->flag_count - 1]);
}

exit_code invocation_parse(invocation *call, int argc, char **argv)
{
    getopt_tables tables = {.shorts = ":"};
    add_flags(&tables, call->command->flags);
    add_flags(&tables, call->command->reading_flags);
    add_flags(&tables, common_flags);

    /* The flags after a wrong one still count, since they may say how to report it. */
    exit_code outcome = EXIT_OK;
    for (int code; (code = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) != -1;) {
        if (outcome == EXIT_OK) {
            outcome = read_flag(call, &tables, code, argv);
        } else if (flag_of(&tables, code) != NULL) {
            add_given(call, flag_of(&tables, code));
        }
    }
    TRY(outcome);

    call->operands = argv + optind;
    call->operand_count = (size_t)(argc - optind);
    if (call->operand_count > 0 && call->command->operands == NULL) {
        return fail(EXIT_USAGE, "%s takes only flags, not \"%s\"", call->command->name,
                    call->operands[0]);
    }
    return EXIT_OK;
}

static exit_code set_from_variable(settings *all, const char *key, const char *name)
{
    const char *value = getenv(name);
    /* The message leaves the name out, since it may be the secret, given by mistake. */
    if (value == NULL || value[0] == '\0') {
        return fail(EXIT_USAGE, "--option-env: the variable for %s is empty or not exported", key);
    }
    settings_set(all, key, value);
    return EXIT_OK;
}

static exit_code set_option(settings *all, const given_flag *given)
{
    char *key = NULL;
    const char *value = given->value;
    exit_code code = EXIT_OK;
    if (is_flag(given, "option") || is_flag(given, "option-env") || is_flag(given, "option-file")) {
        TRY(split_pair(given, &key, &value));
    }
    if (is_flag(given, "option-env")) {
        code = set_from_variable(all, key, value);
    } else if (is_flag(given, "option-file")) {
        code = settings_read_value(all, key, value);
    } else if (key != NULL || given->flag->option != NULL) {
        settings_set(all, key != NULL ? key : given->flag->option, value);

        /* No rule tells whether a URL's path is a webhook's secret, so ps must not show it. */
        if (given->flag->argument != NULL) {
            const char *name = key != NULL ? key : given->flag->option;
            srload_option_redact(name, settings_get(all, name), (char *)value);
        }
    }
    free(key);
    return code;
}

/* $SRLOAD_PASSWORD may be meant for another store, so it counts only if this one has an account. */
static bool has_account(const settings *all)
{
    return settings_get(all, "user") != NULL || settings_is_for(all, "starrocks") ||
           settings_is_for(all, "clickhouse");
}

static bool has_password_flag(const invocation *call)
{
    for (const given_flag *each = call->flags; each != call->flags + call->flag_count; each++) {
        if ((is_flag(each, "option-env") || is_flag(each, "option-file")) &&
            strncmp(each->value, "password=", strlen("password=")) == 0) {
            return true;
        }
    }
    return false;
}

static exit_code read_password(invocation *call)
{
    const char *password = getenv("SRLOAD_PASSWORD");
    if (password != NULL && has_account(&call->settings) && !has_password_flag(call)) {
        settings_set(&call->settings, "password", password);
    }
    const char *path = flag_value(call, "password-file");
    return path != NULL ? settings_read_password(&call->settings, path) : EXIT_OK;
}

exit_code invocation_configure(invocation *call)
{
    for (size_t i = 0; i < call->flag_count; i++) {
        if (is_flag(&call->flags[i], "config")) {
            TRY(settings_read_file(&call->settings, call->flags[i].value));
        }
    }
    for (size_t i = 0; i < call->flag_count; i++) {
        TRY(set_option(&call->settings, &call->flags[i]));
    }
    const char *destination = srload_url_destination(settings_get(&call->settings, "url"));
    if (destination != NULL) {
        settings_default(&call->settings, "destination", destination);
    }
    return read_password(call);
}

void invocation_clear(invocation *call)
{
    settings_clear(&call->settings);
    free(call->flags);
}

const char *flag_value_at(const invocation *call, const char *name, size_t index)
{
    for (size_t i = 0; i < call->flag_count; i++) {
        if (strcmp(call->flags[i].flag->name, name) == 0 && index-- == 0) {
            return call->flags[i].value;
        }
    }
    return NULL;
}

const char *flag_value(const invocation *call, const char *name)
{
    for (size_t i = call->flag_count; i > 0; i--) {
        if (strcmp(call->flags[i - 1].flag->name, name) == 0) {
            return call->flags[i - 1].value;
        }
    }
    return NULL;
}

exit_code flag_number(const invocation *call, const char *name, uint64_t *out)
{
    const char *text = flag_value(call, name);
    if (text == NULL) {
        return EXIT_OK;
    }
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end != '\0' || errno != 0) {
        return fail(EXIT_USAGE, "--%s takes a whole number, not \"%s\"", name, text);
    }
    *out = number;
    return EXIT_OK;
}

/*
 * Describes a subcommand and the arguments that it is given. To add a subcommand, define a
 * `command` and list it in main.c. invocation.c implements the functions below.
 */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdbool.h>

#include "cli/exit_code.h"
#include "cli/settings.h"

typedef struct flag {
    const char *name; /* The name has no dashes. A NULL name ends a table of flags. */
    /* --help shows this for the flag's value. It is NULL for a switch. */
    const char *argument;
    const char *help;
    /* The flag sets this option of the library, if any. A switch sets it to "true". */
    const char *option;
    char letter;
} flag;

typedef struct given_flag {
    const flag *flag;
    const char *value;
} given_flag;

typedef struct invocation {
    const struct command *command;
    given_flag *flags; /* The flags are in the order given. */
    size_t flag_count;
    char **operands;
    size_t operand_count;
    settings settings;
} invocation;

/* --help and the man page are both generated from this struct. */
typedef struct command {
    const char *name;
    /* This is a synopsis such as "[FILE...]", or NULL if the command takes no operands. */
    const char *operands;
    const char *summary;
    const char *description;   /* A '\n' separates the paragraphs, and --help wraps them. */
    const flag *flags;         /* The command takes these besides common_flags. It may be NULL. */
    const flag *reading_flags; /* A command that reads files takes these too. */
    exit_code (*run)(invocation *call);
    /* This is called last, even if the flags were wrong, but not for --help. It may be NULL. */
    void (*finish)(const invocation *call, exit_code code);
} command;

extern const flag common_flags[];

/* Fills `call` from the words after the subcommand's name, which is argv[0]. */
exit_code invocation_parse(invocation *call, int argc, char **argv);
/* Reads the config files and the password, and applies the flags that set options. */
exit_code invocation_configure(invocation *call);
void invocation_clear(invocation *call);

/* Returns the value that a flag was last given, or NULL. A switch has the value "true". */
const char *flag_value(const invocation *call, const char *name);
/* Returns value number `index` of a repeated flag, or NULL past the last. */
const char *flag_value_at(const invocation *call, const char *name, size_t index);
/* Reads a flag's value as a whole number. It leaves `out` alone if the flag was not given. */
exit_code flag_number(const invocation *call, const char *name, uint64_t *out);

#endif

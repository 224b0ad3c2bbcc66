#include "cli/help.h"

#include <stdio.h>

enum {
    WIDTH = 80,
    TERM_WIDTH = 28
};

/* Prints wrapped text. The caller has already moved the cursor to the column `indent`. */
static void put_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text != '\0') {
        int size = (int)strcspn(text, " \n");
        if (column > indent) {
            bool fits = column + 1 + size <= WIDTH;
            printf("%c%*s", fits ? ' ' : '\n', fits ? 0 : indent, "");
            column = fits ? column + 1 : indent;
        }
        column += printf("%.*s", size, text);
        text += size;
        if (*text == '\n') {
            printf("\n\n%*s", indent, "");
            column = indent;
        }
        text += *text != '\0';
    }
    putchar('\n');
}

static void put_entry(const char *term, const char *meaning, int indent)
{
    int column = printf("  %s", term);
    if (column + 2 > indent) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", indent - column, "");
    put_wrapped(meaning, indent);
}

static void put_flags(const char *heading, const flag *flags)
{
    printf("\n%s:\n", heading);
    for (; flags->name != NULL; flags++) {
        char term[WIDTH];
        int size = flags->letter != '\0' ? sprintf(term, "-%c, ", flags->letter) : 0;
        snprintf(term + size, sizeof term - (size_t)size, "--%s%s%s", flags->name,
                 flags->argument ? " " : "", flags->argument ? flags->argument : "");
        put_entry(term, flags->help, TERM_WIDTH);
    }
}

void help_overview(const command *const *commands)
{
    puts("Usage: srload COMMAND [FLAG...]\n");
    put_wrapped("Writes checked rows to a StarRocks table, or with -o destination=NAME to another "
                "store. Results go to standard output, and "
                "messages to standard error. srload COMMAND --help describes a command, and "
                "srload --version prints the version.",
                0);
    puts("\nCommands:");
    for (; *commands != NULL; commands++) {
        put_entry((*commands)->name, (*commands)->summary, 16);
    }
    put_flags("Flags of every command", common_flags);
    puts("\nExit status:");
    for (int code = 0; exit_code_meaning(code) != NULL; code++) {
        put_entry((char[]){(char)('0' + code), '\0'}, exit_code_meaning(code), 9);
    }
    put_entry("128+N", "Signal N stopped the run: 130 after Ctrl-C.", 9);
}

void help_command(const command *about)
{
    printf("Usage: srload %s [FLAG...]%s%s\n\n", about->name, about->operands ? " " : "",
           about->operands ? about->operands : "");
    put_wrapped(about->description, 0);
    if (about->flags != NULL) {
        put_flags("Flags", about->flags);
    }
    if (about->reading_flags != NULL) {
        put_flags("Flags that say how a file is read", about->reading_flags);
    }
    put_flags("Flags of every command", common_flags);
}

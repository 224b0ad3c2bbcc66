/* Writes the page that it is given by name, options or guarantees, from the tables in lib/. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "api/options.h"
#include "drivers/registry.h"

static const char introduction[] =
    "# Options\n\n"
    "<!-- Written by `make docs` from the option tables in lib/. -->\n\n"
    "Each is a string, given to `srload_config_set()`. An unknown key is refused with the nearest\n"
    "known one. Sizes take `KiB`, `MiB` and `GiB`. An empty text is the same as none.\n"
    "A list is `a,b` or `[\"a\", \"b\"]`.\n"
    "[Guarantees](guarantees.md) says which destination takes which.\n";

static void write_values(const srl_option *option)
{
    if (option->type == SRL_OPTION_CHOICE) {
        putchar('`');
        for (const char *at = option->choices; *at != '\0'; at++) {
            printf(*at == '|' ? "`, `" : "%c", *at);
        }
        putchar('`');
    } else if (option->list != SRL_NOT_A_LIST) {
        printf("list");
    } else if (option->max >= INT32_MAX) {
        printf("from %" PRId64, option->min);
    } else if (option->max != 0) {
        printf("%" PRId64 " to %" PRId64, option->min, option->max);
    } else {
        printf("%s", option->type == SRL_OPTION_BOOL ? "`true`, `false`" : "text");
    }
}

/* Writes the default of an option that has one only in some drivers. */
static void write_driver_defaults(const srl_option *option)
{
    bool has_any = false;
    for (const srl_registry_entry *entry = srl_registry; entry->name != NULL; entry++) {
        const char *const(*defaults)[2] = entry->driver->defaults;
        for (size_t i = 0; defaults != NULL && defaults[i][0] != NULL; i++) {
            if (strcmp(defaults[i][0], option->key) == 0) {
                printf("`%s` for `%s`, ", defaults[i][1], entry->name);
                has_any = true;
            }
        }
    }
    fputs(has_any ? "else none" : "none", stdout);
}

static void write_option(const srl_option *option)
{
    printf("| `%s%s` | ", option->key, option->type == SRL_OPTION_FAMILY ? "NAME" : "");
    write_values(option);
    if (option->fallback != NULL && option->unset == NULL) {
        printf(" | `%s`", option->fallback);
    } else if (option->is_required || option->unset != NULL) {
        printf(" | %s", option->is_required ? "**required**" : option->unset);
    } else {
        fputs(" | ", stdout);
        write_driver_defaults(option);
    }
    printf(" | %s |\n", option->help);
}

static void write_support(const srl_option_table *table)
{
    for (const srl_option *option = table->options; option < table->options + table->count;
         option++) {
        if (option->needs_support) {
            printf("| `%s%s` |", option->key, option->type == SRL_OPTION_FAMILY ? "NAME" : "");
            for (const srl_registry_entry *entry = srl_registry; entry->name != NULL; entry++) {
                printf(" %s |",
                       srl_option_is_supported(entry->driver, table, option) ? "yes" : "no");
            }
            putchar('\n');
        }
    }
}

static void write_guarantees(void)
{
    puts("# Guarantees\n\n<!-- Written by `make docs` from what each driver declares. -->\n\n"
         "`srload_sink_guarantee()` tells which holds for your server and table.\n\n"
         "| Destination | When a load goes again |\n|---|---|");
    for (const srl_registry_entry *entry = srl_registry; entry->name != NULL; entry++) {
        printf("| `%s` | %s |\n", entry->name, entry->driver->guarantee);
    }
    fputs("\nA sink is refused at open for an [option](options.md) that its destination cannot "
          "honour:\n"
          "one with a no here, or one from another destination's section. The console, and Hive\n"
          "in a local directory, take none of those for a connection.\n\n| Option |",
          stdout);
    for (const srl_registry_entry *entry = srl_registry; entry->name != NULL; entry++) {
        printf(" `%s` |", entry->name);
    }
    fputs("\n|---|", stdout);
    for (const srl_registry_entry *entry = srl_registry; entry->name != NULL; entry++) {
        fputs("---|", stdout);
    }
    putchar('\n');
    const srl_option_table *table;
    for (size_t i = 0; (table = srl_option_table_at(i)) != NULL; i++) {
        write_support(table);
    }
}

static void write_options(void)
{
    fputs(introduction, stdout);
    const srl_option_table *table;
    for (size_t i = 0; (table = srl_option_table_at(i)) != NULL; i++) {
        printf("\n## %s\n\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n",
               table->title);
        for (size_t j = 0; j < table->count; j++) {
            write_option(&table->options[j]);
        }
    }
}

int main(int argc, char **argv)
{
    (argc > 1 && strcmp(argv[1], "guarantees") == 0 ? write_guarantees : write_options)();
    return 0;
}

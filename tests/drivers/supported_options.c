/* Prints whether the named driver supports each option that only some drivers do. */
#include <stdio.h>
#include <string.h>

#include "api/options.h"
#include "drivers/registry.h"

int main(int argc, char **argv)
{
    const srl_registry_entry *entry = srl_registry;
    while (argc == 2 && entry->name != NULL && strcmp(entry->name, argv[1]) != 0) {
        entry++;
    }
    if (argc != 2 || entry->name == NULL) {
        fputs("usage: supported_options DRIVER\n", stderr);
        return 2;
    }
    const srl_option_table *table;
    for (size_t i = 0; (table = srl_option_table_at(i)) != NULL; i++) {
        for (const srl_option *option = table->options; option < table->options + table->count;
             option++) {
            if (option->needs_support && option->alias_of == NULL) {
                printf("%s%s %s\n", option->key, option->type == SRL_OPTION_FAMILY ? "NAME" : "",
                       srl_option_is_supported(entry->driver, table, option) ? "yes" : "no");
            }
        }
    }
    return 0;
}

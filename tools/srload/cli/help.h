/* Prints --help. scripts/write_man_page generates the man page from this output. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

/* Prints the list of commands, which ends in NULL. */
void help_overview(const command *const *commands);
void help_command(const command *about);

#endif

/*
 * The srload command's entry point. The command uses only libsrload's public header.
 *
 * cli/ has what all subcommands share, and the two small ones. load/ and consume/ have a subcommand
 * each, and readers/ has the file formats that `srload load` reads.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/help.h"
#include "cli/notes.h"
#include "cli/signals.h"
#include "cli/streams.h"

extern const command load_command;
extern const command schema_command;
extern const command check_command;
extern const command routine_load_command;
extern const command consume_command;

/* After a change to a command's flags or text, `make docs` rewrites the man page. */
static const command *const commands[] = {
    &load_command, &schema_command, &consume_command, &routine_load_command, &check_command, NULL,
};

static exit_code run(invocation *call, int argc, char **argv)
{
    TRY(invocation_parse(call, argc, argv));
    if (flag_value(call, "help") != NULL) {
        help_command(call->command);
        return EXIT_OK;
    }
    TRY(invocation_configure(call));
    return call->command->run(call);
}

static exit_code dispatch(int argc, char **argv)
{
    if (argc < 2) {
        return fail(EXIT_USAGE, "name a command; srload --help lists them");
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        help_overview(commands);
        return EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("srload %s\n", srload_version());
        return EXIT_OK;
    }
    for (size_t i = 0; commands[i] != NULL; i++) {
        if (strcmp(argv[1], commands[i]->name) == 0) {
            invocation call = {.command = commands[i]};
            exit_code code = run(&call, argc - 1, argv + 1);
            if (signals_last() != SIGPIPE) {
                print_omitted_notes();
            }
            if (call.command->finish != NULL &&
                (code != EXIT_OK || flag_value(&call, "help") == NULL)) {
                call.command->finish(&call, code);
            }
            invocation_clear(&call);
            return code;
        }
    }
    return fail(EXIT_USAGE, "there is no command \"%s\"; srload --help lists them", argv[1]);
}

/* A reader that has gone away, as head does, wants no message. */
static exit_code flush_output(exit_code code)
{
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return code;
    }
    if (errno == EPIPE) {
        signals_note_closed_pipe();
        return code == EXIT_OK ? EXIT_INTERRUPTED : code;
    }
    print_message("cannot write to standard output: %s", strerror(errno));
    return code == EXIT_OK ? EXIT_FILE : code;
}

int main(int argc, char **argv)
{
    if (!streams_reserve_closed()) {
        return EXIT_FILE;
    }
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    exit_code code = dispatch(argc, argv);
    clear_progress();
    code = flush_output(code);
    if (code == EXIT_INTERRUPTED) {
        signals_resend();
    }
    return (int)code;
}

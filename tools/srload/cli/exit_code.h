/* The command's exit codes. Scripts rely on these numbers, so they never change. */
#ifndef CLI_EXIT_CODE_H
#define CLI_EXIT_CODE_H

#include <srload.h>

typedef enum exit_code {
    EXIT_OK = 0,
    EXIT_OTHER = 1,
    EXIT_USAGE = 2,
    EXIT_BAD_INPUT = 3,
    EXIT_FAILED = 4,
    EXIT_IN_DOUBT = 5,
    EXIT_UNREACHABLE = 6,
    EXIT_DENIED = 7,
    EXIT_FILE = 8,
    EXIT_INTERRUPTED = 128 /* main() then ends the process by the signal that was caught. */
} exit_code;

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        exit_code tried = (call);                                                                  \
        if (tried != EXIT_OK) {                                                                    \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

exit_code exit_code_of(srload_status status);

/* Returns the sentence that --help shows for a code, or NULL past EXIT_FILE. */
const char *exit_code_meaning(int code);

#endif

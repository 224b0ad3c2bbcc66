#include "cli/exit_code.h"

exit_code exit_code_of(srload_status status)
{
    switch (status) {
    case SRLOAD_OK:
        return EXIT_OK;
    case SRLOAD_ERR_USAGE:
        return EXIT_USAGE;
    case SRLOAD_ERR_ROW:
        return EXIT_BAD_INPUT;
    case SRLOAD_ERR_LOAD:
        return EXIT_FAILED;
    case SRLOAD_ERR_IN_DOUBT:
        return EXIT_IN_DOUBT;
    case SRLOAD_ERR_CONNECT:
        return EXIT_UNREACHABLE;
    case SRLOAD_ERR_AUTH:
        return EXIT_DENIED;
    case SRLOAD_ERR_IO:
        return EXIT_FILE;
    default:
        return EXIT_OTHER;
    }
}

const char *exit_code_meaning(int code)
{
    static const char *const meanings[] = {
        [EXIT_OK] = "Success. Any bad rows were allowed.",
        [EXIT_OTHER] = "A failure that has no code of its own, such as lack of memory.",
        [EXIT_USAGE] = "A bad flag or option, or an unknown database, table or column.",
        [EXIT_BAD_INPUT] = "A bad row or damaged input stopped the run.",
        [EXIT_FAILED] = "The server did not load some rows.",
        [EXIT_IN_DOUBT] = "Nobody can tell whether some rows were loaded.",
        [EXIT_UNREACHABLE] = "A server could not be reached.",
        [EXIT_DENIED] = "The password or a privilege was refused.",
        [EXIT_FILE] = "A file could not be read or written.",
    };
    return code <= EXIT_FILE ? meanings[code] : NULL;
}

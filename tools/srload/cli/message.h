/*
 * Writes everything that goes to standard error. Any thread may call these functions, since they
 * hold the lock of stderr. Results go to standard output, by printf().
 */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include "cli/exit_code.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Writes "srload: ..." as one line, with control characters escaped. */
PRINTF_LIKE(1) void print_message(const char *format, ...);

/* Writes "file:line: ...". */
PRINTF_LIKE(3) void print_message_at(const char *file, uint64_t line, const char *format, ...);

/* Writes the message as print_message() does, and returns `code`. */
PRINTF_LIKE(2) exit_code fail(exit_code code, const char *format, ...);

/* Turns a library call's status into an exit code. On failure it prints and frees `*error`. */
exit_code report_status(srload_status status, srload_error **error);

/* Writes lines of JSON, with JSON's own escapes for the control characters in their strings. */
void show_json_lines(const char *lines);

/* Shows a line that the next message or progress replaces, if standard error is a terminal. */
PRINTF_LIKE(1) void show_progress(const char *format, ...);
void clear_progress(void);

/* Returns its argument, or ends the process with "out of memory" if that is NULL. */
__attribute__((returns_nonnull)) void *check_alloc(void *allocation);

#endif

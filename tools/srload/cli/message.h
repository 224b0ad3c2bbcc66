/*
 * Writes everything that goes to standard error. Any thread may call these functions, since they
 * hold the lock of stderr. Results go to standard output, by printf().
 */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include <stdbool.h>

#include "cli/exit_code.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Writes "srload: ..." as one line, with control characters escaped. */
PRINTF_LIKE(1) void print_message(const char *format, ...);

/* Writes "file:line: ...". */
PRINTF_LIKE(3) void print_message_at(const char *file, uint64_t line, const char *format, ...);

/* Writes an indented line, which belongs to the message before it. */
PRINTF_LIKE(1) void print_detail(const char *format, ...);

/* These write the message as print_message() and print_message_at() do, and return `code`. */
PRINTF_LIKE(2) exit_code fail(exit_code code, const char *format, ...);
PRINTF_LIKE(4)
exit_code fail_at(exit_code code, const char *file, uint64_t line, const char *format, ...);

/* Returns the first message of those two or of report_status(), or NULL. */
const char *first_failure(void);

/* Turns a library call's status into an exit code. On failure it prints and frees `*error`. */
exit_code report_status(srload_status status, srload_error **error);

/* Writes lines of JSON, with JSON's own escapes for the control characters in their strings. */
void show_json_lines(const char *lines);

/* Returns a copy to free, in which each byte that is no part of a character stands as \xNN. */
char *escape_invalid_utf8(const char *text);

/* Whether standard error is a terminal that can erase a line. */
bool can_show_progress(void);
/* Returns how many characters fit on its line now. */
size_t progress_width(void);
/* Shows a line of ASCII there, which the next message or progress replaces. */
void show_progress(const char *line);
void clear_progress(void);

/* Returns its argument, or ends the process with "out of memory" if that is NULL. */
__attribute__((returns_nonnull)) void *check_alloc(void *allocation);

#endif

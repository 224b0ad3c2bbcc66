/* Everything that goes to standard error. Results go to standard output, by printf(). */
#ifndef MESSAGE_H
#define MESSAGE_H

#include "exit_code.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Writes "srload: ..." as one line, with control characters escaped. */
PRINTF_LIKE(1) void say(const char *format, ...);

/* Writes "file:line: ...". */
PRINTF_LIKE(3) void say_at(const char *file, uint64_t line, const char *format, ...);

/* As say(), and returns `code`. */
PRINTF_LIKE(2) exit_code fail(exit_code code, const char *format, ...);

/* Turns the outcome of a library call into an exit code. On failure it says and frees `*error`. */
exit_code outcome_of(srload_status status, srload_error **error);

/* Writes lines of JSON, with JSON's own escapes for the control characters in their strings. */
void show_json_lines(const char *lines);

/* On a terminal, a line that the next message or progress replaces. Elsewhere, nothing. */
PRINTF_LIKE(1) void show_progress(const char *format, ...);
void clear_progress(void);

/* Returns a fresh allocation, or ends the process where there was no memory for it. */
__attribute__((returns_nonnull)) void *must_have(void *allocation);

#endif

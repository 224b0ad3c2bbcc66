#include "cli/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    MESSAGE_MAX_BYTES = 4096,
    USUAL_WIDTH = 80
};

static bool is_progress_shown;
static char failure[MESSAGE_MAX_BYTES];

/* Returns the size of the UTF-8 character at `at`, or 0 if no valid one starts there. */
static size_t read_character(const unsigned char *at, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = *at < 0x80 ? 1 : *at < 0xC0 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : 4;
    *code_point = size > 1 ? *at & (0xFFU >> size) : *at;
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xC0) != 0x80) {
            return 0;
        }
        *code_point = *code_point << 6 | (at[i] & 0x3F);
    }
    bool is_surrogate = *code_point >= 0xD800 && *code_point <= 0xDFFF;
    return *code_point >= least[size] && *code_point <= 0x10FFFF && !is_surrogate ? size : 0;
}

/* The controls are C0, C1, the line and paragraph separators, and the bidirectional overrides. */
static bool is_control(uint32_t code_point)
{
    return code_point < ' ' || (code_point >= 0x7F && code_point <= 0x9F) ||
           (code_point >= 0x2028 && code_point <= 0x202E) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

/* Names and values come from files, and must not steer the terminal or fake a line. */
static void put_escaped(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0';) {
        uint32_t code_point;
        size_t size = read_character(at, &code_point);
        if (size == 0 || is_control(code_point)) {
            fprintf(stderr, "\\x%02X", *at++);
        } else {
            fwrite(at, 1, size, stderr);
            at += size;
        }
    }
}

char *escape_invalid_utf8(const char *text)
{
    char *copy = check_alloc(malloc(strlen(text) * strlen("\\xNN") + 1)), *out = copy;
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0';) {
        size_t size = read_character(at, &(uint32_t){0});
        out = size > 0 ? mempcpy(out, at, size) : out + sprintf(out, "\\x%02X", *at);
        at += size > 0 ? size : 1;
    }
    *out = '\0';
    return copy;
}

void show_json_lines(const char *lines)
{
    flockfile(stderr);
    clear_progress();
    for (const unsigned char *at = (const unsigned char *)lines; *at != '\0';) {
        uint32_t code_point;
        size_t size = read_character(at, &code_point);
        if (size == 0) {
            fprintf(stderr, "\\u%04X", *at++);
            continue;
        }
        /* JSON has already escaped the controls below the space. */
        if (is_control(code_point) && code_point >= ' ') {
            fprintf(stderr, "\\u%04X", (unsigned)code_point);
        } else {
            fwrite(at, 1, size, stderr);
        }
        at += size;
    }
    funlockfile(stderr);
}

__attribute__((format(printf, 1, 0))) static void put_formatted(const char *format, va_list values)
{
    char text[MESSAGE_MAX_BYTES];
    vsnprintf(text, sizeof text, format, values);
    put_escaped(text);
}

static void begin_message(const char *source)
{
    flockfile(stderr);
    clear_progress();
    put_escaped(source);
}

__attribute__((format(printf, 1, 0))) static void end_message(const char *format, va_list values)
{
    fputs(": ", stderr);
    put_formatted(format, values);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void print_message(const char *format, ...)
{
    begin_message("srload");
    va_list values;
    va_start(values, format);
    end_message(format, values);
    va_end(values);
}

void print_message_at(const char *file, uint64_t line, const char *format, ...)
{
    begin_message(file);
    fprintf(stderr, ":%llu", (unsigned long long)line);
    va_list values;
    va_start(values, format);
    end_message(format, values);
    va_end(values);
}

void print_detail(const char *format, ...)
{
    begin_message("  ");
    va_list values;
    va_start(values, format);
    put_formatted(format, values);
    va_end(values);
    fputc('\n', stderr);
    funlockfile(stderr);
}

__attribute__((format(printf, 3, 0))) static void print_failure(const char *file, uint64_t line,
                                                                const char *format, va_list values)
{
    char text[MESSAGE_MAX_BYTES];
    vsnprintf(text, sizeof text, format, values);
    flockfile(stderr);
    if (file != NULL) {
        print_message_at(file, line, "%s", text);
    } else {
        print_message("%s", text);
    }
    if (failure[0] == '\0' && file != NULL) {
        snprintf(failure, sizeof failure, "%.2000s:%llu: %.2000s", file, (unsigned long long)line,
                 text);
    } else if (failure[0] == '\0') {
        memcpy(failure, text, sizeof failure);
    }
    funlockfile(stderr);
}

exit_code fail(exit_code code, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_failure(NULL, 0, format, values);
    va_end(values);
    return code;
}

exit_code fail_at(exit_code code, const char *file, uint64_t line, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_failure(file, line, format, values);
    va_end(values);
    return code;
}

const char *first_failure(void)
{
    return failure[0] != '\0' ? failure : NULL;
}

exit_code report_status(srload_status status, srload_error **error)
{
    if (status != SRLOAD_OK) {
        fail(exit_code_of(status), "%s", srload_error_message(*error));
        srload_error_free(*error);
        *error = NULL;
    }
    return exit_code_of(status);
}

bool can_show_progress(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && (kind == NULL || strcmp(kind, "dumb") != 0);
}

/* The last column stays empty, since some terminals begin a new line once it is written. */
size_t progress_width(void)
{
    struct winsize size;
    bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (is_known ? size.ws_col : USUAL_WIDTH) - 1U;
}

void show_progress(const char *line)
{
    /* A job in the background must not write over what the user types. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp()) {
        return;
    }
    flockfile(stderr);
    fprintf(stderr, "\r%s\033[K", line);
    fflush(stderr);
    is_progress_shown = true;
    funlockfile(stderr);
}

void clear_progress(void)
{
    flockfile(stderr);
    if (is_progress_shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
        is_progress_shown = false;
    }
    funlockfile(stderr);
}

void *check_alloc(void *allocation)
{
    if (allocation == NULL) {
        exit((int)fail(EXIT_OTHER, "out of memory"));
    }
    return allocation;
}

#include "cli/message.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_progress_shown;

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
    char text[4096];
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

exit_code fail(exit_code code, const char *format, ...)
{
    begin_message("srload");
    va_list values;
    va_start(values, format);
    end_message(format, values);
    va_end(values);
    return code;
}

exit_code report_status(srload_status status, srload_error **error)
{
    if (status != SRLOAD_OK) {
        print_message("%s", srload_error_message(*error));
        srload_error_free(*error);
        *error = NULL;
    }
    return exit_code_of(status);
}

void show_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    flockfile(stderr);
    clear_progress();
    va_list values;
    va_start(values, format);
    put_formatted(format, values);
    va_end(values);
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

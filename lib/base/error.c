#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text/text.h"

enum {
    MESSAGE_MAX_BYTES = 2048
};

static srload_error out_of_memory = {.kind = SRL_ERROR_OUT_OF_MEMORY,
                                     .cause = "out_of_memory",
                                     .message = "out of memory",
                                     .is_static = true};

static srl_error_kind kind_of(const char *cause)
{
    static const struct {
        const char *cause;
        srl_error_kind kind;
    } kinds[] = {
        {"out_of_memory", SRL_ERROR_OUT_OF_MEMORY},
        {"interrupted", SRL_ERROR_INTERRUPTED},
        {"unreachable", SRL_ERROR_UNREACHABLE},
        {"redirect_refused", SRL_ERROR_REDIRECT_REFUSED},
        {"reply_too_large", SRL_ERROR_REPLY_TOO_LARGE},
        {"bad_reply", SRL_ERROR_BAD_REPLY},
        {"bad_request", SRL_ERROR_BAD_REQUEST},
        {"access_denied", SRL_ERROR_ACCESS_DENIED},
        {"unknown_table", SRL_ERROR_UNKNOWN_TABLE},
        {"aborted", SRL_ERROR_ABORTED},
        {"bad_rows", SRL_ERROR_BAD_ROWS},
        {"spool_damaged", SRL_ERROR_SPOOL_DAMAGED},
        {"not_representable", SRL_ERROR_NOT_REPRESENTABLE},
        {"wrong_type", SRL_ERROR_MALFORMED_INPUT},
        {"invalid_number", SRL_ERROR_MALFORMED_INPUT},
        {"invalid_date", SRL_ERROR_MALFORMED_INPUT},
        {"invalid_json", SRL_ERROR_MALFORMED_INPUT},
        {"invalid_utf8", SRL_ERROR_MALFORMED_INPUT},
        {"not_an_integer", SRL_ERROR_MALFORMED_INPUT},
        {"unknown_field", SRL_ERROR_MALFORMED_INPUT},
        {"duplicate_field", SRL_ERROR_MALFORMED_INPUT},
    };
    for (size_t i = 0; i < SRL_COUNT(kinds); i++) {
        if (strcmp(cause, kinds[i].cause) == 0) {
            return kinds[i].kind;
        }
    }
    return SRL_ERROR_OTHER;
}

static srload_error *create(const char *cause, const char *message, const char *column)
{
    char printable[MESSAGE_MAX_BYTES];
    srl_printable(printable, sizeof printable, srl_span_of(message));

    size_t cause_size = strlen(cause) + 1;
    size_t message_size = strlen(printable) + 1;
    size_t column_size = column != NULL ? strlen(column) + 1 : 0;
    srload_error *error = srl_alloc(1, sizeof *error + cause_size + message_size + column_size);
    if (error == NULL) {
        return &out_of_memory;
    }
    error->kind = kind_of(cause);
    error->cause = memcpy(error + 1, cause, cause_size);
    char *texts = (char *)(error + 1) + cause_size;
    error->message = memcpy(texts, printable, message_size);
    error->column = column != NULL ? memcpy(texts + message_size, column, column_size) : NULL;
    return error;
}

srload_error *srl_error_new(const char *cause, const char *format, ...)
{
    char message[MESSAGE_MAX_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    return create(cause, message, NULL);
}

srload_error *srl_error_copy(const srload_error *error)
{
    return create(error->cause, error->message, error->column);
}

srload_error *srl_error_nomem(void)
{
    return &out_of_memory;
}

void srl_error_set_cause(srload_error *error, const char *cause)
{
    if (!error->is_static) {
        error->cause = cause;
        error->kind = kind_of(cause);
    }
}

void srl_error_prefix(srload_error **err, const char *format, ...)
{
    if (err == NULL) {
        return;
    }
    char message[MESSAGE_MAX_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    size_t size = strlen(message);
    snprintf(message + size, sizeof message - size, ": %s", (*err)->message);
    srl_error_replace(err, create((*err)->cause, message, (*err)->column));
}

void srl_error_suffix(srload_error **err, const char *format, ...)
{
    if (err == NULL) {
        return;
    }
    char message[MESSAGE_MAX_BYTES];
    size_t size = (size_t)snprintf(message, sizeof message, "%s", (*err)->message);
    va_list args;
    va_start(args, format);
    vsnprintf(message + size, sizeof message - size, format, args);
    va_end(args);
    srl_error_replace(err, create((*err)->cause, message, (*err)->column));
}

void srl_error_set_column(srload_error **err, const char *column)
{
    srl_error_replace(err, create((*err)->cause, (*err)->message, column));
}

void srl_error_blame(srload_error **err, const char *column)
{
    if (err != NULL) {
        srl_error_prefix(err, "column `%s`", srl_excerpt_of(srl_span_of(column)).text);
        srl_error_set_column(err, column);
    }
}

void srl_error_blame_row(srload_error **err, size_t index)
{
    char prefix[80];
    int size = sprintf(prefix, "row %zu (counted from 0; any before it were taken)", index);
    srl_error_prefix(err, "%s", prefix);
    if (err != NULL && !(*err)->is_static) {
        (*err)->row_index = index;
        (*err)->row_prefix_size = (size_t)size + strlen(": ");
    }
}

void srl_error_replace(srload_error **slot, srload_error *error)
{
    srload_error_free(*slot);
    *slot = error;
}

void srl_warn(srload_error **warnings, srload_error *warning)
{
    while (*warnings != NULL) {
        warnings = &(*warnings)->next;
    }
    /* The shared out-of-memory error cannot be part of a list. */
    *warnings = warning != NULL && !warning->is_static ? warning : NULL;
}

srl_errno_text srl_describe_errno(int number)
{
    srl_errno_text described;
    char scratch[sizeof described.text];
    snprintf(described.text, sizeof described.text, "%s",
             strerror_r(number, scratch, sizeof scratch));
    return described;
}

const char *srload_error_message(const srload_error *error)
{
    return error != NULL ? error->message : "";
}

const char *srload_error_cause(const srload_error *error)
{
    return error != NULL ? error->cause : "";
}

const char *srload_error_column(const srload_error *error)
{
    return error != NULL ? error->column : NULL;
}

int64_t srload_error_row(const srload_error *error, const char **reason)
{
    size_t prefix_size = error != NULL ? error->row_prefix_size : 0;
    if (reason != NULL) {
        *reason = srload_error_message(error) + prefix_size;
    }
    return prefix_size > 0 ? (int64_t)error->row_index : -1;
}

void srload_error_free(srload_error *error)
{
    while (error != NULL && !error->is_static) {
        srload_error *next = error->next;
        srl_free(error);
        error = next;
    }
}

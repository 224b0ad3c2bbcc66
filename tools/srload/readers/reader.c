#include "readers/reader.h"

#include <stdarg.h>
#include <stdio.h>

srload_status reader_refuse_as(reader *self, const char *cause, const char *column,
                               const char *format, ...)
{
    *stpncpy(self->cause, cause, sizeof self->cause - 1) = '\0';
    *stpncpy(self->column, column != NULL ? column : "", sizeof self->column - 1) = '\0';
    va_list values;
    va_start(values, format);
    vsnprintf(self->reason, sizeof self->reason, format, values);
    va_end(values);
    return SRLOAD_ERR_ROW;
}

/* Whether the sink has columns, and `name` is none of them. */
static bool is_unknown_name(const srload_sink *sink, const char *name)
{
    size_t count = srload_sink_column_count(sink);
    for (size_t i = 0; i < count; i++) {
        if (span_equals_any_case(span_of(name), srload_sink_column_name(sink, i))) {
            return false;
        }
    }
    return count > 0;
}

/* The library's messages name its options, so this returns a hint that names the command's flag. */
static const char *flag_hint(const reader *self, const srload_error *error)
{
    const char *cause = srload_error_cause(error), *column = srload_error_column(error);
    if (strcmp(cause, "invalid_utf8") == 0) {
        return self->in->is_parquet ? "; binary data needs a VARBINARY column"
                                    : "; name the file's own with --encoding, such as CP1252";
    }
    if (strcmp(cause, "no_timezone") == 0) {
        return " (--timezone)";
    }
    if (column == NULL) {
        return "";
    }
    if (strcmp(column, "__op") == 0) {
        return self->rules->allows_deletes ? "" : " (--deletes)";
    }
    /* An unknown field of a STRUCT has the same cause, but the flag does not drop it. */
    bool is_droppable = strcmp(cause, "unknown_field") == 0 &&
                        !self->rules->ignores_unknown_names && is_unknown_name(self->sink, column);
    return is_droppable ? " (--ignore-unknown)" : "";
}

srload_status reader_report(reader *self, srload_status status, srload_error **error)
{
    if (status == SRLOAD_OK) {
        return status;
    }
    const char *reason = srload_error_message(*error);
    srload_error_row(*error, &reason); /* The row's index within a call means nothing here. */
    reader_refuse_as(self, srload_error_cause(*error), srload_error_column(*error), "%s%s", reason,
                     flag_hint(self, *error));
    srload_error_free(*error);
    /* A misuse by one row, such as a delete without --deletes, is a bad row too. */
    return status == SRLOAD_ERR_USAGE ? SRLOAD_ERR_ROW : status;
}

span renamed(const reading_rules *rules, span name)
{
    for (size_t i = 0; i < rules->rename_count; i++) {
        if (span_equals(rules->renames[i].from, name)) {
            return rules->renames[i].to;
        }
    }
    return name;
}

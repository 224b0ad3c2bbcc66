#include "readers/reader.h"

#include <stdarg.h>
#include <stdio.h>

srload_status reader_refuse(reader *self, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(self->reason, sizeof self->reason, format, values);
    va_end(values);
    return SRLOAD_ERR_ROW;
}

/* The library's messages name its options, so this returns a hint that names the command's flag. */
static const char *flag_hint(const srload_error *error)
{
    const char *message = srload_error_message(error);
    if (strcmp(srload_error_cause(error), "invalid_utf8") == 0) {
        return "; name the file's own with --encoding, such as CP1252";
    }
    return strstr(message, "enable_upsert_delete") != NULL    ? " (--deletes)"
           : strstr(message, "ignore_unknown_fields") != NULL ? " (--ignore-unknown)"
                                                              : "";
}

srload_status reader_report(reader *self, srload_status status, srload_error **error)
{
    if (status == SRLOAD_OK) {
        return status;
    }
    reader_refuse(self, "%s%s", srload_error_message(*error), flag_hint(*error));
    srload_error_free(*error);
    /* A misuse by one row, such as a delete without --deletes, is a bad row too. */
    return status == SRLOAD_ERR_USAGE ? SRLOAD_ERR_ROW : status;
}

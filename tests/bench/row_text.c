#include "row_text.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct time_text {
    char text[sizeof "2015-09-12 00:00:00"];
} time_text;

static time_text format_time(time_t time_s)
{
    struct tm fields;
    time_text out;
    strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%S", gmtime_r(&time_s, &fields));
    return out;
}

static size_t write_datetime(char *out, int64_t time_us)
{
    time_text whole = format_time(time_us / 1000000);
    int fraction_us = (int)(time_us % 1000000);
    if (fraction_us == 0) {
        return (size_t)sprintf(out, "\"%s\"", whole.text);
    }
    return (size_t)sprintf(out, "\"%s.%06d\"", whole.text, fraction_us);
}

/* Programs print a double with no more digits than it needs. */
static size_t write_double(char *out, double number)
{
    int size = 0;
    for (int digits = 15; size == 0 || strtod(out, NULL) != number; digits++) {
        size = sprintf(out, "%.*g", digits, number);
    }
    return (size_t)size;
}

static size_t write_string(char *out, size_t room, const srload_value *value)
{
    json_t *string = json_stringn(value->as.ptr, value->size);
    size_t size = json_dumpb(string, out, room, JSON_ENCODE_ANY);
    json_decref(string);
    return size;
}

static size_t write_value(char *out, size_t room, const srload_value *value)
{
    switch (value->kind) {
    case SRLOAD_KIND_NULL:
        return (size_t)sprintf(out, "null");
    case SRLOAD_KIND_BOOL:
        return (size_t)sprintf(out, "%s", value->as.i64 != 0 ? "true" : "false");
    case SRLOAD_KIND_INT:
        return (size_t)sprintf(out, "%" PRId64, value->as.i64);
    case SRLOAD_KIND_DOUBLE:
        return write_double(out, value->as.f64);
    case SRLOAD_KIND_DATE:
        return (size_t)sprintf(out, "\"%.10s\"", format_time(value->as.i64 * 86400).text);
    case SRLOAD_KIND_DATETIME:
        return write_datetime(out, value->as.i64);
    default:
        return write_string(out, room, value);
    }
}

size_t write_json_row(char *out, const workload *load, uint64_t index)
{
    srload_value values[COLUMNS_MAX];
    workload_row(load, index, values);
    size_t size = 0;
    for (size_t i = 0; i < load->column_count; i++) {
        size += (size_t)sprintf(out + size, "%c\"%s\":", i == 0 ? '{' : ',', columns[i].name);
        size += write_value(out + size, ROW_MAX_BYTES - size, &values[i]);
    }
    out[size++] = '}';
    return size;
}

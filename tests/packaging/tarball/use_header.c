/*
 * Built as both C99 and C++11. Bindings copy these numbers instead of reading the header, so
 * none may ever change: add to this file, but do not edit it.
 */
#include <srload.h>

#include <stdio.h>

static int failures;

static void expect(int holds, const char *claim)
{
    if (!holds) {
        fprintf(stderr, "not true: %s\n", claim);
        failures++;
    }
}

#define EXPECT(claim) expect((claim), #claim)

static void check_layout(void)
{
    struct after_a_byte {
        char byte;
        srload_value value;
    };
    srload_value value;
    EXPECT(sizeof value == 16);
    EXPECT(offsetof(struct after_a_byte, value) == 8);
    EXPECT(offsetof(srload_value, kind) == 0 && sizeof value.kind == 4);
    EXPECT(offsetof(srload_value, size) == 4 && sizeof value.size == 4);
    EXPECT(offsetof(srload_value, as) == 8 && sizeof value.as == 8);
}

static void check_statuses(void)
{
    EXPECT(SRLOAD_OK == 0);
    EXPECT(SRLOAD_ERR_USAGE == 1);
    EXPECT(SRLOAD_ERR_ROW == 2);
    EXPECT(SRLOAD_ERR_FULL == 3);
    EXPECT(SRLOAD_ERR_TIMEOUT == 4);
    EXPECT(SRLOAD_ERR_LOAD == 5);
    EXPECT(SRLOAD_ERR_IN_DOUBT == 6);
    EXPECT(SRLOAD_ERR_CONNECT == 7);
    EXPECT(SRLOAD_ERR_AUTH == 8);
    EXPECT(SRLOAD_ERR_IO == 9);
    EXPECT(SRLOAD_ERR_CLOSED == 10);
    EXPECT(SRLOAD_ERR_FORKED == 11);
    EXPECT(SRLOAD_ERR_NOMEM == 12);
}

static void check_kinds(void)
{
    EXPECT(SRLOAD_KIND_NULL == 1);
    EXPECT(SRLOAD_KIND_ABSENT == 2);
    EXPECT(SRLOAD_KIND_BOOL == 3);
    EXPECT(SRLOAD_KIND_INT == 4);
    EXPECT(SRLOAD_KIND_UINT == 5);
    EXPECT(SRLOAD_KIND_DOUBLE == 6);
    EXPECT(SRLOAD_KIND_TEXT == 7);
    EXPECT(SRLOAD_KIND_BYTES == 8);
    EXPECT(SRLOAD_KIND_DECIMAL == 9);
    EXPECT(SRLOAD_KIND_DATE == 10);
    EXPECT(SRLOAD_KIND_DATETIME == 11);
    EXPECT(SRLOAD_KIND_INSTANT == 12);
    EXPECT(SRLOAD_KIND_JSON == 13);
}

static void check_event_types(void)
{
    EXPECT(SRLOAD_EVENT_LOADED == 1);
    EXPECT(SRLOAD_EVENT_RETRY == 2);
    EXPECT(SRLOAD_EVENT_WARNING == 3);
    EXPECT(SRLOAD_EVENT_FAILED == 4);
    EXPECT(SRLOAD_EVENT_IN_DOUBT == 5);
    EXPECT(SRLOAD_EVENT_SENDING == 6);
    EXPECT(SRLOAD_EVENT_ENDED == 7);
}

static int is_scalar(srload_value value, uint32_t kind, int64_t number)
{
    return value.kind == kind && value.as.i64 == number;
}

static int is_span(srload_value value, uint32_t kind, const void *data, uint32_t size)
{
    return value.kind == kind && value.as.ptr == data && value.size == size;
}

static void check_constructors(void)
{
    EXPECT(srload_null().kind == SRLOAD_KIND_NULL);
    EXPECT(srload_absent().kind == SRLOAD_KIND_ABSENT);
    EXPECT(is_scalar(srload_scalar(SRLOAD_KIND_INT, 7), SRLOAD_KIND_INT, 7));
    EXPECT(is_scalar(srload_bool(7), SRLOAD_KIND_BOOL, 1));
    EXPECT(is_scalar(srload_int(INT64_MIN), SRLOAD_KIND_INT, INT64_MIN));
    EXPECT(is_scalar(srload_date(-1), SRLOAD_KIND_DATE, -1));
    EXPECT(is_scalar(srload_datetime(2), SRLOAD_KIND_DATETIME, 2));
    EXPECT(is_scalar(srload_instant(3), SRLOAD_KIND_INSTANT, 3));
    EXPECT(srload_uint(1).kind == SRLOAD_KIND_UINT && srload_uint(UINT64_MAX).as.u64 == UINT64_MAX);
    EXPECT(srload_double(1).kind == SRLOAD_KIND_DOUBLE && srload_double(0.5).as.f64 == 0.5);

    const char *text = "12.5";
    EXPECT(is_span(srload_span(SRLOAD_KIND_TEXT, text, 1), SRLOAD_KIND_TEXT, text, 1));
    EXPECT(is_span(srload_text(text, 2), SRLOAD_KIND_TEXT, text, 2));
    EXPECT(is_span(srload_cstr(text), SRLOAD_KIND_TEXT, text, 4));
    EXPECT(is_span(srload_bytes(text, 3), SRLOAD_KIND_BYTES, text, 3));
    EXPECT(is_span(srload_decimal(text, 4), SRLOAD_KIND_DECIMAL, text, 4));
    EXPECT(is_span(srload_json(text, 4), SRLOAD_KIND_JSON, text, 4));
    EXPECT(srload_cstr(NULL).kind == SRLOAD_KIND_NULL);

    /* A size that does not fit must not wrap around to a small one. */
    EXPECT(srload_bytes(text, (size_t)UINT32_MAX + 2).size == UINT32_MAX);
}

int main(void)
{
    check_layout();
    check_statuses();
    check_kinds();
    check_event_types();
    check_constructors();
    EXPECT(strcmp(srload_version(), SRLOAD_VERSION) == 0); /* From C++, this needs extern "C". */
    return failures != 0;
}

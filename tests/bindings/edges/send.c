/* The edge values from C. __main__.py describes the input. */
#include <err.h>
#include <errno.h>
#include <srload.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROW_SIZE = 16
};

static srload_error *last_error;

static void must(srload_status status)
{
    if (status != SRLOAD_OK) {
        errx(EXIT_FAILURE, "%s", srload_error_message(last_error));
    }
}

/* In place. */
static srload_value from_hex(srload_kind kind, char *text)
{
    size_t size = strlen(text) / 2;
    for (size_t i = 0; i < size; i++) {
        text[i] = (char)strtol((char[]){text[2 * i + 1], text[2 * i + 2], '\0'}, NULL, 16);
    }
    return srload_span(kind, text, size);
}

static srload_value from_integer(const char *text)
{
    errno = 0;
    srload_value value =
        *text == '-' ? srload_int(strtoll(text, NULL, 10)) : srload_uint(strtoull(text, NULL, 10));
    return errno == 0 ? value : srload_decimal(text, strlen(text));
}

static srload_value value_of(const char *kind, char *text)
{
    int64_t number = strtoll(text, NULL, 10);
    return strcmp(kind, "null") == 0       ? srload_null()
           : strcmp(kind, "absent") == 0   ? srload_absent()
           : strcmp(kind, "bool") == 0     ? srload_bool(number != 0)
           : strcmp(kind, "int") == 0      ? from_integer(text)
           : strcmp(kind, "double") == 0   ? srload_double(strtod(text, NULL))
           : strcmp(kind, "decimal") == 0  ? srload_decimal(text, strlen(text))
           : strcmp(kind, "date") == 0     ? srload_date(number)
           : strcmp(kind, "datetime") == 0 ? srload_datetime(number)
           : strcmp(kind, "instant") == 0  ? srload_instant(number)
           : strcmp(kind, "text") == 0     ? from_hex(SRLOAD_KIND_TEXT, text)
           : strcmp(kind, "bytes") == 0    ? from_hex(SRLOAD_KIND_BYTES, text)
                                           : from_hex(SRLOAD_KIND_JSON, text);
}

int main(int argc, char **argv)
{
    const char *keys[] = {"database", "url", "table", "timezone"};
    srload_config *config;
    srload_sink *sink;
    must(srload_config_new(&config, &last_error));
    for (int i = 0; i < argc && i < 4; i++) {
        must(srload_config_set(config, keys[i], i == 0 ? "srload_test" : argv[i], &last_error));
    }
    must(srload_sink_open(config, &sink, &last_error));
    srload_config_free(config);

    int id, place;
    char kind[16], text[1024];
    while (scanf("%d %d %15s %1023s", &id, &place, kind, text) == 4) {
        srload_value row[ROW_SIZE] = {srload_int(id)};
        for (int i = 1; i < ROW_SIZE; i++) {
            row[i] = i == place + 1 ? value_of(kind, text) : srload_null();
        }
        srload_error *refusal;
        if (srload_sink_append_row(sink, row, ROW_SIZE, &refusal) != SRLOAD_OK) {
            printf("%d %s %s\n", id, srload_error_column(refusal), srload_error_cause(refusal));
            srload_error_free(refusal);
        }
    }
    must(srload_sink_close(sink, 60000, &last_error));
    srload_sink_free(sink);
    return EXIT_SUCCESS;
}

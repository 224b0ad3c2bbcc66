/*
 * starve STRIDE KEY=VALUE...: loads three rows again and again, while each STRIDE-th allocation
 * fails in turn. For each round it prints the first id, and the rows accepted, loaded and in doubt.
 */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "srload.h"

static atomic_long left;

static bool should_fail(void)
{
    return left-- == 0;
}

static uint64_t counter(srload_sink *sink, const char *name)
{
    uint64_t count = 0;
    srload_sink_stat(sink, name, &count, NULL);
    return count;
}

static void load_three(const srload_config *config, long first)
{
    srload_sink *sink = NULL;
    srload_error *error = NULL;
    if (srload_sink_open(config, &sink, &error) == SRLOAD_OK) {
        for (long id = first; id < first + 3; id++) {
            char row[64];
            int size = snprintf(row, sizeof row, "{\"id\":%ld,\"v\":\"\\u00e9\"}", id);
            srload_sink_append_json(sink, row, (size_t)size, NULL);
        }
        srload_sink_close(sink, 60000, &error);
    }
    printf("%ld %" PRIu64 " %" PRIu64 " %" PRIu64 " %s\n", first, counter(sink, "rows_appended"),
           counter(sink, "rows_loaded"), counter(sink, "rows_in_doubt"),
           error != NULL ? srload_error_cause(error) : "none");
    srload_error_free(error);
    srload_sink_free(sink);
}

int main(int argc, char **argv)
{
    srload_config *config;
    srload_config_new(&config, NULL);
    for (int i = 2; i < argc; i++) {
        const char *key = strsep(&argv[i], "=");
        srload_config_set(config, key, argv[i], NULL);
    }
    srl_alloc_should_fail = should_fail;
    for (long turn = 0; turn == 0 || left < 0; turn += strtol(argv[1], NULL, 10)) {
        left = turn;
        load_three(config, 3 * turn);
    }
    srload_config_free(config);
    return 0;
}

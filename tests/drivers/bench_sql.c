/* bench_sql ROWS KEY=VALUE...: loads that many wiki edits, for bench_sql.py to time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wiki_edits.h"

int main(int argc, char **argv)
{
    srload_config *config = NULL;
    srload_sink *sink = NULL;
    srload_error *err = NULL;
    srload_status status = srload_config_new(&config, &err);
    for (int i = 2; status == SRLOAD_OK && i < argc; i++) {
        char *value = argv[i];
        const char *key = strsep(&value, "=");
        status = srload_config_set(config, key, value, &err);
    }
    if (status == SRLOAD_OK) {
        status = srload_sink_open(config, &sink, &err);
    }
    wiki_edits_generate();
    uint64_t row_count = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    for (uint64_t i = 0; status == SRLOAD_OK && i < row_count; i++) {
        status = wiki_edit_append(sink, wiki_edit_at(i), &err);
    }
    if (status == SRLOAD_OK) {
        status = srload_sink_close(sink, 600000, &err);
    }
    if (status != SRLOAD_OK) {
        fprintf(stderr, "%s\n", srload_error_message(err));
    }
    srload_error_free(err);
    srload_sink_free(sink);
    srload_config_free(config);
    return status != SRLOAD_OK;
}

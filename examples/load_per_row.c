/*
 * How not to load: a flush after every row, which is what one INSERT for each event amounts to.
 * Each load adds a version to a tablet, which may have 1,000. By default StarRocks compacts a
 * primary-key tablet at most once in two minutes, so this fails above about 8 loads a second.
 */
#include <stdio.h>
#include <stdlib.h>

#include <srload.h>

#include "wiki_edits.h"

enum {
    EDITS_TO_LOAD = 5000,
    FLUSH_TIMEOUT_MS = 30000,
};

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: load_per_row FE_HOST:PORT\n");
        return EXIT_FAILURE;
    }
    srload_config *config = NULL;
    srload_sink *sink = NULL;
    srload_error *err = NULL;

    /* By default the sink would back off and try again, and the refusal would pass unseen. */
    bool failed = srload_config_new(&config, &err) ||
                  srload_config_set(config, "max_retries", "0", &err) ||
                  srload_config_set(config, "url", argv[1], &err) ||
                  srload_config_set(config, "database", "wiki", &err) ||
                  srload_config_set(config, "table", "keyed_edits", &err) ||
                  srload_sink_open(config, &sink, &err);

    wiki_edits_generate();
    unsigned loaded = 0;
    while (!failed && loaded < EDITS_TO_LOAD) {
        failed = wiki_edit_append(sink, wiki_edit_at(loaded), &err) ||
                 srload_sink_flush(sink, FLUSH_TIMEOUT_MS, &err);
        loaded += !failed;
    }

    printf("Loaded %u rows in as many loads.\n", loaded);
    if (failed) {
        fprintf(stderr, "%s\n", srload_error_message(err));
    }
    srload_error_free(err);
    srload_sink_free(sink);
    srload_config_free(config);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

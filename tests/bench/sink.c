#include "sink.h"

#include <err.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CLOSE_TIMEOUT_MS = 60000
};

_Thread_local srload_error *last_error;

void must(srload_status status)
{
    if (status != SRLOAD_OK) {
        errx(EXIT_FAILURE, "%s", srload_error_message(last_error));
    }
}

static char spool_dir[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_spool(void)
{
    nftw(spool_dir, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void add_spool(srload_config *config)
{
    const char *parent = getenv("TMPDIR");
    snprintf(spool_dir, sizeof spool_dir, "%s/srload-bench-XXXXXX",
             parent != NULL ? parent : P_tmpdir);
    if (mkdtemp(spool_dir) == NULL) {
        err(EXIT_FAILURE, "%s", spool_dir);
    }
    atexit(remove_spool);
    must(srload_config_set(config, "spool_dir", spool_dir, &last_error));
    must(srload_config_set(config, "spool_max_bytes", "1GiB", &last_error));
}

srload_sink *open_sink(const job *work)
{
    srload_config *config;
    must(srload_config_new(&config, &last_error));
    must(srload_config_set(config, "url", work->fe_address, &last_error));
    must(srload_config_set(config, "database", "wiki", &last_error));
    must(srload_config_set(config, "table", "edits", &last_error));
    if (work->who->format != NULL) {
        must(srload_config_set(config, "format", work->who->format, &last_error));
    }
    if (work->who->is_dry_run) {
        must(srload_config_set(config, "dry_run", "true", &last_error));
    }
    if (work->who->option != NULL) {
        must(srload_config_set(config, work->who->option, work->who->value, &last_error));
    }
    if (work->who->has_spool) {
        add_spool(config);
    }
    srload_sink *sink;
    must(srload_sink_open(config, &sink, &last_error));
    srload_config_free(config);
    for (size_t i = 0; i < srload_sink_column_count(sink); i++) {
        if (strcmp(srload_sink_column_type(sink, i), "ANY") == 0) {
            errx(EXIT_FAILURE, "column %s would go unchecked", srload_sink_column_name(sink, i));
        }
    }
    return sink;
}

void close_sink(srload_sink *sink)
{
    must(srload_sink_close(sink, CLOSE_TIMEOUT_MS, &last_error));
    srload_sink_free(sink);
}

/*
 * stall KEY=VALUE...: appends a row while no look-up of a name ends. Once one has begun, it prints
 * the status of a close without any wait, and the milliseconds that close and free took.
 */
#include <netdb.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "srload.h"

enum {
    STALL_SECONDS = 20
};

static atomic_bool has_stalled;

/* This takes the place of the C library's for every client library, and asks no name server. */
__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *req,
                                                       struct addrinfo **pai)
{
    (void)name, (void)service, (void)pai;
    if (req == NULL || (req->ai_flags & AI_NUMERICHOST) == 0) {
        has_stalled = true;
        sleep(STALL_SECONDS);
    }
    return EAI_AGAIN;
}

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
    srload_config *config;
    srload_sink *sink = NULL;
    srload_error *error = NULL;
    srload_status status = srload_config_new(&config, &error);
    for (int i = 1; i < argc && status == SRLOAD_OK; i++) {
        char *value = argv[i];
        const char *key = strsep(&value, "=");
        status = srload_config_set(config, key, value, &error);
    }
    static const char row[] = "{\"id\":1,\"v\":\"a\"}";
    if (status != SRLOAD_OK || srload_sink_open(config, &sink, &error) != SRLOAD_OK ||
        srload_sink_append_json(sink, row, strlen(row), &error) != SRLOAD_OK) {
        fprintf(stderr, "%s\n", srload_error_message(error));
        return EXIT_FAILURE;
    }
    for (long end_ms = now_ms() + STALL_SECONDS * 1000L; !has_stalled && now_ms() < end_ms;) {
        srload_sink_flush(sink, 10, NULL);
    }
    long start_ms = now_ms();
    status = srload_sink_close(sink, 0, NULL);
    srload_sink_free(sink);
    srload_config_free(config);
    printf("%d %ld\n", (int)status, now_ms() - start_ms);
    fflush(stdout);
    _exit(has_stalled ? EXIT_SUCCESS : EXIT_FAILURE); /* The look-up's thread is still there. */
}

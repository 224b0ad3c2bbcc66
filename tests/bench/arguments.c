#include "arguments.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure.h"

static uint64_t parse_count(const char *text, long long max)
{
    char *end;
    long long count = strtoll(text, &end, 10);
    if (*end != '\0' || count < 1 || count > max) {
        errx(EXIT_FAILURE, "\"%s\" is not a number from 1 to %lld", text, max);
    }
    return (uint64_t)count;
}

plan parse_arguments(int argc, char **argv, plan defaults)
{
    static const struct option options[] = {{"rows", required_argument, NULL, 'n'},
                                            {"repeats", required_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    plan chosen = defaults;
    int option;
    while ((option = getopt_long(argc, argv, "", options, NULL)) == 'n' || option == 'r') {
        if (option == 'n') {
            chosen.rows = parse_count(optarg, 10000000000);
        } else {
            chosen.repeats = parse_count(optarg, REPEATS_MAX);
        }
    }
    if (option == -1 && optind == argc) {
        return chosen;
    }
    printf("usage: %s [--rows N] [--repeats N]\nBy default %" PRIu64 " rows and %" PRIu64
           " repeats.\n",
           argv[0], defaults.rows, defaults.repeats);
    exit(option == 'h' ? EXIT_SUCCESS : EXIT_FAILURE);
}

/*
 * The discarding server alone: `bench-server [TABLE]`. It prints the FE's address, answers each
 * line of its input with the totals since the last, and ends with its input.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/server.h"

int main(int argc, char **argv)
{
    const workload *load = workload_named(argc > 1 ? argv[1] : "wiki");
    const char *fe_address = server_start();
    server_expect(load, 0, 0);
    setlinebuf(stdout);
    printf("%s\n", fe_address);
    for (int letter; (letter = getchar()) != EOF;) {
        if (letter == '\n') {
            totals counted = server_take_totals();
            printf("%" PRIu64 " rows %" PRIu64 " bytes %" PRIu64 " loads\n", counted.rows,
                   counted.bytes, counted.loads);
        }
    }
    server_stop();
    return EXIT_SUCCESS;
}

/* The contenders in C. compare/programs.py has the protocol. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/measure.h"

static const contender contenders[] = {
    {"c-row", .run = append_typed_rows},
    {"c-row-json", .run = append_typed_rows, .format = "json"},
    {"c-rows", .run = append_many_rows},
    {"c-json", .run = append_json_rows, .prepare = prepare_json_rows},
    {"c-spool", .run = append_typed_rows, .has_spool = true},
    {"c-dry-run", .run = append_typed_rows, .is_dry_run = true},
    {"c-dry-run-2", .run = append_from_two_threads, .is_dry_run = true},
};

static contender contender_named(const char *name)
{
    for (size_t i = 0; i < COUNT(contenders); i++) {
        if (strcmp(name, contenders[i].name) == 0) {
            return contenders[i];
        }
    }
    errx(EXIT_FAILURE, "there is no contender \"%s\"", name);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        errx(EXIT_FAILURE, "usage: bench-c HOST:PORT TABLE");
    }
    setlinebuf(stdout);
    setbuf(stdin, NULL); /* A child's exit would otherwise rewind what was read ahead. */
    for (char name[32], rows[32]; scanf("%31s %31s", name, rows) == 2;) {
        contender who = contender_named(name);
        who.load = workload_named(argv[2]);
        job work = {.who = &who, .fe_address = argv[1], .rows = strtoull(rows, NULL, 10)};
        figures own = run_in_child(work);
        printf("%.6f %.6f\n", own.wall_s, own.cpu_s);
    }
    return EXIT_SUCCESS;
}

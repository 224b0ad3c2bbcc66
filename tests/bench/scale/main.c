/* How time and memory grow with ten times the rows, columns or row size. A lost row fails it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/arguments.h"
#include "bench/measure.h"
#include "bench/server.h"
#include "wiki_edits.h"

enum {
    SCALE = 10,
    DISTINCT_ROWS = 128, /* Few, so that the input adds little to the memory measured. */
    USER_PLACE = 2,
};

typedef struct stretch {
    const char *name;
    int rows, columns, row_size; /* Times the usual. */
} stretch;

static const stretch stretches[] = {
    {"usual", 1, 1, 1},
    {"10x rows", SCALE, 1, 1},
    {"10x columns", 1, SCALE, 1},
    {"10x row size", 1, 1, SCALE},
};

/* Wiki edits, stretched: several side by side in one row, or with a longer first user. */
static workload stretched;
static int padding_bytes;

static column stretched_column(size_t place)
{
    column usual = wiki_workload.column_at(place % WIKI_EDIT_COLUMNS);
    column own = {.type = usual.type, .size = 65533};
    snprintf(own.name, sizeof own.name, "%.16s%d", usual.name,
             (uint8_t)(place / WIKI_EDIT_COLUMNS));
    return own;
}

static srload_value stretched_value(size_t row, size_t place)
{
    const wiki_edit *edit = wiki_edit_at(row * SCALE + place / WIKI_EDIT_COLUMNS);
    srload_value values[WIKI_EDIT_COLUMNS];
    wiki_edit_values(edit, values);
    return place == USER_PLACE ? made_text("%s%*s", edit->user, padding_bytes, "")
                               : values[place % WIKI_EDIT_COLUMNS];
}

static const contender ways[] = {
    {"append_row", &stretched, .run = append_typed_rows},
    {"append_json", &stretched, .run = append_json_rows, .prepare = prepare_json_rows},
};

enum {
    STRETCH_COUNT = sizeof stretches / sizeof *stretches,
    WAY_COUNT = sizeof ways / sizeof *ways,
};

static plan chosen;
static const char *fe_address;

/* `usual` tells the usual row's size in this format, and so is not read for the usual itself. */
static void run(const contender *way, const stretch *by, const figures *usual, series *all)
{
    padding_bytes = by->row_size > 1 ? (by->row_size - 1) * (int)bytes_per_row(usual) : 0;
    stretched = (workload){(size_t)by->columns * WIKI_EDIT_COLUMNS, stretched_column, DISTINCT_ROWS,
                           stretched_value, false};
    measure(way, chosen.rows * (uint64_t)by->rows, fe_address, all);
}

static void print_way(const contender *way, const series results[STRETCH_COUNT])
{
    figures usual = summarize(&results[0]);
    for (int i = 0; i < STRETCH_COUNT; i++) {
        figures own = summarize(&results[i]);
        printf("%-12s %-13s %9" PRIu64 " %9.0f %7.2f %7.2f %10.1f %10.1f %9.1f\n",
               i == 0 ? way->name : "", stretches[i].name, own.rows, bytes_per_row(&own),
               own.wall_s, own.cpu_s, own.wall_s / usual.wall_s, own.cpu_s / usual.cpu_s,
               own.peak_mib);
    }
}

static void print_latency(void)
{
    const contender timed = {"latency", &wiki_workload, .run = time_each_append};
    series all = {0};
    for (uint64_t round = 0; round < chosen.repeats; round++) {
        measure(&timed, chosen.rows * SCALE, fe_address, &all);
    }
    latency own = summarize(&all).timed;
    printf("\nOne append_row takes %.0f ns at the median, and %.0f ns at the 99.9th percentile.\n",
           own.median_ns - own.clock_ns, own.tail_ns - own.clock_ns);
}

int main(int argc, char **argv)
{
    chosen = parse_arguments(argc, argv, (plan){500000, 3});
    fe_address = server_start();

    /* In turn, so that a busy spell of the machine falls on all alike. */
    static series results[WAY_COUNT][STRETCH_COUNT];
    for (uint64_t round = 0; round < chosen.repeats; round++) {
        for (int way = 0; way < WAY_COUNT; way++) {
            for (int i = 0; i < STRETCH_COUNT; i++) {
                run(&ways[way], &stretches[i], results[way][0].runs, &results[way][i]);
            }
        }
    }
    printf("Times are the median of %d, and the peak is the highest.\n\n", (int)chosen.repeats);
    printf("%-26s %9s %9s %7s %7s %10s %10s %9s\n", "", "rows", "row bytes", "wall s", "CPU s",
           "wall ratio", "CPU ratio", "peak MiB");
    for (int way = 0; way < WAY_COUNT; way++) {
        print_way(&ways[way], results[way]);
    }

    printf("\nWith a commit that takes a second, so that the buffer fills:\n");
    contender held_up = ways[0];
    held_up.commit_delay_ms = 1000;
    held_up.rows_factor = 2;
    for (int i = 1; i < STRETCH_COUNT; i++) {
        series once = {0};
        run(&held_up, &stretches[i], results[0][0].runs, &once);
        printf("%-13s peaks at %.1f MiB, of which %.1f were resident before open\n",
               stretches[i].name, once.runs[0].peak_mib, once.runs[0].start_mib);
    }
    print_latency();
    server_stop();
    return EXIT_SUCCESS;
}

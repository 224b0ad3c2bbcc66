/* What each compression saves and costs, and below which link speed it pays. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/arguments.h"
#include "bench/count.h"
#include "bench/measure.h"
#include "bench/server.h"

static const int links_mbit[] = {250, 1000, 2500, 10000};

/* A slow link gets fewer rows: what it carries in this time. */
static const double link_run_s = 2.5;

enum {
    WAYS_MAX = 8
};

typedef struct way {
    contender who;
    const struct way *plain; /* The same format without compression. */
    series unthrottled, throttled[COUNT(links_mbit)];
} way;

static way ways[WAYS_MAX];
static size_t way_count;

static void add_ways(const char *format)
{
    way *plain = &ways[way_count++];
    plain->plain = plain;
    plain->who = (contender){
        format,         .load = &wiki_workload, format, append_typed_rows, .option = "compression",
        .value = "none"};
    for (const codec *kind = codecs; kind->name != NULL; kind++) {
        ways[way_count] = *plain;
        ways[way_count++].who.value = kind->name;
    }
}

static void measure_on_link(way *own, size_t link, const char *fe_address)
{
    figures best = summarize(&own->unthrottled);
    contender throttled = own->who;
    throttled.link_mbit = links_mbit[link];
    throttled.rows_factor = fmin(1, links_mbit[link] * 1e6 / 8 * link_run_s / (double)best.bytes);
    measure(&throttled, best.rows, fe_address, &own->throttled[link]);
}

static void print_way(const way *own)
{
    figures best = summarize(&own->unthrottled), plain = summarize(&own->plain->unthrottled);
    printf("%-4s %-4s %6.1f %7.1f %7.3f %5.0f", own->who.name, own->who.value, bytes_per_row(&best),
           bytes_per_row(&plain) / bytes_per_row(&best), cpu_s_per_million(&best), best.peak_mib);
    for (size_t link = 0; link < COUNT(links_mbit); link++) {
        printf(" %6.2f", million_rows_per_s(own->throttled[link].runs));
    }
    printf(" %8.2f", million_rows_per_s(&best));
    if (own != own->plain) {
        double plain_gbit_per_million = bytes_per_row(&plain) * 8 / 1000;
        printf(" %9.1f %9.1f", million_rows_per_s(&best) * plain_gbit_per_million,
               plain_gbit_per_million /
                   fmax(cpu_s_per_million(&best), 1 / million_rows_per_s(&best)));
    }
    printf("\n");
}

static void print_table(void)
{
    printf("%9s %6s %7s %7s %5s   %-34s %19s\n", "", "bytes", "times", "CPU s a", "peak",
           "million rows/s at Gbit/s", "pays below, Gbit/s");
    printf("%9s %6s %7s %7s %5s", "", "a row", "smaller", "million", "MiB");
    for (size_t link = 0; link < COUNT(links_mbit); link++) {
        printf(" %6g", links_mbit[link] / 1000.0);
    }
    printf(" %8s %9s %9s\n", "no limit", "all cores", "one core");
    for (size_t i = 0; i < way_count; i++) {
        print_way(&ways[i]);
    }
    printf("\nIt pays below the link on which plain rows would match its speed with no limit.\n"
           "The figure for one core is worked out from its CPU time.\n");
}

int main(int argc, char **argv)
{
    plan chosen = parse_arguments(argc, argv, (plan){5000000, 3});
    add_ways("json");
    add_ways("csv");
    printf("Wiki edits by append_row. The server decodes each body after the clock has stopped.\n"
           "With no limit, times are the median of %d; each link is tried once.\n\n",
           (int)chosen.repeats);

    const char *fe_address = server_start();
    for (uint64_t round = 0; round < chosen.repeats; round++) {
        for (size_t i = 0; i < way_count; i++) {
            measure(&ways[i].who, chosen.rows, fe_address, &ways[i].unthrottled);
        }
    }
    for (size_t link = 0; link < COUNT(links_mbit); link++) {
        for (size_t i = 0; i < way_count; i++) {
            measure_on_link(&ways[i], link, fe_address);
        }
    }
    server_stop();
    print_table();
    return EXIT_SUCCESS;
}

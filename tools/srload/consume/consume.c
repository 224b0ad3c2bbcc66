/* Defines `srload consume`, which loads Kafka topics into tables, and starts over after trouble. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/signals.h"
#include "consume/member.h"

enum {
    PAUSE_SECONDS = 2
};

static exit_code run_until_done(const plan *consume_plan, topic_history *histories)
{
    exit_code code = member_run(consume_plan, true, histories);
    bool is_transient = code == START_OVER;
    while (is_transient && signals_caught() == 0) {
        print_message("starting over from the committed offsets");
        sleep(PAUSE_SECONDS);
        code = signals_caught() == 0 ? member_run(consume_plan, false, histories) : code;
        is_transient = code == START_OVER || code == EXIT_UNREACHABLE;
    }
    if (is_transient) {
        return fail(EXIT_INTERRUPTED, "what was not committed will be read again");
    }
    return code == EXIT_OK && consume_plan->is_until_end && signals_caught() > 0 ? EXIT_INTERRUPTED
                                                                                 : code;
}

static void print_totals(const topic_history *histories, size_t count, exit_code code)
{
    topic_history all = {0};
    for (size_t i = 0; i < count; i++) {
        all.messages += histories[i].messages;
        all.rows_loaded += histories[i].rows_loaded;
        all.tombstones_skipped += histories[i].tombstones_skipped;
        all.dead_letters += histories[i].dead_letters;
    }
    if (code == EXIT_OK || all.messages > 0) {
        printf("%" PRIu64 " messages read, %" PRIu64 " rows loaded, %" PRIu64
               " tombstones skipped, %" PRIu64 " dead letters\n",
               all.messages, all.rows_loaded, all.tombstones_skipped, all.dead_letters);
    }
}

static exit_code run(invocation *call)
{
    plan consume_plan;
    exit_code code = plan_make(&consume_plan, call);
    if (code == EXIT_OK) {
        topic_history *histories = check_alloc(calloc(consume_plan.route_count, sizeof *histories));
        signals_end_at_second();
        signals_catch();
        code = run_until_done(&consume_plan, histories);
        print_totals(histories, consume_plan.route_count, code);
        free(histories);
    }
    plan_clear(&consume_plan);
    return code;
}

static const flag flags[] = {
    {"brokers", "HOST:PORT", "A Kafka broker, or several with commas between them.",
     .option = "kafka.bootstrap.servers"},
    {"group", "NAME", "The consumer group, which remembers how far each partition is loaded.",
     .option = "kafka.group.id"},
    {"debezium", NULL,
     "The messages are change events of Debezium, Canal or Maxwell, not plain JSON objects.",
     .option = "debezium"},
    {"dead-letters", "FILE",
     "Append bad messages, and rows that the server rejects, to FILE and go on. Without it the "
     "first one stops the run.",
     .option = "dead_letter_path"},
    {"load-in-doubt", NULL,
     .help = "If the server has forgotten whether a dead consumer's last load committed, load its "
             "messages again. Without it that stops the run."},
    {"until-end", NULL,
     .help = "Stop once each of this consumer's partitions is loaded to its end."},
    {0},
};

const command consume_command = {
    .name = "consume",
    .operands = "TOPIC[=TABLE]...",
    .summary = "Load JSON or change events from Kafka.",
    .description =
        "Reads each TOPIC into its table as a member of a consumer group, until a signal stops it. "
        "Without =TABLE or --table, the table is what follows the topic's last dot. An offset is "
        "committed only once its rows are loaded, so no message is lost. Each load is recorded "
        "with "
        "the offsets first, so a crash doubles no row.\n"
        "The option kafka.NAME sets librdkafka's property NAME; give a secret by --option-env, "
        "--option-file or --config. "
        "The option TOPIC:KEY sets KEY for one topic, as in -o shop.orders:cdc_hint.paid=micros.",
    .flags = flags,
    .run = run,
};

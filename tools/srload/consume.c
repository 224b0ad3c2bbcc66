/* srload consume: from Kafka topics into tables. */
#include <inttypes.h>
#include <unistd.h>

#include "consume_member.h"
#include "message.h"
#include "signals.h"

enum {
    PAUSE_SECONDS = 2
};

static exit_code carry_out(const plan *work, totals *sums)
{
    exit_code code = member_run(work, true, sums);
    bool is_passing = code == START_OVER;
    while (is_passing && signals_caught() == 0) {
        say("starting over from the committed offsets");
        sleep(PAUSE_SECONDS);
        code = signals_caught() == 0 ? member_run(work, false, sums) : code;
        is_passing = code == START_OVER || code == EXIT_UNREACHABLE;
    }
    if (is_passing) {
        return fail(EXIT_INTERRUPTED, "what was not committed will be read again");
    }
    return code == EXIT_OK && work->is_until_end && signals_caught() > 0 ? EXIT_INTERRUPTED : code;
}

static exit_code run(invocation *call)
{
    plan work;
    totals sums = {0};
    exit_code code = plan_make(&work, call);
    if (code == EXIT_OK) {
        signals_end_at_second();
        signals_catch();
        code = carry_out(&work, &sums);
    }
    if (code == EXIT_OK || sums.messages > 0) {
        printf("%" PRIu64 " messages read, %" PRIu64 " rows loaded, %" PRIu64
               " tombstones skipped, %" PRIu64 " dead letters\n",
               sums.messages, sums.rows_loaded, sums.tombstones_skipped, sums.dead_letters);
    }
    plan_clear(&work);
    return code;
}

static const flag flags[] = {
    {"brokers", "HOST:PORT", "A Kafka broker, or several with commas between them.",
     .option = "kafka.bootstrap.servers"},
    {"group", "NAME", "The consumer group, which remembers how far each partition is loaded.",
     .option = "kafka.group.id"},
    {"debezium", NULL, "The messages are Debezium's change events, not plain JSON objects.",
     .option = "debezium"},
    {"dead-letters", "FILE",
     "Append bad messages, and rows that the server rejects, to FILE and go on. Without it the "
     "first one stops the run.",
     .option = "dead_letter_path"},
    {"until-end", NULL,
     .help = "Stop once each of this consumer's partitions is loaded to its end."},
    {0},
};

const command consume_command = {
    .name = "consume",
    .operands = "TOPIC[=TABLE]...",
    .summary = "Load JSON or Debezium events from Kafka.",
    .description =
        "Reads each TOPIC into its table as a member of a consumer group, until a signal stops it. "
        "Without =TABLE or --table, the table is what follows the topic's last dot. An offset is "
        "committed only once its rows are loaded, so no message is lost; on a table without keys, "
        "a crash can repeat rows.\n"
        "The option kafka.NAME sets librdkafka's property NAME; give a secret by --option-env, "
        "--option-file or --config. "
        "The option TOPIC:KEY sets KEY for one topic, as in -o shop.orders:cdc_hint.paid=micros.",
    .flags = flags,
    .run = run,
};

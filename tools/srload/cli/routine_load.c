/* Implements `srload routine-load`, which prints what srload_routine_load_sql() writes. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/message.h"

/* The limit is above a broker's default for one message, and below a dump of a whole topic. */
#define SAMPLE_MAX_BYTES ((size_t)16 << 20)

static const flag flags[] = {
    {"brokers", "HOST:PORT", "A Kafka broker as the cluster reaches it, or several with commas.",
     .option = "kafka.bootstrap.servers"},
    {"topic", "NAME", "The topic of the table's events.", .option = "job_topic"},
    {"job", "NAME", "The job's name. The default is cdc_ and the table.", .option = "job_name"},
    {"sample", "FILE", .help = "One event of the topic, as JSON; - is standard input."},
    {"shape", "SHAPE",
     "Without a sample: flat, envelope, flat_with_schema or envelope_with_schema.",
     .option = "job_shape"},
    {0},
};

static exit_code read_sample(const char *path, char **sample, size_t *size)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (file == NULL) {
        return fail(EXIT_FILE, "cannot open %s: %s", path, strerror(errno));
    }
    *sample = check_alloc(malloc(SAMPLE_MAX_BYTES + 1));
    *size = fread(*sample, 1, SAMPLE_MAX_BYTES + 1, file);
    exit_code code = ferror(file) ? fail(EXIT_FILE, "cannot read %s: %s", path, strerror(errno))
                     : *size > SAMPLE_MAX_BYTES
                         ? fail(EXIT_BAD_INPUT, "%s is over 16 MiB; a sample is one event", path)
                         : EXIT_OK;
    fclose(file);
    return code;
}

static exit_code print_statement(const settings *all, const char *sample, size_t size)
{
    srload_config *config;
    TRY(settings_to_config(all, &config));
    char *statement;
    srload_error *error = NULL;
    srload_status status = srload_routine_load_sql(config, sample, size, &statement, &error);
    if (status == SRLOAD_OK) {
        puts(statement);
    }
    srload_text_free(statement);
    srload_config_free(config);
    return report_status(status, &error);
}

static exit_code run(invocation *call)
{
    const char *path = flag_value(call, "sample");
    char *sample = NULL;
    size_t size = 0;
    exit_code code = path != NULL ? read_sample(path, &sample, &size) : EXIT_OK;
    if (code == EXIT_OK) {
        code = print_statement(&call->settings, sample, size);
    }
    free(sample);
    return code;
}

const command routine_load_command = {
    .name = "routine-load",
    .summary = "Print a CREATE ROUTINE LOAD for Debezium's events.",
    .description =
        "Prints the statement by which StarRocks itself applies a topic of Debezium events to a "
        "primary-key table. Run it in a MySQL client. It reads the table's columns from the FE; "
        "with -o schema=... and -o primary_key=... it needs no server.\n"
        "A sample tells the events' shape, the fields' names and their encodings. Where it has no "
        "schema, or there is none, name an encoding by -o cdc_hint.COLUMN=HINT, such as micros or "
        "zoned.\n"
        "The options job_property.NAME and kafka.NAME add properties. Give passwords by "
        "--option-env, "
        "--option-file or --config; the statement shows them, as the server needs them.",
    .flags = flags,
    .run = run,
};

#include "drivers/common/target.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/secret_values.h"

enum {
    NAME_MAX_BYTES = 4096
};

#define OPTION(member, type) SRL_OPTION(srl_target_options, member, type), .needs_support = true

static const srl_option options[] = {
    {OPTION(database, TEXT), .unset = "**required** for StarRocks",
     .help = "The database's name as it is spelt, without backticks."},
    {OPTION(table, TEXT), .unset = "**required** where there is one",
     .help = "The table's name, likewise. For Elasticsearch it is the index, and for Kafka the "
             "topics."},
    {OPTION(key_delimiter, TEXT),
     .help = "Joins the values of `primary_key` into a document's `_id`, or HBase's row key."},
    {.key = SRL_HEADER_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .secret_names = SRL_SECRET_NAMES ",*session*",
     .needs_support = true,
     .help =
         "Any other header of a load. One that would break a guarantee is refused with the "
         "reason. For StarRocks, `strict_mode` is true and `max_filter_ratio` 0 unless set here."},
    {.key = SRL_QUERY_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .secret_names = SRL_SECRET_NAMES,
     .needs_support = true,
     .help = "A parameter in a load's URL: a setting of ClickHouse, `query.pipeline` for "
             "Elasticsearch, or a [property](sql.md#connections) of an SQL connection. One that "
             "would break a guarantee is refused."},
    {.key = SRL_KAFKA_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .secret_names = SRL_SECRET_KAFKA_NAMES,
     .needs_support = true,
     .help =
         "A property of librdkafka, such as `kafka.sasl.password`: of [the producer](kafka.md), or "
         "of a [Routine Load job](cdc.md#routine-load). No message shows its value."},
};

const srl_option_table srl_target_option_table = {"The table", options, SRL_COUNT(options)};

static srload_status check_name(const char *option, const char *name, srload_error **err)
{
    if (name == NULL) {
        return srl_bad_option(err, "the option %s is required", option);
    }
    return strlen(name) <= NAME_MAX_BYTES && srl_span_is_one_line(srl_span_of(name))
               ? SRLOAD_OK
               : srl_bad_option(err, "%s must be one line of UTF-8, up to %d bytes", option,
                                NAME_MAX_BYTES);
}

srload_status srl_target_read(const srload_config *config, bool has_database,
                              srl_target_options *target, srload_error **err)
{
    SRL_TRY(srl_options_read(&srl_target_option_table, config, target, err));
    if (has_database) {
        SRL_TRY(check_name("database", target->database, err));
    }
    return check_name("table", target->table, err);
}

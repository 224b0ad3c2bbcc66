/* Reads the options that shape messages, and checks them against the sink's columns. */
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/kafka/kafka.h"

#define OPTION(member, type) SRL_OPTION(srl_kafka, member, type)

static const srl_option options[] = {
    {OPTION(semantics, CHOICE), .choices = "at_least_once|exactly_once|at_most_once|non",
     .fallback = "at_least_once",
     .help = "[What a retry can do](kafka.md#semantics). `non` is the same as `at_most_once`."},
    {OPTION(partition_key_fields, TEXT), .list = SRL_LIST_OF_NAMES,
     .unset = "`primary_key`, or else no key",
     .help = "The fields of a message's key, which is a JSON object and chooses its partition."},
    {OPTION(partition, INTEGER), .min = 0, .max = INT32_MAX,
     .help = "The partition for all messages. It overrides keys and `assign_partitions`."},
    {OPTION(assign_partitions, TEXT), .list = SRL_LIST_OF_NAMES,
     .help = "Comma-separated texts, backticks optional. A message goes to the partition numbered "
             "as the first that it holds; any other, to one of the rest by its hash."},
    {OPTION(progress_topic, TEXT), .fallback = "srload_progress",
     .help = "For `exactly_once`: [the topic](kafka.md#the-progress-topic) that records which "
             "loads have committed. Any sinks may share it."},
};

const srl_option_table srl_kafka_option_table = {"Kafka", options, SRL_COUNT(options)};

enum {
    TOPIC_MAX_BYTES = 249
};

#define TOPIC_RULE "a topic's name has 1 to 249 ASCII letters, digits, '.', '_' and '-'"

static bool is_topic(srl_span name)
{
    bool is_valid = name.size > 0 && name.size <= TOPIC_MAX_BYTES &&
                    !srl_span_is_nocase(name, ".") && !srl_span_is_nocase(name, "..");
    for (size_t i = 0; is_valid && i < name.size; i++) {
        char byte = name.data[i];
        is_valid =
            srl_is_letter(byte) || srl_is_digit(byte) || byte == '.' || byte == '_' || byte == '-';
    }
    return is_valid;
}

const char *srl_kafka_topic_problem(const srl_kafka *kafka, srl_span name)
{
    bool is_progress =
        kafka->progress_topic != NULL && srl_span_equals(name, srl_span_of(kafka->progress_topic));
    return !is_topic(name) ? TOPIC_RULE : is_progress ? "that is the progress_topic" : NULL;
}

static srload_status read_semantics(srl_kafka *kafka, const srload_config *config,
                                    srload_error **err)
{
    kafka->semantics = SRL_MIN(kafka->semantics, SRL_KAFKA_AT_MOST_ONCE);
    if (kafka->semantics == SRL_KAFKA_EXACTLY_ONCE) {
        srl_span name = srl_span_of(kafka->progress_topic != NULL ? kafka->progress_topic : "");
        return is_topic(name) ? SRLOAD_OK : srl_bad_option(err, "progress_topic: " TOPIC_RULE);
    }
    kafka->progress_topic = NULL;
    const char *option = kafka->settings.fails_whole_batches        ? "on_bad_row=fail_batch"
                         : srl_config_has(config, "progress_topic") ? "progress_topic"
                                                                    : NULL;
    return option == NULL ? SRLOAD_OK
                          : srl_bad_option(err, "%s needs semantics=exactly_once", option);
}

static srload_status add_topic(srl_kafka *kafka, srl_span text, srl_buf *sample, srload_error **err)
{
    for (size_t i = 0; i < kafka->topic_count; i++) {
        if (srl_span_equals(kafka->topics[i].text, text)) {
            return srl_bad_option(err, "\"%s\" is there twice", srl_excerpt_of(text).text);
        }
    }
    srl_template *topic = srl_push(&kafka->topics, &kafka->topic_count, sizeof *topic);
    if (topic == NULL) {
        return srl_fail_nomem(err);
    }
    sample->size = 0;
    SRL_TRY(srl_template_init(topic, text, sample, err));
    const char *problem = srl_kafka_topic_problem(kafka, srl_buf_span(sample));
    return problem == NULL ? SRLOAD_OK
                           : srl_bad_option(err, "\"%s\": %s", srl_excerpt_of(text).text, problem);
}

static srload_status read_topics(srl_kafka *kafka, const char *topics, srload_error **err)
{
    /* Only here is `table` a list. The topics point into this text. */
    SRL_TRY(srl_list_flatten("table", SRL_LIST_OF_WORDS, topics, &kafka->topic_list, err));
    srl_buf sample = {0};
    srload_status status = SRLOAD_OK;
    for (srl_span rest = srl_buf_span(&kafka->topic_list), text;
         status == SRLOAD_OK && srl_next_item(&rest, ',', &text);) {
        status = add_topic(kafka, text, &sample, err);
    }
    srl_buf_free(&sample);
    if (status != SRLOAD_OK) {
        srl_error_prefix(err, "table");
        return status;
    }
    return kafka->topic_count > 0 ? SRLOAD_OK : srl_bad_option(err, "table names no topic");
}

static srload_status read_placement(srl_kafka *kafka, const srload_config *config,
                                    srload_error **err)
{
    srl_row_options rows = {0};
    SRL_TRY(srl_options_read(&srl_row_option_table, config, &rows, err));
    bool has_own_key = kafka->partition_key_fields != NULL;
    SRL_TRY(srl_names_parse(has_own_key ? "partition_key_fields" : "primary_key",
                            has_own_key ? kafka->partition_key_fields : rows.primary_key,
                            &kafka->key_fields, err));
    if (kafka->partition == SRL_KAFKA_ANY_PARTITION) {
        SRL_TRY(srl_names_parse("assign_partitions", kafka->assign_partitions,
                                &kafka->assigned_texts, err));
        kafka->client_config.assigned_partitions = (int32_t)kafka->assigned_texts.count;
    }
    return SRLOAD_OK;
}

static srload_status read_format(srl_kafka *kafka, const srload_config *config, srload_error **err)
{
    srl_format_options format = {0};
    SRL_TRY(srl_options_read(&srl_format_option_table, config, &format, err));
    if (format.format != SRL_FORMAT_JSON) {
        return srl_delimiter_parse("column_separator", format.column_separator,
                                   kafka->separator_bytes, &kafka->separator, err);
    }
    return format.column_separator == NULL ||
                   srl_text_is_nocase(format.column_separator, SRL_KAFKA_SEPARATOR)
               ? SRLOAD_OK
               : srl_bad_option(err,
                                "column_separator or field_delimiter needs format=csv or text");
}

srload_status srl_kafka_read_options(srl_kafka *kafka, const srload_config *config,
                                     const char *topics, srload_error **err)
{
    kafka->partition = SRL_KAFKA_ANY_PARTITION;
    SRL_TRY(srl_options_read(&srl_kafka_option_table, config, kafka, err));
    SRL_TRY(read_semantics(kafka, config, err));
    SRL_TRY(read_topics(kafka, topics, err));
    SRL_TRY(read_placement(kafka, config, err));
    return read_format(kafka, config, err);
}

static bool has_name(const srl_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (srl_text_is_nocase(names->items[i], name)) {
            return true;
        }
    }
    return false;
}

static bool is_keyed_by_primary_key(const srl_kafka *kafka, const srl_layout *layout)
{
    bool is_same = layout->key_count > 0 && layout->key_count == kafka->key_fields.count;
    for (const srl_field *field = layout->fields; field < layout->fields + layout->count; field++) {
        is_same &= !field->is_key || has_name(&kafka->key_fields, field->name.data);
    }
    return is_same;
}

/*
 * A delete has only its key. So that key must identify one row, and must lead to the topic and
 * partition of the row's other messages.
 */
static srload_status check_deletes(const srl_kafka *kafka, const srl_layout *layout,
                                   srload_error **err)
{
    if (!is_keyed_by_primary_key(kafka, layout)) {
        return srl_bad_option(err, "a delete is a message with a key and no value, so "
                                   "enable_upsert_delete needs primary_key, and no other "
                                   "partition_key_fields");
    }
    if (kafka->assigned_texts.count > 0) {
        return srl_bad_option(err, "enable_upsert_delete rules out assign_partitions, which would "
                                   "scatter the changes to a key and lose their order");
    }
    for (size_t i = 0; i < kafka->topic_count; i++) {
        const srl_names *fields = &kafka->topics[i].fields;
        for (size_t j = 0; j < fields->count; j++) {
            if (!has_name(&kafka->key_fields, fields->items[j])) {
                return srl_bad_option(
                    err, "a delete needs `%s` to find its topic; add it to primary_key",
                    fields->items[j]);
            }
        }
    }
    return SRLOAD_OK;
}

srload_status srl_kafka_check_layout(const srl_kafka *kafka, const srl_layout *layout,
                                     srload_error **err)
{
    if (kafka->separator.size > 0 && layout->schema.takes_other_fields) {
        return srl_bad_option(err, "format=csv needs the order of the columns; set the option "
                                   "schema or columns");
    }
    SRL_TRY(srl_require_fields(layout, "the message's key", &kafka->key_fields, err));
    for (size_t i = 0; i < kafka->topic_count; i++) {
        SRL_TRY(srl_require_fields(layout, "the topic's name", &kafka->topics[i].fields, err));
    }
    return layout->options.enable_upsert_delete ? check_deletes(kafka, layout, err) : SRLOAD_OK;
}

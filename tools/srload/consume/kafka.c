#include "consume/kafka.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"
#include "cli/secrets.h"

#ifdef HAVE_RDKAFKA

/*
 * Prints librdkafka's text without secrets. It quotes a value that it refuses, and a broker may
 * echo a login.
 */
static exit_code print_kafka_message(const plan *consume_plan, exit_code code, const char *detail)
{
    char *copy = check_alloc(strdup(detail));
    secrets_redact(&consume_plan->kafka, "kafka.", copy);
    print_message("Kafka: %s", copy);
    free(copy);
    return code;
}

exit_code kafka_open(const plan *consume_plan, rd_kafka_t **out)
{
    char reason[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_events(conf,
                             RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_LOG);
    bool is_good = true;
    for (size_t i = 0; is_good && i < consume_plan->kafka.count; i++) {
        const setting *item = &consume_plan->kafka.items[i];
        is_good = item->value[0] == '\0' || rd_kafka_conf_set(conf, item->key, item->value, reason,
                                                              sizeof reason) == RD_KAFKA_CONF_OK;
    }
    is_good = is_good && rd_kafka_conf_set(conf, "log.queue", "true", reason, sizeof reason) ==
                             RD_KAFKA_CONF_OK;
    *out = is_good ? rd_kafka_new(RD_KAFKA_CONSUMER, conf, reason, sizeof reason) : NULL;
    if (*out == NULL) {
        rd_kafka_conf_destroy(conf);
        return print_kafka_message(consume_plan, EXIT_USAGE, reason);
    }
    rd_kafka_poll_set_consumer(*out);
    rd_kafka_set_log_queue(*out, NULL);
    return EXIT_OK;
}

exit_code kafka_exit_code(rd_kafka_resp_err_t error, exit_code otherwise)
{
    bool is_denied = error == RD_KAFKA_RESP_ERR__AUTHENTICATION ||
                     error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
                     error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED;
    return is_denied ? EXIT_DENIED : otherwise;
}

static exit_code handle_error(const plan *consume_plan, rd_kafka_event_t *event)
{
    rd_kafka_resp_err_t error = rd_kafka_event_error(event);
    exit_code code = rd_kafka_event_error_is_fatal(event) ? START_OVER : EXIT_OK;
    switch (error) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
        return EXIT_OK; /* The log has reported it, and librdkafka tries again. */
    /* Debezium creates a topic at its first change, so only --until-end gives up on it. */
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        code = consume_plan->is_until_end ? EXIT_USAGE : EXIT_OK;
        break;
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
        code = EXIT_USAGE;
        break;
    default:
        break;
    }
    return print_kafka_message(consume_plan, kafka_exit_code(error, code),
                               rd_kafka_event_error_string(event));
}

exit_code kafka_handle_event(const plan *consume_plan, rd_kafka_event_t *event)
{
    const char *facility;
    const char *line;
    int level;
    switch (rd_kafka_event_type(event)) {
    case RD_KAFKA_EVENT_ERROR:
        return handle_error(consume_plan, event);
    case RD_KAFKA_EVENT_LOG:
        rd_kafka_event_log(event, &facility, &line, &level);
        return print_kafka_message(consume_plan, EXIT_OK, line);
    case RD_KAFKA_EVENT_FETCH:
        return fail(START_OVER, "Kafka: a message came outside its topic's queue");
    default:
        return EXIT_OK;
    }
}

void kafka_print_remaining_logs(const plan *consume_plan, rd_kafka_queue_t *events)
{
    for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(events, 0)) != NULL;) {
        if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_LOG) {
            kafka_handle_event(consume_plan, event);
        }
        rd_kafka_event_destroy(event);
    }
}

exit_code kafka_handle_fetch_error(const rd_kafka_message_t *message, const char *topic)
{
    print_message("%s, partition %" PRId32 ": %s", topic, message->partition,
                  rd_kafka_message_errstr(message));
    switch (message->err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
        return fail(EXIT_BAD_INPUT,
                    "Kafka no longer has the next message, so changes may be missing; "
                    "-o kafka.auto.offset.reset=earliest goes on without them");
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
        return EXIT_BAD_INPUT;
    default:
        return kafka_exit_code(message->err, START_OVER);
    }
}

static bool begins_at_end(rd_kafka_t *kafka)
{
    char reset[16] = "";
    rd_kafka_conf_get(rd_kafka_conf(kafka), "auto.offset.reset", reset, &(size_t){sizeof reset});
    /* librdkafka reports both "latest" and "end" as "largest". */
    return strcmp(reset, "largest") == 0;
}

exit_code kafka_find_offsets(rd_kafka_t *kafka, partitions *list, int timeout_ms)
{
    rd_kafka_resp_err_t error = list->cnt > 0 ? rd_kafka_committed(kafka, list, timeout_ms) : 0;
    for (int i = 0; error == 0 && i < list->cnt; i++) {
        rd_kafka_topic_partition_t *each = &list->elems[i];
        error = each->err;
        if (error == 0 && each->offset < 0) {
            int64_t first = 0;
            int64_t end = 0;
            error = rd_kafka_query_watermark_offsets(kafka, each->topic, each->partition, &first,
                                                     &end, timeout_ms);
            each->offset = begins_at_end(kafka) ? end : first;
        }
    }
    return error == 0 ? EXIT_OK
                      : fail(kafka_exit_code(error, START_OVER),
                             "Kafka: cannot read the group's offsets: %s", rd_kafka_err2str(error));
}

int64_t kafka_offset_in(void *list, const char *topic, int32_t partition)
{
    rd_kafka_topic_partition_t *found = rd_kafka_topic_partition_list_find(list, topic, partition);
    return found != NULL ? found->offset : INT64_MAX;
}

void kafka_set_metadata(rd_kafka_topic_partition_t *partition, char *text)
{
    free(partition->metadata);
    partition->metadata = text;
    partition->metadata_size = text != NULL ? strlen(text) : 0;
}

rd_kafka_resp_err_t kafka_commit_error(rd_kafka_event_t *reply)
{
    rd_kafka_resp_err_t error = rd_kafka_event_error(reply);
    const partitions *list = rd_kafka_event_topic_partition_list(reply);
    for (int i = 0; error == 0 && list != NULL && i < list->cnt; i++) {
        error = list->elems[i].err;
    }
    return error;
}

void kafka_print_offsets(const char *what, const partitions *list)
{
    for (int i = 0; i < list->cnt;) {
        const char *topic = list->elems[i].topic;
        char *text = NULL;
        size_t size;
        FILE *line = check_alloc(open_memstream(&text, &size));
        for (; i < list->cnt && strcmp(list->elems[i].topic, topic) == 0; i++) {
            fprintf(line, " %" PRId32 ":%" PRId64, list->elems[i].partition, list->elems[i].offset);
        }
        fclose(line);
        print_message("%s: %s partition:offset%s", topic, what, (char *)check_alloc(text));
        free(text);
    }
}

#endif

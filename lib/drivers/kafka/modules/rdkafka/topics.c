/* Looks topics up, creates them and reads them. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "drivers/kafka/modules/rdkafka/handle.h"

static rd_kafka_resp_err_t look_up(srl_kafka_client *client, rd_kafka_topic_t *topic,
                                   int timeout_ms, int32_t *count)
{
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = rd_kafka_metadata(client->handle, 0, topic, &metadata, timeout_ms);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        /* There may also be no connection yet, for a reason that the error callback gets. */
        return RD_KAFKA_RESP_ERR__TIMED_OUT;
    }
    if (topic != NULL && metadata->topic_cnt == 1) {
        code = metadata->topics[0].err;
        *count = metadata->topics[0].partition_cnt;
    }
    rd_kafka_metadata_destroy(metadata);
    return code;
}

/* A broker may be creating the topic, just because the client has asked about it. */
static bool may_appear(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
}

/*
 * A metadata request cannot be resumed or interrupted, so the first is short and each gets twice
 * the time of the last.
 */
static bool ask_until_answered(srl_kafka_client *client, rd_kafka_topic_t *topic, int32_t *count,
                               srl_kafka_operation *operation)
{
    int64_t missing_until_ms = srl_deadline_after(operation->outage_max_ms);
    int64_t timeout_ms = SRL_KAFKA_SLICE_MS;
    do {
        timeout_ms = SRL_MIN(timeout_ms, SRL_MAX(operation->deadline_ms - srl_now_ms(), 1));
        rd_kafka_resp_err_t code = look_up(client, topic, (int)timeout_ms, count);
        if (code == RD_KAFKA_RESP_ERR__TIMED_OUT) {
            timeout_ms = SRL_MIN(2 * timeout_ms, INT32_MAX);
        } else if (may_appear(code) && srl_now_ms() < missing_until_ms) {
            srl_sleep_ms(SRL_KAFKA_SLICE_MS);
        } else {
            return code == RD_KAFKA_RESP_ERR_NO_ERROR || srl_rd_fail(operation, code, NULL);
        }
    } while (srl_rd_may_wait(client, operation));
    return false;
}

bool srl_rd_count_partitions(srl_kafka_client *client, const char *topic, int32_t *count,
                             srl_kafka_operation *operation)
{
    if (topic == NULL) {
        return ask_until_answered(client, NULL, count, operation);
    }
    rd_kafka_resp_err_t code = srl_rd_use_topic(client, topic);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR
               ? ask_until_answered(client, client->topic, count, operation)
               : srl_rd_fail(operation, code, NULL);
}

/* The cluster's id comes with any answer to a metadata request. */
bool srl_rd_read_cluster_id(srl_kafka_client *client, char *id, size_t capacity,
                            srl_kafka_operation *operation)
{
    if (!ask_until_answered(client, NULL, &(int32_t){0}, operation)) {
        return false;
    }
    char *known = rd_kafka_clusterid(client->handle, SRL_KAFKA_SLICE_MS);
    snprintf(id, capacity, "%s", known != NULL ? known : "");
    if (known != NULL) {
        rd_kafka_mem_free(client->handle, known);
    }
    return true;
}

/* A lack of privilege is no error here, since someone else may have created the topic. */
static bool check_creation(rd_kafka_event_t *event, srl_kafka_operation *operation)
{
    if (rd_kafka_event_error(event) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        return srl_rd_fail(operation, rd_kafka_event_error(event),
                           rd_kafka_event_error_string(event));
    }
    size_t count;
    const rd_kafka_topic_result_t **results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event), &count);
    rd_kafka_resp_err_t code =
        count > 0 ? rd_kafka_topic_result_error(results[0]) : RD_KAFKA_RESP_ERR_NO_ERROR;
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS ||
           code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_POLICY_VIOLATION ||
           srl_rd_fail(operation, code, rd_kafka_topic_result_error_string(results[0]));
}

bool srl_rd_create_topic(srl_kafka_client *client, const char *topic,
                         const char *const (*settings)[2], srl_kafka_operation *operation)
{
    /* The -1 asks for the cluster's default number of replicas. */
    rd_kafka_NewTopic_t *wanted = rd_kafka_NewTopic_new(topic, 1, -1, NULL, 0);
    for (; (*settings)[0] != NULL; settings++) {
        rd_kafka_NewTopic_set_config(wanted, (*settings)[0], (*settings)[1]);
    }
    rd_kafka_queue_t *answers = rd_kafka_queue_new(client->handle);
    rd_kafka_CreateTopics(client->handle, &wanted, 1, NULL, answers);
    rd_kafka_NewTopic_destroy(wanted);

    rd_kafka_event_t *event = NULL;
    while (event == NULL && srl_rd_may_wait(client, operation)) {
        event = rd_kafka_queue_poll(answers, SRL_KAFKA_SLICE_MS);
    }
    bool is_there = event != NULL && check_creation(event, operation);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(answers);
    return is_there;
}

static srl_span span_of(const void *data, size_t size)
{
    return (srl_span){data != NULL ? data : "", size};
}

/*
 * Compaction may have removed the message at `last_offset`, but only if a later one ends the loop.
 */
static bool read_up_to(srl_kafka_client *client, int64_t last_offset, srl_kafka_reader *reader,
                       void *context, srl_kafka_operation *operation)
{
    for (int64_t offset = -1; offset < last_offset;) {
        if (operation->error_class != SRL_KAFKA_OK || !srl_rd_may_wait(client, operation)) {
            return false;
        }
        rd_kafka_message_t *message = rd_kafka_consume(client->topic, 0, SRL_KAFKA_SLICE_MS);
        if (message == NULL) {
            continue;
        }
        if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
            srl_rd_fail(operation, message->err, rd_kafka_message_errstr(message));
        } else {
            client->down_since_ms = 0;
            offset = message->offset;
            reader(context, span_of(message->key, message->key_len),
                   span_of(message->payload, message->len));
        }
        rd_kafka_message_destroy(message);
    }
    return true;
}

bool srl_rd_read_topic(const srl_kafka_client_config *client_config, const char *topic,
                       int64_t last_offset, srl_kafka_reader *reader, void *context,
                       srl_kafka_operation *operation)
{
    srl_kafka_client *client;
    if (!srl_rd_open_consumer(client_config, &client, operation)) {
        return false;
    }
    bool is_read = false;
    if (srl_rd_use_topic(client, topic) != RD_KAFKA_RESP_ERR_NO_ERROR ||
        rd_kafka_consume_start(client->topic, 0, RD_KAFKA_OFFSET_BEGINNING) != 0) {
        srl_rd_fail(operation, rd_kafka_last_error(), NULL);
    } else {
        is_read = read_up_to(client, last_offset, reader, context, operation);
        rd_kafka_consume_stop(client->topic, 0);
    }
    srl_rd_close(client);
    return is_read;
}

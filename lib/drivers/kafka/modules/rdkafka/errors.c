/* Classifies librdkafka's errors, and decides when to stop waiting for it. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "drivers/kafka/modules/rdkafka/handle.h"

srl_kafka_error_class srl_rd_classify(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
        return SRL_KAFKA_UNREACHABLE;
    case RD_KAFKA_RESP_ERR__SSL:
        return SRL_KAFKA_TLS;
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
        return SRL_KAFKA_NO_REPLY;
    case RD_KAFKA_RESP_ERR__INTR:
        return SRL_KAFKA_INTERRUPTED;
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
        return SRL_KAFKA_DENIED;
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
        return SRL_KAFKA_NO_TOPIC;
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
        return SRL_KAFKA_BAD_MESSAGE;
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
    case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS:
        return SRL_KAFKA_UNAVAILABLE;
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR__STATE:
    case RD_KAFKA_RESP_ERR__PURGE_QUEUE:
    case RD_KAFKA_RESP_ERR__PURGE_INFLIGHT:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING:
    case RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID:
    case RD_KAFKA_RESP_ERR_INVALID_TXN_STATE:
    case RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER:
        return SRL_KAFKA_ABORTED;
    default:
        return SRL_KAFKA_UNKNOWN_ERROR;
    }
}

bool srl_rd_fail(srl_kafka_operation *operation, rd_kafka_resp_err_t code, const char *message)
{
    if (operation->error_class == SRL_KAFKA_OK) {
        operation->error_class = srl_rd_classify(code);
        snprintf(operation->message, sizeof operation->message, "%s",
                 message != NULL ? message : rd_kafka_err2str(code));
    }
    return false;
}

/*
 * librdkafka keeps trying after these errors, so they are only kept to explain a wait that fails.
 */
void srl_rd_on_error(rd_kafka_t *handle, int code, const char *message, void *client)
{
    (void)handle;
    srl_kafka_client *self = client;
    bool is_down = code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    if (is_down && self->down_since_ms == 0) {
        self->down_since_ms = srl_now_ms();
    }
    if (!is_down || self->last_error == RD_KAFKA_RESP_ERR_NO_ERROR) {
        self->last_error = (rd_kafka_resp_err_t)code;
        snprintf(self->last_message, sizeof self->last_message, "%s", message);
    }
}

/* A client that was connected gets some time to reconnect, since it then sends nothing twice. */
static bool has_lost_brokers(const srl_kafka_client *client, const srl_kafka_operation *operation)
{
    bool was_connected = rd_kafka_controllerid(client->handle, 0) >= 0;
    int64_t outage_ms = srl_now_ms() - SRL_MAX(client->down_since_ms, operation->start_ms);
    return client->down_since_ms != 0 && (!was_connected || outage_ms >= operation->outage_max_ms);
}

bool srl_rd_may_wait(srl_kafka_client *client, srl_kafka_operation *operation)
{
    rd_kafka_poll(client->handle, 0);
    char message[sizeof operation->message];
    rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client->handle, message, sizeof message);
    if (*operation->is_interrupted) {
        return srl_rd_fail(operation, RD_KAFKA_RESP_ERR__INTR, "the request was cut short");
    }
    if (fatal != RD_KAFKA_RESP_ERR_NO_ERROR) {
        return srl_rd_fail(operation, fatal, message);
    }
    if (has_lost_brokers(client, operation)) {
        return srl_rd_fail(operation, client->last_error, client->last_message);
    }
    if (srl_now_ms() >= operation->deadline_ms) {
        snprintf(message, sizeof message, "the brokers gave no answer in time%s%s",
                 client->last_message[0] != '\0' ? "; the last error was: " : "",
                 client->last_message);
        return srl_rd_fail(operation, RD_KAFKA_RESP_ERR__TIMED_OUT, message);
    }
    return true;
}

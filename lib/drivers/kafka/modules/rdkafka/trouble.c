/* What librdkafka's errors mean, and when to stop waiting for it. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "drivers/kafka/modules/rdkafka/handle.h"

const char *srl_rd_cause_of(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
        return "unreachable";
    case RD_KAFKA_RESP_ERR__SSL:
        return "tls";
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
        return "no_reply";
    case RD_KAFKA_RESP_ERR__INTR:
        return "interrupted";
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
        return "access_denied";
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
        return "unknown_table";
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
        return "bad_rows";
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
        return "unavailable";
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
        return "aborted";
    default:
        return "server_error";
    }
}

bool srl_rd_fail(srl_kafka_errand *errand, rd_kafka_resp_err_t code, const char *words)
{
    if (errand->cause == NULL) {
        errand->cause = srl_rd_cause_of(code);
        snprintf(errand->words, sizeof errand->words, "%s",
                 words != NULL ? words : rd_kafka_err2str(code));
    }
    return false;
}

/* The library goes on trying after these, so they only explain a wait that ends. */
void srl_rd_on_error(rd_kafka_t *handle, int code, const char *words, void *client)
{
    (void)handle;
    srl_kafka_client *self = client;
    bool is_down = code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    if (is_down && self->down_since_ms == 0) {
        self->down_since_ms = srl_now_ms();
    }
    if (!is_down || self->last_error == RD_KAFKA_RESP_ERR_NO_ERROR) {
        self->last_error = (rd_kafka_resp_err_t)code;
        snprintf(self->last_words, sizeof self->last_words, "%s", words);
    }
}

/* A client that mends its own connection sends nothing twice, so it gets some time for that. */
static bool is_cut_off(const srl_kafka_client *client, const srl_kafka_errand *errand)
{
    bool was_connected = rd_kafka_controllerid(client->handle, 0) >= 0;
    int64_t outage_ms = srl_now_ms() - SRL_MAX(client->down_since_ms, errand->start_ms);
    return client->down_since_ms != 0 && (!was_connected || outage_ms >= errand->outage_max_ms);
}

bool srl_rd_may_wait(srl_kafka_client *client, srl_kafka_errand *errand)
{
    rd_kafka_poll(client->handle, 0);
    char words[sizeof errand->words];
    rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client->handle, words, sizeof words);
    if (*errand->is_interrupted) {
        return srl_rd_fail(errand, RD_KAFKA_RESP_ERR__INTR, "the request was cut short");
    }
    if (fatal != RD_KAFKA_RESP_ERR_NO_ERROR) {
        return srl_rd_fail(errand, fatal, words);
    }
    if (is_cut_off(client, errand)) {
        return srl_rd_fail(errand, client->last_error, client->last_words);
    }
    if (srl_now_ms() >= errand->deadline_ms) {
        snprintf(words, sizeof words, "the brokers gave no answer in time%s%s",
                 client->last_words[0] != '\0' ? "; the last error was: " : "", client->last_words);
        return srl_rd_fail(errand, RD_KAFKA_RESP_ERR__TIMED_OUT, words);
    }
    return true;
}

/*
 * The inside of the module rdkafka. drivers/kafka/client.h describes the functions that it exports.
 */
#ifndef SRL_KAFKA_HANDLE_H
#define SRL_KAFKA_HANDLE_H

#include <librdkafka/rdkafka.h>

#include "drivers/kafka/client.h"

/* Waits are cut into slices this long, between which an interrupt is noticed. */
#define SRL_KAFKA_SLICE_MS 50

/* A blocking purge would wait for every broker's thread, even one that is resolving a name. */
#define SRL_RD_PURGE_ALL                                                                           \
    (RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING)

/*
 * A client needs no lock, since librdkafka calls back only from within the module's own calls. The
 * partitioner is the exception, and does not read this struct.
 */
struct srl_kafka_client {
    rd_kafka_t *handle;
    rd_kafka_topic_t *topic; /* This is the topic that was used last, or NULL. */
    size_t pending_reports;

    /* No broker is known to be connected since this time; it is 0 otherwise. */
    int64_t down_since_ms;
    rd_kafka_resp_err_t last_error;
    char last_message[400];
    /* This is the first reason for which a message has failed since the last flush. */
    rd_kafka_resp_err_t undelivered;
};

/* These open and close clients (handle.c). */

bool srl_rd_check(const srl_kafka_client_config *client_config, bool has_transactions,
                  srl_kafka_operation *operation);
bool srl_rd_open_producer(const srl_kafka_client_config *client_config,
                          const char *transactional_id, srl_kafka_client **out,
                          srl_kafka_operation *operation);
bool srl_rd_open_consumer(const srl_kafka_client_config *client_config, srl_kafka_client **out,
                          srl_kafka_operation *operation);
void srl_rd_close(srl_kafka_client *client);

/*
 * Makes this the client's topic. librdkafka looks a new topic up at once, not at its next refresh.
 */
rd_kafka_resp_err_t srl_rd_use_topic(srl_kafka_client *client, const char *name);

/* These classify errors and bound waits (errors.c). */

srl_kafka_error_class srl_rd_classify(rd_kafka_resp_err_t code);

/*
 * Records the operation's first error, and returns false. If `message` is NULL, the code's own text
 * is used.
 */
bool srl_rd_fail(srl_kafka_operation *operation, rd_kafka_resp_err_t code, const char *message);

void srl_rd_on_error(rd_kafka_t *handle, int code, const char *message, void *client);

/*
 * Is called between the slices of a wait. Fails at an interrupt, a fatal error, an outage or the
 * deadline.
 */
bool srl_rd_may_wait(srl_kafka_client *client, srl_kafka_operation *operation);

/* These produce messages and run transactions (producer.c). */

void srl_rd_on_report(rd_kafka_t *handle, const rd_kafka_message_t *delivered, void *client);
bool srl_rd_produce(srl_kafka_client *client, const srl_kafka_message *message,
                    srl_kafka_report *report, srl_kafka_operation *operation);
bool srl_rd_flush(srl_kafka_client *client, srl_kafka_operation *operation);
bool srl_rd_fence(srl_kafka_client *client, srl_kafka_operation *operation);
bool srl_rd_begin(srl_kafka_client *client, srl_kafka_operation *operation);
bool srl_rd_commit(srl_kafka_client *client, srl_kafka_operation *operation);
bool srl_rd_abort(srl_kafka_client *client, srl_kafka_operation *operation);

/* These look topics up, create them and read them (topics.c). */

bool srl_rd_count_partitions(srl_kafka_client *client, const char *topic, int32_t *count,
                             srl_kafka_operation *operation);
bool srl_rd_read_cluster_id(srl_kafka_client *client, char *id, size_t capacity,
                            srl_kafka_operation *operation);
bool srl_rd_create_topic(srl_kafka_client *client, const char *topic,
                         const char *const (*settings)[2], srl_kafka_operation *operation);
bool srl_rd_read_topic(const srl_kafka_client_config *client_config, const char *topic,
                       int64_t last_offset, srl_kafka_reader *reader, void *context,
                       srl_kafka_operation *operation);

#endif

/* Inside the module rdkafka. The calls are described in drivers/kafka/client.h. */
#ifndef SRL_KAFKA_HANDLE_H
#define SRL_KAFKA_HANDLE_H

#include <librdkafka/rdkafka.h>

#include "drivers/kafka/client.h"

#define SRL_KAFKA_SLICE_MS 50 /* So long may an interruption go unnoticed. */

/* A purge would wait for every broker's thread, also for one that is looking a name up. */
#define SRL_RD_PURGE_ALL                                                                           \
    (RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING)

/* The library's callbacks run within our calls, but for the partitioner. */
struct srl_kafka_client {
    rd_kafka_t *handle;
    rd_kafka_topic_t *topic; /* The last that was used, or NULL. */
    size_t open_receipts;

    int64_t down_since_ms; /* Since when no broker is known to be connected, or 0. */
    rd_kafka_resp_err_t last_error;
    char last_words[400];
    rd_kafka_resp_err_t undelivered; /* The first reason, since the last drain. */
};

/* handle.c */
bool srl_rd_check(const srl_kafka_setup *setup, bool has_transactions, srl_kafka_errand *errand);
bool srl_rd_open_producer(const srl_kafka_setup *setup, const char *transactional_id,
                          srl_kafka_client **out, srl_kafka_errand *errand);
bool srl_rd_open_consumer(const srl_kafka_setup *setup, srl_kafka_client **out,
                          srl_kafka_errand *errand);
void srl_rd_close(srl_kafka_client *client);

/* Makes it the client's topic. A new one is looked up at once, and not at the library's leisure. */
rd_kafka_resp_err_t srl_rd_use_topic(srl_kafka_client *client, const char *name);

/* trouble.c */
const char *srl_rd_cause_of(rd_kafka_resp_err_t code);

/* Returns false. The words may be NULL. */
bool srl_rd_fail(srl_kafka_errand *errand, rd_kafka_resp_err_t code, const char *words);

void srl_rd_on_error(rd_kafka_t *handle, int code, const char *words, void *client);

/* Between the slices of a wait. */
bool srl_rd_may_wait(srl_kafka_client *client, srl_kafka_errand *errand);

/* producer.c */
void srl_rd_on_report(rd_kafka_t *handle, const rd_kafka_message_t *report, void *client);
bool srl_rd_produce(srl_kafka_client *client, const srl_kafka_message *message,
                    srl_kafka_receipt *receipt, srl_kafka_errand *errand);
bool srl_rd_drain(srl_kafka_client *client, srl_kafka_errand *errand);
bool srl_rd_fence(srl_kafka_client *client, srl_kafka_errand *errand);
bool srl_rd_begin(srl_kafka_client *client, srl_kafka_errand *errand);
bool srl_rd_commit(srl_kafka_client *client, srl_kafka_errand *errand);
bool srl_rd_abort(srl_kafka_client *client, srl_kafka_errand *errand);

/* topics.c */
bool srl_rd_count_partitions(srl_kafka_client *client, const char *topic, int32_t *count,
                             srl_kafka_errand *errand);
bool srl_rd_read_cluster_id(srl_kafka_client *client, char *id, size_t capacity,
                            srl_kafka_errand *errand);
bool srl_rd_create_topic(srl_kafka_client *client, const char *topic,
                         const char *const (*settings)[2], srl_kafka_errand *errand);
bool srl_rd_read_topic(const srl_kafka_setup *setup, const char *topic, int64_t last_offset,
                       srl_kafka_reader *reader, void *context, srl_kafka_errand *errand);

#endif

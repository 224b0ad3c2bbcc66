/* What the driver needs of librdkafka: the calls of the module rdkafka. */
#ifndef SRL_KAFKA_CLIENT_H
#define SRL_KAFKA_CLIENT_H

#include <stdatomic.h>

#include "base/options.h"

/* A producer, for one thread at a time. */
typedef struct srl_kafka_client srl_kafka_client;

/* Some calls in a row: what ends their waits, and the first thing that went wrong. */
typedef struct srl_kafka_errand {
    int64_t start_ms, deadline_ms;
    int64_t outage_max_ms; /* For how long a client that was connected may try to be so again. */
    const atomic_bool *is_interrupted;

    const char *cause; /* NULL while all is well. */
    char words[512];
} srl_kafka_errand;

typedef enum srl_kafka_outcome {
    SRL_KAFKA_UNSENT,
    SRL_KAFKA_UNSURE,
    SRL_KAFKA_DELIVERED,
    SRL_KAFKA_TOO_LARGE, /* For the client. */
    SRL_KAFKA_BLAMED,    /* The broker refused it together with its neighbours, for any of them. */
    SRL_KAFKA_HOMELESS,  /* Its topic or its partition does not exist. */
} srl_kafka_outcome;

/* What became of a message. It must stay where it is until the client is drained or closed. */
typedef struct srl_kafka_receipt {
    srl_kafka_outcome outcome;
    uint32_t hash;      /* Set by the caller: places the message where some partitions are taken. */
    int64_t offset;     /* Where it was delivered. */
    const char *reason; /* Why it was not. The text lasts for ever. */
} srl_kafka_receipt;

#define SRL_KAFKA_ANY_PARTITION (-1)

typedef struct srl_kafka_message {
    const char *topic;
    int32_t partition;
    srl_span key, value; /* Null where the data is NULL. */
} srl_kafka_message;

typedef struct srl_kafka_setup {
    srload_config properties;

    /* If there are any, a message for any partition goes to one of the rest, by its hash. */
    int32_t taken_partitions;
} srl_kafka_setup;

typedef void srl_kafka_reader(void *context, srl_span key, srl_span value);

/* Those that return false say why they failed in the errand. */
typedef struct srl_kafka_calls {
    /* Judges the properties, without the network. */
    bool (*check)(const srl_kafka_setup *setup, bool has_transactions, srl_kafka_errand *errand);

    /* The setup must outlast the client. Without a transactional id it has no transactions. */
    bool (*open)(const srl_kafka_setup *setup, const char *transactional_id, srl_kafka_client **out,
                 srl_kafka_errand *errand);
    void (*close)(srl_kafka_client *client);

    /* Without a topic, it only checks that a broker answers. */
    bool (*count_partitions)(srl_kafka_client *client, const char *topic, int32_t *count,
                             srl_kafka_errand *errand);

    /* Copies the message into a bounded queue. False where no other could be sent either. */
    bool (*produce)(srl_kafka_client *client, const srl_kafka_message *message,
                    srl_kafka_receipt *receipt, srl_kafka_errand *errand);

    /* Waits for all receipts. After false, some may be open until the client is closed. */
    bool (*drain)(srl_kafka_client *client, srl_kafka_errand *errand);

    /* Once, before any transaction: ends the one that an earlier client of its id has left. */
    bool (*fence)(srl_kafka_client *client, srl_kafka_errand *errand);
    bool (*begin)(srl_kafka_client *client, srl_kafka_errand *errand);
    bool (*commit)(srl_kafka_client *client, srl_kafka_errand *errand);
    bool (*abort)(srl_kafka_client *client, srl_kafka_errand *errand);

    /* With one partition, unless it exists or this account may not. The settings end in NULL. */
    bool (*create_topic)(srl_kafka_client *client, const char *topic,
                         const char *const (*settings)[2], srl_kafka_errand *errand);

    /* Shows the reader what is committed in a topic's first partition, up to such a message. */
    bool (*read_topic)(const srl_kafka_setup *setup, const char *topic, int64_t last_offset,
                       srl_kafka_reader *reader, void *context, srl_kafka_errand *errand);

    /* Gives "" for brokers that have none. */
    bool (*read_cluster_id)(srl_kafka_client *client, char *id, size_t capacity,
                            srl_kafka_errand *errand);
} srl_kafka_calls;

#endif

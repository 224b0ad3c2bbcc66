/*
 * The interface between the Kafka driver and the module rdkafka, which wraps librdkafka. The module
 * produces messages, runs transactions and reads a topic, and knows nothing of rows or loads.
 *
 * A client belongs to one thread at a time, so no lock guards it.
 */
#ifndef SRL_KAFKA_CLIENT_H
#define SRL_KAFKA_CLIENT_H

#include <stdatomic.h>

#include "base/options.h"

/* A librdkafka handle, with what the module remembers of it. */
typedef struct srl_kafka_client srl_kafka_client;

/* The classes of error that the driver tells apart. */
typedef enum srl_kafka_error_class {
    SRL_KAFKA_OK,
    SRL_KAFKA_UNREACHABLE,
    SRL_KAFKA_TLS,
    SRL_KAFKA_NO_REPLY,
    SRL_KAFKA_INTERRUPTED,
    SRL_KAFKA_DENIED,
    SRL_KAFKA_NO_TOPIC,
    SRL_KAFKA_BAD_MESSAGE,
    SRL_KAFKA_UNAVAILABLE,
    SRL_KAFKA_ABORTED,
    SRL_KAFKA_UNKNOWN_ERROR,
    SRL_KAFKA_BAD_OPTION,
    SRL_KAFKA_NO_MEMORY,
} srl_kafka_error_class;

/* A series of calls that share a deadline and an interrupt flag. It records their first error. */
typedef struct srl_kafka_operation {
    int64_t start_ms, deadline_ms;
    /* A client that has lost its brokers may try to reconnect for this long. */
    int64_t outage_max_ms;
    const atomic_bool *is_interrupted;

    srl_kafka_error_class error_class;
    char message[512];
} srl_kafka_operation;

typedef enum srl_kafka_outcome {
    SRL_KAFKA_UNSENT,
    SRL_KAFKA_MAYBE_DELIVERED,
    SRL_KAFKA_DELIVERED,
    SRL_KAFKA_TOO_LARGE, /* The client library refused it for its size. */
    /* The broker refused it with a group of messages, any of which may be the bad one. */
    SRL_KAFKA_GROUP_REJECTED,
    SRL_KAFKA_NO_PARTITION, /* Its topic or its partition does not exist. */
} srl_kafka_outcome;

/* The delivery report of a message. It must not move until the client is flushed or closed. */
typedef struct srl_kafka_report {
    srl_kafka_outcome outcome;
    /* The caller sets this hash, which chooses the partition under assign_partitions. */
    uint32_t hash;
    int64_t offset;     /* This is the offset of a delivered message. */
    const char *reason; /* This static text says why the message was not delivered. */
} srl_kafka_report;

#define SRL_KAFKA_ANY_PARTITION (-1)

typedef struct srl_kafka_message {
    const char *topic;
    int32_t partition;
    srl_span key, value; /* A span whose data is NULL is sent as null. */
} srl_kafka_message;

typedef struct srl_kafka_client_config {
    srload_config properties;

    /*
     * The option assign_partitions takes this many of the first partitions. If it is not 0, a
     * message that names no partition goes to one of the others by its hash.
     */
    int32_t assigned_partitions;
} srl_kafka_client_config;

typedef void srl_kafka_reader(void *context, srl_span key, srl_span value);

/*
 * The functions that the module exports. One that returns false has stored the reason in the
 * operation.
 */
typedef struct srl_kafka_module {
    /* Checks the properties without using the network. */
    bool (*check)(const srl_kafka_client_config *client_config, bool has_transactions,
                  srl_kafka_operation *operation);

    /*
     * Makes a producer, which has transactions only with a transactional id. The config must
     * outlive it.
     */
    bool (*open)(const srl_kafka_client_config *client_config, const char *transactional_id,
                 srl_kafka_client **out, srl_kafka_operation *operation);
    void (*close)(srl_kafka_client *client);

    /* Counts a topic's partitions. If `topic` is NULL, it only checks that a broker answers. */
    bool (*count_partitions)(srl_kafka_client *client, const char *topic, int32_t *count,
                             srl_kafka_operation *operation);

    /*
     * Copies the message into a bounded queue. Returns false if no later message could be sent
     * either.
     */
    bool (*produce)(srl_kafka_client *client, const srl_kafka_message *message,
                    srl_kafka_report *report, srl_kafka_operation *operation);

    /*
     * Waits for all delivery reports. After a failure, some may be outstanding until the client is
     * closed.
     */
    bool (*flush)(srl_kafka_client *client, srl_kafka_operation *operation);

    /*
     * Ends the transaction that an earlier producer with this id has left open, and bars that
     * producer. It must be called once, before the first transaction.
     */
    bool (*fence)(srl_kafka_client *client, srl_kafka_operation *operation);
    bool (*begin)(srl_kafka_client *client, srl_kafka_operation *operation);
    bool (*commit)(srl_kafka_client *client, srl_kafka_operation *operation);
    bool (*abort)(srl_kafka_client *client, srl_kafka_operation *operation);

    /*
     * Creates a topic with one partition. It also succeeds if the topic exists or the account may
     * not create it. The list of settings ends in NULL.
     */
    bool (*create_topic)(srl_kafka_client *client, const char *topic,
                         const char *const (*settings)[2], srl_kafka_operation *operation);

    /*
     * Passes the committed messages of a topic's first partition to the reader, up to the one at
     * `last_offset`.
     */
    bool (*read_topic)(const srl_kafka_client_config *client_config, const char *topic,
                       int64_t last_offset, srl_kafka_reader *reader, void *context,
                       srl_kafka_operation *operation);

    /* Reads the cluster's id, which is "" if the brokers have none. */
    bool (*read_cluster_id)(srl_kafka_client *client, char *id, size_t capacity,
                            srl_kafka_operation *operation);
} srl_kafka_module;

#endif

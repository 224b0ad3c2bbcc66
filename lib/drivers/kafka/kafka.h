/*
 * The Kafka driver: it sends each row as a message to one or more topics. With exactly_once, a load
 * is a transaction under a label; otherwise the driver answers row by row. docs/kafka.md has the
 * facts that it relies on.
 *
 * An srl_kafka holds one sink's options and its producer. It needs no lock, since a sink has only
 * one load or look-up under way at a time.
 */
#ifndef SRL_KAFKA_H
#define SRL_KAFKA_H

#include "drivers/common/delimited.h"
#include "drivers/common/target.h"
#include "drivers/common/template.h"
#include "drivers/driver.h"
#include "drivers/kafka/client.h"
#include "net/routes.h"

#define SRL_KAFKA_SEPARATOR ","

typedef enum srl_kafka_semantics {
    SRL_KAFKA_AT_LEAST_ONCE,
    SRL_KAFKA_EXACTLY_ONCE,
    SRL_KAFKA_AT_MOST_ONCE,
} srl_kafka_semantics;

/* The driver's state for one sink, which is its srl_destination. */
typedef struct srl_kafka {
    int semantics;
    const char *partition_key_fields;
    int64_t partition;
    const char *assign_partitions;
    const char *progress_topic;

    const srload_config *config;
    srl_driver_settings settings;
    srl_routes routes;
    srl_buf topic_list;
    srl_template *topics;
    size_t topic_count;
    srl_names key_fields;
    /* A message that holds text number N of this list goes to partition N. */
    srl_names assigned_texts;
    srl_span separator; /* It is empty for format=json. */
    char separator_bytes[SRL_DELIMITER_MAX_BYTES];
    char *identity;
    srl_kafka_client_config client_config;
    const srl_kafka_module *module;

    /* Only the members below change after open. */
    srl_kafka_client *client; /* It is NULL until it is needed, and after an error. */
    /* This is the producer's id, once the progress topic has a record for it. */
    char transactional_id[160];
    /*
     * An attempt starts at the topic that failed last, so that the others get no repeats while it
     * keeps failing.
     */
    size_t first_topic;
} srl_kafka;

/* The driver's state for one thread, which is its srl_connection. */
typedef struct srl_kafka_context {
    srl_kafka *kafka;
    int64_t deadline_ms;
    atomic_bool is_interrupted;
} srl_kafka_context;

extern const srl_option_table srl_kafka_option_table;
extern const srl_row_format srl_kafka_row_format;

/* Reads the driver's own options, and the topics in the option table. */
srload_status srl_kafka_read_options(srl_kafka *kafka, const srload_config *config,
                                     const char *topics, srload_error **err);

/* Refuses columns that do not suit the key, the topics or the format. */
srload_status srl_kafka_check_layout(const srl_kafka *kafka, const srl_layout *layout,
                                     srload_error **err);

/* Returns the reason why rows cannot go to a topic of this name, or NULL. */
const char *srl_kafka_topic_problem(const srl_kafka *kafka, srl_span name);

/* Fills kafka->client_config from the options. */
srload_status srl_kafka_choose_properties(srl_kafka *kafka, const srload_config *config,
                                          srload_error **err);

/* Starts an operation that ends after this time, or at the context's deadline. */
srl_kafka_operation srl_kafka_begin_operation(const srl_kafka_context *context, int64_t timeout_ms);

/* Makes a producer without transactions, unless there is a producer already. */
bool srl_kafka_connect(srl_kafka *kafka, srl_kafka_operation *operation);
void srl_kafka_disconnect(srl_kafka *kafka);

/* Returns the operation's error as one of the sink's, with any secret blanked. */
srload_error *srl_kafka_error_of(const srl_kafka *kafka, const srl_kafka_operation *operation);

/* Makes the verdict a retry, with the operation's error as its reason. */
void srl_kafka_retry(const srl_kafka *kafka, const srl_kafka_operation *operation,
                     srl_verdict *verdict);

/* Checks the client's properties without using the network. */
srload_status srl_kafka_check_config(const srl_kafka *kafka, srload_error **err);

/* These are the driver's srl_table_ops. */
srload_status srl_kafka_identify(srl_connection *context, srl_buf *description, srload_error **err);
srload_status srl_kafka_probe(srl_connection *context, srload_error **err);

/* Sends each row to each topic, and marks its state. */
srl_verdict srl_kafka_send_rows(srl_connection *context, const srl_row_load *load);

/* Sends the rows within a transaction that the caller has begun. */
srl_verdict srl_kafka_send_in_transaction(srl_kafka_context *context, const srl_load *load,
                                          srl_row_list rows);

/* These are the driver's srl_label_ops, for exactly_once. */
srl_verdict srl_kafka_send_atomically(srl_connection *context, const srl_whole_load *load);
srl_verdict srl_kafka_ask(srl_connection *context, const char *label);

#endif

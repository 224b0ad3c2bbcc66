/* The driver for Kafka. docs/kafka.md has the facts it relies on. */
#ifndef SRL_KAFKA_H
#define SRL_KAFKA_H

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

typedef struct srl_kafka {
    int semantics;
    const char *partition_key_fields;
    int64_t partition;
    const char *assign_partitions;
    const char *progress_topic;

    const srload_config *config;
    srl_driver_settings needs;
    srl_routes routes;
    srl_template *topics;
    size_t topic_count;
    srl_names key_fields;
    srl_names assigned_texts; /* A message that holds one goes to the partition of its place. */
    srl_span separator;       /* Empty for JSON. */
    char separator_bytes[SRL_DELIMITER_MAX_BYTES];
    char *identity;
    srl_kafka_setup setup;
    const srl_kafka_calls *calls;

    /* One load is under way at a time. */
    srl_kafka_client *client;   /* NULL until it is needed, and after trouble. */
    char transactional_id[160]; /* The client's, once the progress topic knows it. */
    size_t first_topic; /* The last that failed: while it does, the others get no repeats. */
} srl_kafka;

typedef struct srl_kafka_link {
    srl_kafka *kafka;
    int64_t deadline_ms;
    atomic_bool is_interrupted;
} srl_kafka_link;

/* options.c */
extern const srl_option_table srl_kafka_option_table;
srload_status srl_kafka_read_options(srl_kafka *kafka, const srload_config *config,
                                     const char *topics, srload_error **err);
srload_status srl_kafka_check_layout(const srl_kafka *kafka, const srl_layout *layout,
                                     srload_error **err);

/* properties.c */
srload_status srl_kafka_choose_properties(srl_kafka *kafka, const srload_config *config,
                                          srload_error **err);

/* connection.c */
srl_kafka_errand srl_kafka_errand_of(const srl_kafka_link *link, int64_t timeout_ms);

/* Without transactions, unless there is a client already. */
bool srl_kafka_connect(srl_kafka *kafka, srl_kafka_errand *errand);
void srl_kafka_disconnect(srl_kafka *kafka);

srload_error *srl_kafka_complaint(const srl_kafka *kafka, const srl_kafka_errand *errand);

/* Makes the verdict a retry, for the errand's reason. */
void srl_kafka_retry(const srl_kafka *kafka, const srl_kafka_errand *errand, srl_verdict *verdict);

/* The first needs no network. */
srload_status srl_kafka_check_setup(const srl_kafka *kafka, srload_error **err);
srload_status srl_kafka_identify(srl_connection *link, srl_buf *description, srload_error **err);
srload_status srl_kafka_probe(srl_connection *link, srload_error **err);

/* message.c */

/* Turns the rows of one load into messages. Each lasts until the next. */
typedef struct srl_kafka_writer {
    const srl_kafka *kafka;
    const srl_load *load;
    srl_buf topic, key, value, scratch;
    srl_json_token *values;
} srl_kafka_writer;

void srl_kafka_writer_free(srl_kafka_writer *writer);

#define SRL_KAFKA_TOPIC_RULE "a topic's name has 1 to 249 ASCII letters, digits, '.', '_' and '-'"

bool srl_kafka_is_topic(srl_span name);

/* Why rows cannot go to a topic of this name, or NULL. */
const char *srl_kafka_topic_problem(const srl_kafka *kafka, srl_span name);

/* Leaves it in the writer's `key`. False without memory. */
bool srl_kafka_write_key(srl_kafka_writer *writer, const srl_row_ref *row);

/* SRLOAD_ERR_ROW where no message can carry the row. */
srload_status srl_kafka_write(srl_kafka_writer *writer, const srl_template *topic,
                              const srl_row_ref *row, srl_kafka_message *message, uint32_t *hash,
                              srload_error **err);

/* send.c */

/* Sends each row to each topic, and marks its fate if the load has those. */
srl_verdict srl_kafka_send_rows(srl_connection *link, const srl_row_load *load);

/* Sends the rows within a transaction that the caller has begun. */
srl_verdict srl_kafka_send_in_transaction(srl_kafka_link *link, const srl_load *load,
                                          srl_row_list rows);

/* transaction.c */
srl_verdict srl_kafka_send_atomically(srl_connection *link, const srl_whole_load *load);
srl_verdict srl_kafka_ask(srl_connection *link, const char *label);

/* progress.c */

/* A label, and what the records of the progress topic say of it. */
typedef struct srl_kafka_progress {
    char stem[160]; /* The records' key, and the transactional id. */
    uint64_t load;

    uint64_t latest_load; /* 0 while no record has the key. */
    bool is_committed;
    bool is_illegible;
} srl_kafka_progress;

#define SRL_KAFKA_RECORD_BYTES 80

srl_kafka_progress srl_kafka_progress_of(const char *label);
srl_kafka_message srl_kafka_progress_record(const srl_kafka_progress *progress, bool is_committed,
                                            char value[SRL_KAFKA_RECORD_BYTES]);

/* Says nothing. Once a reader meets it, that has seen all that was written before. */
srl_kafka_message srl_kafka_progress_bookmark(void);

srl_kafka_reader srl_kafka_progress_read;
srl_verdict srl_kafka_progress_verdict(const srl_kafka_progress *progress);

#endif

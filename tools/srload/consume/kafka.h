/* Creates the librdkafka consumer, and turns its errors into exit codes. */
#ifndef CONSUME_KAFKA_H
#define CONSUME_KAFKA_H

#include "consume/topic_loader.h"

#ifdef HAVE_RDKAFKA
#include <librdkafka/rdkafka.h>

typedef rd_kafka_topic_partition_list_t partitions;

/* Creates a consumer whose rebalances, errors and log lines all come as events on its queue. */
exit_code kafka_open(const plan *consume_plan, rd_kafka_t **out);

/* Handles any event but a rebalance. */
exit_code kafka_handle_event(const plan *consume_plan, rd_kafka_event_t *event);

/* Prints the log lines that are still in the queue, which may say that messages were skipped. */
void kafka_print_remaining_logs(const plan *consume_plan, rd_kafka_queue_t *events);

/*
 * Handles an error that came in place of a message. librdkafka may skip messages after one, so the
 * result is never EXIT_OK.
 */
exit_code kafka_handle_fetch_error(const rd_kafka_message_t *message, const char *topic);

/* Sets the offset of each partition in the list to the one at which reading begins. */
exit_code kafka_find_offsets(rd_kafka_t *kafka, partitions *list, int timeout_ms);

/* Returns a partition's offset in a list of `partitions`, or INT64_MAX if it is not there. */
int64_t kafka_offset_in(void *list, const char *topic, int32_t partition);

/* Sets the text that is committed with the offset, and takes it over. It may be NULL. */
void kafka_set_metadata(rd_kafka_topic_partition_t *partition, char *text);

/* Returns the error of a commit or of any of its partitions, or 0. */
rd_kafka_resp_err_t kafka_commit_error(rd_kafka_event_t *reply);

/* Returns EXIT_DENIED if a login or a privilege was refused, and else `otherwise`. */
exit_code kafka_exit_code(rd_kafka_resp_err_t error, exit_code otherwise);

/* Prints `what` and the offsets, on one line for each topic. */
void kafka_print_offsets(const char *what, const partitions *list);

#endif
#endif

/*
 * Holds a member's topics, each with its loader and its queue of messages. So a table without room
 * holds back nothing but its topic. Only the main thread uses this.
 */
#ifndef CONSUME_TOPICS_H
#define CONSUME_TOPICS_H

#include "consume/kafka.h"

#ifdef HAVE_RDKAFKA

typedef struct topic_queue {
    topic_loader loader;
    rd_kafka_queue_t *messages;
    rd_kafka_message_t *waiting; /* This message waits for room in the sink. */
} topic_queue;

typedef struct topics {
    topic_queue *first, *end;
} topics;

/* Starts to take the partitions of the list, at its offsets and by its metadata. */
exit_code topics_take_over(topics *self, rd_kafka_t *kafka, partitions *given, int32_t timeout_ms);
void topics_forget_partitions(topics *self);

/*
 * Appends some of a topic's messages, and sets `is_active` if there were any. A partition whose end
 * is reached is removed from `unfinished`.
 */
exit_code topic_append_messages(topic_queue *topic, partitions *unfinished, bool *is_active);

/* Puts the journals into the metadata of a commit. Call the second if Kafka takes that. */
void topics_begin_commit(topics *self, partitions *owned);
void topics_permit_loads(topics *self);

/* These tell whether it is so for any of the topics. */
bool topics_are_busy(const topics *self);
bool topics_need_commit(const topics *self);
bool topics_must_start_over(const topics *self);

#endif
#endif

#include "consume/topics.h"

#include "cli/message.h"

#ifdef HAVE_RDKAFKA

enum {
    MESSAGES_PER_ROUND = 1000
};

/* Kafka assigns only the topics that were asked for, so the name is always found. */
static topic_queue *find(const topics *self, const char *name)
{
    topic_queue *each = self->first;
    while (strcmp(each->loader.route->topic, name) != 0) {
        each++;
    }
    return each;
}

exit_code topics_take_over(topics *self, rd_kafka_t *kafka, partitions *given, int32_t timeout_ms)
{
    for (int i = 0; i < given->cnt; i++) {
        const rd_kafka_topic_partition_t *each = &given->elems[i];
        topic_queue *topic = find(self, each->topic);
        TRY(journal_take_over(&topic->loader.journal, each->partition, each->offset,
                              (span){each->metadata, each->metadata_size}, timeout_ms));
        rd_kafka_queue_t *queue =
            check_alloc(rd_kafka_queue_get_partition(kafka, each->topic, each->partition));
        rd_kafka_queue_forward(queue, topic->messages);
        rd_kafka_queue_destroy(queue);
    }
    for (topic_queue *each = self->first; each < self->end; each++) {
        TRY(dead_letters_find_written(&each->loader.dead_letters, kafka_offset_in, given));
    }
    return EXIT_OK;
}

void topics_forget_partitions(topics *self)
{
    for (topic_queue *each = self->first; each < self->end; each++) {
        if (each->waiting != NULL) {
            rd_kafka_message_destroy(each->waiting);
            each->waiting = NULL;
        }
        journal_clear(&each->loader.journal);
    }
}

static exit_code append_message(topic_queue *into, partitions *unfinished, bool *is_taken)
{
    const rd_kafka_message_t *message = into->waiting;
    const char *topic = into->loader.route->topic;
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        rd_kafka_topic_partition_list_del(unfinished, topic, message->partition);
        *is_taken = true;
        return loader_advance(&into->loader, message->partition, message->offset);
    }
    if (message->err != 0) {
        return kafka_handle_fetch_error(message, topic);
    }
    record taken = {message->partition, message->offset,  message->key,
                    message->payload,   message->key_len, message->len};
    return loader_append(&into->loader, &taken, is_taken);
}

exit_code topic_append_messages(topic_queue *topic, partitions *unfinished, bool *is_active)
{
    for (int i = 0; i < MESSAGES_PER_ROUND; i++) {
        if (topic->waiting == NULL &&
            (topic->waiting = rd_kafka_consume_queue(topic->messages, 0)) == NULL) {
            break;
        }
        bool is_taken = false;
        TRY(append_message(topic, unfinished, &is_taken));
        if (!is_taken) {
            break;
        }
        rd_kafka_message_destroy(topic->waiting);
        topic->waiting = NULL;
        *is_active = true;
    }
    return EXIT_OK;
}

void topics_begin_commit(topics *self, partitions *owned)
{
    for (int i = 0; i < owned->cnt; i++) {
        rd_kafka_topic_partition_t *each = &owned->elems[i];
        const topic_queue *topic = find(self, each->topic);
        kafka_set_metadata(each, journal_metadata(&topic->loader.journal, each->partition));
    }
    for (topic_queue *each = self->first; each < self->end; each++) {
        journal_begin_commit(&each->loader.journal);
    }
}

void topics_permit_loads(topics *self)
{
    for (topic_queue *each = self->first; each < self->end; each++) {
        journal_permit_loads(&each->loader.journal);
    }
}

static bool is_any(const topics *self, bool (*test)(const topic_loader *))
{
    for (const topic_queue *each = self->first; each < self->end; each++) {
        if (test(&each->loader)) {
            return true;
        }
    }
    return false;
}

static bool needs_commit(const topic_loader *loader)
{
    return journal_needs_commit(&loader->journal);
}

static bool must_start_over(const topic_loader *loader)
{
    return loader->must_start_over;
}

bool topics_are_busy(const topics *self)
{
    return is_any(self, loader_is_busy);
}

bool topics_need_commit(const topics *self)
{
    return is_any(self, needs_commit);
}

bool topics_must_start_over(const topics *self)
{
    return is_any(self, must_start_over);
}

#endif

/* Opens and closes librdkafka's handles. */
#include "drivers/kafka/modules/rdkafka/handle.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/os/module.h"
#include "base/os/thread.h"

enum {
    DESTROY_WAIT_MS = 200
};

/* The consumer joins no group, so it needs only the privilege to read its topic. */
static const char *const consumer_properties[][2] = {{"isolation.level", "read_committed"},
                                                     {"auto.offset.reset", "earliest"},
                                                     {"check.crcs", "true"},
                                                     {"fetch.wait.max.ms", "100"},
                                                     {"queued.max.messages.kbytes", "16384"},
                                                     {NULL}};

/*
 * Sets one property. It writes its own error, since librdkafka's would quote the value, which may
 * be secret.
 */
static bool set_given(rd_kafka_conf_t *conf, const srl_setting *property,
                      srl_kafka_operation *operation)
{
    rd_kafka_conf_res_t result = rd_kafka_conf_set(conf, property->key, property->value,
                                                   operation->message, sizeof operation->message);
    if (result == RD_KAFKA_CONF_OK) {
        return true;
    }
    snprintf(operation->message, sizeof operation->message, "kafka.%s: librdkafka %s %s",
             property->key, rd_kafka_version_str(),
             result == RD_KAFKA_CONF_UNKNOWN
                 ? "has no such property"
                 : "refuses the value, or was built without what it needs; "
                   "Java's key stores and JAAS have other properties here");
    return false;
}

/*
 * The partitioner for assign_partitions, which also runs on librdkafka's threads. If no partition
 * is left over, it returns one that does not exist, which fails the message.
 */
static int32_t place_by_hash(const rd_kafka_topic_t *topic, const void *key, size_t key_size,
                             int32_t count, void *client_config, void *report)
{
    (void)topic, (void)key, (void)key_size;
    int32_t assigned = ((const srl_kafka_client_config *)client_config)->assigned_partitions;
    uint32_t hash = ((const srl_kafka_report *)report)->hash;
    return count > assigned ? assigned + (int32_t)(hash % (uint32_t)(count - assigned)) : count;
}

static void set_partitioner(rd_kafka_conf_t *conf, const srl_kafka_client_config *client_config)
{
    rd_kafka_topic_conf_t *of_topics = rd_kafka_conf_get_default_topic_conf(conf);
    rd_kafka_topic_conf_set_opaque(of_topics, (void *)client_config);
    rd_kafka_topic_conf_set_partitioner_cb(of_topics, place_by_hash);
}

/*
 * Errors for the properties in `more` are ignored, since a build of librdkafka that lacks one has
 * no need of it.
 */
static bool configure(rd_kafka_conf_t *conf, const srl_kafka_client_config *client_config,
                      const char *const (*more)[2], srl_kafka_operation *operation)
{
    for (size_t i = 0; i < client_config->properties.count; i++) {
        if (!set_given(conf, &client_config->properties.settings[i], operation)) {
            return false;
        }
    }
    for (; (*more)[0] != NULL; more++) {
        rd_kafka_conf_set(conf, (*more)[0], (*more)[1], operation->message,
                          sizeof operation->message);
    }
    rd_kafka_conf_set_log_cb(conf, NULL);
    rd_kafka_conf_set_error_cb(conf, srl_rd_on_error);
    rd_kafka_conf_set_dr_msg_cb(conf, srl_rd_on_report);
    if (client_config->assigned_partitions > 0) {
        set_partitioner(conf, client_config);
    }
    return true;
}

static bool open_handle(rd_kafka_type_t type, const srl_kafka_client_config *client_config,
                        const char *const (*more)[2], srl_kafka_client **out,
                        srl_kafka_operation *operation)
{
    srl_kafka_client *client = srl_alloc(1, sizeof *client);
    if (client == NULL) {
        operation->error_class = SRL_KAFKA_NO_MEMORY;
        return false;
    }
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, client);
    if (configure(conf, client_config, more, operation)) {
        client->handle = rd_kafka_new(type, conf, operation->message, sizeof operation->message);
    }
    if (client->handle == NULL) {
        rd_kafka_conf_destroy(conf);
        srl_free(client);
        operation->error_class = SRL_KAFKA_BAD_OPTION;
        return false;
    }
    *out = client;
    return true;
}

/*
 * Only making a client shows whether the properties suit each other. This client has no brokers, so
 * it stays off the network.
 */
bool srl_rd_check(const srl_kafka_client_config *client_config, bool has_transactions,
                  srl_kafka_operation *operation)
{
    const char *const more[][2] = {{"bootstrap.servers", ""},
                                   {"sasl.kerberos.min.time.before.relogin", "0"},
                                   {"sasl.oauthbearer.method", "default"},
                                   {has_transactions ? "transactional.id" : NULL, "check"},
                                   {NULL}};
    srl_kafka_client *client;
    if (!open_handle(RD_KAFKA_PRODUCER, client_config, more, &client, operation)) {
        return false;
    }
    srl_rd_close(client);
    return true;
}

bool srl_rd_open_producer(const srl_kafka_client_config *client_config,
                          const char *transactional_id, srl_kafka_client **out,
                          srl_kafka_operation *operation)
{
    const char *const more[][2] = {
        {transactional_id != NULL ? "transactional.id" : NULL, transactional_id}, {NULL}};
    return open_handle(RD_KAFKA_PRODUCER, client_config, more, out, operation);
}

bool srl_rd_open_consumer(const srl_kafka_client_config *client_config, srl_kafka_client **out,
                          srl_kafka_operation *operation)
{
    return open_handle(RD_KAFKA_CONSUMER, client_config, consumer_properties, out, operation);
}

static void drop_topic(srl_kafka_client *client)
{
    if (client->topic != NULL) {
        rd_kafka_topic_destroy(client->topic);
    }
}

rd_kafka_resp_err_t srl_rd_use_topic(srl_kafka_client *client, const char *name)
{
    if (client->topic == NULL || strcmp(rd_kafka_topic_name(client->topic), name) != 0) {
        drop_topic(client);
        client->topic = rd_kafka_topic_new(client->handle, name, NULL);
    }
    return client->topic != NULL ? RD_KAFKA_RESP_ERR_NO_ERROR : rd_kafka_last_error();
}

static void *destroy(void *argument)
{
    srl_kafka_client *client = argument;
    rd_kafka_destroy(client->handle);
    srl_free(client);
    return NULL;
}

/*
 * Destroys the handle on a thread, since librdkafka waits for its own threads, and one of those may
 * be resolving a broker's name.
 */
void srl_rd_close(srl_kafka_client *client)
{
    /*
     * After the purge, no message leaves or reaches the partitioner, which would read its report.
     */
    rd_kafka_purge(client->handle, SRL_RD_PURGE_ALL);
    drop_topic(client);
    pthread_t thread;
    if (srl_thread_start(&thread, destroy, client) == 0) {
        srl_thread_end(thread, DESTROY_WAIT_MS);
    } else {
        destroy(client);
    }
}

static const srl_kafka_module module = {
    .check = srl_rd_check,
    .open = srl_rd_open_producer,
    .close = srl_rd_close,
    .count_partitions = srl_rd_count_partitions,
    .produce = srl_rd_produce,
    .flush = srl_rd_flush,
    .fence = srl_rd_fence,
    .begin = srl_rd_begin,
    .commit = srl_rd_commit,
    .abort = srl_rd_abort,
    .create_topic = srl_rd_create_topic,
    .read_topic = srl_rd_read_topic,
    .read_cluster_id = srl_rd_read_cluster_id,
};

SRL_MODULE(module);

/* Converts a sink's options to the properties of librdkafka. */
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/kafka_security.h"
#include "drivers/common/reserved.h"
#include "drivers/kafka/kafka.h"

enum {
    DEFAULT_PORT = 9092,
    TRANSACTION_MIN_MS = 1000,
    TRANSACTION_MAX_MS = 900000, /* A broker allows no more by default. */
    CONNECT_MIN_MS = 1000,       /* This is the range that librdkafka accepts. */
    CONNECT_MAX_MS = 3600000,
};

#define HOST_NAME_CHECK "ssl.endpoint.identification.algorithm"

static const srl_reserved reserved_properties[] = {
    {"bootstrap.servers,metadata.broker.list,test.*", "the brokers are those of url"},
    {"acks,request.required.acks,enable.idempotence,enable.gapless.guarantee,retries,"
     "message.send.max.retries,queuing.strategy,transactional.id,isolation.level,group.id",
     "it follows from semantics"},
    {"message.timeout.ms,delivery.timeout.ms,transaction.timeout.ms", "set load_timeout_ms"},
    {"delivery.report.only.error,enabled_events,enable.partition.eof,log.queue",
     "the sink needs the library's reports as they are"},
    {"internal.termination.signal", "it would install a signal handler"},
    {0}};

/* A list of properties that remembers a failed allocation, so that it is checked only once. */
typedef struct property_list {
    srload_config *properties;
    bool has_failed;
} property_list;

static void put(property_list *list, const char *name, const char *value)
{
    if (value != NULL) {
        list->has_failed |= srl_config_put(list->properties, name, value, NULL) != SRLOAD_OK;
    }
}

static void put_number(property_list *list, const char *name, int64_t value, int64_t min,
                       int64_t max)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, SRL_MIN(SRL_MAX(value, min), max));
    put(list, name, text);
}

static void put_brokers(property_list *list, const srl_addresses *brokers)
{
    srl_buf text = {0};
    for (size_t i = 0; i < brokers->count; i++) {
        srl_buf_printf(&text, "%s%s:%d", i > 0 ? "," : "", brokers->items[i].host,
                       brokers->items[i].port);
    }
    put(list, "bootstrap.servers", srl_buf_text(&text));
    list->has_failed |= text.failed;
    srl_buf_free(&text);
}

static bool wants_login(const srl_net_options *net)
{
    return net->user != NULL || net->password != NULL;
}

static const char *usual_protocol(const srl_net_options *net, bool has_tls)
{
    return wants_login(net) ? (has_tls ? "sasl_ssl" : "sasl_plaintext")
                            : (has_tls ? "ssl" : "plaintext");
}

static void put_security(property_list *list, const srl_net_options *net, bool has_tls)
{
    put(list, "security.protocol", usual_protocol(net, has_tls));
    put(list, "sasl.mechanisms", wants_login(net) ? "PLAIN" : NULL);
    put(list, "sasl.username", net->user);
    put(list, "sasl.password", net->password);
    put(list, "ssl.ca.location", net->tls_ca_file);
    put(list, "ssl.certificate.location", net->tls_cert_file);
    put(list, "ssl.key.location", net->tls_key_file);
    put(list, "enable.ssl.certificate.verification", net->tls_verify ? NULL : "false");
    put(list, HOST_NAME_CHECK, net->tls_verify ? "https" : "none");
}

/* The user's kafka.NAME options may override these properties, and those of security. */
static void put_defaults(property_list *list, const srl_kafka *kafka)
{
    static const char *const codecs[] = {[SRL_COMPRESSION_LZ4] = "lz4",
                                         [SRL_COMPRESSION_ZSTD] = "zstd",
                                         [SRL_COMPRESSION_GZIP] = "gzip"};
    int64_t connect_ms = kafka->routes.options.connect_timeout_ms;
    put(list, "client.id", "srload");
    put(list, "enable.random.seed", "false"); /* Only the host may call srand(). */
    put(list, "partitioner", "murmur2_random");
    put(list, "compression.codec", codecs[kafka->settings.compression]);
    put(list, "queue.buffering.max.kbytes", "16384");
    put(list, "queue.buffering.max.messages", "50000");
    put(list, "socket.nagle.disable", "true");
    put(list, "reconnect.backoff.max.ms", "1000");
    put_number(list, "socket.connection.setup.timeout.ms", connect_ms, CONNECT_MIN_MS,
               CONNECT_MAX_MS);
    put_number(list, "topic.metadata.propagation.max.ms", connect_ms, 0, CONNECT_MAX_MS);
}

/* An option that asks for TLS or a login must not be overruled in silence. */
static srload_status check_protocol(const srl_net_options *net, bool has_tls, const char *protocol,
                                    srload_error **err)
{
    if (has_tls && !srl_text_has_nocase(protocol, "ssl")) {
        return srl_bad_option(err, "kafka.security.protocol has no TLS, which a tls_ option needs");
    }
    return wants_login(net) && !srl_text_has_nocase(protocol, "sasl")
               ? srl_bad_option(err, "kafka.security.protocol has no SASL, which a login needs")
               : SRLOAD_OK;
}

/* SCRAM and Kerberos prove a login without sending its secret. */
static bool sends_secret(const srload_config *config)
{
    const char *mechanism = srl_config_get(config, SRL_KAFKA_PREFIX "sasl.mechanism");
    const char *plural = srl_config_get(config, SRL_KAFKA_PREFIX "sasl.mechanisms");
    return (mechanism == NULL && plural == NULL) ||
           (mechanism != NULL && !srl_is_listed("SCRAM-*,GSSAPI", mechanism)) ||
           (plural != NULL && !srl_is_listed("SCRAM-*,GSSAPI", plural));
}

static srload_status check_security(const srl_net_options *net, const srload_config *config,
                                    srload_error **err)
{
    bool has_tls = srl_net_wants_tls(config);
    SRL_TRY(srl_kafka_check_security(config, usual_protocol(net, has_tls), err));
    const char *given = srl_config_get(config, SRL_KAFKA_PREFIX "security.protocol");
    if (given != NULL) {
        return check_protocol(net, has_tls, given, err);
    }
    return wants_login(net) && !has_tls && sends_secret(config)
               ? srl_bad_option(err, "the password would cross the network in plain text; for TLS, "
                                     "set tls_verify=true or tls_ca_file, or else set "
                                     "kafka.security.protocol=sasl_plaintext")
               : SRLOAD_OK;
}

static srload_status check_property(const srl_kafka *kafka, srl_setting property,
                                    srload_error **err)
{
    /* The library takes a topic's properties with this prefix too. */
    bool is_of_topic = srl_text_starts_nocase(property.key, "topic.");
    const char *name = property.key + (is_of_topic ? strlen("topic.") : 0);
    const char *prefix = is_of_topic ? SRL_KAFKA_PREFIX "topic." : SRL_KAFKA_PREFIX;
    SRL_TRY(srl_reserved_check(reserved_properties, prefix, name, err));
    if (srl_text_is_nocase(name, "partitioner") && (srl_text_is_nocase(property.value, "random") ||
                                                    kafka->client_config.assigned_partitions > 0)) {
        return srl_bad_option(err, "kafka.partitioner cannot be random, which would lose the order "
                                   "of a key's messages, nor be set with assign_partitions");
    }
    return SRLOAD_OK;
}

static srload_status put_given(property_list *list, const srl_kafka *kafka,
                               const srload_config *config, srload_error **err)
{
    /*
     * In Java an empty value turns the check of host names off. The loop below skips empty values,
     * so this sets "none" first.
     */
    put(list, HOST_NAME_CHECK,
        srl_config_has(config, SRL_KAFKA_PREFIX HOST_NAME_CHECK) ? "none" : NULL);
    srl_setting property;
    for (size_t i = 0; srl_config_next(config, SRL_KAFKA_PREFIX, &i, &property);) {
        SRL_TRY(check_property(kafka, property, err));
        put(list, property.key, property.value);
    }
    return SRLOAD_OK;
}

static void put_guarantee(property_list *list, const srl_kafka *kafka)
{
    bool may_lose = kafka->semantics == SRL_KAFKA_AT_MOST_ONCE;
    put(list, "acks", may_lose ? "0" : "all");
    put(list, "enable.idempotence", may_lose ? "false" : "true");
    put(list, "retries", may_lose ? "0" : NULL);
    put(list, "message.timeout.ms", "0"); /* The sink has its own deadline. */
    put_number(list, "transaction.timeout.ms", kafka->settings.load_timeout_ms, TRANSACTION_MIN_MS,
               TRANSACTION_MAX_MS);

    /* Otherwise messages without a key would never reach the module's partitioner. */
    put(list, "sticky.partitioning.linger.ms",
        kafka->client_config.assigned_partitions > 0 ? "0" : NULL);
}

static srload_status read_routes(srl_routes *routes, const srload_config *config,
                                 srload_error **err)
{
    srl_net_options net = {0};
    SRL_TRY(srl_options_read(&srl_net_option_table, config, &net, err));
    if (strstr(net.url, "://") != NULL) {
        return srl_bad_option(err, "url takes brokers as host:port, without a scheme; for TLS, set "
                                   "tls_ca_file or kafka.security.protocol");
    }
    return srl_routes_init(routes, &net, net.url, DEFAULT_PORT, err);
}

srload_status srl_kafka_choose_properties(srl_kafka *kafka, const srload_config *config,
                                          srload_error **err)
{
    SRL_TRY(read_routes(&kafka->routes, config, err));
    SRL_TRY(check_security(&kafka->routes.options, config, err));
    property_list list = {.properties = &kafka->client_config.properties};
    put_brokers(&list, &kafka->routes.endpoints);
    put_defaults(&list, kafka);
    put_security(&list, &kafka->routes.options, srl_net_wants_tls(config));
    SRL_TRY(put_given(&list, kafka, config, err));
    put_guarantee(&list, kafka);
    return list.has_failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

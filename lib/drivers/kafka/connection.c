/* Opens and closes a sink's producer, converts its errors, and makes the checks at open. */
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "buffer/spool/identity.h"
#include "drivers/common/secrets.h"
#include "drivers/kafka/kafka.h"

static const char *const causes[] = {
    [SRL_KAFKA_UNREACHABLE] = "unreachable", [SRL_KAFKA_TLS] = "tls",
    [SRL_KAFKA_NO_REPLY] = "no_reply",       [SRL_KAFKA_INTERRUPTED] = "interrupted",
    [SRL_KAFKA_DENIED] = "access_denied",    [SRL_KAFKA_NO_TOPIC] = "unknown_table",
    [SRL_KAFKA_BAD_MESSAGE] = "bad_rows",    [SRL_KAFKA_UNAVAILABLE] = "unavailable",
    [SRL_KAFKA_ABORTED] = "aborted",         [SRL_KAFKA_UNKNOWN_ERROR] = "server_error",
    [SRL_KAFKA_BAD_OPTION] = "bad_option",
};

srl_kafka_operation srl_kafka_begin_operation(const srl_kafka_context *context, int64_t timeout_ms)
{
    int64_t deadline_ms = srl_deadline_after(timeout_ms);
    return (srl_kafka_operation){.start_ms = srl_now_ms(),
                                 .deadline_ms = SRL_MIN(deadline_ms, context->deadline_ms),
                                 .outage_max_ms = context->kafka->routes.options.connect_timeout_ms,
                                 .is_interrupted = &context->is_interrupted};
}

bool srl_kafka_connect(srl_kafka *kafka, srl_kafka_operation *operation)
{
    return kafka->client != NULL ||
           kafka->module->open(&kafka->client_config, NULL, &kafka->client, operation);
}

void srl_kafka_disconnect(srl_kafka *kafka)
{
    if (kafka->client != NULL) {
        kafka->module->close(kafka->client);
    }
    kafka->client = NULL;
    kafka->transactional_id[0] = '\0';
}

srload_error *srl_kafka_error_of(const srl_kafka *kafka, const srl_kafka_operation *operation)
{
    if (operation->error_class == SRL_KAFKA_NO_MEMORY) {
        return srl_error_nomem();
    }
    char message[sizeof operation->message];
    memcpy(message, operation->message, sizeof message);
    srl_blank_secrets(kafka->config, message);
    return srl_error_new(causes[operation->error_class], "%s", message);
}

void srl_kafka_retry(const srl_kafka *kafka, const srl_kafka_operation *operation,
                     srl_verdict *verdict)
{
    verdict->is_unlisted = operation->error_class == SRL_KAFKA_UNKNOWN_ERROR ||
                           operation->error_class == SRL_KAFKA_BAD_OPTION;
    srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_kafka_error_of(kafka, operation));
}

static srload_status fail_open(const srl_kafka *kafka, const srl_kafka_operation *operation,
                               srload_error **err)
{
    srl_kafka_error_class error_class = operation->error_class;
    srl_error_give(err, srl_kafka_error_of(kafka, operation));
    return error_class == SRL_KAFKA_NO_MEMORY ? SRLOAD_ERR_NOMEM
           : error_class == SRL_KAFKA_DENIED  ? SRLOAD_ERR_AUTH
           : error_class == SRL_KAFKA_NO_TOPIC || error_class == SRL_KAFKA_BAD_OPTION
               ? SRLOAD_ERR_USAGE
               : SRLOAD_ERR_CONNECT;
}

srload_status srl_kafka_check_config(const srl_kafka *kafka, srload_error **err)
{
    srl_kafka_operation operation = {0};
    return kafka->module->check(&kafka->client_config, kafka->semantics == SRL_KAFKA_EXACTLY_ONCE,
                                &operation)
               ? SRLOAD_OK
               : fail_open(kafka, &operation, err);
}

static srload_status probe_topic(srl_kafka_context *context, const srl_template *topic,
                                 srload_error **err)
{
    srl_kafka *kafka = context->kafka;
    bool is_fixed = topic->fields.count == 0;
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)topic->text.size, topic->text.data);
    srl_kafka_operation operation =
        srl_kafka_begin_operation(context, 2 * kafka->routes.options.connect_timeout_ms);
    int32_t count = 0;
    if (!srl_kafka_connect(kafka, &operation) ||
        !kafka->module->count_partitions(kafka->client, is_fixed ? name : NULL, &count,
                                         &operation)) {
        srload_status status = fail_open(kafka, &operation, err);
        srl_error_prefix(err, "topic %s", name);
        return status;
    }
    int64_t needed = SRL_MAX(kafka->partition, kafka->client_config.assigned_partitions) + 1;
    if (is_fixed && count < needed) {
        return srl_bad_option(err, "%s needs %" PRId64 " partitions, and topic %s has %" PRId32,
                              kafka->partition >= 0 ? "partition" : "assign_partitions", needed,
                              name, count);
    }
    return SRLOAD_OK;
}

srload_status srl_kafka_probe(srl_connection *opaque, srload_error **err)
{
    srl_kafka_context *context = (srl_kafka_context *)opaque;
    for (size_t i = 0; i < context->kafka->topic_count; i++) {
        SRL_TRY(probe_topic(context, &context->kafka->topics[i], err));
    }
    return SRLOAD_OK;
}

srload_status srl_kafka_identify(srl_connection *opaque, srl_buf *description, srload_error **err)
{
    srl_kafka_context *context = (srl_kafka_context *)opaque;
    srl_kafka *kafka = context->kafka;
    srl_kafka_operation operation =
        srl_kafka_begin_operation(context, 2 * kafka->routes.options.connect_timeout_ms);
    char id[128];
    if (!srl_kafka_connect(kafka, &operation) ||
        !kafka->module->read_cluster_id(kafka->client, id, sizeof id, &operation)) {
        return fail_open(kafka, &operation, err);
    }
    srl_identity_add(description, SRL_IDENTITY_CLUSTER, srl_span_of(id));
    return SRLOAD_OK;
}

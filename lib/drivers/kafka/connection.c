/* A sink's client, its troubles in our words, and the checks at open. */
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "drivers/common/identity.h"
#include "drivers/common/secrets.h"
#include "drivers/kafka/kafka.h"

srl_kafka_errand srl_kafka_errand_of(const srl_kafka_link *link, int64_t timeout_ms)
{
    int64_t deadline_ms = srl_deadline_after(timeout_ms);
    return (srl_kafka_errand){.start_ms = srl_now_ms(),
                              .deadline_ms = SRL_MIN(deadline_ms, link->deadline_ms),
                              .outage_max_ms = link->kafka->routes.options.connect_timeout_ms,
                              .is_interrupted = &link->is_interrupted};
}

bool srl_kafka_connect(srl_kafka *kafka, srl_kafka_errand *errand)
{
    return kafka->client != NULL || kafka->calls->open(&kafka->setup, NULL, &kafka->client, errand);
}

void srl_kafka_disconnect(srl_kafka *kafka)
{
    if (kafka->client != NULL) {
        kafka->calls->close(kafka->client);
    }
    kafka->client = NULL;
    kafka->transactional_id[0] = '\0';
}

srload_error *srl_kafka_complaint(const srl_kafka *kafka, const srl_kafka_errand *errand)
{
    if (srl_text_is(errand->cause, "out_of_memory")) {
        return srl_error_nomem();
    }
    char words[sizeof errand->words];
    memcpy(words, errand->words, sizeof words);
    srl_blank_secrets(kafka->config, words);
    return srl_error_new(errand->cause, "%s", words);
}

void srl_kafka_retry(const srl_kafka *kafka, const srl_kafka_errand *errand, srl_verdict *verdict)
{
    verdict->is_unlisted =
        srl_text_is(errand->cause, "server_error") || srl_text_is(errand->cause, "bad_option");
    srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_kafka_complaint(kafka, errand));
}

static srload_status fail_open(const srl_kafka *kafka, const srl_kafka_errand *errand,
                               srload_error **err)
{
    const char *cause = errand->cause;
    srl_error_give(err, srl_kafka_complaint(kafka, errand));
    return srl_text_is(cause, "out_of_memory")   ? SRLOAD_ERR_NOMEM
           : srl_text_is(cause, "access_denied") ? SRLOAD_ERR_AUTH
           : srl_text_is(cause, "unknown_table") || srl_text_is(cause, "bad_option")
               ? SRLOAD_ERR_USAGE
               : SRLOAD_ERR_CONNECT;
}

srload_status srl_kafka_check_setup(const srl_kafka *kafka, srload_error **err)
{
    srl_kafka_errand errand = {0};
    return kafka->calls->check(&kafka->setup, kafka->semantics == SRL_KAFKA_EXACTLY_ONCE, &errand)
               ? SRLOAD_OK
               : fail_open(kafka, &errand, err);
}

static srload_status probe_topic(srl_kafka_link *link, const srl_template *topic,
                                 srload_error **err)
{
    srl_kafka *kafka = link->kafka;
    bool is_fixed = topic->fields.count == 0;
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)topic->text.size, topic->text.data);
    srl_kafka_errand errand =
        srl_kafka_errand_of(link, 2 * kafka->routes.options.connect_timeout_ms);
    int32_t count = 0;
    if (!srl_kafka_connect(kafka, &errand) ||
        !kafka->calls->count_partitions(kafka->client, is_fixed ? name : NULL, &count, &errand)) {
        srload_status status = fail_open(kafka, &errand, err);
        srl_error_prefix(err, "topic %s", name);
        return status;
    }
    int64_t needed = SRL_MAX(kafka->partition, kafka->setup.taken_partitions) + 1;
    if (is_fixed && count < needed) {
        return srl_bad_option(err, "%s needs %" PRId64 " partitions, and topic %s has %" PRId32,
                              kafka->partition >= 0 ? "partition" : "assign_partitions", needed,
                              name, count);
    }
    return SRLOAD_OK;
}

srload_status srl_kafka_probe(srl_connection *opaque, srload_error **err)
{
    srl_kafka_link *link = (srl_kafka_link *)opaque;
    for (size_t i = 0; i < link->kafka->topic_count; i++) {
        SRL_TRY(probe_topic(link, &link->kafka->topics[i], err));
    }
    return SRLOAD_OK;
}

srload_status srl_kafka_identify(srl_connection *opaque, srl_buf *description, srload_error **err)
{
    srl_kafka_link *link = (srl_kafka_link *)opaque;
    srl_kafka *kafka = link->kafka;
    srl_kafka_errand errand =
        srl_kafka_errand_of(link, 2 * kafka->routes.options.connect_timeout_ms);
    char id[128];
    if (!srl_kafka_connect(kafka, &errand) ||
        !kafka->calls->read_cluster_id(kafka->client, id, sizeof id, &errand)) {
        return fail_open(kafka, &errand, err);
    }
    srl_identity_add(description, SRL_IDENTITY_CLUSTER, srl_span_of(id));
    return SRLOAD_OK;
}

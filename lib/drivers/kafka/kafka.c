/* The Kafka driver's descriptor. It opens and closes the driver's state for a sink. */
#include "drivers/kafka/kafka.h"

#include "base/alloc.h"
#include "base/os/module.h"

static void close_kafka(srl_destination *destination)
{
    srl_kafka *kafka = (srl_kafka *)destination;
    srl_kafka_disconnect(kafka);
    srl_config_clear(&kafka->client_config.properties);
    srl_routes_free(&kafka->routes);
    for (size_t i = 0; i < kafka->topic_count; i++) {
        srl_template_free(&kafka->topics[i]);
    }
    srl_free(kafka->topics);
    srl_buf_free(&kafka->topic_list);
    srl_names_free(&kafka->key_fields);
    srl_names_free(&kafka->assigned_texts);
    srl_free(kafka->identity);
    srl_free(kafka);
}

static srload_status set_layout(srl_destination *destination, const srl_layout *layout,
                                const srl_format *format, srload_error **warnings,
                                srload_error **err)
{
    (void)format, (void)warnings;
    return srl_kafka_check_layout((srl_kafka *)destination, layout, err);
}

static srload_status create_context(srl_connection **out, srload_error **err)
{
    *out = srl_alloc(1, sizeof(srl_kafka_context));
    return *out != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static void destroy_context(srl_connection *context)
{
    srl_free(context);
}

static void bind_context(srl_connection *opaque, srl_destination *destination, int64_t deadline_ms)
{
    srl_kafka_context *context = (srl_kafka_context *)opaque;
    context->kafka = (srl_kafka *)destination;
    context->deadline_ms = deadline_ms;
    context->is_interrupted = false;
}

static void interrupt(srl_connection *context)
{
    ((srl_kafka_context *)context)->is_interrupted = true;
}

static const srl_connection_ops connections = {
    .create = create_context,
    .destroy = destroy_context,
    .bind = bind_context,
    .interrupt = interrupt,
};

static const srl_label_ops by_label = {
    .send = srl_kafka_send_atomically,
    .ask = srl_kafka_ask,
};

static const srl_row_ops by_row = {.send = srl_kafka_send_rows};

static srload_status open_kafka(const srload_config *config, const srl_driver_settings *settings,
                                srl_store *out, srload_error **err)
{
    srl_kafka *kafka = srl_alloc(1, sizeof *kafka);
    if ((out->destination = (srl_destination *)kafka) == NULL) {
        return srl_fail_nomem(err);
    }
    kafka->config = config;
    kafka->settings = *settings;
    srl_target_options target = {0};
    SRL_TRY(srl_target_read(config, false, &target, err));
    SRL_TRY(srl_kafka_read_options(kafka, config, target.table, err));
    SRL_TRY(srl_kafka_choose_properties(kafka, config, err));
    const void *module;
    SRL_TRY(srl_module_load("rdkafka", "librdkafka-dev", &module, err));
    kafka->module = module;
    SRL_TRY(srl_kafka_check_config(kafka, err));

    srl_buf identity = {0};
    for (size_t i = 0; i < kafka->topic_count; i++) {
        srl_buf_put_text(&identity, i == 0 ? "/kafka/" : ",");
        srl_buf_put_span(&identity, kafka->topics[i].text);
    }
    kafka->identity = srl_buf_take(&identity);
    bool has_labels = kafka->semantics == SRL_KAFKA_EXACTLY_ONCE;
    *out = (srl_store){
        .destination = out->destination,
        .connections = &connections,
        .table = {.probe = srl_kafka_probe, .identify = srl_kafka_identify},
        .by_label = has_labels ? &by_label : NULL,
        .by_row = has_labels ? NULL : &by_row,
        .capabilities = {.drops_repeats = kafka->semantics != SRL_KAFKA_AT_LEAST_ONCE,
                         .may_lose_rows = kafka->semantics == SRL_KAFKA_AT_MOST_ONCE,
                         /* One topic may reject a row that another has taken. */
                         .may_reject_repeats = true,
                         .wants_every_change = true,
                         .compresses_itself = true},
        .identity = kafka->identity,
        .addresses = &kafka->routes.endpoints,
    };
    return kafka->identity != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

const srl_driver srl_kafka_driver = {
    .option_tables =
        (const srl_option_table *const[]){&srl_target_option_table, &srl_net_option_table,
                                          &srl_kafka_option_table, NULL},
    .supported_options = (const char *const[]){"table", SRL_KAFKA_PREFIX, "enable_upsert_delete",
                                               "format", "column_separator", "compression",
                                               "on_bad_row", "isolate_max_loads", NULL},
    .row_format = &srl_kafka_row_format,
    .defaults = (const char *const[][2]){{"column_separator", SRL_KAFKA_SEPARATOR},
                                         {"batch_max_rows", "100000"},
                                         {"batch_max_bytes", "8MiB"},
                                         {"batch_interval_ms", "100"},
                                         {NULL}},
    .guarantee = "By [`semantics`](kafka.md#semantics): `at_least_once` by default; `exactly_once` "
                 "for consumers that read only what is committed, with atomic loads; or "
                 "`at_most_once`, where a row that counts as loaded may be lost",
    .placement_options = (const srl_placement_option[]){{"primary_key", true},
                                                        {"partition_key_fields", true},
                                                        {"partition", false},
                                                        {"assign_partitions", true},
                                                        {"progress_topic", false},
                                                        {0}},
    .open = open_kafka,
    .close = close_kafka,
    .set_layout = set_layout,
};

#include "delivery/order.h"

enum {
    UNORDERED_IN_FLIGHT = 4
};

/* Definitions that the user gave can only make the sink more careful than the table does. */
static bool may_have_keys(const srl_delivery *delivery)
{
    const srl_layout *first = &delivery->parts.first_shape->layout;
    const srl_schema *table = srl_table_cache_schema(delivery->parts.tables);
    bool is_declared = table == NULL || first->options.schema != NULL;
    return (is_declared && first->schema.model != SRL_MODEL_DUPLICATE) ||
           (table != NULL && table->model != SRL_MODEL_DUPLICATE);
}

void srl_order_follow_table(srl_delivery *delivery, srload_error **warnings)
{
    const srl_delivery_settings *settings = &delivery->settings;
    bool has_keys = may_have_keys(delivery);
    if (delivery->in_flight_max != 0 && has_keys == delivery->may_have_keys) {
        return;
    }
    delivery->may_have_keys = has_keys;
    delivery->in_flight_max = settings->max_in_flight != 0 ? settings->max_in_flight
                              : has_keys || delivery->parts.client->budget->is_shared
                                  ? 1
                                  : UNORDERED_IN_FLIGHT;
    delivery->keeps_order = has_keys && delivery->in_flight_max == 1;
    srl_buffer_set_order(delivery->parts.buffer, delivery->keeps_order, delivery->in_flight_max);
    srl_pool_allow_threads(delivery->parts.client, (int)delivery->in_flight_max);
    if (has_keys && !delivery->keeps_order &&
        delivery->parts.first_shape->layout.version_column == NULL &&
        !settings->policy.transactional) {
        srl_warn(warnings, srl_error_new("unordered", "with max_in_flight above 1, an earlier "
                                                      "change to a key can overwrite a later one"));
    }
}

/* Unlike may_have_keys(), this is false for a store that has no tables and was given no key. */
static bool has_reason_to_expect_keys(const srl_delivery *delivery)
{
    const srl_layout *first = &delivery->parts.first_shape->layout;
    const srl_schema *table = srl_table_cache_schema(delivery->parts.tables);
    return first->options.enable_upsert_delete || first->key_count > 0 ||
           (table != NULL ? table->model != SRL_MODEL_DUPLICATE
                          : delivery->parts.store->table.read_schema != NULL);
}

bool srl_order_outwaits_late_requests(const srl_delivery *delivery)
{
    const srl_policy *policy = &delivery->settings.policy;
    return policy->has_no_labels && policy->requests_may_be_late && delivery->keeps_order &&
           has_reason_to_expect_keys(delivery);
}

static bool is_first(const srl_job *job)
{
    return srl_buffer_first(job->delivery->parts.buffer) == job->batch;
}

bool srl_order_admits(srl_job *job)
{
    /* A batch that was claimed while order did not matter has not waited for other sinks' rows. */
    if (job->delivery->keeps_order && (!is_first(job) || !job->keeps_order)) {
        return false;
    }
    /* A request that went out earlier can still arrive, in the place that it had then. */
    job->may_overtake =
        !is_first(job) || (job->may_overtake && srl_load_has_live_attempt(&job->load));
    return true;
}

bool srl_order_lets_settle(srl_job *job)
{
    job->keeps_order = job->delivery->keeps_order;
    return !job->keeps_order || is_first(job) || job->load.outcome != SRL_IN_DOUBT;
}

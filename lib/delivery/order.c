/* How many loads may be under way at once. That depends on whether the table has keys now. */
#include "api/sink.h"

enum {
    UNORDERED_IN_FLIGHT = 4
};

/* Definitions that the user gave can only make the sink more careful than the table does. */
static bool may_have_keys(const srload_sink *sink)
{
    const srl_layout *first = &sink->shapes.first->layout;
    bool is_declared = sink->tables.table == NULL || first->options.schema != NULL;
    return (is_declared && first->schema.model != SRL_MODEL_DUPLICATE) ||
           (sink->tables.table != NULL && sink->tables.table->schema.model != SRL_MODEL_DUPLICATE);
}

void srl_order_follow(srload_sink *sink, srload_error **warnings)
{
    bool has_keys = may_have_keys(sink);
    if (sink->in_flight_max != 0 && has_keys == sink->may_have_keys) {
        return;
    }
    sink->may_have_keys = has_keys;
    sink->in_flight_max = sink->options.max_in_flight != 0         ? sink->options.max_in_flight
                          : has_keys || sink->options.pool != NULL ? 1
                                                                   : UNORDERED_IN_FLIGHT;
    sink->keeps_order = has_keys && sink->in_flight_max == 1;
    srl_buffer_set_order(sink->buffer, sink->keeps_order, sink->in_flight_max);
    srl_pool_allow_threads(&sink->member, (int)sink->in_flight_max);
    if (has_keys && !sink->keeps_order && sink->shapes.first->layout.merge_column == NULL &&
        !sink->policy.transactional) {
        srl_warn(warnings, srl_error_new("unordered", "with max_in_flight above 1, an earlier "
                                                      "change to a key can overwrite a later one"));
    }
}

/* Unlike may_have_keys(), this is false for a destination that has no table and was given no key.
 */
static bool has_reason_to_expect_keys(const srload_sink *sink)
{
    const srl_layout *first = &sink->shapes.first->layout;
    return first->options.enable_upsert_delete || first->key_count > 0 ||
           (sink->tables.table != NULL ? sink->tables.table->schema.model != SRL_MODEL_DUPLICATE
                                       : sink->store.table.read_schema != NULL);
}

bool srl_order_outwaits_late_requests(const srload_sink *sink)
{
    return sink->policy.has_no_labels && sink->store.capabilities.requests_may_be_late &&
           sink->keeps_order && has_reason_to_expect_keys(sink);
}

bool srl_order_admits(const srload_sink *sink, srl_job *job)
{
    bool is_first = srl_buffer_first(sink->buffer) == job->batch;

    /* One that was claimed while order did not matter has yet to wait for other sinks' rows too. */
    if (sink->keeps_order && (!is_first || !job->keeps_order)) {
        return false;
    }
    /* A request that went out earlier can still arrive, in the place that it had then. */
    job->may_overtake = !is_first || (job->may_overtake && job->delivery.has_body_astray);
    return true;
}

bool srl_order_lets_settle(const srload_sink *sink, srl_job *job)
{
    job->keeps_order = sink->keeps_order;
    return !sink->keeps_order || srl_buffer_first(sink->buffer) == job->batch ||
           job->delivery.outcome != SRL_IN_DOUBT;
}

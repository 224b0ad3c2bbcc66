/*
 * Turns the arguments of `srload consume` into a plan, and refuses settings that would break its
 * guarantees. The plan does not change afterwards.
 */
#ifndef CONSUME_PLAN_H
#define CONSUME_PLAN_H

#include "cli/command.h"

/*
 * This code does not end the run. It means: drop what is pending, and read again from the committed
 * offsets once no load of ours can commit. That is what kill -9 and a restart would do.
 */
#define START_OVER ((exit_code)(EXIT_INTERRUPTED + 1))

/* A route is one topic and the table that it goes to. */
typedef struct route {
    char *topic;
    bool is_debezium;
    bool may_delete;
    bool loads_in_doubt;
    char *dead_letter_path; /* If it is NULL, a bad message stops the run. */
    settings sink;
} route;

typedef struct plan {
    route *routes;
    size_t route_count;
    settings kafka; /* These are librdkafka's properties. */
    bool is_until_end;

    /*
     * Kafka keeps a silent member's partitions from others for session_ms, and the server ends a
     * load within load_ms. So a load may begin for lease_ms after Kafka last accepted a commit.
     * That is half of the difference; the other half is a safety margin.
     */
    int64_t session_ms, load_ms, lease_ms;
    int64_t commit_interval_ms;
    /*
     * A rebalance may wait this long for pending rows, and the session still outlasts our last
     * load.
     */
    int64_t drain_ms;
} plan;

/* Call plan_clear() afterwards, even on failure. */
exit_code plan_make(plan *out, const invocation *call);
void plan_clear(plan *self);

#endif

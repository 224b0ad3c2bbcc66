/*
 * A sink among the others that share its spool directory and table.
 *
 * It surveys them at open, before each of its batches is first sent, and now and then while any
 * is there. It adopts what the dead ones have left. Where order matters, its loads also wait for
 * older files that stay with others.
 *
 * A sink only ever waits for a file that is older than all in its own queue. So the sink that has
 * the oldest file of all never waits, and no number of sinks can wait for one another.
 */
#ifndef SRL_SIBLINGS_H
#define SRL_SIBLINGS_H

#include "buffer/batch.h"
#include "buffer/cluster.h"

typedef struct srl_siblings {
    /* These belong to the worker that is surveying. */
    srl_cluster cluster;
    srl_spool_names arrivals; /* Files that have been moved in, and are not yet batches. */

    bool is_surveying;
    srl_survey last;       /* The last survey that succeeded. */
    srload_error *problem; /* Why the latest survey failed, if it did. */
    int64_t surveyed_ms;
    int64_t pause_ms;           /* After a survey that failed; otherwise 0. */
    uint64_t surveyed_sequence; /* Batches up to this one were whole before a survey began. */

    uint64_t found_number; /* Files up to this number were there when this sink opened. */
    uint64_t shown_number; /* Its files up to this one may have been there when another opened. */
    uint64_t adopted_count;
    size_t unqueued_count; /* Of the arrivals, where an error has kept them from the queue. */
    int64_t unknown_load_until_ms; /* A load from a damaged file may commit until then. */

    int64_t identify_tries; /* Since the last success. */
    srload_error *identify_problem;
    int64_t identify_after_ms;
    uint64_t identified_at_load; /* The count of loads at the last try. */
} srl_siblings;

/* Without the lock: opens the spool, and queues what dead sinks have left in it. */
srload_status srl_siblings_open(srload_sink *sink, srload_error **warnings, srload_error **err);
void srl_siblings_free(srl_siblings *siblings);

/* The rest need the lock. */

/* When the next survey is due. */
int64_t srl_siblings_due_ms(const srload_sink *sink);

/* Whether it must begin by asking the cluster what it is. */
bool srl_siblings_should_identify(const srload_sink *sink);

/* The last batch that takes no more rows. */
uint64_t srl_siblings_sealed_sequence(const srload_sink *sink);

/* Lets go of the lock meanwhile. */
void srl_siblings_survey(srload_sink *sink, srl_connection *connection);

/* Whether a batch must wait for a survey, or for the rows of other sinks. */
bool srl_siblings_hold_back(const srload_sink *sink, const srl_batch *batch);

/* Waits until it is known whether the rows that dead sinks have left are this sink's to load. */
void srl_siblings_await_decision(srload_sink *sink, int64_t deadline_ms);

/* Fails where that is still not known. */
srload_status srl_siblings_check_decided(const srload_sink *sink, srload_error **err);

/* Adds to an error what the sink waits for, if that is to do with its siblings. */
bool srl_siblings_explain_wait(const srload_sink *sink, srload_error **err);

#endif

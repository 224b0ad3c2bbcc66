/*
 * The threads and the memory limit of one sink, or of all the sinks that name one pool. A thread
 * visits whichever member has been due for longest, and a visit makes at most one request.
 */
#ifndef SRL_POOL_H
#define SRL_POOL_H

#include <stdatomic.h>

#include "buffer/memory.h"
#include "delivery/store.h"

/* A time to wake at that also passes the members who wait for a thread. */
#define SRL_WAKE_URGENTLY INT64_MIN

typedef struct srl_pool srl_pool;

/* What a thread brings to its visits. Connections are its own, so that idle sinks hold none. */
typedef struct srl_worker {
    struct srl_kept_connection *connections; /* One for each kind of connection. */
    size_t connection_count;
    unsigned random; /* For jitter. */
} srl_worker;

/* The worker's connection of this kind, which it makes at the first use. NULL without memory. */
srl_connection *srl_worker_connection(srl_worker *worker, const srl_connection_ops *ops);

typedef struct srl_member {
    void (*visit)(struct srl_member *member, srl_worker *worker);
    srl_pool *pool;
    srl_budget *budget;
    atomic_bool is_hurried; /* Another member has no room, and nothing of its own to send. */

    /* With the pool's lock. */
    struct srl_member *next;
    int64_t wake_ms;
    int visitor_count;
} srl_member;

/* Without a name the pool is the member's own. The limit is that of whoever comes first. */
srload_status srl_pool_join(srl_member *member, const char *name, size_t limit, srload_error **err);

/* Lets a pool of the member's own grow to this many threads, if it could not already. */
void srl_pool_allow_threads(srl_member *member, int thread_count);

/* Sees that there is a thread. */
srload_status srl_pool_start(srl_member *member, srload_error **err);

/* Asks for a visit at this time, or at an earlier one that was asked for. */
void srl_pool_wake(srl_member *member, int64_t at_ms);

/* Asks every member to send what it has gathered. */
void srl_pool_hurry(srl_member *member);

/* Waits for the visits under way. None follows. */
void srl_pool_end_visits(srl_member *member);

/* The member must have given its memory back. The pool ends with its last member. */
void srl_pool_leave(srl_member *member);

#endif

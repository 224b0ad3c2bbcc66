/*
 * The worker threads and the memory limit of one sink, or of all the sinks that name one pool. Each
 * sink is a client. A worker takes a turn with whichever client has been due for longest, and makes
 * at most one request in it.
 *
 * The pool has a lock of its own, which these functions take. A caller may hold its sink's monitor,
 * except for srl_pool_end_turns() and srl_pool_leave(), which wait for workers.
 */
#ifndef SRL_POOL_H
#define SRL_POOL_H

#include <stdatomic.h>

#include "buffer/memory.h"
#include "delivery/store.h"

/* A client that is woken at this time gets a worker ahead of all those that wait for one. */
#define SRL_WAKE_URGENTLY INT64_MIN

typedef struct srl_pool srl_pool;

/* A thread's own state. Connections belong to threads, so that idle sinks hold none. */
typedef struct srl_worker {
    struct srl_kept_connection *connections; /* It keeps one for each kind of connection. */
    size_t connection_count;
    unsigned random; /* This is the state of rand_r(), for the backoff's jitter. */
} srl_worker;

/* Returns the worker's connection of this kind, which it makes at first use. NULL is no memory. */
srl_connection *srl_worker_connection(srl_worker *worker, const srl_connection_ops *ops);

/* A worker calls this, with no lock held, when a client is due. */
typedef void srl_pool_turn(void *context, srl_worker *worker);

typedef struct srl_pool_client {
    srl_pool *pool;
    srl_budget *budget;
    srl_pool_turn *take_turn;
    void *context;
    atomic_bool is_memory_wanted; /* Another client has no room, and nothing to send. */

    /* The pool's lock guards these. */
    struct srl_pool_client *next;
    int64_t wake_ms;
    int turn_count; /* This counts the workers that are taking a turn with it now. */
} srl_pool_client;

/* Without a name the pool is the client's own. The first client to join sets the memory limit. */
srload_status srl_pool_join(srl_pool_client *client, const char *name, size_t limit,
                            srload_error **err);

/* Lets a client's own pool grow to this many threads, if it could not already. */
void srl_pool_allow_threads(srl_pool_client *client, int thread_count);

/* From now on the client gets turns. This starts a thread, unless the pool has an idle one. */
srload_status srl_pool_start(srl_pool_client *client, srl_pool_turn *take_turn, void *context,
                             srload_error **err);

/* Asks for a turn at this time. An earlier time that was asked for still holds. */
void srl_pool_wake(srl_pool_client *client, int64_t at_ms);

/* Asks every other client to send what it has gathered, so that memory becomes free. */
void srl_pool_request_memory(srl_pool_client *client);

/* Waits for the client's turns that are under way. No other follows. */
void srl_pool_end_turns(srl_pool_client *client);

/* The client must have given its memory back. The pool ends with its last client. */
void srl_pool_leave(srl_pool_client *client);

#endif

#include "delivery/pool.h"

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/fork.h"
#include "base/os/thread.h"

/*
 * A shared pool runs SHARED_BUSY_MAX turns at once. A turn that has stalled no longer counts, so a
 * slow table costs the pool a thread and does not hold up the other clients.
 */
enum {
    SHARED_BUSY_MAX = 8,
    STALLED_AFTER_MS = 1000,
    THREADS_MAX = 64,
    SURPLUS_IDLE_MS = 30000,
};

typedef struct pool_thread {
    srl_pool *pool;
    pthread_t id;
    enum {
        UNUSED,
        IDLE,
        WORKING,
        ENDED /* The thread has yet to be joined. */
    } state;
    int64_t since_ms;
} pool_thread;

struct srl_pool {
    /* The process's lock guards these two. */
    srl_pool *next;
    int client_count;

    char *name;
    unsigned fork_generation;
    srl_budget budget;

    pthread_mutex_t lock; /* It guards the rest, and is taken after a sink's. */
    pthread_cond_t has_work;
    pthread_cond_t has_ended_turn;
    srl_pool_client *clients;
    bool is_ending;
    int thread_max;
    pool_thread threads[THREADS_MAX];
};

static srl_pool *named_pools;

static int count_threads(const srl_pool *pool, unsigned state)
{
    int count = 0;
    for (int i = 0; i < pool->thread_max; i++) {
        count += pool->threads[i].state == state;
    }
    return count;
}

/* Returns when another turn may start. The last thread is kept for a sink that is closing. */
static int64_t next_turn_ms(const srl_pool *pool, int64_t now_ms)
{
    int busy_count = 0;
    int64_t first_stall_ms = SRL_NEVER;
    for (int i = 0; pool->name != NULL && i < THREADS_MAX; i++) {
        int64_t stall_ms = pool->threads[i].since_ms + STALLED_AFTER_MS;
        if (pool->threads[i].state == WORKING && stall_ms > now_ms) {
            busy_count++;
            first_stall_ms = SRL_MIN(first_stall_ms, stall_ms);
        }
    }
    if (pool->name != NULL && count_threads(pool, WORKING) >= THREADS_MAX - 1) {
        return SRL_NEVER;
    }
    return busy_count < SHARED_BUSY_MAX ? now_ms : first_stall_ms;
}

/* Returns a client that is due, or NULL with the time at which to look again. */
static srl_pool_client *find_due(const srl_pool *pool, int64_t now_ms, int64_t *wake_ms)
{
    srl_pool_client *first = pool->clients;
    for (srl_pool_client *client = first; client != NULL; client = client->next) {
        first = client->wake_ms < first->wake_ms ? client : first;
    }
    *wake_ms = first != NULL ? first->wake_ms : SRL_NEVER;
    if (*wake_ms != SRL_WAKE_URGENTLY) {
        *wake_ms = SRL_MAX(*wake_ms, next_turn_ms(pool, now_ms));
    }
    return *wake_ms <= now_ms ? first : NULL;
}

static int keep_a_thread_idle(srl_pool *pool);

static void run_turn(pool_thread *thread, srl_pool_client *client, srl_worker *worker)
{
    srl_pool *pool = thread->pool;
    client->wake_ms = SRL_NEVER;
    client->turn_count++;
    thread->state = WORKING;
    thread->since_ms = srl_now_ms();
    keep_a_thread_idle(pool);
    pthread_cond_signal(&pool->has_work); /* Another thread must watch the clock now. */
    pthread_mutex_unlock(&pool->lock);

    client->take_turn(client->context, worker);

    pthread_mutex_lock(&pool->lock);
    thread->state = IDLE;
    thread->since_ms = srl_now_ms();
    client->turn_count--;
    pthread_cond_broadcast(&pool->has_ended_turn);
}

static void serve(pool_thread *thread, srl_worker *worker)
{
    srl_pool *pool = thread->pool;
    while (!pool->is_ending) {
        int64_t now_ms = srl_now_ms();
        int64_t wake_ms;
        srl_pool_client *client = find_due(pool, now_ms, &wake_ms);
        int64_t retire_ms = count_threads(pool, IDLE) > SHARED_BUSY_MAX + 1
                                ? thread->since_ms + SURPLUS_IDLE_MS
                                : SRL_NEVER;
        if (client != NULL) {
            run_turn(thread, client, worker);
        } else if (retire_ms > now_ms) {
            srl_wait_until(&pool->has_work, &pool->lock, SRL_MIN(wake_ms, retire_ms));
        } else {
            break;
        }
    }
    thread->state = ENDED;
    pthread_cond_signal(&pool->has_work);
}

typedef struct srl_kept_connection {
    const srl_connection_ops *ops;
    srl_connection *connection;
} srl_kept_connection;

srl_connection *srl_worker_connection(srl_worker *worker, const srl_connection_ops *ops)
{
    for (size_t i = 0; i < worker->connection_count; i++) {
        if (worker->connections[i].ops == ops) {
            return worker->connections[i].connection;
        }
    }
    srl_connection *connection = NULL;
    if (ops->create(&connection, NULL) != SRLOAD_OK) {
        return NULL;
    }
    srl_kept_connection *kept =
        srl_push(&worker->connections, &worker->connection_count, sizeof *kept);
    if (kept == NULL) {
        ops->destroy(connection);
        return NULL;
    }
    *kept = (srl_kept_connection){ops, connection};
    return connection;
}

static void *run_thread(void *context)
{
    pool_thread *thread = context;
    srl_worker worker = {.random = (unsigned)((uintptr_t)thread + (uint64_t)srl_unix_ms())};
    pthread_setname_np(pthread_self(), "srload");
    pthread_mutex_lock(&thread->pool->lock);
    serve(thread, &worker);
    pthread_mutex_unlock(&thread->pool->lock);

    /* This thread closes them, since closing a TLS connection writes, and it blocks SIGPIPE. */
    for (size_t i = 0; i < worker.connection_count; i++) {
        worker.connections[i].ops->destroy(worker.connections[i].connection);
    }
    srl_free(worker.connections);
    return NULL;
}

static int start_thread(srl_pool *pool, pool_thread *thread)
{
    if (thread->state == ENDED) {
        pthread_join(thread->id, NULL);
    }
    *thread = (pool_thread){.pool = pool, .since_ms = srl_now_ms()};
    int error = srl_thread_start(&thread->id, run_thread, thread);
    thread->state = error == 0 ? IDLE : UNUSED;
    return error;
}

/* Starts a thread if none is idle and the limit allows it. Returns an errno, or 0. */
static int keep_a_thread_idle(srl_pool *pool)
{
    for (int i = 0; i < pool->thread_max && count_threads(pool, IDLE) == 0; i++) {
        if (pool->threads[i].state != WORKING) {
            return start_thread(pool, &pool->threads[i]);
        }
    }
    return 0;
}

static srl_pool *new_pool(const char *name, size_t limit)
{
    srl_pool *pool = srl_alloc(1, sizeof *pool);
    if (pool == NULL || (name != NULL && (pool->name = srl_strdup(name)) == NULL)) {
        srl_free(pool);
        return NULL;
    }
    pool->fork_generation = srl_fork_generation;
    pool->thread_max = name != NULL ? THREADS_MAX : 1;
    srl_budget_init(&pool->budget, limit, name != NULL);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_ended_turn, NULL);
    if (name != NULL) {
        pool->next = named_pools;
        named_pools = pool;
    }
    return pool;
}

/* The pools of a parent process have no threads in a forked child, so they are passed over. */
static srl_pool *find_pool(const char *name)
{
    srl_pool *pool = name != NULL ? named_pools : NULL;
    while (pool != NULL &&
           (pool->fork_generation != srl_fork_generation || strcmp(pool->name, name) != 0)) {
        pool = pool->next;
    }
    return pool;
}

srload_status srl_pool_join(srl_pool_client *client, const char *name, size_t limit,
                            srload_error **err)
{
    pthread_mutex_lock(&srl_process_lock);
    srl_pool *pool = find_pool(name);
    pool = pool != NULL ? pool : new_pool(name, limit);
    if (pool != NULL) {
        pool->client_count++;
        client->pool = pool;
        client->budget = &pool->budget;
        client->wake_ms = SRL_NEVER;
    }
    pthread_mutex_unlock(&srl_process_lock);
    return pool != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_pool_allow_threads(srl_pool_client *client, int thread_count)
{
    srl_pool *pool = client->pool;
    pthread_mutex_lock(&pool->lock);
    pool->thread_max = SRL_MIN(SRL_MAX(pool->thread_max, thread_count), THREADS_MAX);
    if (client->turn_count > 0) {
        keep_a_thread_idle(pool);
    }
    pthread_mutex_unlock(&pool->lock);
}

srload_status srl_pool_start(srl_pool_client *client, srl_pool_turn *take_turn, void *context,
                             srload_error **err)
{
    srl_pool *pool = client->pool;
    client->take_turn = take_turn;
    client->context = context;
    pthread_mutex_lock(&pool->lock);
    int error = keep_a_thread_idle(pool);
    if (error == 0) {
        client->next = pool->clients;
        pool->clients = client;
        pthread_cond_signal(&pool->has_work);
    }
    pthread_mutex_unlock(&pool->lock);
    return error == 0 ? SRLOAD_OK
                      : srl_fail(err, SRLOAD_ERR_NOMEM, "out_of_memory",
                                 "cannot start a thread: %s", srl_describe_errno(error).text);
}

static void wake(srl_pool_client *client, int64_t at_ms)
{
    if (at_ms < client->wake_ms) {
        client->wake_ms = at_ms;
        pthread_cond_signal(&client->pool->has_work);
    }
}

void srl_pool_wake(srl_pool_client *client, int64_t at_ms)
{
    pthread_mutex_lock(&client->pool->lock);
    wake(client, at_ms);
    pthread_mutex_unlock(&client->pool->lock);
}

void srl_pool_request_memory(srl_pool_client *client)
{
    int64_t now_ms = srl_now_ms();
    pthread_mutex_lock(&client->pool->lock);
    for (srl_pool_client *other = client->pool->clients; other != NULL; other = other->next) {
        if (other != client) {
            other->is_memory_wanted = true;
            wake(other, now_ms);
        }
    }
    pthread_mutex_unlock(&client->pool->lock);
}

void srl_pool_end_turns(srl_pool_client *client)
{
    srl_pool *pool = client->pool;
    pthread_mutex_lock(&pool->lock);
    for (srl_pool_client **link = &pool->clients; *link != NULL; link = &(*link)->next) {
        if (*link == client) {
            *link = client->next;
            break;
        }
    }
    while (client->turn_count > 0) {
        pthread_cond_wait(&pool->has_ended_turn, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

static void end_pool(srl_pool *pool)
{
    bool is_started[THREADS_MAX];
    pthread_mutex_lock(&pool->lock);
    pool->is_ending = true;
    for (int i = 0; i < THREADS_MAX; i++) {
        is_started[i] = pool->threads[i].state != UNUSED;
    }
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < THREADS_MAX; i++) {
        if (is_started[i]) {
            pthread_join(pool->threads[i].id, NULL);
        }
    }
    pthread_cond_destroy(&pool->has_ended_turn);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    srl_budget_free(&pool->budget);
    srl_free(pool->name);
    srl_free(pool);
}

void srl_pool_leave(srl_pool_client *client)
{
    srl_pool *pool = client->pool;
    srl_budget_announce(&pool->budget);
    pthread_mutex_lock(&srl_process_lock);
    bool is_last = --pool->client_count == 0;
    for (srl_pool **link = &named_pools; is_last && *link != NULL; link = &(*link)->next) {
        if (*link == pool) {
            *link = pool->next;
            break;
        }
    }
    pthread_mutex_unlock(&srl_process_lock);
    if (is_last) {
        end_pool(pool);
    }
}

/*
 * The sink's copy of the live table, and the bookkeeping of when to check it again. The cache makes
 * no request itself: delivery/schema_refresh.h does that, and stores the result here.
 *
 * A copy (srl_table) is immutable and reference-counted, so a thread that holds one needs no lock.
 * The sink's monitor guards the cache, and every srl_table_cache function needs it once the sink is
 * open. One check runs at a time, and only its thread changes the table and what is known of it, so
 * that thread may ask about those without the lock. Checks are numbered, so that a load can ask for
 * one that began after some event, and can share it with other loads.
 */
#ifndef SRL_TABLE_CACHE_H
#define SRL_TABLE_CACHE_H

#include "base/os/monitor.h"
#include "schema/schema.h"

typedef struct srl_table {
    atomic_int references;
    srl_schema schema;
    char *description; /* The schema as JSON, by which two copies are compared. */
} srl_table;

/* Takes the schema over, and leaves `*schema` empty. Release `*out` even after a failure. */
srload_status srl_table_new(srl_schema *schema, srl_table **out, srload_error **err);

/* Both accept NULL. */
srl_table *srl_table_hold(srl_table *table);
void srl_table_release(srl_table *table);

bool srl_table_equals(const srl_table *one, const srl_table *other);

/* The check that a load needs: one that began after both of these. */
typedef struct srl_check_need {
    uint64_t after_number; /* The number of an earlier check. */
    uint64_t sequence;     /* The sequence number of a batch, meaning the time it was sealed. */
} srl_check_need;

/* One check of the table. Reading the table at open is number 0. */
typedef struct srl_table_check {
    uint64_t number;
    uint64_t sealed_sequence; /* The last batch that had been sealed when the check began. */
} srl_table_check;

/* The struct is visible so that an append can ask its questions inline. Its members are private. */
typedef struct srl_table_cache {
    srl_monitor *monitor;
    int64_t min_interval_ms; /* The option schema_refresh_ms. */

    srl_table *table;
    bool has_changed;
    bool needs_verification;
    bool is_unreadable;
    srload_error *default_mismatch;

    uint64_t begun_count;
    bool is_running;
    srload_error *last_error;

    /* These describe the last check that passed. */
    srl_table_check passed;
    int64_t passed_ms;
    srl_schema_digest digest;

    /* An idle check is one that has been requested although no load is due. */
    bool is_periodic;
    int64_t requested_ms;  /* It is SRL_NEVER where none is requested. */
    int64_t idle_check_ms; /* When the last one began. */
} srl_table_cache;

void srl_table_cache_init(srl_table_cache *cache, srl_monitor *monitor, int64_t min_interval_ms);
void srl_table_cache_free(srl_table_cache *cache);

/* At open: keeps a copy of the schema that the sink has just read. */
srload_status srl_table_cache_fill(srl_table_cache *cache, const srl_schema *schema,
                                   srload_error **err);

/* At open, instead of filling the cache: the first check must verify the option `schema`. */
void srl_table_cache_require_verification(srl_table_cache *cache);

/* ---- The table ------------------------------------------------------------------------------ */

/* Returns NULL until the table has been read. Hold the copy to use it after releasing the lock. */
static inline srl_table *srl_table_cache_current(const srl_table_cache *cache)
{
    return cache->table;
}

/* Returns the schema of the current copy, or NULL. */
static inline const srl_schema *srl_table_cache_schema(const srl_table_cache *cache)
{
    return cache->table != NULL ? &cache->table->schema : NULL;
}

/* Whether the table has differed from its first copy. */
static inline bool srl_table_cache_has_changed(const srl_table_cache *cache)
{
    return cache->has_changed;
}

/* Whether the option `schema` has yet to be compared with the table. */
bool srl_table_cache_needs_verification(const srl_table_cache *cache);

/* Returns the error for rows that rely on a default in which the option `schema` is wrong, or NULL.
 */
const srload_error *srl_table_cache_default_mismatch(const srl_table_cache *cache);

/* Takes the error over. */
void srl_table_cache_set_default_mismatch(srl_table_cache *cache, srload_error *mismatch);

/* Makes this the current copy, and takes a reference to it. */
void srl_table_cache_replace(srl_table_cache *cache, srl_table *table);

/* ---- What the checks have found ------------------------------------------------------------- */

/* Returns the number of the last check that began. */
static inline uint64_t srl_table_cache_last_begun(const srl_table_cache *cache)
{
    return cache->begun_count;
}

/* Whether a check that began after the one with this number has passed. */
static inline bool srl_table_cache_has_passed_after(const srl_table_cache *cache, uint64_t number)
{
    return cache->passed.number > number;
}

/* Returns when a check last passed. */
static inline int64_t srl_table_cache_passed_ms(const srl_table_cache *cache)
{
    return cache->passed_ms;
}

bool srl_table_cache_is_checking(const srl_table_cache *cache);

/* Whether loads go unchecked, as allow_unchecked permits. */
bool srl_table_cache_is_unreadable(const srl_table_cache *cache);

/* Returns NULL unless the last check failed. */
const srload_error *srl_table_cache_last_error(const srl_table_cache *cache);

/* Returns the digest by which a store can tell cheaply that the table has not changed. */
const srl_schema_digest *srl_table_cache_digest(const srl_table_cache *cache);

/* ---- Scheduling and running a check --------------------------------------------------------- */

/* Returns the earliest time at which another check is allowed; SRL_NEVER if there is no table. */
int64_t srl_table_cache_next_check_ms(const srl_table_cache *cache);

/* Returns when the sender should run an idle check, or SRL_NEVER. */
int64_t srl_table_cache_idle_check_ms(const srl_table_cache *cache);

/* These request an idle check: at a given time, at most once a second, and every ten seconds. */
void srl_table_cache_request_check(srl_table_cache *cache, int64_t at_ms);
void srl_table_cache_request_check_soon(srl_table_cache *cache);
void srl_table_cache_check_periodically(srl_table_cache *cache);

/* Notes that the sender is taking up the idle check, and returns the need to run it with. */
srl_check_need srl_table_cache_take_idle_check(srl_table_cache *cache);

/*
 * Waits for the check that is running, with the lock released. Returns true if the need is then
 * still not met, and the caller must begin a check.
 */
bool srl_table_cache_needs_check(srl_table_cache *cache, srl_check_need need);

srl_table_check srl_table_cache_begin_check(srl_table_cache *cache, uint64_t sealed_sequence);

/* One of these ends a check, and wakes all who wait for it. `digest` is NULL if it is unchanged. */
void srl_table_cache_pass_check(srl_table_cache *cache, srl_table_check check,
                                const srl_schema_digest *digest, bool is_unreadable);
void srl_table_cache_fail_check(srl_table_cache *cache, const srload_error *problem);

#endif

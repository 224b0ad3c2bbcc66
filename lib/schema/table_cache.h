/*
 * The sink's copy of the live table, and the bookkeeping of when to check it again. The cache makes
 * no request itself: delivery/schema_refresh.h does that, and stores the result here.
 *
 * A copy (srl_table) is immutable and reference-counted, so a thread that holds one needs no lock.
 * The sink's monitor guards the cache, and every srl_table_cache function needs it once the sink is
 * open. One check runs at a time. Checks are numbered, so that a load can ask for one that began
 * after some event, and can share it with other loads.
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

/* Other modules may read these members. Only open and schema_refresh change them. */
typedef struct srl_table_cache {
    srl_monitor *monitor;
    int64_t min_interval_ms; /* The option schema_refresh_ms. */

    srl_table *table; /* It is NULL until the table has been read. */
    bool has_changed; /* The table has differed from its first copy. */

    bool needs_verification; /* The option `schema` has not been compared with the table yet. */
    bool is_unreadable;      /* Loads go unchecked, as allow_unchecked permits. */

    /* If the option `schema` has other defaults than the table, rows that rely on them get this. */
    srload_error *default_mismatch;

    uint64_t begun_count;
    bool is_running;
    srload_error *last_error; /* It is NULL unless the last check failed. */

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

/* Makes this the current copy, and takes a reference to it. */
void srl_table_cache_replace(srl_table_cache *cache, srl_table *table);

/* Returns the earliest time at which another check is allowed; SRL_NEVER if there is no table. */
int64_t srl_table_cache_next_check_ms(const srl_table_cache *cache);

/* Returns when the sender should run an idle check, or SRL_NEVER. */
int64_t srl_table_cache_idle_check_ms(const srl_table_cache *cache);

/* These request an idle check: at a given time, at most once a second, and every ten seconds. */
void srl_table_cache_request_check(srl_table_cache *cache, int64_t at_ms);
void srl_table_cache_request_check_soon(srl_table_cache *cache);
void srl_table_cache_check_periodically(srl_table_cache *cache);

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

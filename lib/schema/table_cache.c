#include "schema/table_cache.h"

#include "base/alloc.h"
#include "schema/schema_json.h"

enum {
    FRESH_MS = 1000,      /* For this long a check can serve a load that was waiting. */
    IDLE_PAUSE_MS = 1000, /* Refused rows cause no more than one check in this time. */
    PERIOD_MS = 10000,
    UNREADABLE_PAUSE_MS = 10000, /* It takes several requests to learn that nothing can be read. */
};

srload_status srl_table_new(srl_schema *schema, srl_table **out, srload_error **err)
{
    srl_table *table = *out = srl_alloc(1, sizeof *table);
    if (table == NULL) {
        return srl_fail_nomem(err);
    }
    atomic_init(&table->references, 1);
    table->schema = *schema;
    *schema = (srl_schema){0};

    srl_buf text = {0};
    srl_schema_put_json(&text, &table->schema);
    table->description = srl_buf_take(&text);
    return table->description != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srl_table *srl_table_hold(srl_table *table)
{
    if (table != NULL) {
        table->references++;
    }
    return table;
}

void srl_table_release(srl_table *table)
{
    if (table != NULL && --table->references == 0) {
        srl_schema_free(&table->schema);
        srl_free(table->description);
        srl_free(table);
    }
}

bool srl_table_equals(const srl_table *one, const srl_table *other)
{
    return strcmp(one->description, other->description) == 0 &&
           srl_driver_data_equals(one->schema.driver_data, other->schema.driver_data);
}

void srl_table_cache_init(srl_table_cache *cache, srl_monitor *monitor, int64_t min_interval_ms)
{
    *cache = (srl_table_cache){
        .monitor = monitor, .min_interval_ms = min_interval_ms, .requested_ms = SRL_NEVER};
}

void srl_table_cache_free(srl_table_cache *cache)
{
    srl_table_release(cache->table);
    srload_error_free(cache->default_mismatch);
    srload_error_free(cache->last_error);
}

srload_status srl_table_cache_fill(srl_table_cache *cache, const srl_schema *schema,
                                   srload_error **err)
{
    cache->passed_ms = srl_now_ms();
    cache->digest = schema->digest;
    srl_schema copy = {0};
    srload_status status = srl_schema_copy(&copy, schema, err);
    if (status == SRLOAD_OK) {
        status = srl_table_new(&copy, &cache->table, err);
    }
    srl_schema_free(&copy);
    return status;
}

void srl_table_cache_require_verification(srl_table_cache *cache)
{
    cache->needs_verification = true;
}

bool srl_table_cache_needs_verification(const srl_table_cache *cache)
{
    return cache->needs_verification;
}

const srload_error *srl_table_cache_default_mismatch(const srl_table_cache *cache)
{
    return cache->default_mismatch;
}

void srl_table_cache_set_default_mismatch(srl_table_cache *cache, srload_error *mismatch)
{
    srl_error_replace(&cache->default_mismatch, mismatch);
}

void srl_table_cache_replace(srl_table_cache *cache, srl_table *table)
{
    cache->has_changed = cache->table != NULL;
    srl_table_release(cache->table);
    cache->table = srl_table_hold(table);
}

bool srl_table_cache_is_checking(const srl_table_cache *cache)
{
    return cache->is_running;
}

bool srl_table_cache_is_unreadable(const srl_table_cache *cache)
{
    return cache->is_unreadable;
}

const srload_error *srl_table_cache_last_error(const srl_table_cache *cache)
{
    return cache->last_error;
}

const srl_schema_digest *srl_table_cache_digest(const srl_table_cache *cache)
{
    return &cache->digest;
}

int64_t srl_table_cache_next_check_ms(const srl_table_cache *cache)
{
    if (cache->needs_verification) {
        return 0;
    }
    if (cache->is_unreadable) {
        return cache->passed_ms + SRL_MAX(cache->min_interval_ms, UNREADABLE_PAUSE_MS);
    }
    /* With schema=none, or a store without tables, there is nothing to check. */
    return cache->table != NULL ? cache->passed_ms + cache->min_interval_ms : SRL_NEVER;
}

int64_t srl_table_cache_idle_check_ms(const srl_table_cache *cache)
{
    return cache->is_running ? SRL_NEVER
                             : SRL_MAX(cache->requested_ms, srl_table_cache_next_check_ms(cache));
}

void srl_table_cache_request_check(srl_table_cache *cache, int64_t at_ms)
{
    if (at_ms < cache->requested_ms) {
        cache->requested_ms = at_ms;
        srl_monitor_wake_sender(cache->monitor, srl_table_cache_idle_check_ms(cache));
    }
}

void srl_table_cache_request_check_soon(srl_table_cache *cache)
{
    int64_t last_ms = cache->idle_check_ms;
    srl_table_cache_request_check(cache, last_ms != 0 ? last_ms + IDLE_PAUSE_MS : 0);
}

void srl_table_cache_check_periodically(srl_table_cache *cache)
{
    if (!cache->is_periodic) {
        cache->is_periodic = true;
        srl_table_cache_request_check(cache, cache->passed_ms + PERIOD_MS);
    }
}

srl_check_need srl_table_cache_take_idle_check(srl_table_cache *cache)
{
    cache->idle_check_ms = srl_now_ms();
    return (srl_check_need){.after_number = cache->begun_count};
}

bool srl_table_cache_needs_check(srl_table_cache *cache, srl_check_need need)
{
    /* This wait ends with the check's requests, which have deadlines and which close interrupts. */
    while (cache->is_running) {
        srl_monitor_wait(cache->monitor, SRL_NEVER);
    }
    int64_t now_ms = srl_now_ms();
    bool is_met = srl_table_cache_has_passed_after(cache, need.after_number) &&
                  cache->passed.sealed_sequence >= need.sequence &&
                  now_ms - cache->passed_ms < FRESH_MS;
    return !is_met && now_ms >= srl_table_cache_next_check_ms(cache);
}

srl_table_check srl_table_cache_begin_check(srl_table_cache *cache, uint64_t sealed_sequence)
{
    cache->requested_ms = SRL_NEVER;
    cache->is_running = true;
    return (srl_table_check){++cache->begun_count, sealed_sequence};
}

static void end_check(srl_table_cache *cache, srload_error *problem)
{
    srl_error_replace(&cache->last_error, problem);
    cache->is_running = false;
    if (cache->is_periodic) {
        cache->requested_ms = SRL_MIN(cache->requested_ms, srl_now_ms() + PERIOD_MS);
    }
    srl_monitor_wake_sender(cache->monitor, srl_table_cache_idle_check_ms(cache));
    srl_monitor_notify(cache->monitor);
}

void srl_table_cache_pass_check(srl_table_cache *cache, srl_table_check check,
                                const srl_schema_digest *digest, bool is_unreadable)
{
    cache->needs_verification = false;
    cache->is_unreadable = is_unreadable;
    cache->passed = check;
    cache->passed_ms = srl_now_ms();
    cache->digest = digest != NULL ? *digest : cache->digest;
    end_check(cache, NULL);
}

void srl_table_cache_fail_check(srl_table_cache *cache, const srload_error *problem)
{
    end_check(cache, srl_error_copy(problem));
}

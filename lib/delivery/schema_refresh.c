#include "delivery/schema_refresh.h"

#include "row/verify.h"

srload_status srl_schema_refresh_read_first(const srl_schema_refresh *refresh,
                                            srl_connection *connection, srload_error **warnings,
                                            srload_error **err)
{
    srl_layout *layout = &refresh->shapes->first->layout;
    srload_error *problem = NULL;
    srload_status status =
        refresh->store->table.read_schema(connection, &layout->schema, warnings, &problem);

    /* Open still tests the account's password, with the probe that follows. */
    if (status == SRLOAD_ERR_AUTH && layout->names.count > 0 && refresh->allow_unchecked) {
        srl_warn(warnings,
                 srl_error_new("unchecked",
                               "values and column names go unchecked, since this account may not "
                               "read the schema; grant it SELECT"));
        srload_error_free(problem);
        return SRLOAD_OK;
    }
    if (status != SRLOAD_OK) {
        if (status == SRLOAD_ERR_AUTH) {
            srl_error_suffix(&problem, "; to send rows without reading the table, set "
                                       "allow_unchecked=true, and columns or schema");
        }
        srl_error_give(err, problem);
        return status;
    }
    return srl_table_cache_fill(refresh->cache, &layout->schema, err);
}

/* One check, from its first request until its result is stored. */
typedef struct check {
    const srl_schema_refresh *refresh;
    srl_connection *connection;

    srl_table *table;         /* It is NULL if the table has not changed, or cannot be read. */
    srload_error *unreadable; /* Why the table cannot be read, where allow_unchecked excuses it. */
    srload_error *warnings;
} check;

/*
 * Only the thread that runs a check changes the cache's table, its digest and its flags, so the
 * functions below ask about those without the lock.
 */

static srload_status read_schema(const check *self, srl_schema *schema, srload_error **err)
{
    srload_error *ignored = NULL;
    srl_schema_free(schema);
    srload_status status =
        self->refresh->store->table.read_schema(self->connection, schema, &ignored, err);
    srload_error_free(ignored);
    return status;
}

static bool is_unreadable(srload_status status, const srload_error *problem)
{
    return (status == SRLOAD_ERR_CONNECT || status == SRLOAD_ERR_AUTH) &&
           !srl_error_is(problem, SRL_ERROR_INTERRUPTED);
}

/* Leaves the schema empty and `*is_same` true where one cheap request shows no change. */
static srload_status read_if_changed(const check *self, srl_schema *schema, bool *is_same,
                                     srload_error **err)
{
    const srl_table_ops *ops = &self->refresh->store->table;
    const srl_schema_digest *digest = srl_table_cache_digest(self->refresh->cache);
    if (ops->has_same_schema != NULL && digest->source != 0) {
        SRL_TRY(ops->has_same_schema(self->connection, digest, is_same, err));
    }
    return *is_same ? SRLOAD_OK : read_schema(self, schema, err);
}

/*
 * Decides whether allow_unchecked excuses the failure in `*err`. Loads must not skip the check just
 * because of an outage, so the table counts as unreadable only while a load could get through.
 */
static srload_status probe_and_read_again(check *self, srl_schema *schema, srload_error **err)
{
    self->unreadable = *err;
    *err = NULL;
    srload_status status = self->refresh->store->table.probe(self->connection, err);
    if (srl_error_is(*err, SRL_ERROR_BAD_REQUEST)) {
        srl_error_replace(err, NULL);
        return SRLOAD_OK; /* The load itself will report this error. */
    }
    srl_error_replace(&self->unreadable, NULL);
    SRL_TRY(status);
    status = read_schema(self, schema, err);
    if (!is_unreadable(status, *err)) {
        return status;
    }
    self->unreadable = *err;
    *err = NULL;
    return SRLOAD_OK;
}

void srl_suggest_allow_unchecked(srload_status status, srload_error **err)
{
    if (err != NULL && (status == SRLOAD_ERR_AUTH || srl_error_is(*err, SRL_ERROR_BAD_REPLY))) {
        srl_error_suffix(err, "; only allow_unchecked=true sends rows to a table that the sink "
                              "cannot read");
    }
}

static srload_status read_table(check *self, srload_error **err)
{
    srl_schema schema = {0};
    bool is_same = false;
    srload_status status = read_if_changed(self, &schema, &is_same, err);
    if (is_unreadable(status, *err) && self->refresh->allow_unchecked) {
        status = probe_and_read_again(self, &schema, err);
    } else if (status != SRLOAD_OK) {
        srl_suggest_allow_unchecked(status, err);
    }
    if (status == SRLOAD_OK && !is_same && self->unreadable == NULL) {
        status = srl_table_new(&schema, &self->table, err);
    }
    srl_schema_free(&schema);
    return status;
}

/* Whether `now` has the same columns with less detail, as when one of several requests failed. */
static bool is_less_detailed(const srl_schema *now, const srl_schema *last)
{
    bool tells_less = last->knows_generated && !now->knows_generated;
    for (size_t i = 0; i < now->count; i++) {
        const srl_column *column = &now->columns[i];
        const srl_column *known = srl_schema_find(last, column->name);
        if (known == NULL || !srl_type_agrees(&column->type, &known->type)) {
            return false;
        }
        tells_less |= column->default_kind == SRL_DEFAULT_UNKNOWN &&
                      known->default_kind != SRL_DEFAULT_UNKNOWN;
    }
    return tells_less && now->count == last->count &&
           (now->model == last->model || now->model == SRL_MODEL_UNKNOWN);
}

/* Compares the option `schema` with the table, which is done once. */
static srload_status verify_declared_schema(check *self, srload_error **default_mismatch,
                                            srload_error **err)
{
    const srl_layout *layout = &self->refresh->shapes->first->layout;
    const srl_schema *table = &self->table->schema;
    SRL_TRY(srl_layout_verify(layout, table, err));
    srl_layout_warn_of_table(layout, table, &self->warnings);
    srl_layout_verify_defaults(layout, table, default_mismatch);
    return SRLOAD_OK;
}

/* Stores the table that was read, if it differs from the cached one. */
static srload_status store_table(check *self, srload_error **err)
{
    const srl_schema_refresh *refresh = self->refresh;
    srl_table_cache *cache = refresh->cache;
    srl_table *table = self->table;
    const srl_table *cached = srl_table_cache_current(cache);
    bool needs_verification = srl_table_cache_needs_verification(cache);
    bool follows_table = srl_shape_set_follows_table(refresh->shapes);
    srload_error *default_mismatch = NULL;
    srl_new_shapes shapes = {0};
    if (needs_verification) {
        SRL_TRY(verify_declared_schema(self, &default_mismatch, err));
    } else if (cached != NULL && srl_table_equals(cached, table)) {
        return SRLOAD_OK;
    } else if (cached != NULL && is_less_detailed(&table->schema, &cached->schema)) {
        table->schema.digest = (srl_schema_digest){0}; /* The next check then reads it in full. */
        return SRLOAD_OK;
    } else if (follows_table) {
        srl_warn(&self->warnings, srl_error_new("table_changed", "the table has changed"));
        SRL_TRY(srl_new_shapes_build(refresh->shapes->first, &table->schema, &shapes,
                                     &self->warnings, err));
    }

    srl_monitor_lock(refresh->monitor);
    if (needs_verification) {
        srl_table_cache_set_default_mismatch(cache, default_mismatch);
    } else if (follows_table) {
        srl_shape_set_replace(refresh->shapes, shapes);
    }
    srl_table_cache_replace(cache, table);
    refresh->on_table_changed(refresh->context, &self->warnings);
    srl_monitor_unlock(refresh->monitor);
    return SRLOAD_OK;
}

static srl_check_result run_check(check *self, srload_error **err)
{
    const srl_table_cache *cache = self->refresh->cache;
    srload_status status = read_table(self, err);
    if (status != SRLOAD_OK) {
        return status == SRLOAD_ERR_USAGE ? SRL_CHECK_NO_TABLE : SRL_CHECK_FAILED;
    }
    if (self->table != NULL && (status = store_table(self, err)) != SRLOAD_OK) {
        return status == SRLOAD_ERR_USAGE ? SRL_CHECK_MISMATCH : SRL_CHECK_FAILED;
    }
    if (self->unreadable != NULL && !srl_table_cache_is_unreadable(cache)) {
        srl_warn(&self->warnings, srl_error_new("unverified", "%s: %s",
                                                srl_table_cache_needs_verification(cache)
                                                    ? "the option schema goes unverified"
                                                    : "a change to the table would go unnoticed",
                                                self->unreadable->message));
    }
    return SRL_CHECK_PASSED;
}

/* `problem` is NULL if the check has passed. */
static void end_check(const check *self, srl_table_check begun, const srload_error *problem)
{
    const srl_schema_refresh *refresh = self->refresh;
    srl_monitor_lock(refresh->monitor);
    if (problem == NULL) {
        srl_table_cache_pass_check(refresh->cache, begun,
                                   self->table != NULL ? &self->table->schema.digest : NULL,
                                   self->unreadable != NULL);
    } else {
        srl_table_cache_fail_check(refresh->cache, problem);
    }

    /* The event is posted before any load can pass this check, so that no flush misses it. */
    srl_event doubt = {.kind = SRLOAD_EVENT_IN_DOUBT,
                       .detail = refresh->on_check_ended(refresh->context, problem == NULL)};
    if (doubt.detail != NULL) {
        srl_reporter_post(refresh->reporter,
                          (srl_event){.kind = doubt.kind, .detail = srl_error_copy(doubt.detail)});
    }
    srl_monitor_unlock(refresh->monitor);
    if (doubt.detail != NULL) {
        srl_reporter_log(refresh->reporter, &doubt);
        srload_error_free(doubt.detail);
    }
}

srl_check_result srl_schema_refresh_check(const srl_schema_refresh *refresh,
                                          srl_connection *connection, srl_check_need need,
                                          srload_error **err)
{
    srl_monitor_lock(refresh->monitor);
    if (!srl_table_cache_needs_check(refresh->cache, need)) {
        srl_monitor_unlock(refresh->monitor);
        return SRL_CHECK_PASSED;
    }
    srl_table_check begun =
        srl_table_cache_begin_check(refresh->cache, srl_buffer_sealed_sequence(refresh->buffer));
    srl_monitor_unlock(refresh->monitor);

    check self = {.refresh = refresh, .connection = connection};
    srl_check_result result = run_check(&self, err);
    end_check(&self, begun, result == SRL_CHECK_PASSED ? NULL : *err);
    srl_table_release(self.table);
    srload_error_free(self.unreadable);
    srl_report_warnings(refresh->reporter, self.warnings);
    return result;
}

void srl_schema_refresh_check_idle(const srl_schema_refresh *refresh, srl_connection *connection)
{
    srl_check_need need = srl_table_cache_take_idle_check(refresh->cache);
    srload_error *problem = NULL;
    srl_monitor_unlock(refresh->monitor);
    srl_schema_refresh_check(refresh, connection, need, &problem);
    srload_error_free(problem);
    srl_monitor_lock(refresh->monitor);
}

/* Checks whether the table has changed, and follows its changes. */
#include "api/sink.h"
#include "base/alloc.h"
#include "schema/schema_json.h"

enum {
    FRESH_MS = 1000,      /* For how long a check can serve a load that was waiting. */
    IDLE_PAUSE_MS = 1000, /* Refused rows cause no more checks than one in this time. */
    PERIOD_MS = 10000,
    UNREADABLE_PAUSE_MS = 10000, /* It takes several requests to learn that nothing can be read. */
};

/* The least time between two checks. */
static int64_t pause_ms(const srload_sink *sink)
{
    return SRL_MAX(sink->options.schema_refresh_ms,
                   sink->watch.is_unreadable ? UNREADABLE_PAUSE_MS : 0);
}

int64_t srl_table_next_check_ms(const srload_sink *sink)
{
    const srl_watch *watch = &sink->watch;
    if (watch->needs_verification) {
        return 0;
    }
    /* With schema=none, or a store without tables, there is nothing to watch. */
    return sink->table != NULL || watch->is_unreadable ? watch->passed_ms + pause_ms(sink)
                                                       : SRL_NEVER;
}

int64_t srl_table_idle_check_ms(const srload_sink *sink)
{
    return sink->phase == SRL_OPEN && sink->watch.is_wanted && !sink->watch.is_running
               ? SRL_MAX(sink->watch.wanted_ms, srl_table_next_check_ms(sink))
               : SRL_NEVER;
}

void srl_table_want_check(srload_sink *sink, int64_t at_ms)
{
    srl_watch *watch = &sink->watch;
    if (!watch->is_wanted || at_ms < watch->wanted_ms) {
        watch->is_wanted = true;
        watch->wanted_ms = at_ms;
        srl_pool_wake(&sink->member, srl_table_idle_check_ms(sink));
    }
}

void srl_table_want_check_soon(srload_sink *sink)
{
    int64_t last_ms = sink->watch.idle_check_ms;
    srl_table_want_check(sink, last_ms != 0 ? last_ms + IDLE_PAUSE_MS : 0);
}

void srl_table_check_periodically(srload_sink *sink)
{
    if (!sink->watch.is_periodic && sink->first_shape->layout.options.schema == NULL) {
        sink->watch.is_periodic = true;
        srl_table_want_check(sink, sink->watch.passed_ms + PERIOD_MS);
    }
}

srl_table *srl_table_hold(const srload_sink *sink)
{
    if (sink->table != NULL) {
        sink->table->holders++;
    }
    return sink->table;
}

void srl_table_release(srl_table *table)
{
    if (table != NULL && --table->holders == 0) {
        srl_schema_free(&table->schema);
        srl_free(table->description);
        srl_free(table);
    }
}

static srl_table *new_table(void)
{
    srl_table *table = srl_alloc(1, sizeof *table);
    if (table != NULL) {
        table->holders = 1;
        table->version = 1;
    }
    return table;
}

static srload_status describe(srl_table *table, srload_error **err)
{
    srl_buf text = {0};
    srl_schema_put_json(&text, &table->schema);
    table->description = srl_buf_take(&text);
    return table->description != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_table_remember(srload_sink *sink, const srl_schema *schema, srload_error **err)
{
    sink->watch.passed_ms = srl_now_ms();
    sink->watch.digest = schema->digest;
    if ((sink->table = new_table()) == NULL) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(srl_schema_copy(&sink->table->schema, schema, err));
    return describe(sink->table, err);
}

static srload_status read_schema(const srl_visit *visit, srl_schema *schema, srload_error **problem)
{
    srload_error *ignored = NULL;
    srl_schema_free(schema);
    srload_status status =
        visit->sink->store.table.read_schema(visit->connection, schema, &ignored, problem);
    srload_error_free(ignored);
    return status;
}

static bool is_unreadable(srload_status status, const srload_error *problem)
{
    return (status == SRLOAD_ERR_CONNECT || status == SRLOAD_ERR_AUTH) &&
           !srl_error_is(problem, SRL_ERROR_INTERRUPTED);
}

/* Leaves the schema empty and `*is_same` true where one cheap request shows no change. */
static srload_status read_if_changed(const srl_visit *visit, srl_schema *schema, bool *is_same,
                                     srload_error **err)
{
    const srload_sink *sink = visit->sink;
    if (sink->store.table.has_same_schema != NULL && sink->watch.digest.source != 0) {
        SRL_TRY(sink->store.table.has_same_schema(visit->connection, &sink->watch.digest, is_same,
                                                  err));
    }
    return *is_same ? SRLOAD_OK : read_schema(visit, schema, err);
}

/*
 * For allow_unchecked, after the failure in `*err`. It must not let loads pass a table that an
 * outage has hidden, so the table counts as unreadable only while a load could get through.
 */
static srload_status read_again(const srl_visit *visit, srl_schema *schema,
                                srload_error **unreadable, srload_error **err)
{
    *unreadable = *err;
    *err = NULL;
    srload_status status = visit->sink->store.table.probe(visit->connection, err);
    if (srl_error_is(*err, SRL_ERROR_BAD_REQUEST)) {
        srl_error_replace(err, NULL);
        return SRLOAD_OK; /* The load itself will fail of it. */
    }
    srl_error_replace(unreadable, NULL);
    SRL_TRY(status);
    status = read_schema(visit, schema, err);
    if (!is_unreadable(status, *err)) {
        return status;
    }
    *unreadable = *err;
    *err = NULL;
    return SRLOAD_OK;
}

/* Holds the option `schema` against the table. */
static srload_status verify(srload_sink *sink, const srl_schema *table, srload_error **warnings,
                            srload_error **err)
{
    const srl_layout *layout = &sink->first_shape->layout;
    srload_error *default_mismatch = NULL;
    SRL_TRY(srl_layout_verify(layout, table, err));
    srl_layout_warn_of_table(layout, table, warnings);
    srl_layout_verify_defaults(layout, table, &default_mismatch);
    srl_monitor_lock(&sink->monitor);
    srl_error_replace(&sink->default_mismatch, default_mismatch);
    srl_monitor_unlock(&sink->monitor);
    return SRLOAD_OK;
}

/* A shape that the table rules out is left as it was: the server will say what is wrong. */
static srload_status follow(srload_sink *sink, const srl_schema *table, srload_error **warnings,
                            srload_error **err)
{
    srl_shape *shapes[2] = {0};
    srload_status status = SRLOAD_OK;
    srl_warn(warnings, srl_error_new("table_changed", "the table has changed"));
    for (size_t i = 0; i < SRL_COUNT(shapes) && status != SRLOAD_ERR_NOMEM; i++) {
        srload_error *problem = NULL;
        status = srl_shape_follow(sink->first_shape, table, i == 1, &shapes[i], &problem);
        if (status != SRLOAD_OK) {
            srl_error_prefix(&problem, "the sink cannot follow the table's change");
            srl_warn(warnings, problem);
            srl_shape_release(shapes[i]);
            shapes[i] = NULL;
        }
    }
    srl_monitor_lock(&sink->monitor);
    if (shapes[0] != NULL) {
        srl_shape_release(sink->shape);
        sink->shape = shapes[0];
    }
    srl_shape_release(sink->wide_shape);
    sink->wide_shape = shapes[1];
    sink->pads_rows = false;
    srl_monitor_unlock(&sink->monitor);
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* Where one of the server's endpoints has failed, the others tell less about the same columns. */
static bool is_poorer_copy(const srl_schema *now, const srl_schema *last)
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

static srload_status take_table(srload_sink *sink, srl_table *table, srload_error **warnings,
                                srload_error **err)
{
    /* Only the worker that reads the table changes these. */
    const srl_table *last = sink->table;
    if (sink->watch.needs_verification) {
        SRL_TRY(verify(sink, &table->schema, warnings, err));
    } else if (last != NULL && strcmp(last->description, table->description) == 0 &&
               srl_driver_data_equals(last->schema.driver_data, table->schema.driver_data)) {
        return SRLOAD_OK;
    } else if (last != NULL && is_poorer_copy(&table->schema, &last->schema)) {
        table->schema.digest = (srl_schema_digest){0}; /* So the next check reads it in full. */
        return SRLOAD_OK;
    } else if (sink->first_shape->layout.options.schema == NULL) {
        SRL_TRY(follow(sink, &table->schema, warnings, err));
    }
    srl_monitor_lock(&sink->monitor);
    table->version += last != NULL ? last->version : 0;
    table->holders++;
    srl_table_release(sink->table);
    sink->table = table;
    srl_order_follow(sink, warnings);
    srl_monitor_unlock(&sink->monitor);
    return SRLOAD_OK;
}

/* What one check has found. */
typedef struct check {
    uint64_t number;
    uint64_t sealed_sequence;
    srl_table *table; /* NULL where it has not changed, or cannot be read. */
    srload_error *unreadable;
    srload_error *warnings;
} check;

static bool is_served(const srload_sink *sink, const srl_check_need *need)
{
    const srl_watch *watch = &sink->watch;
    int64_t now_ms = srl_now_ms();
    return now_ms < srl_table_next_check_ms(sink) ||
           (watch->passed_number > need->after_number && watch->passed_sequence >= need->sequence &&
            now_ms - watch->passed_ms < FRESH_MS);
}

/*
 * Waits for a check under way, which may serve this need too. That wait ends with the check's
 * requests, which have their deadlines and which close interrupts. False where no check is needed.
 */
static bool begin_check(srload_sink *sink, const srl_check_need *need, check *self)
{
    srl_watch *watch = &sink->watch;
    srl_monitor_lock(&sink->monitor);
    while (watch->is_running) {
        srl_monitor_wait(&sink->monitor, SRL_NEVER);
    }
    bool is_needed = !is_served(sink, need);
    if (is_needed) {
        watch->is_wanted = false;
        watch->is_running = true;
        self->number = ++watch->begun_count;
        self->sealed_sequence =
            sink->filling != NULL ? sink->filling->sequence - 1 : sink->last_sequence;
    }
    srl_monitor_unlock(&sink->monitor);
    return is_needed;
}

static srload_status read_table(const srl_visit *visit, check *self, srload_error **err)
{
    srl_schema schema = {0};
    bool is_same = false;
    srload_status status = read_if_changed(visit, &schema, &is_same, err);
    if (is_unreadable(status, *err) && visit->sink->options.allow_unchecked) {
        status = read_again(visit, &schema, &self->unreadable, err);
    } else if (status != SRLOAD_OK) {
        srl_table_name_cure(status, err);
    }
    if (status == SRLOAD_OK && !is_same && self->unreadable == NULL) {
        if ((self->table = new_table()) != NULL) {
            self->table->schema = schema;
            return describe(self->table, err);
        }
        status = srl_fail_nomem(err);
    }
    srl_schema_free(&schema);
    return status;
}

void srl_table_name_cure(srload_status status, srload_error **err)
{
    if (err != NULL && (status == SRLOAD_ERR_AUTH || srl_error_is(*err, SRL_ERROR_BAD_REPLY))) {
        srl_error_suffix(err, "; only allow_unchecked=true sends rows to a table that the sink "
                              "cannot read");
    }
}

/* `problem` is NULL where the check has passed. */
static void end_check(srload_sink *sink, check *self, const srload_error *problem)
{
    srl_watch *watch = &sink->watch;
    bool has_passed = problem == NULL;
    srl_monitor_lock(&sink->monitor);
    srl_error_replace(&watch->last_error, has_passed ? NULL : srl_error_copy(problem));
    if (has_passed) {
        watch->needs_verification = false;
        watch->is_unreadable = self->unreadable != NULL;
        watch->passed_number = self->number;
        watch->passed_sequence = self->sealed_sequence;
        watch->passed_ms = srl_now_ms();
        watch->digest = self->table != NULL ? self->table->schema.digest : watch->digest;
    }
    srl_table_release(self->table);
    watch->is_running = false;
    if (watch->is_periodic) {
        srl_table_want_check(sink, srl_deadline_after(PERIOD_MS));
    }

    /* It is posted before any load can pass this check, so that no flush misses it. */
    srl_event losses = {.kind = SRLOAD_EVENT_IN_DOUBT,
                        .detail = srl_dropped_follow_check(sink, has_passed)};
    if (losses.detail != NULL) {
        srl_reporter_post(&sink->reporter, (srl_event){.kind = losses.kind,
                                                       .detail = srl_error_copy(losses.detail)});
    }
    srl_pool_wake(&sink->member, srl_table_idle_check_ms(sink));
    srl_monitor_notify(&sink->monitor);
    srl_monitor_unlock(&sink->monitor);
    if (losses.detail != NULL) {
        srl_reporter_log(&sink->reporter, &losses);
        srload_error_free(losses.detail);
    }
}

srl_check_result srl_table_check(const srl_visit *visit, srl_check_need need, srload_error **err)
{
    srload_sink *sink = visit->sink;
    check self = {0};
    if (!begin_check(sink, &need, &self)) {
        return SRL_CHECK_PASSED;
    }
    srload_status status = read_table(visit, &self, err);
    srl_check_result failure = status == SRLOAD_ERR_USAGE ? SRL_CHECK_NO_TABLE : SRL_CHECK_FAILED;
    if (status == SRLOAD_OK && self.table != NULL) {
        status = take_table(sink, self.table, &self.warnings, err);
        failure = status == SRLOAD_ERR_USAGE ? SRL_CHECK_MISMATCH : SRL_CHECK_FAILED;
    } else if (self.unreadable != NULL && !sink->watch.is_unreadable) {
        srl_warn(&self.warnings, srl_error_new("unverified", "%s: %s",
                                               sink->watch.needs_verification
                                                   ? "the option schema goes unverified"
                                                   : "a change to the table would go unnoticed",
                                               self.unreadable->message));
    }
    end_check(sink, &self, status == SRLOAD_OK ? NULL : *err);
    srload_error_free(self.unreadable);
    srl_report_warnings(&sink->reporter, self.warnings);
    return status == SRLOAD_OK ? SRL_CHECK_PASSED : failure;
}

void srl_table_check_idle(const srl_visit *visit)
{
    srload_sink *sink = visit->sink;
    srl_check_need need = {.after_number = sink->watch.begun_count};
    srload_error *problem = NULL;
    sink->watch.idle_check_ms = srl_now_ms();
    srl_monitor_unlock(&sink->monitor);
    srl_table_check(visit, need, &problem);
    srload_error_free(problem);
    srl_monitor_lock(&sink->monitor);
}

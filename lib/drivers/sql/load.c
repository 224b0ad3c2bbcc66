/* Makes one attempt at a load, as one transaction, and turns its result into a verdict. */
#include "base/alloc.h"
#include "drivers/common/rows.h"
#include "drivers/sql/statement.h"

enum {
    /* One search stops at this many bad rows. The next attempt looks for more. */
    REJECTIONS_MAX = 5000
};

typedef struct attempt {
    srl_db_context *context;
    const srl_load *load;
    srl_row_list rows;
    srl_db_plan plan;
    srl_verdict verdict;
} attempt;

static bool has_bad_row(const attempt *self)
{
    srl_db_error_class error_class = self->context->session.error_class;
    return error_class == SRL_DB_BAD_ROW || error_class == SRL_DB_DUPLICATE;
}

static const srl_db_two_phase *two_phase_of(const attempt *self)
{
    return self->context->db->sink_settings.is_transactional
               ? &srl_db_dialect_of(self->context)->two_phase
               : NULL;
}

/*
 * Waits for this sink's prepared batches. A delete or a look-up would miss their rows, and would
 * meet no lock to wait for.
 */
static bool await_earlier_batches(attempt *self)
{
    return two_phase_of(self) == NULL || !srl_db_reads_rows(&self->plan) ||
           srl_db_await_prepared(self->context, self->load->label);
}

/* Even a sink that reads no schema looks once, to refuse a table such as a MyISAM one. */
static bool check_unread_table(srl_db_context *context)
{
    const srl_db *db = context->db;
    if (db->has_checked_rollback) {
        return true;
    }
    if (db->family == SRL_DB_MARIADB && srl_db_has_table(db)) {
        srl_schema schema = {0};
        srl_db_describe(context, &db->table, NULL, &schema);
        srl_schema_free(&schema);
    }
    if (context->session.error_class == SRL_DB_NO_TABLE) {
        /* The load itself fails if it needs that table, which the user's statement may not. */
        srload_error_free(srl_db_take_error(context));
    }
    return context->session.error_class == SRL_DB_OK && srl_db_learn_rollback(context, NULL);
}

static bool begin(attempt *self)
{
    srl_db_context *context = self->context;
    const char *label = self->load->label;
    if (!(two_phase_of(self) != NULL && two_phase_of(self)->begin != NULL
              ? srl_db_exec_for_label(context, two_phase_of(self)->begin, label)
              : srl_db_transact(context, SRL_DB_BEGIN))) {
        return false;
    }
    if (context->db->label_table == NULL || srl_db_insert_label(context, label)) {
        return true;
    }
    if (context->session.error_class == SRL_DB_DUPLICATE) {
        self->verdict = (srl_verdict){SRL_VERDICT_LABEL_COMMITTED, .is_visible = true};
    }
    return false;
}

static bool commit(attempt *self)
{
    if (srl_db_transact(self->context, SRL_DB_COMMIT)) {
        self->verdict = (srl_verdict){SRL_VERDICT_COMMITTED, .body_sent = true, .is_visible = true};
        return true;
    }
    /*
     * After a deferred constraint or a conflict, the transaction is surely undone. Any other error
     * may have come after the commit.
     */
    if (self->context->session.error_class > SRL_DB_CONFLICT) {
        self->verdict.body_sent = true;
    }
    return false;
}

static bool prepare(attempt *self)
{
    const srl_db_two_phase *two_phase = two_phase_of(self);
    if (!srl_db_exec_for_label(self->context, two_phase->end, self->load->label)) {
        return false;
    }
    self->verdict.has_begun = true;
    if (!srl_db_exec_for_label(self->context, two_phase->prepare, self->load->label)) {
        self->verdict.has_begun = self->context->session.error_class >= SRL_DB_UNAVAILABLE;
        return false;
    }
    self->verdict.kind = SRL_VERDICT_COMMITTED;
    if (two_phase->holds_connection) {
        srl_db_disconnect(self->context);
    }
    return true;
}

/*
 * Writes the rows. If one is bad, it gives the reason and undoes them, where the database has
 * savepoints. Returns false if the search cannot go on.
 */
static bool try_rows(attempt *self, srl_row_list rows, srload_error **reason)
{
    srl_db_context *context = self->context;
    bool can_undo = srl_db_dialect_of(context)->has_savepoints;
    if ((can_undo && !srl_db_exec(context, "SAVEPOINT srload", NULL)) ||
        (!srl_db_write(&self->plan, rows) && !has_bad_row(self))) {
        return false;
    }
    *reason = srl_db_take_error(context);
    return !can_undo ||
           ((*reason == NULL || srl_db_exec(context, "ROLLBACK TO SAVEPOINT srload", NULL)) &&
            srl_db_exec(context, "RELEASE SAVEPOINT srload", NULL));
}

/* Names the bad rows, and writes the others, since later rows may depend on them. */
static void bisect_rows(attempt *self)
{
    /* Without savepoints a range cannot be undone, so each row is tried by itself. */
    bool can_undo = srl_db_dialect_of(self->context)->has_savepoints;
    srl_bisect search = srl_bisect_begin(self->rows.count);
    bool is_ok = true;
    while (is_ok && search.first < search.end) {
        search.end = can_undo ? search.end : search.first + 1;
        srl_row_list rows = srl_rows_in_range(self->rows, &search);
        srload_error *reason = NULL;
        is_ok = try_rows(self, rows, &reason);
        if (reason == NULL) {
            srl_bisect_pass(&search);
            continue;
        }
        srl_bisect_reject(&search, 0, 0, SRL_SKIP_UNEXPLAINED);
        if (rows.count > 1) {
            srload_error_free(reason);
        } else if (srl_verdict_reject(&self->verdict, rows.items[0].index, reason)) {
            is_ok &= self->verdict.rejection_count < REJECTIONS_MAX;
        } else {
            is_ok = srl_db_fail_nomem(&self->context->session);
        }
    }
}

/*
 * Searches for the bad rows in a transaction of its own, which is rolled back. Delivery bisects the
 * load for any that this search does not find.
 */
static void find_bad_rows(attempt *self)
{
    srl_db_context *context = self->context;
    srl_free(self->plan.fields);
    self->plan.fields = NULL;
    if (srl_db_acquire(context, true) && srl_db_plan_load(&self->plan, context, self->load) &&
        srl_db_transact(context, SRL_DB_BEGIN)) {
        bisect_rows(self);
    }
    srl_db_disconnect(context);
    srload_error *error = srl_db_release(context);
    bool lacks_memory = srl_error_is_nomem(error);
    srload_error_free(error);
    self->verdict.rows_rejected = self->verdict.rejection_count;
    if (lacks_memory) {
        srl_verdict_free(&self->verdict);
        self->verdict = (srl_verdict){SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
}

static void set_failure_verdict(attempt *self)
{
    srl_db_session *session = &self->context->session;
    srl_verdict *verdict = &self->verdict;
    if (verdict->kind == SRL_VERDICT_LABEL_COMMITTED || verdict->body_sent) {
        return;
    }
    verdict->kind = has_bad_row(self)                            ? SRL_VERDICT_BAD_ROWS
                    : session->error_class == SRL_DB_BAD_REQUEST ? SRL_VERDICT_REFUSED
                    : session->error_class == SRL_DB_OVERLOADED  ? SRL_VERDICT_OVERLOADED
                                                                 : SRL_VERDICT_RETRY;
    verdict->is_unlisted = session->error_class == SRL_DB_UNKNOWN_ERROR;
    if (session->error_class == SRL_DB_LOCKED &&
        self->context->db->sink_settings.is_transactional) {
        /*
         * If this sink holds the lock itself, no retry can help, since the commit that frees it
         * waits for this batch. So the retries are limited.
         */
        verdict->is_unlisted = true;
        srl_error_suffix(&session->error,
                         "; a prepared batch keeps its rows locked, so commit each checkpoint "
                         "soon, and let batch_max_rows and batch_max_bytes hold all its changes");
    }
}

static srl_verdict transact(srl_connection *context, const srl_load *load, srl_row_list rows)
{
    attempt self = {.context = (srl_db_context *)context,
                    .load = load,
                    .rows = rows,
                    .verdict.kind = SRL_VERDICT_UNCLEAR};
    const srl_db *db = self.context->db;
    bool has_begun = srl_db_acquire(self.context, true) &&
                     srl_db_find_label_table(self.context, true) &&
                     (load->table != NULL || check_unread_table(self.context)) &&
                     srl_db_plan_load(&self.plan, self.context, load) &&
                     await_earlier_batches(&self) && begin(&self);
    bool is_written = has_begun && srl_db_write(&self.plan, self.rows);
    if (is_written && !load->before_send(load)) {
        srl_db_disconnect(self.context);
    } else if (!is_written || !(db->sink_settings.is_transactional ? prepare : commit)(&self)) {
        set_failure_verdict(&self);
        if (has_begun && db->may_outlive_rollback) {
            load->warn(load, srl_error_new("may_repeat",
                                           "rows of load %s may be stored twice, if they went to a "
                                           "table without transactions",
                                           load->label));
        }
    }
    self.verdict.detail = srl_db_release(self.context);
    if (self.verdict.kind == SRL_VERDICT_BAD_ROWS && !db->sink_settings.fails_whole_batches) {
        find_bad_rows(&self);
    }
    srl_free(self.plan.fields);
    return self.verdict;
}

srl_verdict srl_db_send_whole(srl_connection *context, const srl_whole_load *load)
{
    srl_row_list rows;
    if (!srl_list_rows(load, &rows)) {
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    srl_verdict verdict = transact(context, &load->base, rows);
    srl_free(rows.items);
    return verdict;
}

srl_verdict srl_db_send_rows(srl_connection *context, const srl_row_load *load)
{
    srl_verdict verdict = transact(context, &load->base, load->pending);
    if (verdict.body_sent) {
        srl_mark_rows(load, load->pending,
                      verdict.detail == NULL ? SRL_ROW_WRITTEN : SRL_ROW_MAYBE_WRITTEN);
    }
    return verdict;
}

/* One attempt at a load, as one transaction; and what its end means. */
#include "base/alloc.h"
#include "drivers/common/rows.h"
#include "drivers/sql/statement.h"

enum {
    REJECTIONS_MAX = 5000 /* In one search. The next load looks for more. */
};

typedef struct attempt {
    srl_db_link *link;
    const srl_load *load;
    srl_row_list rows;
    srl_db_plan plan;
    srl_verdict verdict;
} attempt;

static bool has_bad_row(const attempt *self)
{
    srl_db_trouble trouble = self->link->session.trouble;
    return trouble == SRL_DB_BAD_ROW || trouble == SRL_DB_DUPLICATE;
}

static const srl_db_two_phases *phases_of(const attempt *self)
{
    return self->link->db->needs.is_transactional ? &srl_db_dialect_of(self->link)->two_phases
                                                  : NULL;
}

/* A delete or a look-up would miss the rows of a prepared batch, and meet no lock. */
static bool await_turn(attempt *self)
{
    return phases_of(self) == NULL || !srl_db_reads_rows(&self->plan) ||
           srl_db_await_prepared(self->link, self->load->label);
}

static bool begin(attempt *self)
{
    srl_db_link *link = self->link;
    const char *label = self->load->label;
    if (!(phases_of(self) != NULL ? srl_db_say_for_label(link, phases_of(self)->begin, label)
                                  : srl_db_transact(link, SRL_DB_BEGIN))) {
        return false;
    }
    if (link->db->label_table == NULL || srl_db_insert_label(link, label)) {
        return true;
    }
    if (link->session.trouble == SRL_DB_DUPLICATE) {
        self->verdict = (srl_verdict){SRL_VERDICT_LABEL_COMMITTED, .is_visible = true};
    }
    return false;
}

static bool commit(attempt *self)
{
    if (srl_db_transact(self->link, SRL_DB_COMMIT)) {
        self->verdict = (srl_verdict){SRL_VERDICT_COMMITTED, .body_sent = true, .is_visible = true};
        return true;
    }
    /* A deferred constraint or a conflict has surely undone it. Any other error may come after. */
    if (self->link->session.trouble > SRL_DB_CONFLICT) {
        self->verdict.body_sent = true;
    }
    return false;
}

static bool prepare(attempt *self)
{
    const srl_db_two_phases *phases = phases_of(self);
    if (!srl_db_say_for_label(self->link, phases->end, self->load->label)) {
        return false;
    }
    self->verdict.has_begun = true;
    if (!srl_db_say_for_label(self->link, phases->prepare, self->load->label)) {
        self->verdict.has_begun = self->link->session.trouble >= SRL_DB_UNAVAILABLE;
        return false;
    }
    self->verdict.kind = SRL_VERDICT_COMMITTED;
    if (phases->takes_up_connection) {
        srl_db_disconnect(self->link);
    }
    return true;
}

/* Writes the rows; or gives the reason why one is bad, and undoes them where it can. */
static bool try_rows(attempt *self, srl_row_list rows, srload_error **reason)
{
    srl_db_link *link = self->link;
    bool can_undo = srl_db_dialect_of(link)->has_savepoints;
    if ((can_undo && !srl_db_say(link, "SAVEPOINT srload", NULL)) ||
        (!srl_db_write(&self->plan, rows) && !has_bad_row(self))) {
        return false;
    }
    *reason = srl_db_take_error(link);
    return !can_undo ||
           ((*reason == NULL || srl_db_say(link, "ROLLBACK TO SAVEPOINT srload", NULL)) &&
            srl_db_say(link, "RELEASE SAVEPOINT srload", NULL));
}

/* Names the bad rows, and writes the others, since later rows may depend on them. */
static void bisect_rows(attempt *self)
{
    /* Without savepoints a range cannot be undone, so each row is tried by itself. */
    bool can_undo = srl_db_dialect_of(self->link)->has_savepoints;
    srl_bisect search = srl_bisect_begin(self->rows.count);
    bool goes_on = true;
    while (goes_on && search.first < search.end) {
        search.end = can_undo ? search.end : search.first + 1;
        srl_row_list rows = srl_rows_in_range(self->rows, &search);
        srload_error *reason = NULL;
        goes_on = try_rows(self, rows, &reason);
        if (reason == NULL) {
            srl_bisect_pass(&search);
            continue;
        }
        srl_bisect_reject(&search, 0, 0, SRL_SKIP_UNEXPLAINED);
        if (rows.count > 1) {
            srload_error_free(reason);
        } else if (srl_verdict_reject(&self->verdict, rows.items[0].index, reason)) {
            goes_on &= self->verdict.rejection_count < REJECTIONS_MAX;
        } else {
            goes_on = srl_db_fail_nomem(&self->link->session);
        }
    }
}

/* In a transaction of its own, which is undone. What it does not find, the sink does by halving. */
static void find_bad_rows(attempt *self)
{
    srl_db_link *link = self->link;
    srl_free(self->plan.fields);
    self->plan.fields = NULL;
    if (srl_db_enter(link, true) && srl_db_plan_load(&self->plan, link, self->load) &&
        srl_db_transact(link, SRL_DB_BEGIN)) {
        bisect_rows(self);
    }
    srl_db_disconnect(link);
    srload_error *error = srl_db_leave(link);
    bool is_starved = srl_error_is_nomem(error);
    srload_error_free(error);
    self->verdict.rows_rejected = self->verdict.rejection_count;
    if (is_starved) {
        srl_verdict_free(&self->verdict);
        self->verdict = (srl_verdict){SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
}

static void judge_failure(attempt *self)
{
    srl_db_session *session = &self->link->session;
    srl_verdict *verdict = &self->verdict;
    if (verdict->kind == SRL_VERDICT_LABEL_COMMITTED || verdict->body_sent) {
        return;
    }
    verdict->kind = has_bad_row(self)                        ? SRL_VERDICT_BAD_ROWS
                    : session->trouble == SRL_DB_BAD_REQUEST ? SRL_VERDICT_REFUSED
                    : session->trouble == SRL_DB_OVERLOADED  ? SRL_VERDICT_OVERLOADED
                                                             : SRL_VERDICT_RETRY;
    verdict->is_unlisted = session->trouble == SRL_DB_UNLISTED;
    if (session->trouble == SRL_DB_LOCKED && self->link->db->needs.is_transactional) {
        /* If the lock is this sink's own, no wait can help: the commit waits for this batch. */
        verdict->is_unlisted = true;
        srl_error_suffix(&session->error,
                         "; a prepared batch keeps its rows locked, so commit each checkpoint "
                         "soon, and let batch_max_rows and batch_max_bytes hold all its changes");
    }
}

static srl_verdict transact(srl_connection *link, const srl_load *load, srl_row_list rows)
{
    attempt self = {.link = (srl_db_link *)link,
                    .load = load,
                    .rows = rows,
                    .verdict.kind = SRL_VERDICT_UNCLEAR};
    const srl_db *db = self.link->db;
    bool is_written = srl_db_enter(self.link, true) && srl_db_find_label_table(self.link, true) &&
                      srl_db_plan_load(&self.plan, self.link, load) && await_turn(&self) &&
                      begin(&self) && srl_db_write(&self.plan, self.rows);
    if (is_written && !load->before_send(load)) {
        srl_db_disconnect(self.link);
    } else if (!is_written || !(db->needs.is_transactional ? prepare : commit)(&self)) {
        judge_failure(&self);
    }
    self.verdict.detail = srl_db_leave(self.link);
    if (self.verdict.kind == SRL_VERDICT_BAD_ROWS && !db->needs.fails_whole_batches) {
        find_bad_rows(&self);
    }
    srl_free(self.plan.fields);
    return self.verdict;
}

srl_verdict srl_db_send_whole(srl_connection *link, const srl_whole_load *load)
{
    srl_row_list rows;
    if (!srl_list_rows(load, &rows)) {
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    srl_verdict verdict = transact(link, &load->base, rows);
    srl_free(rows.items);
    return verdict;
}

srl_verdict srl_db_send_rows(srl_connection *link, const srl_row_load *load)
{
    srl_verdict verdict = transact(link, &load->base, load->pending);
    if (verdict.body_sent) {
        srl_mark_rows(load, load->pending,
                      verdict.detail == NULL ? SRL_ROW_WRITTEN : SRL_ROW_MAYBE_WRITTEN);
    }
    return verdict;
}

/* Holds what the sink says against what the model server did. */
#include <inttypes.h>
#include <stdio.h>

#include "stress/sim/fibers.h"
#include "stress/sim/host.h"
#include "stress/sim/server.h"
#include "stress/sim/store.h"
#include "stress/sim/table.h"

enum {
    WARNINGS_MAX = 1024,
    SINKS_MAX = 256,
};

/* The labels that may_repeat has named, and the sinks none of whose events the host has missed. */
static char warned_labels[WARNINGS_MAX][64];
static int warning_count;
static bool is_all_polled[SINKS_MAX];

void forget_warnings(void)
{
    warning_count = 0;
    memset(is_all_polled, 0, sizeof is_all_polled);
}

void note_all_polled(void)
{
    promise(sink_number < SINKS_MAX, "the spool is never drained");
    is_all_polled[sink_number] = true;

    /* Its events have held all their rows, so none of this sink's own was given up after all. */
    for (int i = host.first_row; i < row_count && host.missing_count == 0; i++) {
        rows[i].may_be_given_up = false;
    }
}

call begin_call(const char *name, int timeout_ms)
{
    trace("%s, within %d ms", name, timeout_ms);
    /* The library's clock is rounded down, so it waits a millisecond more. */
    return (call){.name = name, .deadline_ms = timeout_ms < 0 ? NEVER : now_ms + timeout_ms + 1};
}

srload_status end_call(call *self, srload_status status)
{
    trace("%s returns %d %s", self->name, status, srload_error_message(self->error));
    promise(now_ms <= self->deadline_ms, "%s returned after its deadline", self->name);
    promise((status == SRLOAD_OK) == (self->error == NULL), "%s gave %d, and its error disagrees",
            self->name, status);
    snprintf(self->cause, sizeof self->cause, "%s", srload_error_cause(self->error));
    srload_error_free(self->error);
    host.has_unpolled_failures |= status == SRLOAD_ERR_LOAD || status == SRLOAD_ERR_IN_DOUBT;
    catch_up(now_ms);
    return status;
}

uint64_t counter(const char *name)
{
    uint64_t value = 0;
    promise(srload_sink_stat(host.sink, name, &value, NULL) == SRLOAD_OK, "no counter %s", name);
    return value;
}

/* A delete that the sink left out shares the outcome of the change that replaced it. */
static const row *final_change_of(const row *self)
{
    while (plan.store == STARROCKS && self->is_delete && !self->is_stored &&
           successor_of(self) != NULL) {
        self = successor_of(self);
    }
    return self;
}

static void judge_loaded(const row *self, bool must_be_visible)
{
    const row *final = final_change_of(self);
    promise(final->is_stored, "row %d counts as loaded, and is not stored", number_of(self));
    promise(!final->is_altered, "row %d counts as loaded, and was altered", number_of(self));
    promise(final->is_visible || !must_be_visible, "row %d counts as loaded, and is not visible",
            number_of(self));
}

static void give_outcome(row *self, outcome result)
{
    /*
     * The next sink on a spool may report a row again. Without labels, the spool has one outcome
     * for all the rows of a load, and that is a doubt if any row's was.
     */
    bool is_same = self->outcome == result ||
                   (plan.store == RECEIVER && self->outcome == FAILED && result == IN_DOUBT);
    promise(self->outcome == UNREPORTED ||
                (plan.has_spool && self->reporting_sink < sink_number && is_same),
            "row %d has two outcomes", number_of(self));
    promise(result != FAILED || !self->is_stored, "row %d was reported failed, and is stored",
            number_of(self));
    if (result == LOADED) {
        judge_loaded(self, false);
    }
    self->outcome = result;
    self->reporting_sink = sink_number;
    self->is_acknowledged = self->may_be_given_up;
}

void conclude_rows(int first, int end, outcome result)
{
    for (row *each = rows + first; each < rows + end; each++) {
        if (each->outcome == UNREPORTED) {
            give_outcome(each, result);
            each->is_acknowledged = true;
        }
    }
}

/* A delete may have been left out for a later change to its key, whose outcome it then shares. */
static bool holds_for_row_or_heir(bool (*holds)(const row *), const row *self)
{
    while (!holds(self) && plan.store == STARROCKS && self->is_delete &&
           successor_of(self) != NULL) {
        self = successor_of(self);
    }
    return holds(self);
}

static bool is_bad(const row *self)
{
    return self->is_bad;
}

static bool is_unfit(const row *self)
{
    return !fits_table(self);
}

static bool has_left_whole(const row *self)
{
    return self->has_left_whole;
}

/* A row fails through a fault of its own, or through a limit that the user has set. */
static void judge_failure(const row *self, const char *cause)
{
    int number = number_of(self);
    if (strcmp(cause, "bad_rows") == 0) {
        promise(!plan.isolates || holds_for_row_or_heir(is_bad, self), "good row %d is called bad",
                number);
    } else if (strcmp(cause, "table_changed") == 0) {
        promise(holds_for_row_or_heir(is_unfit, self), "row %d fits the table, and fails", number);
    } else if (strcmp(cause, "isolation_exhausted") == 0) {
        promise(plan.isolate_max_loads > 0, "row %d fails because of its neighbours", number);
    } else if (strcmp(cause, "retries_exhausted") == 0) {
        promise(plan.max_retries >= 0, "row %d runs out of retries, which have no limit", number);
    }
}

/* A sink that called everything in doubt would never be wrong, and would be of no use. */
static void judge_doubt(const row *self, const char *cause)
{
    promise(holds_for_row_or_heir(has_left_whole, self) ||
                (plan.store == RECEIVER && sink_number > 1),
            "row %d is in doubt, and was never sent", number_of(self));
    promise(strcmp(cause, "table_changed") == 0
                ? table.version > 0
                : plan.fault_percent > 0 || host.is_closing || sink_number > 1,
            "row %d is in doubt, and nothing has gone wrong", number_of(self));
}

static void take_undelivered(const srload_event *event, outcome result)
{
    const char *cause = srload_event_cause(event);
    char kind[64];
    snprintf(kind, sizeof kind, "%s: %s", result == FAILED ? "failed" : "in doubt", cause);
    tally(kind);
    size_t count = 0;
    size_t size;
    int last = -1;
    for (const char *text; (text = srload_event_row(event, count, &size, NULL)) != NULL; count++) {
        int number = identify_row(text, size);
        row *each = &rows[number];
        trace("  row %d", number);
        promise(number > last, "row %d is handed back out of order", number);
        (result == FAILED ? judge_failure : judge_doubt)(each, cause);
        give_outcome(each, result);
        last = number;
    }
    /* Rows that fail once they are prepared are not handed back. */
    host.missing_count +=
        plan.is_transactional && count == 0 ? 0 : srload_event_row_count(event) - count;
    promise(host.missing_count <= host.given_up_max, "an event holds %zu of its %" PRIu64 " rows",
            count, srload_event_row_count(event));
}

static void take_event(const srload_event *event)
{
    srload_event_type kind = srload_event_kind(event);
    trace("event %d, of %" PRIu64 " rows: %s", kind, srload_event_row_count(event),
          srload_event_message(event));
    outcome result = kind == SRLOAD_EVENT_LOADED     ? LOADED
                     : kind == SRLOAD_EVENT_FAILED   ? FAILED
                     : kind == SRLOAD_EVENT_IN_DOUBT ? IN_DOUBT
                                                     : UNREPORTED;
    host.event_rows[result] += srload_event_row_count(event);
    if (result >= FAILED) {
        take_undelivered(event, result);
    } else if (kind == SRLOAD_EVENT_RETRY) {
        tally("sink: retry");
    } else if (strcmp(srload_event_cause(event), "late_answer") == 0) {
        tally("sink: late answer");
    } else if (strcmp(srload_event_cause(event), "may_repeat") == 0) {
        promise(plan.store == RECEIVER, "a sink that is exactly-once warns of a repeat");
        promise(warning_count < WARNINGS_MAX, "the sink floods the host with warnings");
        snprintf(warned_labels[warning_count++], sizeof *warned_labels, "%s",
                 srload_event_label(event));
    }
}

void poll_events(int timeout_ms)
{
    host.has_unpolled_failures = false;
    for (;; timeout_ms = 0) {
        srload_event *event;
        call poll = begin_call("poll", timeout_ms);
        end_call(&poll, srload_sink_poll(host.sink, timeout_ms, &event, &poll.error));
        if (event == NULL) {
            return;
        }
        take_event(event);
        srload_event_free(event);
    }
}

bool has_unacknowledged_failure(void)
{
    for (const row *each = rows; each < rows + row_count; each++) {
        if (each->outcome >= FAILED && each->reporting_sink == sink_number &&
            !each->is_acknowledged) {
            return true;
        }
    }
    return false;
}

/* Without a poll first: a failure that the host has not seen must not pass either. */
static void judge_settled(int first, int end, bool must_be_visible)
{
    for (const row *each = rows + first; each < rows + end; each++) {
        if (each->outcome == UNREPORTED && each->may_be_given_up) {
            continue;
        }
        if (each->outcome <= LOADED) {
            judge_loaded(each, must_be_visible);
        } else {
            promise(each->is_acknowledged || each->reporting_sink < sink_number,
                    "row %d counts as settled, and its failure is not acknowledged",
                    number_of(each));
        }
    }
}

void judge_flush(srload_status status, bool had_failure)
{
    promise(!had_failure || status == SRLOAD_ERR_LOAD || status == SRLOAD_ERR_IN_DOUBT,
            "a failure was not sticky");
    if (status == SRLOAD_OK && !plan.is_transactional) {
        judge_settled(0, row_count, plan.waits_visible && sink_number == 1);
    }
}

/* The host's marks are numbers of rows. */
void judge_mark(void)
{
    uint64_t settled = counter("mark_settled");
    trace("mark_settled is %" PRIu64, settled);
    promise(settled >= host.settled_mark && settled <= host.mark,
            "mark_settled went from %" PRIu64 " to %" PRIu64, host.settled_mark, settled);
    if (settled > host.settled_mark) {
        tally("sink: mark advanced");
    }
    host.settled_mark = settled;
    catch_up(now_ms);
    judge_settled(host.first_marked_row, (int)settled, false);
}

static void judge_counter(const char *name, uint64_t expected)
{
    uint64_t value = counter(name);
    promise(value == expected, "%s is %" PRIu64 ", not %" PRIu64, name, value, expected);
}

void judge_closed_counters(void)
{
    /* A sink adopts rows after its open too, where it could not yet tell which cluster this is. */
    uint64_t appended = counter("rows_appended");
    uint64_t own_count = (uint64_t)(row_count - host.first_row);
    promise(appended >= own_count && appended <= (plan.has_spool ? (uint64_t)row_count : own_count),
            "rows_appended is %" PRIu64, appended);
    uint64_t loaded = host.event_rows[LOADED];
    uint64_t in_doubt = host.event_rows[IN_DOUBT];

    /* A rollback has no event. */
    uint64_t failed = plan.is_transactional ? counter("rows_failed") : host.event_rows[FAILED];
    judge_counter("rows_loaded", loaded);
    judge_counter("rows_failed", failed);
    judge_counter("rows_in_doubt", in_doubt);
    judge_counter("rows_pending", plan.has_spool ? appended - loaded - failed - in_doubt : 0);
    judge_counter("rows_discarded", host.missing_count);
    judge_counter("rows_prepared", 0);
    judge_counter("bytes_buffered", 0);
    promise(plan.has_spool || appended == loaded + failed + in_doubt, "the counters do not add up");

    uint64_t counts[IN_DOUBT + 1] = {0};
    for (int i = host.first_row; i < row_count; i++) {
        counts[rows[i].outcome]++;
    }
    promise(plan.has_spool || (loaded + host.missing_count >= counts[UNREPORTED] + counts[LOADED] &&
                               failed >= counts[FAILED]),
            "the counters disagree with the rows' outcomes");
}

/*
 * No change may stay in the place of a later one that is loaded. An in-doubt row may only where the
 * sink could not prevent it, since the table got its keys while that row was on its way.
 */
static void judge_key(int key)
{
    const row *winner = last_change_to(key);
    if (winner == NULL || (table.id > 0 && winner->outcome == IN_DOUBT)) {
        return;
    }
    for (const row *later = successor_of(winner); later != NULL; later = successor_of(later)) {
        promise(!later->is_in_present_table || later->outcome != LOADED,
                "the last change to key %d did not win", key);
    }
}

/* A host that dies takes the warnings that it has not polled with it. */
static void judge_repeat(const row *self)
{
    bool is_warned = !is_all_polled[self->last_sender];
    for (int i = 0; i < warning_count; i++) {
        is_warned |= was_posted_under(warned_labels[i], self);
    }
    promise(is_warned, "row %d is stored twice in silence", number_of(self));
    tally("row: stored twice, with a warning");
}

/* Nobody knows what the sink would have said of a row that the host may have given up. */
static void conclude_given_up_rows(void)
{
    for (row *each = rows; each < rows + row_count; each++) {
        if (each->outcome == UNREPORTED && each->may_be_given_up) {
            each->outcome = IN_DOUBT;
        }
    }
}

void judge_history(void)
{
    conclude_given_up_rows();
    conclude_rows(0, row_count, LOADED);
    for (const row *each = rows; each < rows + row_count; each++) {
        tally(each->outcome == LOADED   ? "row: loaded"
              : each->may_be_given_up   ? "row: perhaps given up"
              : each->outcome == FAILED ? "row: failed"
              : each->is_altered        ? "row: in doubt and altered"
              : each->is_stored         ? "row: in doubt and stored"
                                        : "row: in doubt and not stored");
        if (each->is_stored_twice) {
            judge_repeat(each);
        }
        if (each->outcome == LOADED && !each->is_stored) {
            tally("sink: delete left out");
            promise(successor_of(each)->outcome == LOADED,
                    "row %d was left out, and does not share its successor's outcome",
                    number_of(each));
        }
    }
    for (int key = 0; must_keep_order() && key < KEY_COUNT; key++) {
        judge_key(key);
    }
}

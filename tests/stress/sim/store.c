#include "stress/sim/store.h"

#include <stdio.h>
#include <string.h>

#include "stress/sim/fibers.h"
#include "stress/sim/proxy.h"
#include "stress/sim/table.h"

enum {
    TXNS_MAX = 2048
};

const char bad_rows[] = "too many filtered rows";
static const char timed_out[] = "timeout by txn manager";

static txn txns[TXNS_MAX];
static int txn_count;
static int finished_count;

#define FOR_EACH_TXN(each) for (txn * (each) = txns; (each) < txns + txn_count; (each)++)

void clear_store(void)
{
    txn_count = finished_count = 0;
}

/* A label names several transactions where it was used again after an abort. The last counts. */
txn *find_txn(const char *label)
{
    for (int i = txn_count; i-- > 0;) {
        if (!txns[i].is_forgotten && strcmp(txns[i].label, label) == 0) {
            return &txns[i];
        }
    }
    return NULL;
}

txn *txn_with_id(int id)
{
    return &txns[id];
}

bool is_in_use(const char *label)
{
    const txn *found = find_txn(label);
    return found != NULL && found->state != ABORTED &&
           (plan.store == STARROCKS || plan.on_repeat != STORES_REPEATS);
}

bool was_ever_committed(const char *label)
{
    FOR_EACH_TXN(each)
    {
        if (each->state == VISIBLE && strcmp(each->label, label) == 0) {
            return true;
        }
    }
    return false;
}

int count_txns(txn_state state)
{
    int count = 0;
    FOR_EACH_TXN(each)
    {
        count += each->state == state;
    }
    return count;
}

static int64_t timeout_of(const txn *self)
{
    return self->begun_ms + self->timeout_ms;
}

void schedule_txn(txn *self, txn_state state, const char *reason, int64_t at_ms)
{
    bool is_too_late = self->state == PREPARE && at_ms >= timeout_of(self);
    self->next_state = is_too_late ? ABORTED : state;
    self->next_reason = is_too_late ? timed_out : reason;
    self->next_ms = is_too_late ? timeout_of(self) : at_ms;
}

static txn *begin_at(const txn *pattern, int64_t at_ms)
{
    promise(txn_count < TXNS_MAX, "the sink floods the server with loads");
    if (count_txns(PREPARE) > 0) {
        tally("sink: loads overlap");
    }
    txn *self = &txns[txn_count];
    *self = *pattern;
    self->id = txn_count++;
    self->begun_ms = at_ms;
    schedule_txn(self, ABORTED, timed_out, NEVER);
    return self;
}

txn *begin_txn(const char *label, int timeout_ms)
{
    txn empty = {.timeout_ms = timeout_ms};
    snprintf(empty.label, sizeof empty.label, "%s", label);
    return begin_at(&empty, now_ms);
}

static void plan_load(txn *self)
{
    self->table_id = table.id;
    for (int i = 0; i < self->row_count; i++) {
        self->alters_row[i] = !fits_table(&rows[self->row_numbers[i]]);
    }
}

/* Pairs the values of a CSV row with the names of the header `columns`, as JSON would. */
static int identify_csv_row(const char *headers, const char *value)
{
    char object[128];
    int size = 0;
    const char *name = strstr(headers, "columns: ") + strlen("columns: ");
    for (bool has_more = true; has_more;) {
        int name_size = (int)strcspn(name + 1, "`");
        int value_size = (int)strcspn(value, "\x01\x02");
        bool is_null = value_size == 2 && value[0] == '\\';
        size += snprintf(object + size, sizeof object - (size_t)size, "\"%.*s\":%.*s,", name_size,
                         name + 1, is_null ? 4 : value_size, is_null ? "null" : value);
        has_more = value[value_size] == '\x01';
        promise(has_more == (name[name_size + 2] == ','), "a row does not match its columns");
        name += name_size + 3;
        value += value_size + 1;
    }
    return identify_row(object, (size_t)size);
}

/* Returns the first row from `at` on, or NULL. */
static const char *find_row(const char *at, bool is_csv, int *size)
{
    const char *start = is_csv ? at + strspn(at, "\x02") : at + strcspn(at, "{");
    *size = is_csv ? (int)strcspn(start, "\x02") : (int)strcspn(start, "}") + 1;
    return *start != '\0' ? start : NULL;
}

/* The log may name all of the bad rows, the first few, or none. */
void read_rows(txn *self, const char *headers, const char *body)
{
    bool is_csv = strstr(headers, "format: csv") != NULL;
    tally(is_csv ? "server: CSV body" : "server: JSON body");
    int named_max = ONE_OF(0, 0, 1, 2, 10, 10);
    size_t log_size = 0;
    int size;
    for (const char *start = body; (start = find_row(start, is_csv, &size)) != NULL;
         start += size) {
        int number = is_csv ? identify_csv_row(headers, start) : identify_row(start, (size_t)size);
        promise(self->row_count < ROWS_MAX, "a load repeats its rows");
        self->row_numbers[self->row_count++] = (uint8_t)number;
        rows[number].has_left_whole = true;
        if (rows[number].is_bad && self->bad_count++ < named_max) {
            log_size += (size_t)snprintf(self->log + log_size, sizeof self->log - log_size,
                                         "Error: Value is overflow. Row: %.*s\n", size, start);
        }
    }
    promise(self->row_count > 0, "a load has no rows");
    plan_load(self);
}

txn read_request(const char *label, const char *headers, const char *body)
{
    txn received = {.timeout_ms = (plan.load_timeout_ms + 999) / 1000 * 1000};
    snprintf(received.label, sizeof received.label, "%s", label);
    read_rows(&received, headers, body);
    return received;
}

txn *begin_copy(const txn *received, int64_t at_ms)
{
    txn *self = begin_at(received, at_ms);
    plan_load(self);
    return self;
}

static void store_rows(const txn *self)
{
    bool is_deleted[KEY_COUNT] = {0};
    for (int i = 0; i < self->row_count; i++) {
        row *stored = &rows[self->row_numbers[i]];
        store_row(stored, self->table_id);
        stored->is_altered |= self->alters_row[i];

        /* Some releases lose an upsert that follows a delete of its key in one load. */
        promise(plan.store == RECEIVER || stored->is_delete || !is_deleted[stored->key],
                "row %d follows a delete of its key in one load", number_of(stored));
        is_deleted[stored->key] |= stored->is_delete;
    }
    if (self->is_late) {
        tally("proxy: late request commits");
    }
}

static void move_at(txn *self, txn_state state, const char *reason, int64_t at_ms)
{
    static const char *const verbs[] = {"", "is prepared", "commits", "is visible", "aborts: "};
    trace("  at %d ms, %s %s%s", (int)at_ms, self->label, verbs[state],
          state == ABORTED ? reason : "");
    if (reason == timed_out) {
        tally("server: timeout");
    }
    self->state = state;
    self->reason = reason;
    self->next_ms = NEVER;
    self->finish_rank = state >= VISIBLE ? ++finished_count : 0;
    if (state == PREPARED) {
        tally("server: prepared");
    } else if (state == COMMITTED) {
        store_rows(self);
        bool is_slow =
            plan.store == STARROCKS && at_ms < plan.calm_from_ms && chance(plan.fault_percent / 2);
        schedule_txn(self, VISIBLE, NULL, at_ms + (is_slow ? between(1, 5000) : 0));
        if (is_slow) {
            tally("server: slow publish");
        }
    }
    for (int i = 0; state == VISIBLE && i < self->row_count; i++) {
        rows[self->row_numbers[i]].is_visible = true;
    }
}

void move_txn(txn *self, txn_state state, const char *reason)
{
    move_at(self, state, reason, now_ms);
    catch_up(now_ms);
}

void catch_up(int64_t until_ms)
{
    for (;;) {
        txn *first = NULL;
        FOR_EACH_TXN(each)
        {
            first = first == NULL || each->next_ms < first->next_ms ? each : first;
        }
        int64_t move_ms = first != NULL ? first->next_ms : NEVER;
        int64_t delivery_ms = next_delivery_ms();
        if (move_ms > until_ms && delivery_ms > until_ms) {
            return;
        }
        if (first == NULL || delivery_ms < move_ms) {
            deliver_next_request();
        } else {
            move_at(first, first->next_state, first->next_reason, move_ms);
        }
    }
}

/*
 * The FE evicts in the order in which transactions finished, and as soon as other clients have run
 * enough loads, which may be at once. Two things hold it back here. One is label_window_ms, where
 * the user has promised that. The other is in proxy.h.
 */
void evict_labels(void)
{
    do {
        txn *oldest = NULL;
        FOR_EACH_TXN(each)
        {
            if (!each->is_forgotten && each->finish_rank > 0 &&
                (oldest == NULL || each->finish_rank < oldest->finish_rank)) {
                oldest = each;
            }
        }
        if (oldest == NULL || now_ms - oldest->begun_ms < plan.label_window_ms ||
            (oldest->state == VISIBLE && must_keep_label(oldest->label))) {
            return;
        }
        oldest->is_forgotten = true;
        trace("  %s is evicted", oldest->label);
        tally(now_ms - oldest->begun_ms < 1000 ? "server: label evicted at once"
                                               : "server: label evicted later");
    } while (chance(80));
}

/* PREPARE is not journalled, so a new leader knows nothing of it. */
void forget_running_txns(void)
{
    FOR_EACH_TXN(each)
    {
        if (each->state == PREPARE) {
            move_txn(each, ABORTED, "current fe is not master");
            each->is_forgotten = true;
        }
    }
}

/* Not while a commit is on its way: no client could tell which of the two will win. */
void expire_a_prepared_txn(void)
{
    txn *chosen = NULL;
    FOR_EACH_TXN(each)
    {
        if (each->state == PREPARED && each->next_ms != NEVER) {
            return;
        }
        chosen = each->state == PREPARED && (chosen == NULL || chance(50)) ? each : chosen;
    }
    if (chosen != NULL) {
        move_txn(chosen, ABORTED, timed_out);
        tally("server: prepared expired");
    }
}

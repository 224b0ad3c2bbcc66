#include "drivers/starrocks/trials.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/request_body.h"
#include "drivers/common/rows.h"
#include "drivers/starrocks/error_log.h"
#include "drivers/starrocks/headers.h"
#include "drivers/starrocks/load_request.h"
#include "drivers/starrocks/partitions.h"
#include "drivers/starrocks/sql.h"

enum {
    LOG_ENTRIES_MAX = 50,

    /*
     * Up to this many bad rows for each one that the log names, it is quicker to send the load
     * again, since each new log names more.
     */
    FEW_BAD_ROWS = 8,
};

typedef struct search {
    srl_connection *connection;
    const srl_whole_load *load;
    srl_verdict *verdict;
    bool may_bisect; /* Missing partitions are the only trouble, so bad rows lie together. */
    bool has_stopped;

    srl_row_list rows; /* The rows that the log has not named. */
    srl_span bad_row;  /* One row that the log has named. It has no data if there is none. */

    srl_buf keys;
    size_t *key_starts; /* Where each row's key starts in `keys`, by the row's index. */

    /*
     * The rows that seem to be bad are moved to the front of `rows`, over those that are done with.
     */
    size_t suspect_count;
    bool needs_confirmation;
} search;

/*
 * A BE fails a load whose share of bad rows exceeds max_filter_ratio. Even a share of 0 exceeds -1,
 * so the load cannot commit.
 */
static void forbid_commit(srl_buf *headers)
{
    static const char name[] = "max_filter_ratio:";
    const char *text = srl_buf_text(headers);
    for (size_t at = 0, size; !headers->failed && at < headers->size; at += size) {
        size = SRL_MIN(strcspn(text + at, "\n") + 1, headers->size - at);
        if (size >= strlen(name) && srl_span_is_nocase((srl_span){text + at, strlen(name)}, name)) {
            memmove(headers->data + at, text + at + size, headers->size - at - size + 1);
            headers->size -= size;
            size = 0;
        }
    }
    srl_buf_printf(headers, "%s -1\n", name);
}

/* Sends a load that cannot commit. `rows_rejected` is UINT64_MAX if the server gave no count. */
static srl_verdict send_uncommittable(srl_connection *connection, const srl_whole_load *load)
{
    srl_load_request load_request;
    srl_verdict verdict = {0};
    bool has_count = false;
    if (srl_load_request_init(&load_request, connection, load, &verdict)) {
        forbid_commit(&load_request.headers);
        srl_reply reply;
        json_t *object = srl_load_request_send(connection, &load_request, load, &reply, &verdict);

        /* If header.where leaves out every row, the load commits but stores nothing. */
        bool is_empty =
            verdict.kind == SRL_VERDICT_COMMITTED && verdict.rows_filtered == load->row_count;
        json_int_t total = json_integer_value(json_object_get(object, "NumberTotalRows"));
        has_count = is_empty ||
                    (verdict.kind == SRL_VERDICT_BAD_ROWS && (uint64_t)total == load->row_count);
        verdict.kind = is_empty ? SRL_VERDICT_NO_ROWS : verdict.kind;
        json_decref(object);
        srl_reply_free(&reply);
    }
    srl_load_request_free(&load_request);
    verdict.rows_rejected = has_count ? verdict.rows_rejected : UINT64_MAX;
    return verdict;
}

static void put_rows(const search *self, srl_row_list rows, srl_request_body *body)
{
    const srl_format *format = self->load->base.format;
    srl_buf_put_span(&body->text, format->opening);
    for (size_t i = 0; i < rows.count; i++) {
        srl_buf_put_span(&body->text, i > 0 ? format->row_end : srl_span_of(""));
        srl_request_body_borrow(body, srl_row_text(&rows.items[i]));
    }

    /* Should a proxy drop the header that keeps a trial from committing, this row still does. */
    if (self->bad_row.data != NULL) {
        srl_buf_put_span(&body->text, format->row_end);
        srl_request_body_borrow(body, self->bad_row);
    }
    srl_buf_put_span(&body->text, format->closing);
}

static srl_verdict send_trial(search *self, srl_row_list rows)
{
    char label[160];
    snprintf(label, sizeof label, "%s_t%d", self->load->base.label,
             (int)++self->verdict->trial_count);
    srl_request_body body = {0};
    put_rows(self, rows, &body);
    srl_source *plain = srl_request_body_finish(&body);
    srl_verdict verdict = {.rows_rejected = UINT64_MAX};
    if (plain != NULL) {
        srl_whole_load trial = *self->load;
        trial.base.label = label;
        trial.row_count = rows.count + (self->bad_row.data != NULL);
        trial.base.has_raw_rows = false; /* The load itself has checked them. */
        trial.body = self->load->base.make_body(&self->load->base, plain, &trial.compression);
        verdict = send_uncommittable(self->connection, &trial);
    }
    srl_request_body_free(&body);
    return verdict;
}

/*
 * Counts the bad ones among these rows by a trial. Any failure ends the search, and the sink then
 * goes on with what has been found.
 */
static bool count_bad_rows(search *self, srl_row_list rows, uint64_t *count)
{
    if (self->has_stopped) {
        return false;
    }
    srl_verdict trial = send_trial(self, rows);
    self->has_stopped = trial.rows_rejected == UINT64_MAX;
    *count = trial.rows_rejected - (self->bad_row.data != NULL && trial.rows_rejected > 0);
    if (trial.kind == SRL_VERDICT_COMMITTED || trial.kind == SRL_VERDICT_MISCOUNTED) {
        srl_verdict_stop(self->verdict, SRL_VERDICT_MISCOUNTED,
                         srl_error_new("row_count_mismatch",
                                       "a trial load of some of them has committed, so a proxy "
                                       "may be dropping the header max_filter_ratio"));
    }
    srl_verdict_free(&trial);
    return !self->has_stopped;
}

/* One trial is kept back, to confirm the suspects. */
static bool has_trials_left(const search *self)
{
    return self->verdict->trial_count + 1 < self->load->trials_max;
}

static srl_span key_of(const search *self, const srl_row_ref *row)
{
    const size_t *start = &self->key_starts[row->index];
    return (srl_span){self->keys.data + start[0], start[1] - start[0]};
}

static int compare_rows(const void *a, const void *b, void *self)
{
    return srl_partition_key_compare(key_of(self, a), key_of(self, b));
}

static srl_placement placement_of(const search *self, const srl_row_ref *row)
{
    return (srl_placement)key_of(self, row).data[0];
}

/* Returns the first index at which the placement changes, or 0. */
static size_t find_placement_split(const search *self, srl_row_list rows)
{
    for (size_t i = 1; i < rows.count; i++) {
        if (placement_of(self, &rows.items[i]) != placement_of(self, rows.items)) {
            return i;
        }
    }
    return 0;
}

/* Returns the index nearest to the middle at which the key changes, or 0. */
static size_t find_key_split(search *self, srl_row_list rows)
{
    size_t middle = rows.count / 2;
    for (size_t distance = 0; distance <= middle; distance++) {
        size_t places[] = {middle - distance, middle + distance};
        for (size_t i = 0; i < SRL_COUNT(places); i++) {
            const srl_row_ref *row = &rows.items[places[i]];
            if (places[i] > 0 && places[i] < rows.count && compare_rows(row - 1, row, self) != 0) {
                return places[i];
            }
        }
    }
    return 0;
}

/*
 * Narrows down the bad rows. `is_counted` says that `bad_count` came from a trial of exactly these
 * rows, and not from a subtraction.
 */
static void find_suspects(search *self, srl_row_list rows, uint64_t bad_count, bool is_counted)
{
    if (bad_count >= rows.count) {
        memmove(self->rows.items + self->suspect_count, rows.items,
                rows.count * sizeof *rows.items);
        self->suspect_count += rows.count;
        self->needs_confirmation |= !is_counted;
        return;
    }
    size_t split = bad_count > 0 ? find_placement_split(self, rows) : 0;
    if (split == 0 && bad_count > 0 && self->may_bisect) {
        split = find_key_split(self, rows);
    }
    srl_row_list left = {rows.items, split};
    srl_row_list right = {rows.items + split, rows.count - split};
    bool tries_left = left.count <= right.count;
    uint64_t count;
    if (split > 0 && has_trials_left(self) &&
        count_bad_rows(self, tries_left ? left : right, &count)) {
        uint64_t other_count = bad_count - SRL_MIN(count, bad_count);
        find_suspects(self, left, tries_left ? count : other_count, tries_left);
        find_suspects(self, right, tries_left ? other_count : count, !tries_left);
    }
}

static void reject_suspects(search *self)
{
    srl_row_list suspects = {self->rows.items, self->suspect_count};
    uint64_t count = suspects.count;
    if (suspects.count == 0 ||
        (self->needs_confirmation && !count_bad_rows(self, suspects, &count)) ||
        count != suspects.count || self->verdict->kind != SRL_VERDICT_BAD_ROWS) {
        return;
    }
    srload_error *reason = srl_error_new(
        "bad_rows",
        "the server rejected every one of %zu rows that seem to be out of partition ranges; "
        "add a partition for them",
        suspects.count);
    for (size_t i = 0; i < suspects.count; i++) {
        if (!srl_verdict_reject(self->verdict, suspects.items[i].index, i == 0 ? reason : NULL)) {
            return;
        }
    }
}

static bool list_unnamed_rows(search *self)
{
    if (!srl_list_rows(self->load, &self->rows)) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < self->rows.count; i++) {
        srl_row_ref row = self->rows.items[i];
        bool is_named = false;
        for (size_t j = 0; j < self->verdict->rejection_count; j++) {
            is_named |= self->verdict->rejections[j].index == row.index;
        }
        if (is_named) {
            self->bad_row = srl_row_text(&row);
        } else {
            self->rows.items[count++] = row;
        }
    }
    self->rows.count = count;
    return count > 0;
}

static bool make_keys(search *self, srl_partitions *partitions)
{
    srl_row_list rows = self->rows;
    self->key_starts = srl_alloc((size_t)rows.items[rows.count - 1].index + 2, sizeof(size_t));
    for (size_t i = 0; self->key_starts != NULL && i < rows.count; i++) {
        size_t *start = &self->key_starts[rows.items[i].index];
        start[0] = self->keys.size;
        srl_partitions_put_key(partitions, srl_row_text(&rows.items[i]), &self->keys);
        start[1] = self->keys.size;
    }
    return self->key_starts != NULL && !self->keys.failed;
}

/*
 * Sorts the rows by partition. It reads the partitions anew, since dynamic partitioning changes
 * them at any time.
 */
static bool sort_rows(search *self)
{
    const srl_starrocks *starrocks = srl_starrocks_of(self->connection);
    srl_buf statement = {0};
    srl_buf_printf(&statement, "SHOW CREATE TABLE `%s`.`%s`", starrocks->target.database,
                   starrocks->target.table);
    const char *text = srl_buf_text(&statement);
    json_t *reply = NULL;
    srl_partitions partitions = {0};
    bool is_sorted = !statement.failed &&
                     srl_starrocks_show(self->connection, text, &reply, NULL) == SRLOAD_OK &&
                     srl_partitions_init(&partitions, self->load,
                                         srl_json_member(json_array_get(reply, 0), "Create Table"),
                                         srl_starrocks_user_header(starrocks, "partitions")) &&
                     partitions.field_count > 0 && make_keys(self, &partitions);
    if (is_sorted) {
        qsort_r(self->rows.items, self->rows.count, sizeof(srl_row_ref), compare_rows, self);
    }
    srl_partitions_free(&partitions);
    json_decref(reply);
    srl_buf_free(&statement);
    return is_sorted;
}

static void run(search *self, srl_log_summary log)
{
    srl_verdict *verdict = self->verdict;
    uint64_t named_count = self->load->row_count - self->rows.count;
    uint64_t bad_count = verdict->rows_rejected - SRL_MIN(named_count, verdict->rows_rejected);
    if (verdict->rows_rejected == 0) {
        if (!count_bad_rows(self, self->rows, &bad_count)) {
            return;
        }
        verdict->rows_rejected = named_count + bad_count;
    }
    self->may_bisect = log.entry_count > 0 && log.no_partition_count == log.entry_count &&
                       bad_count > FEW_BAD_ROWS * named_count;
    bool may_lack_partitions = log.no_partition_count > 0 || log.entry_count == 0;
    if (may_lack_partitions && bad_count > SRL_MAX(named_count, 1) &&
        bad_count < self->rows.count && has_trials_left(self) && sort_rows(self)) {
        find_suspects(self, self->rows, bad_count, false);
        reject_suspects(self);
    }
}

void srl_starrocks_run_trials(srl_connection *connection, const srl_whole_load *load,
                              srl_log_summary log, srl_verdict *verdict)
{
    /*
     * A transaction's reply has no count of bad rows. Its log has named them all if it is short and
     * reports no missing partition.
     */
    bool has_unnamed_rows = verdict->rows_rejected > 0
                                ? verdict->rows_rejected > verdict->rejection_count + 1
                                : srl_starrocks_of(connection)->web.settings.is_transactional &&
                                      (log.no_partition_count > 0 || log.entry_count == 0 ||
                                       log.entry_count >= LOG_ENTRIES_MAX);
    search self = {.connection = connection, .load = load, .verdict = verdict};
    if (has_unnamed_rows && load->row_count > 1 && has_trials_left(&self) &&
        list_unnamed_rows(&self)) {
        run(&self, log);
    }
    srl_free(self.rows.items);
    srl_free(self.key_starts);
    srl_buf_free(&self.keys);
}

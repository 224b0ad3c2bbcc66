#include "drivers/starrocks/trials.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "drivers/common/part.h"
#include "drivers/starrocks/partitions.h"

enum {
    LOG_ENTRIES_MAX = 50,

    /* So few are found sooner by sending the load again, since each log names one more. */
    FEW_BAD_ROWS = 8,
};

typedef struct search {
    const srl_starrocks_link *link;
    const srl_whole_load *load;
    srl_verdict *verdict;
    bool may_bisect; /* Missing partitions are the only trouble, so bad rows lie together. */
    bool has_stopped;

    srl_row_list rows; /* Those that the log has not named. */
    srl_span bad_row;  /* One that it has named; or no data. */

    srl_buf keys;
    size_t *key_starts; /* By a row's index, and one more. */

    /* The rows that seem to be bad move to the front, over rows that are done with. */
    size_t suspect_count;
    bool needs_confirmation;
} search;

static void put_row(const srl_part *part, const srl_row_ref *row, srl_buf *out)
{
    const search *self = part->context;
    const srl_format *format = self->load->base.format;
    srl_buf_put_span(out, srl_row_text(row));
    bool is_last = row == &part->rows.items[part->rows.count - 1];

    /* Should a proxy drop the header that keeps a trial from committing, this row still does. */
    if (is_last && self->bad_row.data != NULL) {
        srl_buf_put_span(out, format->row_end);
        srl_buf_put_span(out, self->bad_row);
    }
    srl_buf_put_span(out, is_last ? format->closing : format->row_end);
}

static srl_verdict send_trial(search *self, srl_row_list rows)
{
    char label[160];
    snprintf(label, sizeof label, "%s_t%d", self->load->base.label,
             (int)++self->verdict->trial_count);
    srl_part part = {.rows = rows,
                     .opening = self->load->base.format->opening,
                     .write = put_row,
                     .context = self};
    srl_verdict verdict = {.rows_rejected = UINT64_MAX};
    if (srl_part_init(&part)) {
        srl_whole_load trial = *self->load;
        trial.base.label = label;
        trial.row_count = rows.count + (self->bad_row.data != NULL);
        trial.base.has_raw_rows = false; /* They were checked for the load itself. */
        trial.body =
            self->load->base.make_body(&self->load->base, &part.source, &trial.compression);
        verdict = srl_starrocks_send_trial(self->link, &trial);
    }
    srl_part_free(&part);
    return verdict;
}

/* Any trouble ends the search. The sink goes on with what was found, and has its own retries. */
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

/* One is kept for the confirmation. */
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

/* Where the placement changes; or 0. */
static size_t find_placement_split(const search *self, srl_row_list rows)
{
    for (size_t i = 1; i < rows.count; i++) {
        if (placement_of(self, &rows.items[i]) != placement_of(self, rows.items)) {
            return i;
        }
    }
    return 0;
}

/* Where the key changes, nearest to the middle; or 0. */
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

/* `is_counted` where a trial of just these rows gave the count, and not a subtraction. */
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

/* The table is asked now, since dynamic partitioning changes it at any time. */
static bool sort_rows(search *self)
{
    const srl_starrocks *starrocks = self->link->starrocks;
    srl_buf statement = {0};
    srl_buf_printf(&statement, "SHOW CREATE TABLE `%s`.`%s`", starrocks->target.database,
                   starrocks->target.table);
    const char *text = srl_buf_text(&statement);
    json_t *reply = NULL;
    srl_partitions partitions = {0};
    bool is_sorted = !statement.failed &&
                     srl_starrocks_show(self->link, text, &reply, NULL) == SRLOAD_OK &&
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

void srl_starrocks_run_trials(const srl_starrocks_link *link, const srl_whole_load *load,
                              srl_log_summary log, srl_verdict *verdict)
{
    /* A transaction's reply has no count, but a short log without such rows has named them all. */
    bool has_unnamed_rows = verdict->rows_rejected > 0
                                ? verdict->rows_rejected > verdict->rejection_count + 1
                                : link->starrocks->web.settings.is_transactional &&
                                      (log.no_partition_count > 0 || log.entry_count == 0 ||
                                       log.entry_count >= LOG_ENTRIES_MAX);
    search self = {.link = link, .load = load, .verdict = verdict};
    if (has_unnamed_rows && load->row_count > 1 && has_trials_left(&self) &&
        list_unnamed_rows(&self)) {
        run(&self, log);
    }
    srl_free(self.rows.items);
    srl_free(self.key_starts);
    srl_buf_free(&self.keys);
}

#include "delivery/row_table.h"

#include "base/alloc.h"
#include "delivery/superseded.h"

enum {
    ERRORS_MAX = UINT16_MAX - SRL_SKIP_FIRST_ERROR + 1,

    /* A longer row may compress better than a shorter one, but no size limit is as low as this. */
    TINY_ROW_BYTES = 1024,
};

srl_row_table *srl_row_table_new(const srl_batch *batch, int64_t max_loads)
{
    srl_row_table *table = srl_alloc(1, sizeof *table);
    if (table == NULL) {
        return NULL;
    }
    table->search = srl_bisect_begin(batch->row_count);
    table->search.loads_left = max_loads > 0 ? max_loads : INT64_MAX;
    table->search.rows = srl_alloc(batch->row_count, sizeof(srl_row_entry));
    if (table->search.rows == NULL || !srl_find_superseded(batch, table->search.rows)) {
        srl_row_table_free(table);
        return NULL;
    }
    return table;
}

void srl_row_table_free(srl_row_table *table)
{
    if (table == NULL) {
        return;
    }
    for (size_t i = 0; i < table->error_count; i++) {
        srload_error_free(table->errors[i].error);
    }
    srl_free(table->errors);
    srl_free(table->search.rows);
    srl_free(table);
}

/* ---- Errors -------------------------------------------------------------------------------- */

srl_skip_reason srl_row_table_add_failure(srl_row_table *table, srload_error *error,
                                          const srl_label *label)
{
    table->has_unsaved_rows = true;
    if (table->error_count == ERRORS_MAX) {
        srload_error_free(error);
        return UINT16_MAX;
    }
    srl_row_error *added = srl_push(&table->errors, &table->error_count, sizeof *added);
    if (added == NULL) {
        srload_error_free(error);
        return SRL_SKIP_UNEXPLAINED;
    }
    *added = (srl_row_error){.error = error, .label = *label};
    if (table->error_count == ERRORS_MAX) {
        srl_error_prefix(&added->error, "the batch has too many reasons to keep, so this one "
                                        "stands for those of its remaining rows");
    }
    return (srl_skip_reason)(SRL_SKIP_FIRST_ERROR + table->error_count - 1);
}

srl_skip_reason srl_row_table_add_doubt(srl_row_table *table, srload_error *error,
                                        const srl_label *label)
{
    srl_skip_reason reason = srl_row_table_add_failure(table, error, label);
    if (reason < SRL_SKIP_FIRST_ERROR) {
        return SRL_SKIP_NONE;
    }
    srl_row_table_error(table, reason)->is_doubt = true;
    return reason;
}

srl_row_error *srl_row_table_error(const srl_row_table *table, srl_skip_reason reason)
{
    return reason >= SRL_SKIP_FIRST_ERROR ? &table->errors[reason - SRL_SKIP_FIRST_ERROR] : NULL;
}

/* ---- Skipping rows ------------------------------------------------------------------------- */

void srl_row_table_skip_lost(srl_row_table *table, const srl_batch *batch, uint64_t first)
{
    srl_row_cursor cursor = {.block = batch->rows.first};
    srl_span row;
    srl_slot slot;
    for (uint64_t i = 0; batch->has_lost_rows && srl_rows_next(&cursor, &row, &slot); i++) {
        if (i >= first && (slot & SRL_SLOT_LOST) != 0) {
            srl_bisect_skip_row(&table->search, i, SRL_SKIP_LOST);
        }
    }
}

uint64_t srl_row_table_skip_named(srl_row_table *table, srl_verdict *verdict,
                                  const srl_label *label)
{
    uint64_t named_count = 0;
    srl_skip_reason reason = SRL_SKIP_UNEXPLAINED;
    for (size_t i = 0; i < verdict->rejection_count; i++) {
        srl_rejection *rejection = &verdict->rejections[i];
        if (rejection->reason != NULL) {
            reason = srl_row_table_add_failure(table, rejection->reason, label);
            rejection->reason = NULL;
        }
        named_count += srl_bisect_skip_row(&table->search, rejection->index, reason);
    }
    return named_count;
}

/* ---- The end of a load --------------------------------------------------------------------- */

void srl_row_table_reject_load(srl_row_table *table, srl_verdict *verdict, const srl_label *label)
{
    uint64_t named_count = srl_row_table_skip_named(table, verdict, label);
    srl_skip_reason reason =
        srl_bisect_is_all_bad(&table->search, verdict->rows_rejected, named_count)
            ? srl_row_table_add_failure(table, srl_error_copy(verdict->detail), label)
            : SRL_SKIP_UNEXPLAINED;
    srl_bisect_reject(&table->search, verdict->rows_rejected, named_count, reason);
}

/*
 * A row that is too large by itself shows that each later row of at least its size is too. Without
 * this, a server that refuses every size would be asked about every row.
 */
static void skip_large_rows(srl_bisect *search, const srl_batch *batch, uint64_t refused_index,
                            srl_skip_reason reason, bool is_compressed)
{
    srl_row_cursor cursor = {.block = batch->rows.first};
    size_t refused_size = SIZE_MAX;
    srl_span row;
    srl_slot slot;
    for (uint64_t i = 0; srl_rows_next(&cursor, &row, &slot); i++) {
        if (i == refused_index && (!is_compressed || row.size <= TINY_ROW_BYTES)) {
            refused_size = row.size;
        }
        if (i == refused_index ||
            (row.size >= refused_size && search->rows[i].state == SRL_ROW_UNSENT)) {
            srl_bisect_skip_row(search, i, reason);
        }
    }
}

bool srl_row_table_shrink_load(srl_row_table *table, const srl_batch *batch,
                               const srl_verdict *verdict, const srl_label *label,
                               bool is_compressed)
{
    srl_bisect *search = &table->search;
    if (srl_bisect_size(search) == 1) {
        uint64_t index = search->first;
        while (search->rows[index].skip_reason != SRL_SKIP_NONE) {
            index++;
        }
        if (search->rows[index].state != SRL_ROW_UNSENT) {
            return false;
        }
        srl_skip_reason reason =
            srl_row_table_add_failure(table, srl_error_copy(verdict->detail), label);
        skip_large_rows(search, batch, index, reason, is_compressed);
    }
    srl_bisect_shrink(search);
    return true;
}

bool srl_row_table_abandon_load(srl_row_table *table, const srl_load_state *load,
                                const srload_error *why)
{
    /* The last error is shared by all the rows that come after it, so it cannot be one of these. */
    if (table->error_count + 2 >= ERRORS_MAX) {
        return false;
    }
    srl_skip_reason failure = srl_row_table_add_failure(table, srl_error_copy(why), &load->label);
    srl_skip_reason doubt = srl_row_table_add_doubt(table, srl_error_copy(why), &load->label);
    if (failure == SRL_SKIP_UNEXPLAINED || doubt == SRL_SKIP_NONE) {
        return false;
    }
    srl_bisect *search = &table->search;
    bool is_all_in_doubt = !table->tracks_writes && load->outcome == SRL_IN_DOUBT;
    for (uint64_t i = search->first; i < search->end; i++) {
        if (is_all_in_doubt || search->rows[i].state == SRL_ROW_MAYBE_WRITTEN) {
            srl_bisect_skip_row(search, i, doubt);
        } else if (search->rows[i].state == SRL_ROW_UNSENT) {
            srl_bisect_skip_row(search, i, failure);
        }
    }
    srl_bisect_abandon_range(search);
    return true;
}

void srl_row_table_end(srl_row_table *table, srl_outcome outcome)
{
    srl_bisect *search = &table->search;
    srl_row_entry *rows = search->rows;
    for (uint64_t i = search->first; i < search->count; i++) {
        bool was_sent = table->tracks_writes ? rows[i].state != SRL_ROW_UNSENT : i < search->end;
        if (srl_row_is_pending(&rows[i])) {
            rows[i].skip_reason =
                outcome == SRL_IN_DOUBT && !was_sent ? SRL_SKIP_NOT_REACHED : SRL_SKIP_LAST_LOAD;
        }
    }
    /* This goes backwards, since the row that supersedes another may be superseded itself. */
    for (uint64_t i = search->count; i-- > 0;) {
        if (rows[i].skip_reason == SRL_SKIP_SUPERSEDED) {
            rows[i].skip_reason = rows[i].superseded_by > i
                                      ? rows[rows[i].superseded_by].skip_reason
                                      : SRL_SKIP_UNEXPLAINED;
        }
    }
}

/* ---- Stores that answer row by row --------------------------------------------------------- */

void srl_row_table_track_writes(srl_row_table *table, bool may_be_written)
{
    for (uint64_t i = 0; !table->tracks_writes && may_be_written && i < table->search.count; i++) {
        table->search.rows[i].state = SRL_ROW_MAYBE_WRITTEN;
    }
    table->tracks_writes = true;
}

static srl_row_counts count_from(const srl_bisect *search, uint64_t first)
{
    srl_row_counts counts = {0};
    for (uint64_t i = first; i < search->count; i++) {
        if (search->rows[i].skip_reason == SRL_SKIP_NONE) {
            counts.written += search->rows[i].state == SRL_ROW_WRITTEN;
            counts.maybe_written += search->rows[i].state == SRL_ROW_MAYBE_WRITTEN;
        }
    }
    return counts;
}

srl_row_counts srl_row_table_count(const srl_row_table *table)
{
    return count_from(&table->search, table->search.first);
}

void srl_row_table_doubt_rejections(srl_row_table *table)
{
    for (uint64_t i = 0; i < table->search.count; i++) {
        const srl_row_entry *row = &table->search.rows[i];
        srl_row_error *kept = srl_row_table_error(table, row->skip_reason);
        if (kept != NULL && !kept->is_doubt && row->state == SRL_ROW_MAYBE_WRITTEN) {
            srl_error_prefix(&kept->error, "an earlier attempt may have stored it");
            kept->is_doubt = true;
            table->has_unsaved_rows = true;
        }
    }
}

bool srl_row_table_pass_written(const srl_row_table *table, uint64_t *first)
{
    if (!table->tracks_writes) {
        return false;
    }
    const srl_bisect *search = &table->search;
    uint64_t index = search->first;
    while (index < search->end && !srl_row_is_pending(&search->rows[index])) {
        index++;
    }
    /* A request must have the same rows when it goes again, or the store would not recognise it. */
    srl_row_counts counts = count_from(search, index);
    if (counts.written == 0) {
        *first = index;
    }
    return counts.written + counts.maybe_written > 0;
}

/* ---- The spool ----------------------------------------------------------------------------- */

srl_saved_outcome srl_row_table_saved_outcome(const void *table, uint64_t index)
{
    const srl_row_table *self = table;
    srl_skip_reason reason = self->search.rows[index].skip_reason;
    const srl_row_error *kept = srl_row_table_error(self, reason);
    if (kept == NULL) {
        return reason == SRL_SKIP_UNEXPLAINED ? SRL_SAVED_ROW_REJECTED : SRL_SAVED_ROW_NONE;
    }
    return kept->is_doubt                                  ? SRL_SAVED_ROW_IN_DOUBT
           : srl_error_is(kept->error, SRL_ERROR_BAD_ROWS) ? SRL_SAVED_ROW_REJECTED
                                                           : SRL_SAVED_ROW_FAILED;
}

static srload_error *describe_restored(const char *verdict)
{
    return srl_error_new("reason_not_kept", "an earlier sink %s, and the spool does not keep why",
                         verdict);
}

bool srl_row_table_restore(srl_row_table *table, const uint8_t *outcomes, const srl_label *label)
{
    srl_skip_reason failure =
        srl_row_table_add_failure(table, describe_restored("failed them"), label);
    srl_skip_reason doubt =
        srl_row_table_add_doubt(table, describe_restored("found them in doubt"), label);
    if (failure == SRL_SKIP_UNEXPLAINED || doubt == SRL_SKIP_NONE) {
        return false;
    }
    for (uint64_t i = 0; i < table->search.count; i++) {
        if (outcomes[i] == SRL_SAVED_ROW_IN_DOUBT) {
            srl_bisect_skip_row(&table->search, i, doubt);
        } else if (outcomes[i] == SRL_SAVED_ROW_FAILED) {
            srl_bisect_skip_row(&table->search, i, failure);
        } else if (outcomes[i] != SRL_SAVED_ROW_NONE) {
            srl_bisect_skip_row(&table->search, i, SRL_SKIP_UNEXPLAINED);
        }
    }
    table->has_unsaved_rows = false;
    return true;
}

uint64_t srl_row_table_first_lost(const srl_row_table *table)
{
    for (uint64_t i = 0; i < table->search.count; i++) {
        if (table->search.rows[i].skip_reason == SRL_SKIP_LOST) {
            return i + 1;
        }
    }
    return 0;
}

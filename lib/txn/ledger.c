/* The transactions that this sink has prepared. Their rows are pending until they end. */
#include "api/sink.h"
#include "base/alloc.h"

void srl_ledger_add(srload_sink *sink, srl_batch *batch, uint64_t row_count)
{
    /* Batches may be prepared in any order, but their rows take effect in that of the commits. */
    srl_prepared **link = &sink->ledger;
    while (*link != NULL && (*link)->limit.batch < batch->sequence) {
        link = &(*link)->next;
    }
    srl_prepared *later = *link;
    *link = batch->progress.prepared;
    batch->progress.prepared = NULL;
    sink->counters.rows_prepared += row_count;
    uint64_t filtered_count = batch->progress.filtered_count;
    for (; *link != NULL; link = &(*link)->next) {
        srl_prepared *entry = *link;
        /* The last takes the deletes that were left out, and loads that were filtered whole. */
        if (entry->next == NULL) {
            entry->row_count = row_count;
            entry->filtered_count = filtered_count;
        }
        filtered_count -= entry->filtered_count;
        entry->limit = (srl_mark_limit){batch->sequence, batch->mark_before};
        entry->created_ms = batch->created_ms;
        row_count -= entry->row_count;
    }
    *link = later;
}

static void count(srload_sink *sink, const srl_prepared *entry, srl_outcome outcome,
                  srload_error *detail)
{
    srl_counters *counters = &sink->counters;
    counters->rows_prepared -= entry->row_count;
    srl_note note = {.kind = outcome == SRL_FAILED ? SRLOAD_EVENT_FAILED : SRLOAD_EVENT_IN_DOUBT,
                     .detail = detail,
                     .label = entry->label,
                     .row_count = entry->row_count,
                     .limit = entry->limit};
    if (outcome == SRL_LOADED) {
        counters->rows_loaded += entry->row_count - entry->filtered_count;
        counters->rows_filtered += entry->filtered_count;
        counters->loads++;
        sink->last_load_ms = srl_now_ms();
        note = srl_loaded_note(&entry->label, entry->row_count, entry->filtered_count);
    } else {
        *(outcome == SRL_FAILED ? &counters->rows_failed : &counters->rows_in_doubt) +=
            entry->row_count;
    }
    if (note.detail != NULL) {
        srl_log(sink, &note);
        srl_post(sink, note);
    }
}

void srl_ledger_end(srload_sink *sink, const char *label, srl_outcome outcome, srload_error *detail)
{
    srl_prepared **link = &sink->ledger;
    while (*link != NULL && strcmp((*link)->label.text, label) != 0) {
        link = &(*link)->next;
    }
    srl_prepared *entry = *link;
    if (entry == NULL) {
        srload_error_free(detail);
        return;
    }
    *link = entry->next;
    count(sink, entry, outcome, detail);
    srl_free(entry);
    srl_sink_wake_callers(sink);
}

void srl_ledger_free(srl_prepared *entries)
{
    for (srl_prepared *next; entries != NULL; entries = next) {
        next = entries->next;
        srl_free(entries);
    }
}

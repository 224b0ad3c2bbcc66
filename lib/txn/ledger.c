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
    sink->reporter.counters.rows_prepared += row_count;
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

static void count(srl_reporter *reporter, const srl_prepared *entry, srl_outcome outcome,
                  srload_error *detail)
{
    reporter->counters.rows_prepared -= entry->row_count;
    if (outcome == SRL_LOADED) {
        srl_event loaded = srl_loaded_event(&entry->label, entry->row_count, entry->filtered_count);
        srl_reporter_log(reporter, &loaded);
        srl_reporter_post_loaded(reporter, loaded, entry->filtered_count, 1);
        return;
    }
    srl_event event = {.kind = outcome == SRL_FAILED ? SRLOAD_EVENT_FAILED : SRLOAD_EVENT_IN_DOUBT,
                       .detail = detail,
                       .label = entry->label,
                       .row_count = entry->row_count,
                       .limit = entry->limit};
    srl_reporter_count_undelivered(reporter, &event);
    if (detail != NULL) {
        srl_reporter_log(reporter, &event);
        srl_reporter_post(reporter, event);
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
    count(&sink->reporter, entry, outcome, detail);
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

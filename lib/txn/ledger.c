#include "txn/ledger.h"

#include "base/alloc.h"

void srl_ledger_add(srl_ledger *ledger, srl_prepared *loads)
{
    /* Batches may be prepared in any order, but their rows take effect in that of the commits. */
    srl_prepared **link = &ledger->first;
    while (*link != NULL && (*link)->limit.batch < loads->limit.batch) {
        link = &(*link)->next;
    }
    srl_prepared *later = *link;
    for (*link = loads; *link != NULL; link = &(*link)->next) {
        srl_reporter_count(ledger->reporter, SRL_COUNTER_ROWS_PREPARED, (*link)->row_count);
    }
    *link = later;
}

static void report_end(srl_reporter *reporter, const srl_prepared *entry, srl_outcome outcome,
                       srload_error *detail)
{
    srl_reporter_end_prepared(reporter, entry->row_count);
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

static srl_prepared **find(srl_ledger *ledger, const char *label)
{
    srl_prepared **link = &ledger->first;
    while (*link != NULL && strcmp((*link)->label.text, label) != 0) {
        link = &(*link)->next;
    }
    return link;
}

void srl_ledger_end(srl_ledger *ledger, const char *label, srl_outcome outcome,
                    srload_error *detail)
{
    srl_prepared **link = find(ledger, label);
    srl_prepared *entry = *link;
    if (entry == NULL) {
        srload_error_free(detail);
        return;
    }
    *link = entry->next;
    report_end(ledger->reporter, entry, outcome, detail);
    srl_free(entry);
    srl_reporter_wake_callers(ledger->reporter);
}

bool srl_ledger_is_listed(srl_ledger *ledger, const char *label)
{
    const srl_prepared *entry = *find(ledger, label);
    return entry != NULL && entry->is_listed;
}

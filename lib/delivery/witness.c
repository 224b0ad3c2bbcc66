/*
 * The earlier label by which a load can trust the answer "unknown". A server forgets its oldest
 * labels first. So while it knows one that finished before the load was sent, it cannot have
 * forgotten the load's own.
 */
#include <inttypes.h>
#include <stdio.h>

#include "api/sink.h"

enum {
    FRESH_MS = 60000 /* An idle sink's last label is soon evicted by those of busier sinks. */
};

void srl_witness_note(srload_sink *sink, const srl_label *label)
{
    sink->last_finished_label = *label;
    sink->last_label_stale_ms = srl_deadline_after(FRESH_MS);
}

/*
 * A load goes without it too, and is then in doubt if its label turns out unknown. Each label is
 * new: one that was begun again would be known once more, to the loads that rely on its first use.
 */
static void leave_label(const srl_visit *visit)
{
    srload_sink *sink = visit->sink;
    srl_label label;
    snprintf(label.text, sizeof label.text, "%s_%" PRIu64 "-p", sink->labels.stem,
             ++sink->labels.last_proof_number);
    if (sink->store.by_label->leave_label(visit->connection, label.text)) {
        srl_monitor_lock(&sink->monitor);
        srl_witness_note(sink, &label);
        srl_monitor_unlock(&sink->monitor);
    }
}

void srl_witness_choose(const srl_visit *visit, srl_job *job)
{
    srload_sink *sink = visit->sink;

    /* A later label would prove nothing about the attempt that is still unresolved. */
    if (sink->policy.has_no_labels || sink->policy.transactional || job->delivery.is_unresolved) {
        return;
    }
    srl_monitor_lock(&sink->monitor);
    bool is_stale = sink->last_label_stale_ms <= srl_now_ms();
    srl_monitor_unlock(&sink->monitor);
    if (is_stale && !job->progress.is_last_visible && sink->store.by_label->leave_label != NULL) {
        leave_label(visit);
    }
    srl_monitor_lock(&sink->monitor);
    job->witness =
        job->progress.is_last_visible ? job->progress.last_label : sink->last_finished_label;
    srl_monitor_unlock(&sink->monitor);
    job->delivery.has_witness = job->witness.text[0] != '\0';
}

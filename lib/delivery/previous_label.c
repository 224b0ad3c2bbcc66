#include "delivery/previous_label.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FRESH_MS = 60000, /* An idle sink's last label is soon evicted by those of busier sinks. */
    JOURNAL_TRIES = 8,
    JOURNAL_TRIES_MS = 2000,
};

void srl_previous_label_set(srl_delivery *delivery, const srl_label *label)
{
    delivery->previous_label = *label;
    delivery->previous_label_stale_ms = srl_deadline_after(FRESH_MS);
}

/*
 * Finishes an empty load, only for the sake of its label. If that fails the load still goes, and is
 * in doubt should its own label turn out unknown. Each such label is new: one that was used again
 * would become known once more, and mislead the loads that rely on its first use.
 */
static bool leave_label(const srl_work_item *work)
{
    const srl_delivery_parts *parts = &work->delivery->parts;
    srl_label label;
    snprintf(label.text, sizeof label.text, "%s_%" PRIu64 "-p", parts->labels->stem,
             ++parts->labels->last_proof_number);
    bool is_left = parts->store->by_label->leave_label(work->connection, label.text);
    if (is_left) {
        srl_monitor_lock(parts->monitor);
        srl_previous_label_set(work->delivery, &label);
        srl_monitor_unlock(parts->monitor);
    }
    return is_left;
}

/*
 * A crash just after a journal has recorded a load leaves its label unknown, with no fault of the
 * server's. So the proof matters more there, and one lost reply must not cost it.
 */
static void try_to_leave_label(const srl_work_item *work, const srl_job *job)
{
    int tries_left = job->entry != NULL ? JOURNAL_TRIES : 1;
    int64_t deadline_ms = srl_deadline_after(JOURNAL_TRIES_MS);
    while (!leave_label(work) && --tries_left > 0 && srl_now_ms() < deadline_ms) {
    }
}

void srl_previous_label_choose(const srl_work_item *work, srl_job *job)
{
    srl_delivery *delivery = work->delivery;
    const srl_label_ops *store = delivery->parts.store->by_label;

    /* A label that finished later would prove nothing about an attempt that is still unresolved. */
    if (store == NULL || delivery->settings.policy.transactional ||
        srl_load_is_unresolved(&job->load)) {
        return;
    }
    if (job->progress.is_last_visible) {
        srl_load_set_previous_label(&job->load, &job->progress.last_label);
        return;
    }
    srl_monitor_lock(delivery->parts.monitor);
    if (delivery->previous_label_stale_ms <= srl_now_ms() && store->leave_label != NULL) {
        srl_monitor_unlock(delivery->parts.monitor);
        try_to_leave_label(work, job);
        srl_monitor_lock(delivery->parts.monitor);
    }
    srl_load_set_previous_label(&job->load, &delivery->previous_label);
    srl_monitor_unlock(delivery->parts.monitor);
}

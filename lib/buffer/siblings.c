/* When a sink looks at its siblings, and what it waits for on their account. */
#include "api/sink.h"
#include "base/alloc.h"

enum {
    WATCHING_PAUSE_MS = 1000,
    WAITING_PAUSE_MS = 50, /* While loads wait for a sibling. */
};

/* The oldest file of another sink that this batch must follow, or NULL. */
static const srl_unsettled_file *find_predecessor(const srload_sink *sink, const srl_batch *batch)
{
    const srl_siblings *self = &sink->siblings;
    const srl_unsettled_file *found =
        self->last.of_dead.reason != NULL ? &self->last.of_dead : NULL;

    /* Rows that a living sink took after this one had opened have no order with this one's. */
    const srl_unsettled_file *living = &self->last.of_living;
    if (living->reason != NULL &&
        (batch->file->is_adopted || srl_spool_name_number(&living->name) <= self->found_number) &&
        (found == NULL || srl_spool_name_precedes(&living->name, &found->name))) {
        found = living;
    }
    for (; found != NULL && batch != NULL; batch = batch->next) {
        found = srl_spool_name_precedes(&found->name, &batch->file->name) ? found : NULL;
    }
    return found;
}

static bool is_ordered_load(const srload_sink *sink, const srl_batch *batch)
{
    return sink->keeps_order && batch != NULL && batch != &sink->fence && batch->file != NULL &&
           !batch->is_claimed && batch->delivery.step == SRL_STEP_SEND;
}

bool srl_siblings_hold_back(const srload_sink *sink, const srl_batch *batch)
{
    const srl_siblings *self = &sink->siblings;
    return self->is_surveying ||
           (is_ordered_load(sink, batch) &&
            (batch->sequence > self->surveyed_sequence || self->pause_ms != 0 ||
             self->unknown_load_until_ms > srl_now_ms() || find_predecessor(sink, batch) != NULL));
}

uint64_t srl_siblings_sealed_sequence(const srload_sink *sink)
{
    return sink->last_sequence - (sink->filling != NULL);
}

/* When to ask the cluster what it is. Unless rows wait for that, only when it seems to be up. */
static int64_t identify_due_ms(const srload_sink *sink)
{
    const srl_siblings *self = &sink->siblings;
    if (sink->store.table.identify == NULL) {
        return SRL_NEVER;
    }
    bool is_first = !self->cluster.is_identified && self->identify_tries == 0;
    bool is_wanted = self->last.is_undecided || (is_first && sink->last_sequence > 0) ||
                     sink->reporter.counters.loads != self->identified_at_load;
    return is_wanted ? self->identify_after_ms : SRL_NEVER;
}

/* Some clients serve one thread at a time, and their sinks have one load under way. */
static bool is_link_taken(const srload_sink *sink)
{
    return sink->in_flight_max <= 1 && sink->queue != NULL && sink->queue->is_claimed;
}

bool srl_siblings_should_identify(const srload_sink *sink)
{
    return !is_link_taken(sink) && identify_due_ms(sink) <= srl_now_ms();
}

int64_t srl_siblings_due_ms(const srload_sink *sink)
{
    const srl_siblings *self = &sink->siblings;
    const srl_batch *head = sink->queue;
    bool is_busy = is_link_taken(sink); /* The worker that has it looks again afterwards. */
    if (!srl_sink_has_spool(sink) || sink->phase >= SRL_STOPPING || self->is_surveying) {
        return SRL_NEVER;
    }
    if (self->pause_ms != 0) {
        return self->surveyed_ms + self->pause_ms;
    }
    if (srl_siblings_sealed_sequence(sink) > self->surveyed_sequence && !is_busy) {
        return self->surveyed_ms;
    }
    int64_t due_ms = is_busy ? SRL_NEVER : identify_due_ms(sink);
    if (is_ordered_load(sink, head) && find_predecessor(sink, head) != NULL) {
        return SRL_MIN(due_ms, self->surveyed_ms + WAITING_PAUSE_MS);
    }
    /* A newer sink may be waiting for the batch that is filling. */
    bool is_watching = self->last.has_siblings || (sink->filling != NULL && sink->keeps_order) ||
                       self->unknown_load_until_ms > self->surveyed_ms;
    return is_watching ? SRL_MIN(due_ms, self->surveyed_ms + WATCHING_PAUSE_MS) : due_ms;
}

static size_t count_undecided(const srload_sink *sink)
{
    return sink->siblings.last.undecided_count + sink->siblings.unqueued_count;
}

void srl_siblings_await_decision(srload_sink *sink, int64_t deadline_ms)
{
    if (count_undecided(sink) == 0) {
        return;
    }
    srl_sink_seal(sink);

    /* The survey that decides may still have to report a file that cannot be read. */
    while ((count_undecided(sink) > 0 || sink->siblings.is_surveying) &&
           sink->phase < SRL_STOPPING &&
           srl_monitor_wait_interruptibly(&sink->monitor, deadline_ms)) {
    }
}

static void add_last_error(srload_error **err, const srload_error *last)
{
    if (last != NULL) {
        srl_error_suffix(err, "; the last error was: %s", srload_error_message(last));
    }
}

srload_status srl_siblings_check_decided(const srload_sink *sink, srload_error **err)
{
    if (count_undecided(sink) == 0) {
        return SRLOAD_OK;
    }
    const srl_siblings *self = &sink->siblings;
    bool is_unread = self->unqueued_count > 0;
    srl_error_give(err,
                   srl_error_new(sink->phase >= SRL_STOPPING ? "spooled" : "timeout",
                                 "%zu files of earlier sinks' rows stay in the spool, until %s",
                                 count_undecided(sink),
                                 is_unread ? "they can be read"
                                           : "the cluster has said whether it is theirs"));
    add_last_error(err, is_unread ? self->problem : self->identify_problem);
    return SRLOAD_ERR_TIMEOUT;
}

bool srl_siblings_explain_wait(const srload_sink *sink, srload_error **err)
{
    const srl_siblings *self = &sink->siblings;
    if (!is_ordered_load(sink, sink->queue)) {
        return false;
    }
    const srl_unsettled_file *file = find_predecessor(sink, sink->queue);
    if (file != NULL) {
        srl_error_suffix(err, "; waiting for the older rows in %s/%s/%s, whose sink %s",
                         sink->spool.table_path, file->directory.text, file->name.text,
                         file->reason);
        add_last_error(err, self->last.is_undecided ? self->identify_problem : self->last.refusal);
    } else if (self->unknown_load_until_ms > srl_now_ms()) {
        srl_error_suffix(err, "; waiting until a load from a damaged spool file can no longer "
                              "commit");
    } else if (self->problem != NULL) {
        srl_error_suffix(err, "; waiting to look for older rows in the spool");
        add_last_error(err, self->problem);
    } else {
        return false;
    }
    return true;
}

#include "buffer/spool/siblings.h"

#include "base/alloc.h"
#include "buffer/spool/spooling.h"

enum {
    WATCHING_PAUSE_MS = 1000, /* The time between surveys while there are siblings. */
    WAITING_PAUSE_MS = 50,    /* The time between surveys while loads wait for a sibling. */
};

static const srl_siblings *siblings_of(const srl_buffer *buffer)
{
    return &srl_spooling_of(buffer)->siblings;
}

/* The oldest file of another sink that this batch must follow, or NULL. */
static const srl_unsettled_file *find_predecessor(const srl_siblings *self, const srl_batch *batch)
{
    const srl_unsettled_file *found =
        self->last.oldest_of_dead.reason != NULL ? &self->last.oldest_of_dead : NULL;

    /* Rows that a living sink took after this one had opened have no order with this one's. */
    const srl_unsettled_file *living = &self->last.oldest_of_living;
    if (living->reason != NULL &&
        (batch->file->is_adopted || srl_spool_name_number(&living->name) <= self->number_at_open) &&
        (found == NULL || srl_spool_name_precedes(&living->name, &found->name))) {
        found = living;
    }
    for (; found != NULL && batch != NULL; batch = batch->next) {
        found = srl_spool_name_precedes(&found->name, &batch->file->name) ? found : NULL;
    }
    return found;
}

/* Whether the batch's next request would send rows whose order matters. */
static bool is_ordered_send(const srl_buffer *buffer, const srl_batch *batch)
{
    return buffer->keeps_order && batch != NULL && !batch->is_fence && !batch->is_claimed &&
           !batch->summary.is_past_sending;
}

bool srl_siblings_holds_back(const srl_buffer *buffer, const srl_batch *batch)
{
    const srl_siblings *self = siblings_of(buffer);
    return buffer->is_surveying ||
           (is_ordered_send(buffer, batch) &&
            (batch->sequence > self->surveyed_sequence || self->retry_pause_ms != 0 ||
             self->unknown_load_until_ms > srl_now_ms() || find_predecessor(self, batch) != NULL));
}

/* Unless rows wait for the answer, the cluster is asked only when it seems to be up. */
static int64_t identify_due_ms(const srl_buffer *buffer)
{
    const srl_siblings *self = siblings_of(buffer);
    if (!buffer->settings.spool.can_identify_cluster) {
        return SRL_NEVER;
    }
    bool is_first = !self->cluster.is_identified && self->identify_failures == 0;
    bool is_wanted = self->last.is_undecided || (is_first && buffer->last_sequence > 0) ||
                     buffer->load_count != self->load_count_at_identify;
    return is_wanted ? self->identify_after_ms : SRL_NEVER;
}

/* Some client libraries serve one thread at a time, and their sinks have one load under way. */
static bool is_connection_busy(const srl_buffer *buffer)
{
    return buffer->in_flight_max <= 1 && buffer->queue != NULL && buffer->queue->is_claimed;
}

bool srl_siblings_should_identify(const srl_buffer *buffer)
{
    return !is_connection_busy(buffer) && identify_due_ms(buffer) <= srl_now_ms();
}

int64_t srl_siblings_survey_due_ms(const srl_buffer *buffer)
{
    const srl_siblings *self = siblings_of(buffer);
    if (buffer->is_stopped || buffer->is_surveying) {
        return SRL_NEVER;
    }
    if (self->retry_pause_ms != 0) {
        return self->surveyed_ms + self->retry_pause_ms;
    }
    /* The worker that has the connection asks again when it has finished. */
    bool is_busy = is_connection_busy(buffer);
    if (srl_buffer_sealed_sequence(buffer) > self->surveyed_sequence && !is_busy) {
        return self->surveyed_ms;
    }
    int64_t due_ms = is_busy ? SRL_NEVER : identify_due_ms(buffer);
    if (is_ordered_send(buffer, buffer->queue) && find_predecessor(self, buffer->queue) != NULL) {
        return SRL_MIN(due_ms, self->surveyed_ms + WAITING_PAUSE_MS);
    }
    /* A newer sink may be waiting for the batch that is filling. */
    bool is_watching = self->last.has_siblings ||
                       (buffer->filling != NULL && buffer->keeps_order) ||
                       self->unknown_load_until_ms > self->surveyed_ms;
    return is_watching ? SRL_MIN(due_ms, self->surveyed_ms + WATCHING_PAUSE_MS) : due_ms;
}

static void add_last_error(srload_error **err, const srload_error *last)
{
    if (last != NULL) {
        srl_error_suffix(err, "; the last error was: %s", srload_error_message(last));
    }
}

srload_error *srl_siblings_describe_undecided(const srl_buffer *buffer)
{
    const srl_siblings *self = siblings_of(buffer);
    bool is_unread = self->unqueued_count > 0;
    srload_error *error =
        srl_error_new(buffer->is_stopped ? "spooled" : "timeout",
                      "%zu files of earlier sinks' rows stay in the spool, until %s",
                      buffer->undecided_file_count,
                      is_unread ? "they can be read" : "the cluster has said whether it is theirs");
    add_last_error(&error, is_unread ? self->problem : self->identify_problem);
    return error;
}

bool srl_siblings_explain_wait(const srl_buffer *buffer, srload_error **err)
{
    const srl_siblings *self = siblings_of(buffer);
    if (!is_ordered_send(buffer, buffer->queue)) {
        return false;
    }
    const srl_unsettled_file *file = find_predecessor(self, buffer->queue);
    if (file != NULL) {
        srl_error_suffix(err, "; waiting for the older rows in %s/%s/%s, whose sink %s",
                         srl_spooling_of(buffer)->spool.table_path, file->directory.text,
                         file->name.text, file->reason);
        add_last_error(err,
                       self->last.is_undecided ? self->identify_problem : self->last.move_error);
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

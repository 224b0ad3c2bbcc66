#include "base/alloc.h"
#include "drivers/identity.h"
#include "sink/sink.h"

enum {
    WINDOW_BYTES = 1 << 20,
    POOLED_WINDOW_BYTES = 64 << 10,

    WATCHING_PAUSE_MS = 1000,
    WAITING_PAUSE_MS = 50, /* While loads wait for a sibling. */
    LOCKED_PAUSE_MS = 5,
    FAILED_PAUSE_MS = 200,

    /* Nodes and partitions come and go, so a sink that is loading describes its cluster anew. */
    IDENTITY_FRESH_MS = 300000,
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

static uint64_t last_sealed_sequence(const srload_sink *sink)
{
    return sink->last_sequence - (sink->filling != NULL);
}

/* When to ask the cluster what it is. Unless rows wait for that, only when it seems to be up. */
static int64_t identify_due_ms(const srload_sink *sink)
{
    const srl_siblings *self = &sink->siblings;
    if (sink->driver->identify == NULL) {
        return SRL_NEVER;
    }
    bool is_first = !self->cluster.is_identified && self->identify_tries == 0;
    bool is_wanted = self->last.is_undecided || (is_first && sink->last_sequence > 0) ||
                     sink->counters.loads != self->identified_at_load;
    return is_wanted ? self->identify_after_ms : SRL_NEVER;
}

/* Some clients serve one thread at a time, and their sinks have one load under way. */
static bool is_link_taken(const srload_sink *sink)
{
    return sink->in_flight_max <= 1 && sink->queue != NULL && sink->queue->is_claimed;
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
    if (last_sealed_sequence(sink) > self->surveyed_sequence && !is_busy) {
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

static srl_cluster_match match(void *context, const char *directory, srl_span description)
{
    return srl_cluster_compare(context, directory, description);
}

/* Also under its addresses, as the best that a later sink knows until it has the network. */
static srload_status store_cluster(srload_sink *sink, srload_error **err)
{
    srl_siblings *self = &sink->siblings;
    srl_span description = srl_buf_span(&self->cluster.description);
    SRL_TRY(srl_spool_write_cluster(&sink->spool, description, err));
    srl_spool_write_last_cluster(&sink->spool, description);
    return SRLOAD_OK;
}

static void note_identify_try(srload_sink *sink, bool has_worked)
{
    srl_siblings *self = &sink->siblings;
    int64_t pause_ms =
        has_worked ? IDENTITY_FRESH_MS : srl_backoff_ms(&sink->policy, self->identify_tries, 0);
    self->identify_tries = has_worked ? 0 : self->identify_tries + 1;
    self->identify_after_ms = srl_deadline_after(pause_ms);
    self->identified_at_load = sink->counters.loads;
}

static srload_error *describe_mismatch(const srload_sink *sink, size_t count)
{
    srload_error *warning = srl_error_new(
        "spool_mismatch",
        "%s has %zu files of rows that wait for a sink with other values of these options",
        sink->spool.table_path, count);
    const srl_spool_term *terms = sink->driver->spool_terms;
    for (size_t i = 0; terms != NULL && terms[i].key != NULL; i++) {
        srl_error_suffix(&warning, "%s %s", i == 0 ? ":" : ",", terms[i].key);
    }
    if (sink->keeps_order) {
        srl_error_suffix(&warning, ". Newer rows wait until such a sink has loaded them");
    }
    return warning;
}

/* Its first address serves for all the sinks that had it. */
static srload_error *describe_other_cluster(const srload_sink *sink, const srl_survey *survey)
{
    const char *directory = survey->other_cluster_directory.text;
    srl_buf description = {0};
    srl_spool_read_cluster(srl_path_of(sink->spool.table_path, directory, "").text, &description,
                           &(bool){0}, NULL);
    srl_span rest = srl_buf_span(&description);
    srl_span name = srl_span_of(directory);
    srl_identity_next(&rest, SRL_IDENTITY_ADDRESS, &name);
    srload_error *warning = srl_error_new(
        "spool_other_cluster",
        "%s has %zu files of rows that may be meant for another cluster, and are left alone. To "
        "load those of %s here, open a sink with spool_take_over=%.*s",
        sink->spool.table_path, survey->other_cluster_count, directory, (int)name.size, name.data);
    srl_buf_free(&description);
    return warning;
}

/* What a survey has come to, on its way from the disk to the sink. */
typedef struct findings {
    srl_survey survey;
    srload_error *warnings;
    srload_error *doubts;
} findings;

/* Without the lock. Only the worker that is surveying changes the last survey. */
static srload_status look(srload_sink *sink, bool is_first, findings *found, srload_error **err)
{
    srl_siblings *self = &sink->siblings;
    const srl_survey *survey = &found->survey;
    srl_survey_request request = {match, &self->cluster, is_first};
    SRL_TRY(srl_spool_survey(&sink->spool, &request, &found->survey, &self->arrivals, err));
    if (survey->other_cluster_count > self->last.other_cluster_count) {
        srl_warn(&found->warnings, describe_other_cluster(sink, survey));
    }
    return SRLOAD_OK;
}

/* With the lock. After a failed look it adopts nothing, since older files may have been missed. */
static srload_status take_findings(srload_sink *sink, srload_status status, findings *found,
                                   srload_error **err)
{
    srl_siblings *self = &sink->siblings;
    const srl_survey *survey = &found->survey;
    if (survey->has_newer_sink) {
        self->shown_number = sink->spool.last_number;
        if (sink->keeps_order) {
            srl_sink_seal(sink);
        }
    }
    if (status != SRLOAD_OK) {
        srload_error_free(survey->refusal);
        return status;
    }
    if (survey->mismatch_count > self->last.mismatch_count) {
        srl_warn(&found->warnings, describe_mismatch(sink, survey->mismatch_count));
    }
    if (survey->refusal != NULL && self->last.refusal == NULL) {
        srl_warn(&found->warnings, srl_error_copy(survey->refusal));
    }
    srload_error_free(self->last.refusal);
    self->last = *survey;
    status = srl_adopt_files(sink, &self->arrivals, &found->warnings, &found->doubts, err);
    self->unqueued_count = status == SRLOAD_OK ? 0 : self->arrivals.count;
    return status;
}

static void report_doubts(srload_sink *sink, srload_error *doubts)
{
    while (doubts != NULL) {
        srload_error *doubt = doubts;
        doubts = doubt->next;
        doubt->next = NULL;
        srl_report(sink, SRLOAD_EVENT_IN_DOUBT, NULL, doubt);
    }
}

static void identify(srload_sink *sink, srl_link *link)
{
    srl_siblings *self = &sink->siblings;
    srload_error *problem = NULL;
    pthread_mutex_unlock(&sink->lock);
    srload_status status = srl_cluster_identify(&self->cluster, sink->driver, link, &problem);
    status = status == SRLOAD_OK ? store_cluster(sink, &problem) : status;
    pthread_mutex_lock(&sink->lock);
    note_identify_try(sink, status == SRLOAD_OK);
    if (strcmp(srload_error_cause(problem), "interrupted") != 0) {
        srl_error_replace(&self->identify_problem, problem);
    } else {
        srload_error_free(problem);
    }
}

void srl_siblings_survey(srload_sink *sink, srl_link *link)
{
    srl_siblings *self = &sink->siblings;
    self->is_surveying = true;
    if (!is_link_taken(sink) && identify_due_ms(sink) <= srl_now_ms()) {
        identify(sink, link);
    }
    uint64_t sequence = last_sealed_sequence(sink);
    findings found = {0};
    srload_error *problem = NULL;
    pthread_mutex_unlock(&sink->lock);
    srload_status status = look(sink, false, &found, &problem);
    pthread_mutex_lock(&sink->lock);
    status = take_findings(sink, status, &found, &problem);
    self->surveyed_ms = srl_now_ms();
    self->surveyed_sequence = status == SRLOAD_OK ? sequence : self->surveyed_sequence;
    self->pause_ms = status == SRLOAD_OK            ? 0
                     : status == SRLOAD_ERR_TIMEOUT ? LOCKED_PAUSE_MS
                                                    : FAILED_PAUSE_MS;
    srl_error_replace(&self->problem, problem);
    if (found.warnings != NULL || found.doubts != NULL) {
        pthread_mutex_unlock(&sink->lock);
        srl_report_warnings(sink, found.warnings);
        report_doubts(sink, found.doubts);
        pthread_mutex_lock(&sink->lock);
    }
    self->is_surveying = false;
    pthread_cond_broadcast(&sink->has_progress);
}

/* A cluster that cannot say now is asked again by the sender. */
static srload_status identify_at_open(srload_sink *sink, srload_error **err)
{
    srl_siblings *self = &sink->siblings;
    srl_link *link;
    SRL_TRY(sink->driver->link(&link, err));
    sink->driver->bind(link, sink->destination, SRL_NEVER);
    srload_status status = srl_cluster_identify(&self->cluster, sink->driver, link, NULL);
    sink->driver->unlink(link);
    note_identify_try(sink, status == SRLOAD_OK);
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
}

static srload_status recall_cluster(srload_sink *sink, srload_error **err)
{
    srl_buf description = {0};
    srl_spool_read_last_cluster(&sink->spool, &description);
    srload_status status =
        description.size > 0
            ? srl_spool_write_cluster(&sink->spool, srl_buf_span(&description), err)
            : SRLOAD_OK;
    srl_buf_free(&description);
    return status;
}

static srload_status open_spool(srload_sink *sink, srload_error **err)
{
    srl_cluster *cluster = &sink->siblings.cluster;
    SRL_TRY(
        srl_cluster_init(cluster, sink->driver, &sink->facts, sink->options.spool_take_over, err));
    srl_spool *spool = &sink->spool;
    spool->addresses = srl_crc32c(0, srl_buf_span(&cluster->description));
    spool->max_bytes = (uint64_t)sink->options.spool_max_bytes;
    spool->window_max_bytes = SRL_MIN(
        sink->options.pool != NULL ? POOLED_WINDOW_BYTES : WINDOW_BYTES, spool->max_bytes / 32);

    /* With the option schema, open makes no request. */
    if (!cluster->is_identified && sink->first_shape->layout.options.schema == NULL) {
        SRL_TRY(identify_at_open(sink, err));
    }
    srl_span description = srl_buf_span(&cluster->description);
    srl_span id;
    bool has_id = srl_identity_next(&(srl_span){description.data, description.size},
                                    SRL_IDENTITY_CLUSTER, &id);
    spool->label_owner = has_id ? srl_crc32c(0, id) : spool->addresses;
    SRL_TRY(srl_spool_open(spool, sink->options.spool_dir, sink->facts.identity, description, err));
    srl_spool_read_last_label(spool, sink->last_finished_label.text, sizeof(srl_label));
    if (!cluster->is_identified) {
        return recall_cluster(sink, err);
    }
    if (sink->driver->identify != NULL) {
        srl_spool_write_last_cluster(spool, description);
    }
    return SRLOAD_OK;
}

static srload_status survey_at_open(srload_sink *sink, srload_error **warnings, srload_error **err)
{
    srl_siblings *self = &sink->siblings;
    findings found = {0};
    srload_status status = look(sink, true, &found, err);
    pthread_mutex_lock(&sink->lock);
    status = take_findings(sink, status, &found, err);
    pthread_mutex_unlock(&sink->lock);
    srl_warn(warnings, found.warnings);
    report_doubts(sink, found.doubts);
    SRL_TRY(status);
    if (self->last.refusal != NULL) {
        status = srl_error_is_nomem(self->last.refusal) ? SRLOAD_ERR_NOMEM : SRLOAD_ERR_IO;
        srl_error_give(err, self->last.refusal);
        self->last.refusal = NULL;
        return status;
    }

    /* The sink that found them may have died, or failed to open, before its host was told. */
    if (self->last.damaged_count > 0) {
        srl_warn(warnings, srl_error_new("spool_damaged", "damaged files are kept in %s: %zu",
                                         sink->spool.table_path, self->last.damaged_count));
    }
    self->found_number = self->last.last_number;
    sink->spool.last_number = SRL_MAX(sink->spool.last_number, self->found_number);
    self->surveyed_ms = srl_now_ms();
    self->surveyed_sequence = sink->last_sequence;
    srl_pool_wake(&sink->member, srl_siblings_due_ms(sink));
    return SRLOAD_OK;
}

srload_status srl_siblings_open(srload_sink *sink, srload_error **warnings, srload_error **err)
{
    /* Better to find out now than after a crash that the files could not be read back. */
    srl_shape *copy;
    srload_status status = srl_shape_from_description(sink->first_shape->description, &copy, err);
    srl_shape_release(copy);
    SRL_TRY(status);

    status = open_spool(sink, err);
    status = status == SRLOAD_OK ? survey_at_open(sink, warnings, err) : status;
    return status == SRLOAD_ERR_FULL || status == SRLOAD_ERR_TIMEOUT ? SRLOAD_ERR_IO : status;
}

void srl_siblings_free(srl_siblings *siblings)
{
    srl_cluster_free(&siblings->cluster);
    srl_free(siblings->arrivals.items);
    srload_error_free(siblings->last.refusal);
    srload_error_free(siblings->problem);
    srload_error_free(siblings->identify_problem);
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
           srl_wait_until(&sink->has_progress, &sink->lock, deadline_ms)) {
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

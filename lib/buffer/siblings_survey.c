/* A sink's look at its siblings, at open and later, and the question to its cluster before it. */
#include "api/sink.h"
#include "base/alloc.h"
#include "drivers/common/identity.h"

enum {
    WINDOW_BYTES = 1 << 20,
    POOLED_WINDOW_BYTES = 64 << 10,

    LOCKED_PAUSE_MS = 5,
    FAILED_PAUSE_MS = 200,

    /* Nodes and partitions come and go, so a sink that is loading describes its cluster anew. */
    IDENTITY_FRESH_MS = 300000,
};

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
    self->identified_at_load = sink->reporter.counters.loads;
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
        srl_report(&sink->reporter, SRLOAD_EVENT_IN_DOUBT, doubt);
    }
}

static void identify(srload_sink *sink, srl_connection *connection)
{
    srl_siblings *self = &sink->siblings;
    srload_error *problem = NULL;
    srl_monitor_unlock(&sink->monitor);
    srload_status status = srl_cluster_identify(&self->cluster, &sink->store, connection, &problem);
    status = status == SRLOAD_OK ? store_cluster(sink, &problem) : status;
    srl_monitor_lock(&sink->monitor);
    note_identify_try(sink, status == SRLOAD_OK);
    if (strcmp(srload_error_cause(problem), "interrupted") != 0) {
        srl_error_replace(&self->identify_problem, problem);
    } else {
        srload_error_free(problem);
    }
}

void srl_siblings_survey(srload_sink *sink, srl_connection *connection)
{
    srl_siblings *self = &sink->siblings;
    self->is_surveying = true;
    if (srl_siblings_should_identify(sink)) {
        identify(sink, connection);
    }
    uint64_t sequence = srl_siblings_sealed_sequence(sink);
    findings found = {0};
    srload_error *problem = NULL;
    srl_monitor_unlock(&sink->monitor);
    srload_status status = look(sink, false, &found, &problem);
    srl_monitor_lock(&sink->monitor);
    status = take_findings(sink, status, &found, &problem);
    self->surveyed_ms = srl_now_ms();
    self->surveyed_sequence = status == SRLOAD_OK ? sequence : self->surveyed_sequence;
    self->pause_ms = status == SRLOAD_OK            ? 0
                     : status == SRLOAD_ERR_TIMEOUT ? LOCKED_PAUSE_MS
                                                    : FAILED_PAUSE_MS;
    srl_error_replace(&self->problem, problem);
    if (found.warnings != NULL || found.doubts != NULL) {
        srl_monitor_unlock(&sink->monitor);
        srl_report_warnings(&sink->reporter, found.warnings);
        report_doubts(sink, found.doubts);
        srl_monitor_lock(&sink->monitor);
    }
    self->is_surveying = false;
    srl_monitor_notify(&sink->monitor);
}

/* A cluster that cannot say now is asked again by the sender. */
static srload_status identify_at_open(srload_sink *sink, srload_error **err)
{
    srl_siblings *self = &sink->siblings;
    srl_connection *connection;
    SRL_TRY(srl_store_connect(&sink->store, SRL_NEVER, &connection, err));
    srload_status status = srl_cluster_identify(&self->cluster, &sink->store, connection, NULL);
    srl_store_disconnect(&sink->store, connection);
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
    SRL_TRY(srl_cluster_init(cluster, &sink->store, sink->options.spool_take_over, err));
    srl_spool *spool = &sink->spool;
    spool->addresses = srl_crc32c(0, srl_buf_span(&cluster->description));
    spool->max_bytes = (uint64_t)sink->options.spool_max_bytes;
    spool->window_max_bytes = SRL_MIN(
        sink->options.pool != NULL ? POOLED_WINDOW_BYTES : WINDOW_BYTES, spool->max_bytes / 32);

    /* With the option schema, open makes no request. */
    if (!cluster->is_identified && sink->shapes.first->layout.options.schema == NULL) {
        SRL_TRY(identify_at_open(sink, err));
    }
    srl_span description = srl_buf_span(&cluster->description);
    srl_span id;
    bool has_id = srl_identity_next(&(srl_span){description.data, description.size},
                                    SRL_IDENTITY_CLUSTER, &id);
    spool->label_owner = has_id ? srl_crc32c(0, id) : spool->addresses;
    SRL_TRY(srl_spool_open(spool, sink->options.spool_dir, sink->store.identity, description, err));
    srl_spool_read_last_label(spool, sink->last_finished_label.text, sizeof(srl_label));
    if (!cluster->is_identified) {
        return recall_cluster(sink, err);
    }
    if (sink->store.table.identify != NULL) {
        srl_spool_write_last_cluster(spool, description);
    }
    return SRLOAD_OK;
}

static srload_status survey_at_open(srload_sink *sink, srload_error **warnings, srload_error **err)
{
    srl_siblings *self = &sink->siblings;
    findings found = {0};
    srload_status status = look(sink, true, &found, err);
    srl_monitor_lock(&sink->monitor);
    status = take_findings(sink, status, &found, err);
    srl_monitor_unlock(&sink->monitor);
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
    srload_status status = srl_shape_from_description(sink->shapes.first->description, &copy, err);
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

#include "buffer/spool/survey.h"

#include "base/alloc.h"
#include "buffer/spool/adopt.h"
#include "buffer/spool/cluster_files.h"
#include "buffer/spool/identity.h"
#include "buffer/spool/siblings.h"
#include "buffer/spool/spooling.h"

enum {
    LOCKED_PAUSE_MS = 5, /* The wait where another sink has locked the table's directory. */
    FAILED_PAUSE_MS = 200,

    /* Nodes and partitions come and go, so a sink that is loading describes its cluster anew. */
    IDENTITY_FRESH_MS = 300000,
};

void srl_survey_schedule_identify(srl_buffer *buffer, const srl_cluster_probe *probe,
                                  bool has_succeeded)
{
    srl_siblings *self = &srl_spooling_of(buffer)->siblings;
    int64_t pause_ms = has_succeeded ? IDENTITY_FRESH_MS
                                     : probe->backoff_ms(probe->context, self->identify_failures);
    self->identify_failures = has_succeeded ? 0 : self->identify_failures + 1;
    self->identify_after_ms = srl_deadline_after(pause_ms);
    self->load_count_at_identify = buffer->load_count;
}

static srload_status identify_and_record(srl_spooling *spooling, const srl_cluster_probe *probe,
                                         srload_error **err)
{
    srl_cluster *cluster = &spooling->siblings.cluster;
    SRL_TRY(srl_cluster_identify(cluster, probe, err));
    SRL_TRY(srl_spool_write_cluster(&spooling->spool, srl_buf_span(&cluster->description), err));
    srl_spool_write_last_cluster(&spooling->spool, srl_buf_span(&cluster->description));
    return SRLOAD_OK;
}

static void identify(srl_buffer *buffer, const srl_cluster_probe *probe)
{
    srl_spooling *spooling = srl_spooling_of(buffer);
    srload_error *problem = NULL;
    srl_monitor_unlock(buffer->monitor);
    bool has_succeeded = identify_and_record(spooling, probe, &problem) == SRLOAD_OK;
    srl_monitor_lock(buffer->monitor);
    srl_survey_schedule_identify(buffer, probe, has_succeeded);

    /* A request that close has interrupted has no error, and must not hide the real one. */
    if (has_succeeded || problem != NULL) {
        srl_error_replace(&spooling->siblings.identify_problem, problem);
    }
}

static srload_error *describe_other_options(const srl_buffer *buffer, size_t count)
{
    const char *names = buffer->settings.spool.option_names;
    return srl_error_new(
        "spool_mismatch",
        "%s has %zu files of rows that wait for a sink with other values of these options%s%s%s",
        srl_spooling_of(buffer)->spool.table_path, count, names[0] != '\0' ? ": " : "", names,
        buffer->keeps_order ? ". Newer rows wait until such a sink has loaded them" : "");
}

/* The warning offers the other cluster's first address, which covers all sinks that had it. */
static srload_error *describe_other_cluster(const srl_spool *spool, const srl_spool_scan *scan)
{
    const char *directory = scan->other_cluster_directory.text;
    srl_buf description = {0};
    srl_spool_read_cluster(srl_path_of(spool->table_path, directory, "").text, &description,
                           &(bool){0}, NULL);
    srl_span rest = srl_buf_span(&description);
    srl_span name = srl_span_of(directory);
    srl_identity_next(&rest, SRL_IDENTITY_ADDRESS, &name);
    srload_error *warning = srl_error_new(
        "spool_other_cluster",
        "%s has %zu files of rows that may be meant for another cluster, and are left alone. To "
        "load those of %s here, open a sink with spool_take_over=%.*s",
        spool->table_path, scan->other_cluster_count, directory, (int)name.size, name.data);
    srl_buf_free(&description);
    return warning;
}

/* This runs without the lock. Only the worker that is surveying changes the last scan. */
static srload_status scan_siblings(srl_spooling *spooling, bool is_first, srl_spool_scan *scan,
                                   srl_buffer_findings *findings, srload_error **err)
{
    srl_siblings *self = &spooling->siblings;
    SRL_TRY(srl_spool_scan_siblings(&spooling->spool, &self->cluster, is_first, scan, &self->moved,
                                    err));
    if (scan->other_cluster_count > self->last.other_cluster_count) {
        srl_warn(&findings->warnings, describe_other_cluster(&spooling->spool, scan));
    }
    return SRLOAD_OK;
}

/*
 * Releases the lock while it scans. A failed scan adopts nothing: it may have missed older files.
 */
static srload_status scan_and_adopt(srl_buffer *buffer, bool is_first,
                                    srl_buffer_findings *findings, srload_error **err)
{
    srl_spooling *spooling = srl_spooling_of(buffer);
    srl_siblings *self = &spooling->siblings;
    srl_spool_scan scan;
    srl_monitor_unlock(buffer->monitor);
    srload_status status = scan_siblings(spooling, is_first, &scan, findings, err);
    srl_monitor_lock(buffer->monitor);
    if (scan.has_newer_sink) {
        self->number_seen = spooling->spool.last_number;
        if (buffer->keeps_order) {
            srl_buffer_seal(buffer);
        }
    }
    if (status != SRLOAD_OK) {
        srload_error_free(scan.move_error);
        return status;
    }
    if (scan.other_options_count > self->last.other_options_count) {
        srl_warn(&findings->warnings, describe_other_options(buffer, scan.other_options_count));
    }
    if (scan.move_error != NULL && self->last.move_error == NULL) {
        srl_warn(&findings->warnings, srl_error_copy(scan.move_error));
    }
    srload_error_free(self->last.move_error);
    self->last = scan;
    status = srl_adopt_files(buffer, &self->moved, findings, err);
    self->unqueued_count = status == SRLOAD_OK ? 0 : self->moved.count;
    buffer->undecided_file_count = scan.undecided_count + self->unqueued_count;
    return status;
}

void srl_buffer_survey(srl_buffer *buffer, const srl_cluster_probe *probe,
                       srl_buffer_findings *findings)
{
    srl_siblings *self = &srl_spooling_of(buffer)->siblings;
    buffer->is_surveying = true;
    if (srl_siblings_should_identify(buffer)) {
        identify(buffer, probe);
    }
    uint64_t sequence = srl_buffer_sealed_sequence(buffer);
    srload_error *problem = NULL;
    srload_status status = scan_and_adopt(buffer, false, findings, &problem);
    self->surveyed_ms = srl_now_ms();
    self->surveyed_sequence = status == SRLOAD_OK ? sequence : self->surveyed_sequence;
    self->retry_pause_ms = status == SRLOAD_OK            ? 0
                           : status == SRLOAD_ERR_TIMEOUT ? LOCKED_PAUSE_MS
                                                          : FAILED_PAUSE_MS;
    srl_error_replace(&self->problem, problem);
}

void srl_buffer_end_survey(srl_buffer *buffer)
{
    buffer->is_surveying = false;
    srl_monitor_notify(buffer->monitor);
}

static srload_status survey_first(srl_buffer *buffer, srl_buffer_findings *findings,
                                  srload_error **err)
{
    srl_spool *spool = &srl_spooling_of(buffer)->spool;
    srl_siblings *self = &srl_spooling_of(buffer)->siblings;
    SRL_TRY(scan_and_adopt(buffer, true, findings, err));
    srload_error *move_error = self->last.move_error;
    if (move_error != NULL) {
        srload_status status = srl_error_is_nomem(move_error) ? SRLOAD_ERR_NOMEM : SRLOAD_ERR_IO;
        self->last.move_error = NULL;
        srl_error_give(err, move_error);
        return status;
    }

    /* The sink that found these may have died, or failed to open, before its host was told. */
    if (self->last.damaged_count > 0) {
        srl_warn(&findings->warnings,
                 srl_error_new("spool_damaged", "damaged files are kept in %s: %zu",
                               spool->table_path, self->last.damaged_count));
    }
    self->number_at_open = self->last.last_number;
    spool->last_number = SRL_MAX(spool->last_number, self->number_at_open);
    self->surveyed_ms = srl_now_ms();
    self->surveyed_sequence = buffer->last_sequence;
    return SRLOAD_OK;
}

srload_status srl_survey_at_open(srl_buffer *buffer, srl_buffer_findings *findings,
                                 srload_error **err)
{
    srl_monitor_lock(buffer->monitor);
    srload_status status = survey_first(buffer, findings, err);
    if (status == SRLOAD_OK) {
        srl_monitor_wake_sender(buffer->monitor, srl_siblings_survey_due_ms(buffer));
    }
    srl_monitor_unlock(buffer->monitor);
    return status;
}

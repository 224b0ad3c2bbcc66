#include "buffer/spool/open.h"

#include "base/alloc.h"
#include "buffer/spool/cluster_files.h"
#include "buffer/spool/identity.h"
#include "buffer/spool/spooling.h"
#include "buffer/spool/survey.h"

enum {
    WINDOW_BYTES = 2 << 20,
    POOLED_WINDOW_BYTES = 64 << 10, /* A pool may have a thousand sinks. */
    WINDOWS_PER_SPOOL = 32,         /* At least so many fit, so that unused room costs little. */
};

/* It is better to find out now than after a crash that the files could not be read back. */
static srload_status check_shape_reads_back(const srl_shape *shape, srload_error **err)
{
    srl_shape *copy;
    srload_status status =
        srl_shape_from_description(shape->row_format, shape->description, &copy, err);
    srl_shape_release(copy);
    return status;
}

/* A cluster that cannot answer now is asked again by a later survey. */
static srload_status describe_cluster(srl_buffer *buffer, const srl_cluster_probe *probe,
                                      srload_error **err)
{
    srl_spool *spool = &srl_spooling_of(buffer)->spool;
    srl_cluster *cluster = &srl_spooling_of(buffer)->siblings.cluster;
    SRL_TRY(srl_cluster_init(cluster, &buffer->settings.spool, err));
    spool->addresses_checksum = srl_crc32c(0, srl_buf_span(&cluster->description));
    if (!cluster->is_identified && probe != NULL) {
        srload_status status = srl_cluster_identify(cluster, probe, NULL);
        if (status == SRLOAD_ERR_NOMEM) {
            return srl_fail_nomem(err);
        }
        srl_survey_schedule_identify(buffer, probe, status == SRLOAD_OK);
    }
    srl_span description = srl_buf_span(&cluster->description);
    srl_span id;
    spool->cluster_checksum = srl_identity_next(&description, SRL_IDENTITY_CLUSTER, &id)
                                  ? srl_crc32c(0, id)
                                  : spool->addresses_checksum;
    return SRLOAD_OK;
}

/* No scan can see the new directory before it says which cluster its rows are meant for. */
static srload_status make_directory(srl_spooling *self, const srl_spool_settings *settings,
                                    srload_error **err)
{
    srl_own_directory lock = {0};
    srload_status status = srl_spool_make_directories(
        &self->spool, settings->directory, settings->table, settings->options_checksum, &lock, err);
    if (status == SRLOAD_OK) {
        status = srl_spool_write_cluster(&self->spool,
                                         srl_buf_span(&self->siblings.cluster.description), err);
    }
    srl_own_directory_close(&lock);
    return status;
}

/* Until the cluster answers, the rows count as meant for the one last seen at its addresses. */
static srload_status assume_last_cluster(const srl_spool *spool, srload_error **err)
{
    srl_buf description = {0};
    srl_spool_read_last_cluster(spool, &description);
    srload_status status = description.size > 0
                               ? srl_spool_write_cluster(spool, srl_buf_span(&description), err)
                               : SRLOAD_OK;
    srl_buf_free(&description);
    return status;
}

static srload_status open_and_survey(srl_buffer *buffer, const srl_cluster_probe *probe,
                                     srl_buffer_findings *findings, srload_error **err)
{
    srl_spooling *self = srl_spooling_of(buffer);
    const srl_cluster *cluster = &self->siblings.cluster;
    SRL_TRY(describe_cluster(buffer, probe, err));
    SRL_TRY(make_directory(self, &buffer->settings.spool, err));
    srl_spool_read_last_label(&self->spool, buffer->last_label.text, sizeof buffer->last_label);
    if (!cluster->is_identified) {
        SRL_TRY(assume_last_cluster(&self->spool, err));
    } else if (buffer->settings.spool.can_identify_cluster) {
        srl_spool_write_last_cluster(&self->spool, srl_buf_span(&cluster->description));
    }
    return srl_survey_at_open(buffer, findings, err);
}

srload_status srl_spooling_open(srl_buffer *buffer, srl_shape *shape,
                                const srl_cluster_probe *probe, srl_buffer_findings *findings,
                                srload_error **err)
{
    SRL_TRY(check_shape_reads_back(shape, err));
    srl_spooling *self = buffer->storage_state = srl_alloc(1, sizeof *self);
    if (self == NULL) {
        return srl_fail_nomem(err);
    }
    self->first_shape = srl_shape_hold(shape);
    self->spool.max_bytes = buffer->settings.spool.max_bytes;
    self->spool.window_max_bytes =
        SRL_MIN(buffer->memory.budget->is_shared ? POOLED_WINDOW_BYTES : WINDOW_BYTES,
                self->spool.max_bytes / WINDOWS_PER_SPOOL);
    srload_status status = open_and_survey(buffer, probe, findings, err);
    return status == SRLOAD_ERR_FULL || status == SRLOAD_ERR_TIMEOUT ? SRLOAD_ERR_IO : status;
}

void srl_spooling_free(srl_buffer *buffer)
{
    srl_spooling *self = srl_spooling_of(buffer);
    if (self == NULL) {
        return;
    }
    srl_spool_free(&self->spool);
    srl_cluster_free(&self->siblings.cluster);
    srl_free(self->siblings.moved.items);
    srload_error_free(self->siblings.last.move_error);
    srload_error_free(self->siblings.problem);
    srload_error_free(self->siblings.identify_problem);
    srl_shape_release(self->first_shape);
    srl_free(self);
}

/*
 * A buffer's creation and end, the choice of its storage, and the calls that go straight to that.
 */
#include <inttypes.h>

#include "base/alloc.h"
#include "buffer/spool/siblings.h"
#include "buffer/storage.h"

enum {
    COPY_SHARE = 3 /* Compressed bodies have one part in so many of the memory limit. */
};

/* A batch takes at most half of the memory for rows, so that one can fill while another is sent. */
static void choose_storage_and_sizes(srl_buffer *buffer)
{
    const srl_buffer_settings *settings = &buffer->settings;
    srl_memory *memory = &buffer->memory;
    size_t limit = memory->budget->limit;
    memory->copy_room_bytes = settings->compresses ? limit / COPY_SHARE : 0;
    size_t body_max_bytes =
        SRL_MIN(settings->body_max_bytes, (limit - memory->copy_room_bytes) / 2);
    buffer->row_max_bytes = srl_largest_row(memory);
    buffer->storage = &srl_memory_storage;
    if (settings->spool.directory != NULL) {
        buffer->storage = &srl_spool_storage;
        memory->reads_batches_whole = true;
        body_max_bytes = SRL_MIN(body_max_bytes, settings->spool.max_bytes / 4);
        buffer->row_max_bytes = SRL_MIN(buffer->row_max_bytes, settings->spool.max_bytes / 2);
    }
    buffer->batch_max_bytes = body_max_bytes;
}

static void fit_batches_to_format(srl_buffer *buffer, const srl_format *format)
{
    size_t body_max_bytes = format->body_max_bytes != 0
                                ? SRL_MIN(buffer->batch_max_bytes, format->body_max_bytes)
                                : buffer->batch_max_bytes;
    buffer->batch_max_bytes = body_max_bytes - format->opening.size;
    buffer->memory.spare_max_bytes = 2 * body_max_bytes;
}

srload_status srl_buffer_new(const srl_buffer_settings *settings, srl_monitor *monitor,
                             srl_budget *budget, srl_buffer **out, srload_error **err)
{
    srl_buffer *buffer = *out = srl_alloc(1, sizeof *buffer);
    if (buffer == NULL) {
        return srl_fail_nomem(err);
    }
    buffer->settings = *settings;
    buffer->monitor = monitor;
    buffer->memory.budget = budget;
    buffer->queue_end = &buffer->queue;
    choose_storage_and_sizes(buffer);
    srl_buffer_update_wants_key(buffer);
    return SRLOAD_OK;
}

srload_status srl_buffer_open(srl_buffer *buffer, srl_shape *shape, srl_attach_job *attach,
                              void *context, const srl_cluster_probe *probe,
                              srl_buffer_findings *findings, srload_error **err)
{
    buffer->attach = attach;
    buffer->attach_context = context;
    fit_batches_to_format(buffer, &shape->format);
    return buffer->storage->open(buffer, shape, probe, findings, err);
}

void srl_buffer_begin_close(srl_buffer *buffer)
{
    buffer->is_closing = true;
}

void srl_buffer_stop(srl_buffer *buffer)
{
    buffer->is_closing = buffer->is_stopped = true;
}

void srl_buffer_hand_over(srl_buffer *buffer)
{
    buffer->storage->hand_over(buffer);
}

void srl_buffer_abandon(srl_buffer *buffer)
{
    buffer->storage->abandon(buffer);
}

void srl_buffer_free(srl_buffer *buffer)
{
    if (buffer != NULL) {
        buffer->storage->free(buffer);
        srl_free(buffer);
    }
}

size_t srl_buffer_row_max_bytes(const srl_buffer *buffer)
{
    return buffer->row_max_bytes;
}

srl_memory *srl_buffer_memory(srl_buffer *buffer)
{
    return &buffer->memory;
}

void srl_buffer_set_order(srl_buffer *buffer, bool keeps_order, int64_t in_flight_max)
{
    buffer->keeps_order = keeps_order;
    buffer->in_flight_max = in_flight_max;
}

void srl_buffer_count_load(srl_buffer *buffer)
{
    buffer->load_count++;
}

srl_buffer_stats srl_buffer_read_stats(const srl_buffer *buffer)
{
    uint64_t rows_filling = buffer->filling != NULL ? buffer->filling->row_count : 0;
    return (srl_buffer_stats){.rows_accepted = buffer->rows_queued + rows_filling,
                              .rows_parked = buffer->rows_parked,
                              .bytes_in_memory = buffer->memory.used,
                              .bytes_on_disk = buffer->storage->bytes_on_disk(buffer)};
}

srload_error *srl_buffer_describe_full(const srl_buffer *buffer, size_t held_bytes)
{
    uint64_t held = held_bytes;
    srload_error *error = buffer->storage->describe_full(buffer, &held);
    if (held > 0) {
        srl_error_suffix(&error,
                         ", %" PRIu64 " by undelivered rows. To get that room back, collect them "
                         "with poll, or give them up with flush and acknowledge; the options "
                         "dead_letter_path and discard_undelivered make that needless",
                         held);
    }
    return error;
}

srload_status srl_buffer_save(srl_buffer *buffer, srl_batch *batch, const srl_saved_load *load,
                              srload_error **err)
{
    return buffer->storage->save(batch, load, err);
}

void srl_buffer_save_doubt_ended(srl_buffer *buffer, srl_batch *fence)
{
    buffer->storage->save_doubt_ended(fence);
}

bool srl_buffer_outlives_sink(const srl_buffer *buffer, const srl_batch *batch, srload_error **loss)
{
    return buffer->storage->outlives_sink(batch, loss);
}

void srl_buffer_erase(srl_buffer *buffer, srl_batch *batch)
{
    buffer->storage->erase(batch);
}

const char *srl_buffer_last_label(const srl_buffer *buffer)
{
    return buffer->last_label.text;
}

void srl_buffer_save_last_label(srl_buffer *buffer, const char *label)
{
    buffer->storage->save_last_label(buffer, label);
}

srload_status srl_buffer_sync(srl_buffer *buffer, srload_error **err)
{
    return buffer->storage->sync(buffer, err);
}

int64_t srl_buffer_survey_due_ms(const srl_buffer *buffer)
{
    return buffer->storage->survey_due_ms(buffer);
}

bool srl_buffer_is_surveying(const srl_buffer *buffer)
{
    return buffer->is_surveying;
}

bool srl_buffer_holds_back(const srl_buffer *buffer, const srl_batch *batch)
{
    return buffer->storage->holds_back(buffer, batch);
}

bool srl_buffer_explain_wait(const srl_buffer *buffer, srload_error **err)
{
    return buffer->storage->explain_wait(buffer, err);
}

bool srl_buffer_has_undecided_files(const srl_buffer *buffer)
{
    return buffer->undecided_file_count > 0;
}

srload_status srl_buffer_check_leftovers(const srl_buffer *buffer, srload_error **err)
{
    if (buffer->rows_parked > 0) {
        return srl_fail(err, SRLOAD_ERR_TIMEOUT, "spooled",
                        "%" PRIu64 " rows stay in the spool, for the next sink on this table",
                        buffer->rows_parked);
    }
    if (buffer->undecided_file_count > 0) {
        srl_error_give(err, srl_siblings_describe_undecided(buffer));
        return SRLOAD_ERR_TIMEOUT;
    }
    return SRLOAD_OK;
}

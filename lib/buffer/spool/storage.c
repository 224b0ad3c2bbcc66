/* The storage that keeps each batch in a file, from which a later sink can adopt it. */
#include <inttypes.h>

#include "base/alloc.h"
#include "buffer/spool/cluster_files.h"
#include "buffer/spool/open.h"
#include "buffer/spool/saved_load.h"
#include "buffer/spool/siblings.h"
#include "buffer/spool/spooling.h"
#include "buffer/spool/sync.h"
#include "buffer/spool/writer.h"

_Static_assert(sizeof(srl_record_head) + sizeof(srl_slot) <= SRL_ROW_OVERHEAD_MAX_BYTES,
               "put() must count no more for a row than the buffer allows for");

static void hand_over(srl_buffer *buffer)
{
    srl_spool_unlock(&srl_spooling_of(buffer)->spool);
}

static void abandon(srl_buffer *buffer)
{
    srl_spooling *self = srl_spooling_of(buffer);
    if (self != NULL) { /* The sink's open may have failed before the buffer's. */
        self->spool.keeps_files = true;
    }
}

static srload_status reserve(srl_buffer *buffer, srl_batch *batch, size_t row_size,
                             srload_error **err)
{
    srl_spooling *self = srl_spooling_of(buffer);
    if (batch->row_count > 0) {
        SRL_TRY(srl_spool_writer_extend(batch->file, row_size, err));
    } else {
        SRL_TRY(srl_spool_writer_create(&self->spool, batch->shape, row_size, &batch->file, err));
        self->newest_file = batch->file->name;
    }
    buffer->room_bytes = srl_spool_writer_room(&self->spool);
    return SRLOAD_OK;
}

static void measure_filling(srl_buffer *buffer)
{
    const srl_spool_file *file = buffer->filling->file;
    buffer->room_bytes = srl_spool_writer_room(file->spool);

    /* A batch is read back whole, so the heads of its records count against its size too. */
    buffer->filled_bytes = file->record_bytes + file->row_count * sizeof(srl_slot);
}

SRL_FLAT static void put(srl_buffer *buffer, const srl_row *row, uint32_t supersedes)
{
    srl_spool_writer_add(buffer->filling->file, row->bytes, row->shape->format.row_end, row->traits,
                         supersedes);
    measure_filling(buffer);
}

SRL_FLAT static void put_run(srl_buffer *buffer, const srl_run *run)
{
    const char *bytes = run->bytes;
    for (size_t i = 0; i < run->count; i++) {
        srl_span row = {bytes, srl_run_entry_size(run->entries[i])};
        srl_spool_writer_add(buffer->filling->file, row, srl_span_of(""),
                             srl_run_entry_traits(run->entries[i]), 0);
        bytes += row.size;
    }
    measure_filling(buffer);
}

static void seal(srl_batch *batch)
{
    srl_spool_writer_finish(batch->file);
}

static void release(srl_batch *batch)
{
    srl_spool_file *file = batch->file;
    if (file != NULL) { /* Making it may have failed. */
        srl_free(file->saved_outcomes);
        file->saved_outcomes = NULL;
        srl_spool_file_release(file);
    }
}

static bool keep(srl_batch *batch)
{
    batch->file->is_kept = true;
    return true;
}

static srl_spool_file *pin(const srl_batch *batch)
{
    return batch->file->is_removed ? NULL : srl_spool_file_pin(batch->file);
}

static void save_last_label(srl_buffer *buffer, const char *label)
{
    srl_spool_write_last_label(&srl_spooling_of(buffer)->spool, label);
}

/* A fence has no rows to lose. */
static bool outlives_sink(const srl_batch *batch, srload_error **loss)
{
    if (batch->is_fence || srl_spool_file_is_findable(batch->file)) {
        return true;
    }
    srl_error_give(loss, srl_error_new("io", "their file was removed from the spool"));
    return false;
}

static void erase(srl_batch *batch)
{
    srl_spool_file_remove(batch->file);
}

static srload_error *describe_full(const srl_buffer *buffer, uint64_t *held_bytes)
{
    const srl_spool *spool = &srl_spooling_of(buffer)->spool;
    *held_bytes = spool->pinned_bytes;
    return srl_error_new("spool_full",
                         "%" PRIu64 " of %" PRIu64 " bytes (spool_max_bytes) are in use",
                         spool->used_bytes, spool->max_bytes);
}

static uint64_t bytes_on_disk(const srl_buffer *buffer)
{
    return srl_spooling_of(buffer)->spool.used_bytes;
}

const srl_storage srl_spool_storage = {
    .open = srl_spooling_open,
    .hand_over = hand_over,
    .abandon = abandon,
    .free = srl_spooling_free,
    .reserve = reserve,
    .put = put,
    .put_run = put_run,
    .seal = seal,
    .release = release,
    .keep = keep,
    .pin = pin,
    .save = srl_spool_save,
    .save_doubt_ended = srl_spool_save_doubt_ended,
    .save_last_label = save_last_label,
    .outlives_sink = outlives_sink,
    .erase = erase,
    .sync = srl_spool_sync,
    .describe_full = describe_full,
    .bytes_on_disk = bytes_on_disk,
    .survey_due_ms = srl_siblings_survey_due_ms,
    .holds_back = srl_siblings_holds_back,
    .explain_wait = srl_siblings_explain_wait,
};

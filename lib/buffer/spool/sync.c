#include "buffer/spool/sync.h"

#include <unistd.h>

#include "base/alloc.h"
#include "buffer/spool/spooling.h"

/* The list only saves a system call for each file, since batches have come and gone meanwhile. */
static srload_status check_file_exists(const srl_batch *batch, const srl_spool_names *listed,
                                       srload_error **err)
{
    if (batch == NULL || batch->is_fence || srl_spool_names_have(listed, &batch->file->name) ||
        access(srl_spool_file_path(batch->file).text, F_OK) == 0 || batch->file->is_removed) {
        return SRLOAD_OK;
    }
    return srl_fail(err, SRLOAD_ERR_IO, "io",
                    "spool_dir: %s has been removed, and its rows are still pending",
                    srl_spool_file_path(batch->file).text);
}

static srload_status check_files_exist(const srl_buffer *buffer, const srl_spool_names *listed,
                                       srload_error **err)
{
    for (const srl_batch *batch = buffer->queue; batch != NULL; batch = batch->next) {
        SRL_TRY(check_file_exists(batch, listed, err));
    }
    return check_file_exists(buffer->filling, listed, err);
}

srload_status srl_spool_sync(srl_buffer *buffer, srload_error **err)
{
    srl_spooling *self = srl_spooling_of(buffer);
    if (buffer->is_stopped) {
        return srl_fail(err, SRLOAD_ERR_CLOSED, "closed", "the sink is closed");
    }
    /* The kernel reports a lost write only once, so a second sync would wrongly succeed. */
    const srl_batch *oldest = srl_buffer_oldest(buffer);
    if (oldest != NULL && oldest->sequence <= self->failed_sync_sequence) {
        return srl_fail(err, SRLOAD_ERR_IO, "io",
                        "spool_dir: an earlier sync failed, and its rows are still pending");
    }
    srl_spool_name from = self->first_unsynced_file;
    srl_spool_name newest = self->newest_file;
    uint64_t sequence = buffer->last_sequence;
    uint64_t adopted_count = self->siblings.adopted_count;
    srl_monitor_unlock(buffer->monitor);
    srl_spool_names listed;
    srload_status status = srl_spool_sync_files(&self->spool, &from, &listed, err);
    srl_monitor_lock(buffer->monitor);
    if (status == SRLOAD_OK) {
        /* A file that was adopted meanwhile has an older name, and may have been missed. */
        self->first_unsynced_file =
            self->siblings.adopted_count == adopted_count ? newest : (srl_spool_name){0};
        status = check_files_exist(buffer, &listed, err);
    } else if (status != SRLOAD_ERR_NOMEM) {
        self->failed_sync_sequence = sequence;
    }
    srl_free(listed.items);
    return status;
}

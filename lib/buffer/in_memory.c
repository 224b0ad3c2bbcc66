/* The storage that keeps a batch in its blocks of memory. Nothing in it outlasts the sink. */
#include "buffer/storage.h"

#define UNUSED __attribute__((unused))

static srload_status reserve(srl_buffer *buffer, srl_batch *batch, size_t row_size,
                             srload_error **err)
{
    srload_status status =
        srl_rows_extend(&batch->rows, &buffer->memory, row_size + sizeof(srl_slot), SRL_FOR_ROWS);
    buffer->room_bytes = srl_rows_room(&batch->rows);
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : status;
}

static inline void put_row(srl_buffer *buffer, const srl_row *row)
{
    srl_rows *rows = &buffer->filling->rows;
    srl_span row_end = row->shape->format.row_end;
    size_t size = row->bytes.size + row_end.size;
    size_t taken = size + sizeof(srl_slot);
    buffer->room_bytes = buffer->room_bytes > taken ? buffer->room_bytes - taken : 0;
    buffer->filled_bytes = rows->sent_bytes + size;
    srl_rows_add(rows, row->bytes, row_end, (row->traits & SRL_ROW_IS_RAW) != 0 ? SRL_SLOT_RAW : 0);
}

SRL_OUT_OF_LINE static void put_superseding_row(srl_buffer *buffer, const srl_row *row,
                                                uint32_t supersedes)
{
    srl_rows_supersede(&buffer->filling->rows, supersedes - 1);
    put_row(buffer, row);
}

static void put(srl_buffer *buffer, const srl_row *row, uint32_t supersedes)
{
    if (supersedes != 0) {
        put_superseding_row(buffer, row, supersedes);
    } else {
        put_row(buffer, row);
    }
}

static void put_run(srl_buffer *buffer, const srl_run *run)
{
    srl_rows *rows = &buffer->filling->rows;
    srl_rows_add_run(rows, run);
    buffer->room_bytes = srl_rows_room(rows);
    buffer->filled_bytes = rows->sent_bytes;
}

static srload_error *describe_full(const srl_buffer *buffer, uint64_t *held_bytes)
{
    const srl_budget *budget = buffer->memory.budget;
    return srl_error_new("buffer_full", "%zu of %zu bytes (buffer_max_bytes) are in use%s%s",
                         (size_t)buffer->memory.used, budget->limit,
                         budget->is_shared ? " by this sink of the pool" : "",
                         budget->is_shared && *held_bytes == 0
                             ? ". If other sinks of the pool hold undelivered rows, poll them"
                             : "");
}

static srload_status refuse_sync(UNUSED srl_buffer *buffer, srload_error **err)
{
    return srl_bad_argument(err, "sync needs the option spool_dir");
}

/* The rest have nothing to do, since there is no file and no other sink to consider. */

static srload_status open_nothing(UNUSED srl_buffer *buffer, UNUSED srl_shape *shape,
                                  UNUSED const srl_cluster_probe *probe,
                                  UNUSED srl_buffer_findings *findings, UNUSED srload_error **err)
{
    return SRLOAD_OK;
}

static void ignore_buffer(UNUSED srl_buffer *buffer)
{
}

static void ignore_batch(UNUSED srl_batch *batch)
{
}

static bool cannot_keep(UNUSED srl_batch *batch)
{
    return false;
}

static struct srl_spool_file *pin_nothing(UNUSED const srl_batch *batch)
{
    return NULL;
}

static srload_status save_nothing(UNUSED srl_batch *batch, UNUSED const srl_saved_load *load,
                                  UNUSED srload_error **err)
{
    return SRLOAD_OK;
}

static void ignore_label(UNUSED srl_buffer *buffer, UNUSED const char *label)
{
}

static bool ends_with_sink(UNUSED const srl_batch *batch, UNUSED srload_error **loss)
{
    return false;
}

static uint64_t no_bytes(UNUSED const srl_buffer *buffer)
{
    return 0;
}

static int64_t never_due(UNUSED const srl_buffer *buffer)
{
    return SRL_NEVER;
}

static bool holds_nothing_back(UNUSED const srl_buffer *buffer, UNUSED const srl_batch *batch)
{
    return false;
}

static bool explain_nothing(UNUSED const srl_buffer *buffer, UNUSED srload_error **err)
{
    return false;
}

const srl_storage srl_memory_storage = {
    .open = open_nothing,
    .hand_over = ignore_buffer,
    .abandon = ignore_buffer,
    .free = ignore_buffer,
    .reserve = reserve,
    .put = put,
    .put_run = put_run,
    .seal = ignore_batch,
    .release = ignore_batch,
    .keep = cannot_keep,
    .pin = pin_nothing,
    .save = save_nothing,
    .save_doubt_ended = ignore_batch,
    .save_last_label = ignore_label,
    .outlives_sink = ends_with_sink,
    .erase = ignore_batch,
    .sync = refuse_sync,
    .describe_full = describe_full,
    .bytes_on_disk = no_bytes,
    .survey_due_ms = never_due,
    .holds_back = holds_nothing_back,
    .explain_wait = explain_nothing,
};

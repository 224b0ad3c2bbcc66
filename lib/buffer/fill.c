/* Adds rows to the filling batch, and decides where one batch ends and the next begins. */
#include "base/alloc.h"
#include "buffer/queue.h"

enum {
    KEYS_SHARE = 4, /* A batch ends once its keys take one part in so many of the memory limit. */

    /* A batch that ends early has this size, and is this young, and adds this share to the rest. */
    EARLY_MIN_BYTES = 4 << 20,
    EARLY_MAX_MS = 250,
    EARLY_SHARE = 4,
};

bool srl_buffer_wants_key(const srl_buffer *buffer, bool is_delete)
{
    return atomic_load_explicit(&buffer->wants_key[is_delete], memory_order_relaxed);
}

static void forget_keys(srl_buffer *buffer)
{
    srl_keymap_free(&buffer->replaceable);
    srl_memory_reserve(&buffer->memory, 0);
    buffer->replaceable_count = 0;
    buffer->has_keyless_replaceable = false;
    srl_buffer_update_wants_key(buffer);
}

/* The entry of the replaceable row that has this row's key, or NULL. */
static srl_keymap_value *find_replaceable(const srl_buffer *buffer, const srl_row *row)
{
    srl_keymap_value *found =
        row->key.data != NULL ? srl_keymap_find(&buffer->replaceable, row->key) : NULL;
    return found != NULL && found->index != 0 ? found : NULL;
}

/* Returns 1 + the index of the row that this one supersedes, or 0. */
static uint32_t track_key(srl_buffer *buffer, const srl_row *row)
{
    srl_keymap_value *earlier = find_replaceable(buffer, row);
    uint32_t superseded = earlier != NULL ? (uint32_t)earlier->index : 0;
    if (earlier != NULL) {
        earlier->index = 0;
        buffer->replaceable_count--;
    }
    if (row->is_delete || buffer->settings.needs_one_row_per_key) {
        srl_keymap_value *entry =
            row->key.data != NULL ? srl_keymap_add(&buffer->replaceable, row->key) : NULL;
        if (entry != NULL) {
            entry->index = buffer->filling->row_count + 1;
        }
        buffer->has_keyless_replaceable |= entry == NULL;
        buffer->replaceable_count++;
        srl_memory_reserve(&buffer->memory, 2 * srl_keymap_bytes(&buffer->replaceable));
    }
    srl_buffer_update_wants_key(buffer);
    return superseded;
}

/*
 * Some stores lose an upsert that follows a delete of its key in one load, and others keep no order
 * within a load at all. Usually the earlier row can simply be skipped, because the upsert replaces
 * the whole row. A partial update does not, and nor does an upsert that the store may filter out.
 * Such an upsert must go in a later batch, and so must any upsert if either key is unknown.
 */
static bool needs_later_batch(const srl_buffer *buffer, const srl_row *row)
{
    if (row->is_delete || buffer->replaceable_count == 0) {
        return false;
    }
    bool replaces_whole_row =
        !row->shape->layout.options.partial_update && !buffer->settings.filters_rows;
    return row->key.data == NULL || buffer->has_keyless_replaceable ||
           (!replaces_whole_row && find_replaceable(buffer, row) != NULL);
}

static bool can_join(const srl_buffer *buffer, const srl_row *row, size_t size)
{
    const srl_batch *batch = buffer->filling;
    return buffer->filled_bytes + size <= buffer->batch_max_bytes && batch->shape == row->shape &&
           srl_format_allows_traits(&row->shape->format, batch->traits | row->traits) &&
           !needs_later_batch(buffer, row);
}

void srl_buffer_seal(srl_buffer *buffer)
{
    srl_batch *batch = buffer->filling;
    if (batch == NULL) {
        return;
    }
    batch->first_row_number = buffer->rows_sealed + 1;
    buffer->rows_sealed += batch->row_count;
    buffer->storage->seal(batch);
    srl_buffer_enqueue(buffer, buffer->queue_end, batch);
    buffer->filling = NULL;
    buffer->bytes_sealed += buffer->filled_bytes;
    buffer->filled_bytes = buffer->room_bytes = 0;
    forget_keys(buffer);
    srl_monitor_wake_sender(buffer->monitor, srl_now_ms());
}

/*
 * A bulk load would otherwise send nothing until a whole batch was encoded, all of it into fresh
 * memory. So its first batches are smaller, for as long as the server keeps up with them. They grow
 * with what has gone before, so this costs a sink about ten more loads in its life.
 */
static bool should_end_early(const srl_buffer *buffer)
{
    return buffer->settings.ends_first_batches_early && buffer->queue == NULL &&
           buffer->filled_bytes >= SRL_MAX(EARLY_MIN_BYTES, buffer->bytes_sealed / EARLY_SHARE) &&
           srl_now_ms() - buffer->filling->created_ms <= EARLY_MAX_MS;
}

/* After an error a new batch may still work, for example where a file has met RLIMIT_FSIZE. */
static srload_status grow_or_seal(srl_buffer *buffer, size_t row_size)
{
    if (should_end_early(buffer)) {
        srl_buffer_seal(buffer);
        return SRLOAD_OK;
    }
    srload_error *problem = NULL;
    srload_status status = buffer->storage->reserve(buffer, buffer->filling, row_size, &problem);
    if (problem == NULL) {
        return status;
    }
    srload_error_free(problem);
    srl_buffer_seal(buffer);
    return SRLOAD_OK;
}

static srload_status start_batch(srl_buffer *buffer, srl_shape *shape, size_t row_size,
                                 srload_error **err)
{
    srl_batch *batch = srl_batch_new(buffer, shape);
    if (batch == NULL) {
        return srl_fail_nomem(err);
    }
    srload_status status = buffer->storage->reserve(buffer, batch, row_size, err);
    if (status == SRLOAD_OK && !buffer->attach(buffer->attach_context, batch, NULL)) {
        buffer->storage->seal(batch);
        status = srl_fail_nomem(err);
    }
    if (status != SRLOAD_OK) {
        buffer->room_bytes = 0;
        srl_batch_free(buffer, batch);
        return status;
    }
    batch->sequence = ++buffer->last_sequence;
    buffer->filling = batch;
    int64_t survey_ms = buffer->storage->survey_due_ms(buffer);
    srl_monitor_wake_sender(
        buffer->monitor,
        SRL_MIN(survey_ms, batch->created_ms + buffer->settings.batch_interval_ms));
    return SRLOAD_OK;
}

static bool is_complete(const srl_buffer *buffer)
{
    return buffer->filling->row_count >= buffer->settings.batch_max_rows ||
           buffer->filled_bytes >= buffer->batch_max_bytes ||
           buffer->memory.reserved > buffer->memory.budget->limit / KEYS_SHARE;
}

SRL_OUT_OF_LINE static srload_status add_any_row(srl_buffer *buffer, const srl_row *row,
                                                 srload_error **err)
{
    size_t size = row->bytes.size + row->shape->format.row_end.size;
    if (buffer->filling != NULL && !can_join(buffer, row, size)) {
        srl_buffer_seal(buffer);
    }
    if (buffer->filling != NULL && size > buffer->room_bytes) {
        SRL_TRY(grow_or_seal(buffer, size));
    }
    if (buffer->filling == NULL) {
        SRL_TRY(start_batch(buffer, row->shape, size, err));
    }
    uint32_t supersedes = srl_buffer_wants_key(buffer, row->is_delete) ? track_key(buffer, row) : 0;
    buffer->filling->traits |= row->traits;
    buffer->filling->row_count++;
    buffer->storage->put(buffer, row, supersedes);
    if (is_complete(buffer)) {
        srl_buffer_seal(buffer);
    }
    return SRLOAD_OK;
}

/* Most rows are like those before them, fit in the room, and do not complete their batch. */
bool srl_buffer_add_plain(srl_buffer *buffer, const srl_row *row)
{
    srl_batch *batch = buffer->filling;
    size_t size = row->bytes.size + row->shape->format.row_end.size;
    if (size >= buffer->room_bytes || batch->shape != row->shape ||
        (row->traits & ~batch->traits) != 0 || srl_buffer_wants_key(buffer, row->is_delete) ||
        buffer->filled_bytes + size + SRL_ROW_OVERHEAD_MAX_BYTES >= buffer->batch_max_bytes ||
        batch->row_count + 1 >= buffer->settings.batch_max_rows) {
        return false;
    }
    batch->row_count++;
    buffer->storage->put(buffer, row, 0);
    return true;
}

srload_status srl_buffer_add(srl_buffer *buffer, const srl_row *row, srload_error **err)
{
    return srl_buffer_add_plain(buffer, row) ? SRLOAD_OK : add_any_row(buffer, row, err);
}

/* Returns the first rows of a run that srl_buffer_add_plain() would take. */
static srl_run plain_start_of(const srl_buffer *buffer, const srl_run *run)
{
    const srl_batch *batch = buffer->filling;
    srl_run start = {.shape = run->shape, .bytes = run->bytes, .entries = run->entries};
    if (batch == NULL || batch->shape != run->shape || srl_buffer_wants_key(buffer, false)) {
        return start;
    }
    size_t room = SRL_MIN(buffer->room_bytes, buffer->batch_max_bytes - buffer->filled_bytes);
    size_t count_max = SRL_MIN(run->count, buffer->settings.batch_max_rows - batch->row_count - 1);
    srl_run_entry new_traits = srl_run_entry_of(0, ~(unsigned)batch->traits);
    for (; start.count < count_max; start.count++) {
        srl_run_entry entry = run->entries[start.count];
        size_t size = start.size + srl_run_entry_size(entry);
        if ((entry & new_traits) != 0 ||
            size + (start.count + 1) * SRL_ROW_OVERHEAD_MAX_BYTES >= room) {
            break;
        }
        start.size = size;
    }
    return start;
}

srload_status srl_buffer_add_run(srl_buffer *buffer, srl_run *run, srload_error **err)
{
    while (run->count > 0) {
        srl_run start = plain_start_of(buffer, run);
        if (start.count > 0) {
            buffer->filling->row_count += start.count;
            buffer->storage->put_run(buffer, &start);
            srl_run_skip(run, start.count, start.size);
            continue;
        }
        size_t size = srl_run_entry_size(run->entries[0]);
        srl_row row = {.shape = run->shape,
                       .bytes = {run->bytes, size - run->shape->format.row_end.size},
                       .traits = srl_run_entry_traits(run->entries[0])};
        SRL_TRY(add_any_row(buffer, &row, err));
        srl_run_skip(run, 1, size);
    }
    return SRLOAD_OK;
}

const srl_batch *srl_buffer_filling(const srl_buffer *buffer)
{
    return buffer->filling;
}

bool srl_buffer_is_half_filled(const srl_buffer *buffer)
{
    return buffer->filling != NULL && buffer->filled_bytes >= buffer->batch_max_bytes / 2;
}

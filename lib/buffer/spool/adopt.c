#include "buffer/spool/adopt.h"

#include "base/alloc.h"
#include "buffer/queue.h"
#include "buffer/spool/saved_load.h"
#include "buffer/spool/spooling.h"

typedef struct adoption {
    srl_buffer *buffer;
    srl_spooling *spooling;
    srl_shape *shape;  /* The last file's shape, which the next file most likely shares. */
    srl_batch **place; /* The place in the queue that follows the last file's batch. */
    srl_buffer_findings *findings;
} adoption;

static srload_status find_shape(adoption *self, const char *manifest, srload_error **err)
{
    if (strcmp(self->shape->description, manifest) == 0) {
        return SRLOAD_OK;
    }
    srl_shape_release(self->shape);
    return srl_shape_from_description(self->spooling->first_shape->row_format, manifest,
                                      &self->shape, err);
}

/* Whether the batch's load is under way, or has left a trace that it must follow up first. */
static bool has_begun(const srl_buffer *buffer, const srl_batch *batch)
{
    if (batch->is_claimed || batch->is_fence) {
        return true;
    }
    /* A batch with outcomes for single rows cannot give up its memory, so few may be overtaken. */
    const srl_load_summary *load = &batch->summary;
    bool blocks_memory = load->has_row_outcomes && !(buffer->keeps_order && batch == buffer->queue);
    return batch->rows.first != NULL &&
           (load->is_past_sending || load->may_arrive_late || blocks_memory);
}

/*
 * Whether a batch in the queue stays ahead of an adopted file. Files go in the order of their
 * names. But a file of this sink's may have taken rows after the other sink's death, so it goes
 * later, unless a newer sink has seen it here and counts on its place.
 */
static bool stays_ahead(const adoption *self, const srl_batch *batch, const srl_spool_name *name)
{
    if (has_begun(self->buffer, batch)) {
        return true;
    }
    const srl_spool_file *file = batch->file;
    return srl_spool_name_precedes(&file->name, name) &&
           (file->is_adopted ||
            srl_spool_name_number(&file->name) <= self->spooling->siblings.number_seen);
}

static void insert(adoption *self, srl_batch *batch)
{
    srl_buffer *buffer = self->buffer;
    for (srl_batch *other = *self->place; other != NULL; other = other->next) {
        self->place = stays_ahead(self, other, &batch->file->name) ? &other->next : self->place;
    }
    srl_batch *next = *self->place;
    if (next == NULL) {
        /* A close that has begun waits for the sequence that it knew of, so this one shares it. */
        buffer->last_sequence += !buffer->is_closing || buffer->last_sequence == 0;
        batch->sequence = buffer->last_sequence;
    } else {
        /* A flush or a mark that waits for the next batch must wait for this one too. */
        batch->sequence = next->sequence;
        batch->mark_before = next->mark_before;
    }
    srl_buffer_enqueue(buffer, self->place, batch);
    self->place = &batch->next;

    /* Later batches that were only retrying give their memory back, or this one might never fit. */
    for (; next != NULL; next = next->next) {
        if (!next->summary.has_row_outcomes) {
            srl_rows_release(&next->rows, &buffer->memory);
        }
    }
}

static bool attach_job(const srl_buffer *buffer, srl_batch *batch, const srl_spool_contents *found)
{
    srl_saved_load saved = srl_saved_load_of(&found->state, batch->row_count);
    srload_error *damage = NULL;
    if (found->has_damaged_state) {
        damage = srl_error_new("spool_damaged",
                               "the record of their progress is damaged; the file is kept as %s",
                               srl_spool_damaged_path(batch->file->spool, &batch->file->name).text);
        saved.phase = SRL_SAVED_IN_DOUBT;
        saved.cause = damage->cause;
        saved.reason = damage->message;
    }
    bool is_attached = buffer->attach(buffer->attach_context, batch, &saved);
    srload_error_free(damage);
    return is_attached;
}

static srload_status queue_file(adoption *self, const srl_spool_contents *found, srload_error **err)
{
    srl_spool_file *file = found->file;
    srload_status status = find_shape(self, found->manifest, err);
    if (status != SRLOAD_OK) {
        srl_error_prefix(err, "spool_dir: cannot take up %s", srl_spool_file_path(file).text);
        return status == SRLOAD_ERR_NOMEM ? status : SRLOAD_ERR_IO;
    }
    srl_batch *batch = srl_batch_new(self->buffer, self->shape);
    if (batch == NULL) {
        return srl_fail_nomem(err);
    }
    batch->file = file;
    file->reference_count++;
    batch->row_count = file->row_count;
    if (!attach_job(self->buffer, batch, found)) {
        srl_batch_free(self->buffer, batch);
        return srl_fail_nomem(err);
    }
    /* The rows may all be reported with another cause, such as an earlier rejection. */
    file->is_damaged |= srl_spool_state_tells_of_damage(&found->state);
    if (file->is_damaged) {
        srl_warn(&self->findings->warnings, srl_spool_file_describe_damage(file));
    }
    insert(self, batch);
    return SRLOAD_OK;
}

/* Nobody knows the label of a damaged file, so only time can rule out a load that is under way. */
static void wait_out_unknown_load(const adoption *self, const srl_spool_contents *found)
{
    srl_siblings *siblings = &self->spooling->siblings;
    int64_t age_ms = SRL_MAX(srl_unix_ms() - found->changed_unix_ms, 0);
    int64_t until_ms = srl_now_ms() + self->buffer->settings.spool.commit_horizon_ms - age_ms;
    siblings->unknown_load_until_ms = SRL_MAX(siblings->unknown_load_until_ms, until_ms);
}

static srload_status take_contents(adoption *self, const srl_spool_contents *found,
                                   srload_error **err)
{
    srl_spool_file *file = found->file;
    if (found->is_torn && !file->is_damaged) {
        srl_warn(&self->findings->warnings,
                 srl_error_new("spool_torn", "the end of %s was not written whole, and is dropped",
                               srl_spool_file_path(file).text));
    }
    if (file->row_count > 0) {
        SRL_TRY(queue_file(self, found, err));
    } else if (file->is_damaged) {
        /* Nobody can count its rows, but a flush must not say that all is well. */
        srl_warn(&self->findings->doubts,
                 srl_error_new("spool_damaged", "a spool file cannot be read, and is kept as %s",
                               srl_spool_damaged_path(file->spool, &file->name).text));
    }
    if (found->has_damaged_state || found->is_unreadable) {
        wait_out_unknown_load(self, found);
    }
    file->is_kept = false;
    return SRLOAD_OK;
}

static srload_status adopt_file(adoption *self, const srl_spool_name *name, srload_error **err)
{
    srl_spool_contents found;
    srload_status status = srl_spool_file_inspect(&self->spooling->spool, name, &found, err);
    if (status == SRLOAD_OK) {
        status = take_contents(self, &found, err);
    }
    srl_spool_file_release(found.file);
    srl_free(found.manifest);
    return status;
}

srload_status srl_adopt_files(srl_buffer *buffer, srl_spool_names *names,
                              srl_buffer_findings *findings, srload_error **err)
{
    /* Once the sink has stopped sending, the files are as well left for the next one. */
    if (names->count == 0 || buffer->is_stopped) {
        return SRLOAD_OK;
    }
    srl_buffer_seal(buffer);
    srl_spool_names_sort(names);
    srl_spooling *spooling = srl_spooling_of(buffer);
    adoption self = {buffer, spooling, srl_shape_hold(spooling->first_shape), &buffer->queue,
                     findings};
    srload_status status = SRLOAD_OK;
    size_t count = 0;
    while (count < names->count &&
           (status = adopt_file(&self, &names->items[count], err)) == SRLOAD_OK) {
        count++;
    }
    srl_shape_release(self.shape);
    names->count -= count;
    memmove(names->items, names->items + count, names->count * sizeof *names->items);
    spooling->siblings.adopted_count += count;
    spooling->first_unsynced_file = (srl_spool_name){0};
    return status;
}

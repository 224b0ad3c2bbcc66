/* What dead sinks left in the spool becomes batches of this sink, in their place in its queue. */
#include "api/sink.h"
#include "base/alloc.h"

typedef struct adoption {
    srload_sink *sink;
    srl_shape *shape;  /* Of the last file, which the next most likely shares. */
    srl_batch **place; /* In the queue, after the last file's batch. */
    srload_error **warnings;
    srload_error **doubts;
} adoption;

static srload_status find_shape(adoption *self, const char *manifest, srload_error **err)
{
    if (strcmp(self->shape->description, manifest) == 0) {
        return SRLOAD_OK;
    }
    srl_shape_release(self->shape);
    return srl_shape_from_description(manifest, &self->shape, err);
}

static srl_delivery resume_sent(const srl_batch *batch, const srl_spool_state *state)
{
    int64_t now_unix_ms = srl_unix_ms();
    int64_t now_ms = srl_now_ms();

    /* Where the clock has been set back, the attempt may be of any age. */
    int64_t age_ms =
        now_unix_ms >= state->sent_unix_ms ? now_unix_ms - state->sent_unix_ms : INT32_MAX;
    int64_t left_ms = state->undecided_until_unix_ms - SRL_MAX(now_unix_ms, state->sent_unix_ms);
    srl_delivery delivery = srl_delivery_unresolved(now_ms - age_ms, now_ms + left_ms);
    delivery.has_witness = batch->witness.text[0] != '\0';
    delivery.is_only_attempt = delivery.had_label_to_itself =
        strcmp(state->cause, SRL_SPOOL_ONLY_ATTEMPT) == 0;
    return delivery;
}

static void resume(const srload_sink *sink, srl_batch *batch, const srl_spool_find *find)
{
    const srl_spool_state *state = &find->state;
    memccpy(batch->label.text, state->label, '\0', SRL_LABEL_MAX_BYTES);
    memccpy(batch->witness.text, state->witness, '\0', SRL_LABEL_MAX_BYTES);
    batch->adopted_first = state->first;
    batch->adopted_end = state->phase == SRL_SPOOL_UNSENT ? batch->row_count : state->end;
    if (find->has_lost_state) {
        srl_delivery_end(&batch->delivery, SRL_IN_DOUBT);
        batch->last_error = srl_error_new(
            "spool_damaged", "the record of their progress is damaged; the file is kept as %s",
            srl_spool_damaged_path(batch->file->spool, &batch->file->name).text);
    } else if (state->phase == SRL_SPOOL_SENT) {
        batch->delivery = resume_sent(batch, state);
        batch->is_label_stored = batch->is_stored_as_sent = true;

        /* Loads for a table without keys go side by side, and it may have gained keys since. */
        batch->may_overtake = batch->shape->layout.schema.model == SRL_MODEL_DUPLICATE;
        batch->last_error = srl_error_new("no_reply", "its sink ended before it had an answer");
    } else if (state->phase == SRL_SPOOL_UNSENT) {
        batch->delivery.needs_new_label = true;
    } else {
        if (state->undecided_until_unix_ms > srl_unix_ms()) {
            batch->delivery = resume_sent(batch, state);

            /* The time of a doubt includes what a late request would take after it has arrived. */
            batch->delivery.astray_until_ms -= srl_commit_horizon_ms(&sink->policy);
        }
        srl_delivery_end(&batch->delivery,
                         state->phase == SRL_SPOOL_FAILED ? SRL_FAILED : SRL_IN_DOUBT);
        batch->last_error = srl_error_new(state->cause, "%s", state->reason);
        batch->file->is_damaged = strcmp(state->cause, "spool_damaged") == 0;
    }
}

/* Whether its load is under way, or has left a trace that it must follow up first. */
static bool has_begun(const srload_sink *sink, const srl_batch *batch)
{
    if (batch->is_claimed || batch == &sink->fence) {
        return true;
    }
    /* One that has set rows aside must stay in memory, where only one such leaves room. */
    bool blocks_memory = batch->sifting != NULL && !(sink->keeps_order && batch == sink->queue);
    const srl_delivery *delivery = &batch->delivery;
    return batch->rows.first != NULL &&
           (delivery->step != SRL_STEP_SEND || delivery->has_body_astray || blocks_memory);
}

/*
 * Files go in the order of their names. But a file of this sink's may have taken rows after the
 * other sink's death, so it goes later, unless a newer sink has found it here and counts on it.
 */
static bool goes_before(const srload_sink *sink, const srl_batch *batch, const srl_spool_name *name)
{
    if (has_begun(sink, batch)) {
        return true;
    }
    const srl_spool_file *file = batch->file;
    return srl_spool_name_precedes(&file->name, name) &&
           (file->is_adopted || srl_spool_name_number(&file->name) <= sink->siblings.shown_number);
}

static void insert(adoption *self, srl_batch *batch)
{
    srload_sink *sink = self->sink;
    for (srl_batch *other = *self->place; other != NULL; other = other->next) {
        self->place = goes_before(sink, other, &batch->file->name) ? &other->next : self->place;
    }
    srl_batch *next = *self->place;
    if (next == NULL) {
        /* A close that has begun waits for the batches that it knew of, and so for this one. */
        sink->last_sequence += sink->phase == SRL_OPEN || sink->last_sequence == 0;
        batch->sequence = sink->last_sequence;

        /* It goes before the batch that is filling, and must not let a mark pass that one's rows.
         */
        batch->mark_before = sink->filling != NULL ? sink->filling->mark_before : sink->last_mark;
        srl_sink_enqueue(sink, batch);
    } else {
        /* A flush or a mark that waits for the next batch must wait for this one too. */
        batch->sequence = next->sequence;
        batch->mark_before = next->mark_before;
        batch->next = next;
        *self->place = batch;
    }
    self->place = &batch->next;

    /* Those that were only retrying give their memory back, or this one might never fit. */
    for (; next != NULL; next = next->next) {
        if (next->sifting == NULL) {
            srl_rows_release(&next->rows, &sink->memory);
        }
    }
}

static srload_status queue_file(adoption *self, srl_spool_find *find, srload_error **err)
{
    srload_sink *sink = self->sink;
    srload_status status = find_shape(self, find->manifest, err);
    if (status != SRLOAD_OK) {
        srl_error_prefix(err, "spool_dir: cannot take up %s",
                         srl_path_of(sink->spool.path, find->file->name.text, "").text);
        return status == SRLOAD_ERR_NOMEM ? status : SRLOAD_ERR_IO;
    }
    srl_batch *batch = srl_batch_new(sink, self->shape);
    if (batch == NULL) {
        return srl_fail_nomem(err);
    }
    batch->file = find->file;
    batch->file->holders++;
    batch->row_count = batch->file->row_count;
    resume(sink, batch, find);
    if (sink->policy.has_no_labels && batch->delivery.step == SRL_STEP_ASK) {
        batch->delivery.step = SRL_STEP_SEND;
        if (srl_order_outwaits_late_requests(sink)) {
            batch->delivery.due_ms = batch->delivery.astray_until_ms;
        }
    }
    /* Its rows may all have another cause, such as an earlier rejection. */
    if (batch->file->is_damaged) {
        srl_warn(self->warnings, srl_spooled_damage(batch->file));
    }
    sink->reporter.counters.rows_appended += batch->row_count;
    insert(self, batch);
    return SRLOAD_OK;
}

/* Nobody can count its rows, but a flush must not say that all is well. */
static void report_unreadable(const adoption *self, const srl_spool_name *name)
{
    srl_warn(self->doubts,
             srl_error_new("spool_damaged", "a spool file cannot be read, and is kept as %s",
                           srl_spool_damaged_path(&self->sink->spool, name).text));
}

/* Nobody knows the label of such a file, so only time can rule out a load that is under way. */
static void wait_out_unknown_load(srload_sink *sink, const srl_spool_find *find)
{
    int64_t age_ms = SRL_MAX(srl_unix_ms() - find->changed_unix_ms, 0);
    int64_t until_ms = srl_now_ms() + srl_commit_horizon_ms(&sink->policy) - age_ms;
    sink->siblings.unknown_load_until_ms = SRL_MAX(sink->siblings.unknown_load_until_ms, until_ms);
}

static srload_status adopt_file(adoption *self, const srl_spool_name *name, srload_error **err)
{
    srload_sink *sink = self->sink;
    srl_spool_find find;
    srload_status status = srl_spool_inspect(&sink->spool, name, &find, err);
    if (status == SRLOAD_OK && find.is_torn && !find.file->is_damaged) {
        srl_warn(self->warnings,
                 srl_error_new("spool_torn", "the end of %s was not written whole, and is dropped",
                               srl_path_of(sink->spool.path, name->text, "").text));
    }
    if (status == SRLOAD_OK && find.file->row_count > 0) {
        status = queue_file(self, &find, err);
    } else if (status == SRLOAD_OK && find.file->is_damaged) {
        report_unreadable(self, name);
    }
    if (status == SRLOAD_OK && (find.has_lost_state || find.is_unreadable)) {
        wait_out_unknown_load(sink, &find);
    }
    if (status == SRLOAD_OK) {
        find.file->is_kept = false;
    }
    srl_spool_release(find.file);
    srl_free(find.manifest);
    return status;
}

srload_status srl_adopt_files(srload_sink *sink, srl_spool_names *names, srload_error **warnings,
                              srload_error **doubts, srload_error **err)
{
    /* Once the sink has stopped sending, they are as well left for the next. */
    if (names->count == 0 || sink->phase >= SRL_STOPPING) {
        return SRLOAD_OK;
    }
    srl_sink_seal(sink);
    srl_spool_names_sort(names);
    adoption self = {sink, srl_shape_hold(sink->shapes.first), &sink->queue, warnings, doubts};
    srload_status status = SRLOAD_OK;
    size_t count = 0;
    while (count < names->count &&
           (status = adopt_file(&self, &names->items[count], err)) == SRLOAD_OK) {
        count++;
    }
    srl_shape_release(self.shape);
    names->count -= count;
    memmove(names->items, names->items + count, names->count * sizeof *names->items);
    sink->siblings.adopted_count += count;
    sink->unsynced_from = (srl_spool_name){0};
    return status;
}

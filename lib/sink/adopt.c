/* What dead sinks left in the spool becomes this sink's first batches. */
#include <stdio.h>

#include "base/alloc.h"
#include "sink/sink.h"

enum {
    WINDOW_BYTES = 1 << 20,
    POOLED_WINDOW_BYTES = 64 << 10,
};

typedef struct adoption {
    srload_sink *sink;
    srl_shape *shape; /* Of the last file, which the next most likely shares. */
    srload_error **warnings;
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
    return delivery;
}

static void resume(srl_batch *batch, const srl_spool_find *find)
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
        batch->last_error = srl_error_new("no_reply", "its sink ended before it had an answer");
    } else if (state->phase == SRL_SPOOL_UNSENT) {
        batch->delivery.needs_new_label = true;
    } else {
        if (state->undecided_until_unix_ms > srl_unix_ms()) {
            batch->delivery = resume_sent(batch, state);
        }
        srl_delivery_end(&batch->delivery,
                         state->phase == SRL_SPOOL_FAILED ? SRL_FAILED : SRL_IN_DOUBT);
        batch->last_error = srl_error_new(state->cause, "%s", state->reason);
        batch->file->is_damaged = strcmp(state->cause, "spool_damaged") == 0;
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
    batch->sequence = ++sink->last_sequence;
    batch->file = find->file;
    batch->file->holders++;
    batch->row_count = batch->file->row_count;
    resume(batch, find);
    if (sink->policy.has_no_labels && batch->delivery.step == SRL_STEP_ASK) {
        batch->delivery.step = SRL_STEP_SEND;
    }
    /* Its rows may all have another cause, such as an earlier rejection. */
    if (batch->file->is_damaged) {
        srl_warn(self->warnings, srl_spooled_damage(batch->file));
    }
    sink->counters.rows_appended += batch->row_count;
    srl_sink_enqueue(sink, batch);
    return SRLOAD_OK;
}

/* Nobody can count its rows, but a flush must not say that all is well. */
static void report_unreadable(srload_sink *sink, const srl_spool_name *name)
{
    srl_report(sink, SRLOAD_EVENT_IN_DOUBT, NULL,
               srl_error_new("spool_damaged", "a spool file cannot be read, and is kept as %s",
                             srl_spool_damaged_path(&sink->spool, name).text));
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
        report_unreadable(sink, name);
    }
    if (status == SRLOAD_OK) {
        find.file->is_kept = false;
    }
    srl_spool_release(find.file);
    srl_free(find.manifest);
    return status;
}

static srload_status adopt_files(srload_sink *sink, srload_error **warnings, srload_error **err)
{
    srl_spool_name *names;
    size_t count;
    srload_status status = srl_spool_list(&sink->spool, &names, &count, err);
    adoption self = {sink, srl_shape_hold(sink->first_shape), warnings};
    for (size_t i = 0; i < count && status == SRLOAD_OK; i++) {
        status = adopt_file(&self, &names[i], err);
    }
    srl_shape_release(self.shape);
    srl_free(names);
    return status;
}

static void warn_of_foreign_files(const srload_sink *sink, srload_error **warnings)
{
    srload_error *warning = srl_error_new(
        "spool_mismatch",
        "%s has %zu files of rows that wait for a sink with other values of these options",
        sink->spool.table_path, sink->spool.foreign_count);
    const srl_spool_term *terms = sink->driver->spool_terms;
    for (size_t i = 0; terms != NULL && terms[i].key != NULL; i++) {
        srl_error_suffix(&warning, "%s %s", i == 0 ? ":" : ",", terms[i].key);
    }
    srl_warn(warnings, warning);
}

srload_status srl_adopt_spool(srload_sink *sink, srload_error **warnings, srload_error **err)
{
    /* Better to find out now than after a crash that the files could not be read back. */
    srl_shape *copy;
    srload_status status = srl_shape_from_description(sink->first_shape->description, &copy, err);
    srl_shape_release(copy);
    SRL_TRY(status);

    srl_spool *spool = &sink->spool;
    spool->max_bytes = (uint64_t)sink->options.spool_max_bytes;
    spool->window_max_bytes = SRL_MIN(
        sink->options.pool != NULL ? POOLED_WINDOW_BYTES : WINDOW_BYTES, spool->max_bytes / 32);
    status = srl_spool_open(spool, sink->options.spool_dir, sink->facts.identity, err);
    if (status == SRLOAD_OK) {
        srl_spool_read_last_label(spool, sink->last_finished_label.text, sizeof(srl_label));
        status = adopt_files(sink, warnings, err);
    }
    if (spool->foreign_count > 0) {
        warn_of_foreign_files(sink, warnings);
    }
    /* The sink that found them may have died, or failed to open, before its host was told. */
    if (spool->damaged_count > 0) {
        srl_warn(warnings, srl_error_new("spool_damaged", "damaged files are kept in %s: %zu",
                                         spool->table_path, spool->damaged_count));
    }
    return status == SRLOAD_ERR_FULL ? SRLOAD_ERR_IO : status;
}

/* A batch and its spool file: reading the rows back, and recording how far they have got. */
#include <stdio.h>
#include <unistd.h>

#include "api/sink.h"
#include "base/alloc.h"
#include "base/text/text.h"

/* What the records say besides their rows. */
typedef struct unpacked {
    srl_slot all_flags;
    uint8_t *marks; /* One for each row; NULL where none has any. */
    bool lacks_memory;
} unpacked;

static void keep_mark(unpacked *found, const srl_record *record, uint64_t row_count)
{
    if (found->marks == NULL && !found->lacks_memory) {
        found->lacks_memory = (found->marks = srl_alloc(row_count, 1)) == NULL;
    }
    if (found->marks != NULL) {
        found->marks[record->index] = record->mark;
    }
}

/* The rows move down over the heads of their records. */
static unpacked unpack(srl_batch *batch)
{
    const srl_spool_file *file = batch->file;
    srl_record_reader reader = {.rest = {batch->rows.last->bytes, file->record_bytes},
                                .salt = file->salt,
                                .count = file->row_count};
    unpacked found = {0};
    for (srl_record record; srl_record_next(&reader, &record);) {
        bool is_lost = record.is_lost || record.row.size < batch->shape->format.row_end.size;
        srl_slot flags = ((record.traits & SRL_ROW_IS_RAW) != 0 ? SRL_SLOT_RAW : 0) |
                         (is_lost ? SRL_SLOT_LOST : 0);
        srl_rows_add(&batch->rows, record.row, srl_span_of(""), flags);
        if (record.replaces != 0 && !is_lost) {
            srl_rows_leave_out(&batch->rows, record.replaces - 1);
        }
        batch->traits |= record.traits;
        found.all_flags |= flags;
        if (record.mark != 0) {
            keep_mark(&found, &record, file->row_count);
        }
    }
    return found;
}

/* Returns 0 without memory. */
static uint16_t add_unknown_reason(srl_batch *batch, bool is_doubt)
{
    uint16_t fault = srl_sifting_add_reason(
        batch,
        srl_error_new("reason_not_kept", "an earlier sink %s, and the spool does not keep why",
                      is_doubt ? "found them in doubt" : "failed them"));
    if (fault < SRL_FAULT_FIRST_REASON) {
        return 0;
    }
    batch->sifting->reasons[fault - SRL_FAULT_FIRST_REASON].is_doubt = is_doubt;
    return fault;
}

/* Gives the marked rows the outcomes that an earlier sink found. False without memory. */
static bool restore_marks(srl_batch *batch, const uint8_t *marks)
{
    srl_sifting *sifting = batch->sifting;
    uint16_t failed = add_unknown_reason(batch, false);
    uint16_t doubted = add_unknown_reason(batch, true);
    if (failed == 0 || doubted == 0) {
        return false;
    }
    for (uint64_t i = 0; i < batch->row_count; i++) {
        if (marks[i] != 0) {
            srl_sieve_set_aside(&sifting->sieve, i,
                                marks[i] == SRL_RECORD_IN_DOUBT ? doubted
                                : marks[i] == SRL_RECORD_FAILED ? failed
                                                                : SRL_FAULT_UNEXPLAINED);
        }
    }
    sifting->has_unstored_faults = false;
    return true;
}

srload_error *srl_spooled_damage(const srl_spool_file *file)
{
    if (!srl_spool_is_safe(file)) {
        return srl_spool_describe_loss(file);
    }
    return srl_error_new("spool_damaged", "a spool file is damaged, and will be kept as %s",
                         srl_spool_damaged_path(file->spool, &file->name).text);
}

static srload_status resume(srload_sink *sink, srl_batch *batch, const unpacked *found,
                            srload_error **err)
{
    bool is_whole = batch->adopted_end == 0 ||
                    (batch->adopted_first == 0 && batch->adopted_end == batch->row_count);
    bool has_lost_rows = (found->all_flags & SRL_SLOT_LOST) != 0;
    if (found->lacks_memory) {
        return srl_fail_nomem(err);
    }
    if (is_whole && !has_lost_rows && found->marks == NULL) {
        return SRLOAD_OK;
    }
    if (!srl_sifting_begin(batch, sink->options.isolate_max_loads) ||
        (found->marks != NULL && !restore_marks(batch, found->marks))) {
        srl_sifting_free(batch->sifting);
        batch->sifting = NULL;
        return srl_fail_nomem(err);
    }
    if (has_lost_rows) {
        batch->file->is_damaged = true;
        srl_report_load(&sink->reporter, SRLOAD_EVENT_WARNING, &batch->label, batch->row_count,
                        srl_spooled_damage(batch->file));
    }
    srl_sieve *sieve = &batch->sifting->sieve;
    if (batch->file->first_lost != 0) {
        sieve->first = batch->file->first_lost - 1;
        srl_sifting_set_lost_aside(batch);
    }
    sieve->first = batch->adopted_first;
    sieve->end = is_whole ? batch->row_count : batch->adopted_end;
    return SRLOAD_OK;
}

/*
 * Where the table has gained keys, later batches that were under way now wait for this one. They
 * keep their rows in memory meanwhile, so it must not wait for their room.
 */
static bool is_awaited_in_memory(const srload_sink *sink, const srl_batch *batch)
{
    if (!sink->keeps_order || sink->queue != batch) {
        return false;
    }
    const srl_batch *later = batch->next;
    while (later != NULL && (later->is_claimed || later->rows.first == NULL)) {
        later = later->next;
    }
    return later != NULL;
}

static srload_status take_room(srload_sink *sink, srl_batch *batch, srload_error **err)
{
    /* A sink with a larger buffer may have left a batch that would never fit. */
    size_t room = batch->file->record_bytes + batch->row_count * sizeof(srl_slot);
    bool is_oversized = room > (sink->member.budget->limit - sink->memory.copy_room_bytes) / 2;
    srload_status status;
    srl_monitor_lock(&sink->monitor);
    do {
        bool is_alone = sink->memory.used <= srl_budget_held_max(sink->member.budget) &&
                        srl_sink_oldest_batch(sink) == batch;
        bool must_fit =
            (is_oversized && is_alone) || batch->file->is_lost || is_awaited_in_memory(sink, batch);
        status = srl_rows_extend(&batch->rows, &sink->memory, room,
                                 must_fit ? SRL_FOR_OWED_ROWS : SRL_FOR_ROWS);
    } while (status == SRLOAD_ERR_FULL && srl_sink_free_undelivered(sink));
    srl_monitor_unlock(&sink->monitor);
    if (status == SRLOAD_ERR_FULL) {
        srl_pool_hurry(&sink->member);
    }
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : status;
}

/* It is then read as a file that was cut short, each of whose rows is reported lost. */
static void give_up_file(srl_spool_file *file)
{
    file->is_lost = true;
    file->record_bytes = 0;
}

srload_status srl_spooled_read(srload_sink *sink, srl_batch *batch, srload_error **err)
{
    if (!srl_spool_is_readable(batch->file)) {
        give_up_file(batch->file);
    }
    SRL_TRY(take_room(sink, batch, err));
    srload_status status = srl_spool_read(batch->file, batch->rows.last->bytes, err);
    if (status == SRLOAD_OK) {
        unpacked found = unpack(batch);
        status = resume(sink, batch, &found, err);
        srl_free(found.marks);
    }
    if (status != SRLOAD_OK) {
        srl_rows_release(&batch->rows, &sink->memory);
        srl_budget_announce(sink->member.budget);
    }
    return status;
}

bool srl_spooled_withdraw(srload_sink *sink, srl_batch *batch)
{
    if (batch->row_count == 0 || srl_spool_is_safe(batch->file)) {
        return false;
    }
    if (batch->rows.first == NULL && srl_spooled_read(sink, batch, NULL) != SRLOAD_OK) {
        give_up_file(batch->file);
        srl_spooled_read(sink, batch, NULL);
    }
    const srl_delivery *delivery = &batch->delivery;
    if (batch->sifting != NULL && delivery->step == SRL_STEP_SEND && !delivery->has_body_astray) {
        srl_sifting_set_lost_aside(batch);
    }
    srl_monitor_lock(&sink->monitor);
    if (delivery->step != SRL_STEP_DONE) {
        srl_error_replace(&batch->last_error,
                          srl_error_new("io", "their file was removed from the spool"));
    }
    srl_monitor_unlock(&sink->monitor);
    return true;
}

typedef struct marker {
    const srl_sifting *sifting;
    srl_row_cursor cursor;
    uint64_t index, offset;
} marker;

static uint8_t mark_of(const srl_sifting *sifting, uint16_t fault)
{
    if (fault < SRL_FAULT_FIRST_REASON) {
        return fault == SRL_FAULT_UNEXPLAINED ? SRL_RECORD_REJECTED : 0;
    }
    const srl_fault_reason *reason = &sifting->reasons[fault - SRL_FAULT_FIRST_REASON];
    return reason->is_doubt                                             ? SRL_RECORD_IN_DOUBT
           : strcmp(srload_error_cause(reason->error), "bad_rows") == 0 ? SRL_RECORD_REJECTED
                                                                        : SRL_RECORD_FAILED;
}

static uint8_t next_mark(void *context, uint64_t *offset)
{
    marker *self = context;
    srl_span row;
    srl_slot slot;
    while (srl_rows_next(&self->cursor, &row, &slot)) {
        *offset = self->offset;
        self->offset += sizeof(srl_record_head) + row.size;
        uint64_t index = self->index++;
        uint8_t mark = mark_of(self->sifting, self->sifting->sieve.faults[index]);
        uint8_t *all = self->sifting->stored_marks;
        uint8_t *stored = all != NULL ? &all[index] : &(uint8_t){0};
        if (mark != 0 && mark != *stored && (slot & SRL_SLOT_LOST) == 0) {
            *stored = mark;
            return mark;
        }
    }
    return 0;
}

/* Before the state, which would otherwise count them as loaded. */
static srload_status store_faults(const srload_sink *sink, srl_batch *batch, srload_error **err)
{
    srl_sifting *sifting = batch->sifting;
    if (sifting != NULL && sifting->has_unstored_faults) {
        if (sink->store.capabilities.may_reject_repeats) {
            srl_fates_doubt_rejections(sifting);
        }
        if (sifting->stored_marks == NULL) {
            /* Without memory for it, every mark is written again. */
            sifting->stored_marks = srl_alloc(batch->row_count, 1);
        }
        marker marks = {.sifting = sifting, .cursor = {.block = batch->rows.first}};
        srload_status status = srl_spool_mark(batch->file, next_mark, &marks, err);
        if (status != SRLOAD_OK) {
            srl_free(sifting->stored_marks); /* Any of the marks may be lost. */
            sifting->stored_marks = NULL;
            return status;
        }
        sifting->has_unstored_faults = false;
    }
    return SRLOAD_OK;
}

/* A damaged record has no place for a mark, and must not count as loaded after a crash. */
static uint64_t find_first_lost(const srl_batch *batch)
{
    for (uint64_t i = 0; batch->sifting != NULL && batch->file->is_damaged && i < batch->row_count;
         i++) {
        if (batch->sifting->sieve.faults[i] == SRL_FAULT_LOST) {
            return i + 1;
        }
    }
    return 0;
}

static void put_outcome(srl_spool_state *state, const srl_batch *batch)
{
    srload_error *detail = srl_describe_last_load(batch);
    snprintf(state->cause, sizeof state->cause, "%s", detail->cause);
    srl_printable(state->reason, sizeof state->reason, srl_span_of(detail->message));
    srload_error_free(detail);
}

srload_status srl_spooled_store(const srload_sink *sink, srl_batch *batch, srl_spool_phase phase,
                                srload_error **err)
{
    if (batch->file == NULL) {
        return SRLOAD_OK;
    }
    SRL_TRY(store_faults(sink, batch, err));

    /* The file does not say which rows of a load are written, so any must be taken for such. */
    srl_selection load = srl_batch_selection(batch);
    bool has_strays = srl_fates_narrow(batch, &load);
    phase = has_strays && phase == SRL_SPOOL_UNSENT   ? SRL_SPOOL_SENT
            : has_strays && phase == SRL_SPOOL_FAILED ? SRL_SPOOL_IN_DOUBT
                                                      : phase;
    load.end = has_strays && phase == SRL_SPOOL_IN_DOUBT ? batch->row_count : load.end;
    srl_spool_state state = {
        .phase = phase, .first = load.first, .end = load.end, .first_lost = find_first_lost(batch)};
    bool is_label_spent = has_strays && batch->delivery.needs_new_label;
    memcpy(state.label, batch->label.text, is_label_spent ? 0 : strlen(batch->label.text));
    memcpy(state.witness, batch->witness.text, strlen(batch->witness.text));
    int64_t now_unix_ms = srl_unix_ms();
    if (phase == SRL_SPOOL_SENT) {
        /* The attempt began before its body was asked for. */
        state.sent_unix_ms = now_unix_ms - (srl_now_ms() - batch->attempt_started_ms);
        state.undecided_until_unix_ms = now_unix_ms + srl_commit_horizon_ms(&sink->policy);
        if (!sink->policy.has_no_labels && !batch->delivery.has_attempted) {
            memcpy(state.cause, SRL_SPOOL_ONLY_ATTEMPT, sizeof SRL_SPOOL_ONLY_ATTEMPT);
        }
    } else if (phase != SRL_SPOOL_UNSENT) {
        put_outcome(&state, batch);
    }
    if (phase == SRL_SPOOL_IN_DOUBT && batch->delivery.is_unresolved) {
        state.undecided_until_unix_ms =
            now_unix_ms + srl_delivery_undecided_until_ms(&batch->delivery, &sink->policy) -
            srl_now_ms();
    }
    /* After a failure the disk may have either state. */
    batch->is_stored_as_sent |= phase == SRL_SPOOL_SENT;
    SRL_TRY(srl_spool_write_state(batch->file, &state, true, err));
    batch->is_stored_as_sent = phase == SRL_SPOOL_SENT;
    batch->is_label_stored = true;
    return SRLOAD_OK;
}

srload_status srload_sink_sync(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    if (!srl_sink_has_spool(sink)) {
        return srl_sink_unlock(sink, srl_bad_argument(err, "sync needs the option spool_dir"));
    }
    if (sink->phase >= SRL_STOPPING) {
        return srl_sink_unlock(sink, srl_fail_closed(err));
    }
    return srl_sink_unlock(sink, srl_spooled_sync(sink, err));
}

/* The list only spares a system call for each file: batches have come and gone since. */
static srload_status check_file(const srl_batch *batch, const srl_spool_names *listed,
                                srload_error **err)
{
    const srl_spool_file *file = batch != NULL && batch->row_count > 0 ? batch->file : NULL;
    if (file == NULL || srl_spool_names_have(listed, &file->name) ||
        access(srl_path_of(file->spool->path, file->name.text, "").text, F_OK) == 0 ||
        file->is_removed) {
        return SRLOAD_OK;
    }
    return srl_fail(err, SRLOAD_ERR_IO, "io",
                    "spool_dir: %s has been removed, and its rows are still pending",
                    srl_path_of(file->spool->path, file->name.text, "").text);
}

static srload_status check_files(const srload_sink *sink, const srl_spool_names *listed,
                                 srload_error **err)
{
    for (const srl_batch *batch = sink->queue; batch != NULL; batch = batch->next) {
        SRL_TRY(check_file(batch, listed, err));
    }
    return check_file(sink->filling, listed, err);
}

srload_status srl_spooled_sync(srload_sink *sink, srload_error **err)
{
    /* The kernel reports a lost write once, and a second sync would pass. */
    const srl_batch *oldest = srl_sink_oldest_batch(sink);
    if (oldest != NULL && oldest->sequence <= sink->unsafe_sequence) {
        return srl_fail(err, SRLOAD_ERR_IO, "io",
                        "spool_dir: an earlier sync failed, and its rows are still pending");
    }
    srl_spool_name from = sink->unsynced_from;
    srl_spool_name newest = sink->newest_file;
    uint64_t sequence = sink->last_sequence;
    uint64_t adopted_count = sink->siblings.adopted_count;
    srl_monitor_unlock(&sink->monitor);
    srl_spool_names listed;
    srload_status status = srl_spool_sync(&sink->spool, &from, &listed, err);
    srl_monitor_lock(&sink->monitor);
    if (status == SRLOAD_OK) {
        /* A file that was adopted meanwhile has an older name, and may have been missed. */
        sink->unsynced_from =
            sink->siblings.adopted_count == adopted_count ? newest : (srl_spool_name){0};
        status = check_files(sink, &listed, err);
    } else if (status != SRLOAD_ERR_NOMEM) {
        sink->unsafe_sequence = sequence;
    }
    srl_free(listed.items);
    return status;
}

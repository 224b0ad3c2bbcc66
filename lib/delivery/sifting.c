/* The sieve of one batch, with the reasons behind its faults. */
#include "base/alloc.h"
#include "delivery/job.h"

static bool find_heirs(const srl_job *job, uint32_t *heirs, srl_decoder *decoder,
                       srl_keymap *waiting, srl_buf *key)
{
    srl_row_cursor cursor = {.block = job->batch->rows.first};
    srl_span row;
    srl_slot slot;
    for (uint32_t i = 0; srl_rows_next(&cursor, &row, &slot); i++) {
        bool is_delete;
        row.size -= job->batch->shape->format.row_end.size;
        if ((slot & SRL_SLOT_LOST) != 0 || !srl_decode_key(decoder, row, &is_delete, key)) {
            if (key->failed || decoder->scratch.failed) {
                return false;
            }
            continue;
        }
        bool is_left_out = (slot & SRL_SLOT_LEFT_OUT) != 0;
        srl_keymap_value *last = is_left_out ? srl_keymap_add(waiting, srl_buf_span(key))
                                             : srl_keymap_find(waiting, srl_buf_span(key));
        if (last == NULL && is_left_out) {
            return false;
        }
        if (last != NULL && last->index != 0) {
            heirs[last->index - 1] = i;
        }
        if (last != NULL) {
            last->index = is_left_out ? i + 1 : 0;
        }
    }
    return true;
}

/* By their keys, so that the batches that never need to know pay nothing. */
static bool add_heirs(const srl_job *job, srl_sifting *sifting)
{
    if (job->batch->rows.left_out_count == 0) {
        return true;
    }
    srl_decoder decoder;
    srl_keymap waiting = {0};
    srl_buf key = {0};
    sifting->heirs = srl_alloc(job->batch->row_count, sizeof *sifting->heirs);
    bool is_whole = srl_decoder_init(&decoder, &job->batch->shape->format, NULL) == SRLOAD_OK &&
                    sifting->heirs != NULL &&
                    find_heirs(job, sifting->heirs, &decoder, &waiting, &key);
    srl_buf_free(&key);
    srl_keymap_free(&waiting);
    srl_decoder_free(&decoder);
    return is_whole;
}

static void set_flagged_aside(const srl_job *job, uint64_t first, srl_slot flag, uint16_t fault)
{
    srl_row_cursor cursor = {.block = job->batch->rows.first};
    srl_span row;
    srl_slot slot;
    for (uint64_t i = 0; srl_rows_next(&cursor, &row, &slot); i++) {
        if (i >= first && (slot & flag) != 0) {
            srl_sieve_set_aside(&job->sifting->sieve, i, fault);
        }
    }
}

bool srl_sifting_begin(srl_job *job, int64_t max_loads)
{
    if (job->sifting != NULL) {
        return true;
    }
    srl_sifting *sifting = srl_alloc(1, sizeof *sifting);
    if (sifting == NULL) {
        return false;
    }
    sifting->sieve = (srl_sieve){.count = job->batch->row_count,
                                 .faults = srl_alloc(job->batch->row_count, sizeof(uint16_t)),
                                 .end = job->batch->row_count,
                                 .loads_left = max_loads > 0 ? max_loads : INT64_MAX};
    if (sifting->sieve.faults == NULL || !add_heirs(job, sifting)) {
        srl_sifting_free(sifting);
        return false;
    }
    job->sifting = sifting;
    set_flagged_aside(job, 0, SRL_SLOT_LEFT_OUT, SRL_FAULT_LEFT_OUT);
    return true;
}

void srl_sifting_set_lost_aside(srl_job *job)
{
    if (job->batch->has_lost_rows) {
        set_flagged_aside(job, job->sifting->sieve.first, SRL_SLOT_LOST, SRL_FAULT_LOST);
    }
}

uint16_t srl_sifting_add_reason(srl_job *job, srload_error *reason)
{
    enum {
        REASONS_MAX = UINT16_MAX - SRL_FAULT_FIRST_REASON + 1
    };
    srl_sifting *sifting = job->sifting;
    sifting->has_unstored_faults = true;
    if (sifting->reason_count == REASONS_MAX) {
        srload_error_free(reason);
        return UINT16_MAX;
    }
    srl_fault_reason *added = srl_push(&sifting->reasons, &sifting->reason_count, sizeof *added);
    if (added == NULL) {
        srload_error_free(reason);
        return SRL_FAULT_UNEXPLAINED;
    }
    *added = (srl_fault_reason){.error = reason, .label = job->label};
    if (sifting->reason_count == REASONS_MAX) {
        srl_error_prefix(&added->error, "the batch has too many reasons to keep, so this one "
                                        "stands for those of its remaining rows");
    }
    return (uint16_t)(SRL_FAULT_FIRST_REASON + sifting->reason_count - 1);
}

uint64_t srl_sifting_set_rejected_aside(srl_job *job, srl_verdict *verdict)
{
    srl_sieve *sieve = &job->sifting->sieve;
    uint64_t named_count = 0;
    uint16_t fault = SRL_FAULT_UNEXPLAINED;
    for (size_t i = 0; i < verdict->rejection_count; i++) {
        srl_rejection *rejection = &verdict->rejections[i];
        if (rejection->reason != NULL) {
            fault = srl_sifting_add_reason(job, rejection->reason);
            rejection->reason = NULL;
        }
        named_count += srl_sieve_set_aside(sieve, rejection->index, fault);
    }
    return named_count;
}

void srl_sifting_reject(srl_job *job, srl_verdict *verdict)
{
    srl_sieve *sieve = &job->sifting->sieve;
    uint64_t named_count = srl_sifting_set_rejected_aside(job, verdict);
    uint16_t fault = srl_sieve_is_all_bad(sieve, verdict->rows_rejected, named_count)
                         ? srl_sifting_add_reason(job, srl_error_copy(verdict->detail))
                         : SRL_FAULT_UNEXPLAINED;
    srl_sieve_reject(sieve, verdict->rows_rejected, named_count, fault);
}

static srl_row_state fate_of(const srl_sifting *sifting, uint64_t index)
{
    return sifting->fates != NULL ? (srl_row_state)sifting->fates[index] : SRL_ROW_UNSENT;
}

/*
 * A row that is too large by itself shows that each later row of at least its size is. Without
 * this, a server that refuses every size would be asked about every row.
 */
static void set_large_rows_aside(srl_job *job, uint64_t refused_index, uint16_t fault,
                                 bool is_compressed)
{
    enum {
        /* A longer row may compress better. But no limit is so low that it would matter here. */
        TINY_ROW_BYTES = 1024
    };
    srl_row_cursor cursor = {.block = job->batch->rows.first};
    size_t refused_size = SIZE_MAX;
    srl_span row;
    srl_slot slot;
    for (uint64_t i = 0; srl_rows_next(&cursor, &row, &slot); i++) {
        if (i == refused_index && (!is_compressed || row.size <= TINY_ROW_BYTES)) {
            refused_size = row.size;
        }
        if (i == refused_index ||
            (row.size >= refused_size && fate_of(job->sifting, i) == SRL_ROW_UNSENT)) {
            srl_sieve_set_aside(&job->sifting->sieve, i, fault);
        }
    }
}

bool srl_sifting_shrink(srl_job *job, const srl_verdict *verdict, bool is_compressed)
{
    srl_sieve *sieve = &job->sifting->sieve;
    if (srl_sieve_load_size(sieve) == 1) {
        uint64_t index = sieve->first;
        while (sieve->faults[index] != 0) {
            index++;
        }
        if (fate_of(job->sifting, index) != SRL_ROW_UNSENT) {
            return false;
        }
        uint16_t fault = srl_sifting_add_reason(job, srl_error_copy(verdict->detail));
        set_large_rows_aside(job, index, fault, is_compressed);
    }
    srl_sieve_shrink(sieve);
    return true;
}

bool srl_sifting_skip(srl_job *job)
{
    srl_sifting *sifting = job->sifting;
    srl_sieve *sieve = &sifting->sieve;
    uint16_t failed = srl_sifting_add_reason(job, srl_describe_last_load(job));
    uint16_t doubted = srl_sifting_add_reason(job, srl_describe_last_load(job));
    if (failed < SRL_FAULT_FIRST_REASON || doubted < SRL_FAULT_FIRST_REASON ||
        doubted == UINT16_MAX) {
        return false;
    }
    sifting->reasons[doubted - SRL_FAULT_FIRST_REASON].is_doubt = true;
    bool is_all_in_doubt = sifting->fates == NULL && job->delivery.outcome == SRL_IN_DOUBT;
    for (uint64_t i = sieve->first; i < sieve->end; i++) {
        srl_row_state fate = is_all_in_doubt ? SRL_ROW_MAYBE_WRITTEN : fate_of(sifting, i);
        if (fate != SRL_ROW_WRITTEN) {
            srl_sieve_set_aside(sieve, i, fate == SRL_ROW_MAYBE_WRITTEN ? doubted : failed);
        }
    }
    srl_sieve_skip(sieve);
    return true;
}

void srl_sifting_end(srl_job *job)
{
    srl_sifting *sifting = job->sifting;
    srl_sieve *sieve = &sifting->sieve;
    bool is_doubt = job->delivery.outcome == SRL_IN_DOUBT;
    if (sifting->fates != NULL) {
        srl_fates_end(job);
    } else {
        srl_sieve_fail(sieve, sieve->first, is_doubt ? sieve->end : sieve->count,
                       SRL_FAULT_LAST_LOAD);
        srl_sieve_fail(sieve, sieve->first, sieve->count, SRL_FAULT_NOT_REACHED);
    }
    for (uint64_t i = sieve->count; i-- > 0;) {
        if (sieve->faults[i] == SRL_FAULT_LEFT_OUT) {
            sieve->faults[i] =
                sifting->heirs[i] > i ? sieve->faults[sifting->heirs[i]] : SRL_FAULT_UNEXPLAINED;
        }
    }
}

void srl_sifting_free(srl_sifting *sifting)
{
    if (sifting == NULL) {
        return;
    }
    for (size_t i = 0; i < sifting->reason_count; i++) {
        srload_error_free(sifting->reasons[i].error);
    }
    srl_free(sifting->reasons);
    srl_free(sifting->heirs);
    srl_free(sifting->fates);
    srl_free(sifting->sieve.faults);
    srl_free(sifting);
}

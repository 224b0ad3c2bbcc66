#include "buffer/spool/saved_load.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "buffer/spool/file.h"

/* In the phase SRL_SAVED_SENT, the state's `cause` has this text in place of a flag. */
static const char only_attempt[] = "only_attempt";

/* A walk over a batch's rows that stops at each whose outcome the file does not have yet. */
typedef struct outcome_walk {
    const srl_saved_load *load;
    uint8_t *saved; /* If it is NULL, every outcome is written again. */
    srl_row_cursor cursor;
    uint64_t index, offset;
} outcome_walk;

static uint8_t next_unsaved_outcome(void *context, uint64_t *offset)
{
    outcome_walk *self = context;
    srl_span row;
    for (srl_slot slot; srl_rows_next(&self->cursor, &row, &slot);) {
        *offset = self->offset;
        self->offset += sizeof(srl_record_head) + row.size;
        uint64_t index = self->index++;
        uint8_t outcome = (uint8_t)self->load->row_outcome(self->load->context, index);
        uint8_t *saved = self->saved != NULL ? &self->saved[index] : &(uint8_t){0};
        if (outcome != SRL_SAVED_ROW_NONE && outcome != *saved && (slot & SRL_SLOT_LOST) == 0) {
            *saved = outcome;
            return outcome;
        }
    }
    return 0;
}

static srload_status save_outcomes(srl_batch *batch, const srl_saved_load *load, srload_error **err)
{
    srl_spool_file *file = batch->file;
    if (file->saved_outcomes == NULL) {
        file->saved_outcomes = srl_alloc(batch->row_count, 1);
    }
    outcome_walk walk = {
        .load = load, .saved = file->saved_outcomes, .cursor = {.block = batch->rows.first}};
    srload_status status = srl_spool_file_write_outcomes(file, next_unsaved_outcome, &walk, err);
    if (status != SRLOAD_OK) {
        srl_free(file->saved_outcomes); /* Any of the writes may be lost. */
        file->saved_outcomes = NULL;
    }
    return status;
}

static void put_text(char *field, size_t capacity, const char *text)
{
    snprintf(field, capacity, "%s", text != NULL ? text : "");
}

static srl_spool_state state_of(const srl_saved_load *load)
{
    srl_spool_state state = {.phase = load->phase,
                             .first = load->first,
                             .end = load->end,
                             .first_lost = load->first_lost};
    put_text(state.label, sizeof state.label, load->label);
    put_text(state.previous_label, sizeof state.previous_label, load->previous_label);
    int64_t to_unix_ms = srl_unix_ms() - srl_now_ms();
    if (load->may_still_commit) {
        state.commit_until_unix_ms = load->commit_until_ms + to_unix_ms;
    }
    if (load->phase == SRL_SAVED_SENT) {
        state.sent_unix_ms = load->sent_ms + to_unix_ms;
        put_text(state.cause, sizeof state.cause, load->is_only_attempt ? only_attempt : "");
    } else if (load->phase != SRL_SAVED_UNSENT) {
        put_text(state.cause, sizeof state.cause, load->cause);
        srl_printable(state.reason, sizeof state.reason,
                      srl_span_of(load->reason != NULL ? load->reason : ""));
    }
    return state;
}

srload_status srl_spool_save(srl_batch *batch, const srl_saved_load *load, srload_error **err)
{
    /* The rows' outcomes go first, or after a crash the new state would count them as loaded. */
    if (load->row_outcome != NULL) {
        SRL_TRY(save_outcomes(batch, load, err));
    }
    srl_spool_state state = state_of(load);
    return srl_spool_file_write_state(batch->file, &state, true, err);
}

void srl_spool_save_doubt_ended(srl_batch *fence)
{
    srl_spool_state state;
    srl_spool_peek(srl_spool_file_path(fence->file).text, &state, &(bool){0}, NULL);
    if (state.phase == SRL_SAVED_IN_DOUBT) {
        state.commit_until_unix_ms = 0;
        srl_spool_file_write_state(fence->file, &state, false, NULL);
    }
}

srl_saved_load srl_saved_load_of(const srl_spool_state *state, uint64_t row_count)
{
    int64_t now_unix_ms = srl_unix_ms();
    int64_t now_ms = srl_now_ms();

    /* Where the clock has been set back, the attempt may be of any age. */
    int64_t age_ms =
        now_unix_ms >= state->sent_unix_ms ? now_unix_ms - state->sent_unix_ms : INT32_MAX;
    int64_t left_ms = state->commit_until_unix_ms - SRL_MAX(now_unix_ms, state->sent_unix_ms);
    bool is_unsent = state->phase == SRL_SAVED_UNSENT;
    return (srl_saved_load){.phase = (srl_saved_phase)state->phase,
                            .first = state->first,
                            .end = is_unsent ? row_count : state->end,
                            .first_lost = state->first_lost,
                            .label = state->label,
                            .previous_label = state->previous_label,
                            .sent_ms = now_ms - age_ms,
                            .is_only_attempt = strcmp(state->cause, only_attempt) == 0,
                            .may_still_commit =
                                state->phase == SRL_SAVED_SENT ||
                                (!is_unsent && state->commit_until_unix_ms > now_unix_ms),
                            .commit_until_ms = now_ms + left_ms,
                            .cause = state->cause,
                            .reason = state->reason};
}

bool srl_spool_state_tells_of_damage(const srl_spool_state *state)
{
    return state->phase >= SRL_SAVED_FAILED && strcmp(state->cause, "spool_damaged") == 0;
}

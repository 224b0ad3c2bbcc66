#include "buffer/spool/format.h"

#include "base/alloc.h"
#include "base/text/text.h"

enum {
    ROW_MAX_BYTES = (1 << SRL_RECORD_SIZE_BITS) - 1
};

static const char magic[8] = {'S', 'R', 'L', 'S', 'P', 'O', 'O', 'L'};

static uint32_t version_checksum(const srl_spool_header *header)
{
    return srl_crc32c(0, (srl_span){header->magic, offsetof(srl_spool_header, version_checksum)});
}

srl_spool_header srl_spool_header_for(uint32_t version, uint32_t salt, srl_span manifest)
{
    srl_spool_header header = {.version = version,
                               .salt = salt,
                               .manifest_size = (uint32_t)manifest.size,
                               .manifest_checksum = srl_crc32c(salt, manifest)};
    memcpy(header.magic, magic, sizeof magic);
    header.version_checksum = version_checksum(&header);
    return header;
}

uint32_t srl_spool_header_version(const srl_spool_header *header)
{
    bool is_valid = memcmp(header->magic, magic, sizeof magic) == 0 &&
                    header->version_checksum == version_checksum(header);
    return is_valid ? header->version : 0;
}

static uint32_t state_checksum(const srl_spool_state *state, uint32_t salt)
{
    size_t start = sizeof state->checksum;
    return srl_crc32c(salt, (srl_span){(const char *)state + start, sizeof *state - start});
}

void srl_spool_state_set_checksum(srl_spool_state *state, uint32_t salt)
{
    state->checksum = state_checksum(state, salt);
}

static bool is_word(const char *text, size_t capacity)
{
    return text[capacity - 1] == '\0' && srl_text_is_made_of(text, "_-");
}

static bool is_time(int64_t unix_ms)
{
    return unix_ms >= 0 && unix_ms < INT64_C(1) << 60;
}

bool srl_spool_state_is_valid(const srl_spool_state *state, uint32_t salt)
{
    return state->checksum == state_checksum(state, salt) && state->phase <= SRL_SAVED_IN_DOUBT &&
           state->row_count <= INT32_MAX &&
           state->row_count * SRL_SMALLEST_RECORD <= state->record_bytes &&
           state->first <= state->end && state->end <= state->row_count &&
           state->first_lost <= state->row_count && is_time(state->sent_unix_ms) &&
           is_time(state->commit_until_unix_ms) && is_word(state->label, sizeof state->label) &&
           is_word(state->previous_label, sizeof state->previous_label) &&
           is_word(state->cause, sizeof state->cause) &&
           state->reason[sizeof state->reason - 1] == '\0';
}

static bool is_known_outcome(uint8_t outcome)
{
    return outcome == 0 || outcome == SRL_SAVED_ROW_REJECTED || outcome == SRL_SAVED_ROW_FAILED ||
           outcome == SRL_SAVED_ROW_IN_DOUBT;
}

/*
 * Whether a valid record starts `gap` bytes ahead. The gap must be large enough for the rows that
 * its index says were skipped, and empty if there are none.
 */
static bool is_valid_at(const srl_record_reader *reader, size_t gap, srl_record *record)
{
    const char *at = reader->rest.data + gap;
    const srl_record_head *head = (const srl_record_head *)at;
    size_t size = head->size_and_traits & ROW_MAX_BYTES;
    uint64_t skipped = head->index - reader->index;
    if (size == 0 || size > reader->rest.size - gap - sizeof *head || head->index < reader->index ||
        head->index >= (reader->count != 0 ? reader->count : INT32_MAX) ||
        skipped * SRL_SMALLEST_RECORD > gap || (skipped == 0 && gap > 0) ||
        head->supersedes > head->index || !is_known_outcome(head->outcome) ||
        head->checksum !=
            srl_record_checksum(head, (srl_span){at + sizeof *head, size}, reader->salt)) {
        return false;
    }
    *record = (srl_record){.row = {at + sizeof *head, size},
                           .traits = head->size_and_traits >> SRL_RECORD_SIZE_BITS,
                           .index = head->index,
                           .supersedes = head->supersedes,
                           .outcome = head->outcome};
    return true;
}

static void step_past(srl_record_reader *reader, size_t size)
{
    reader->rest = (srl_span){reader->rest.data + size, reader->rest.size - size};
    reader->index++;
}

/* Gives one lost row. The lost rows share the bytes between two valid records equally. */
static void take_lost(srl_record_reader *reader, srl_record *record)
{
    size_t share = reader->lost_bytes / reader->lost_count--;
    size_t head_size = SRL_MIN(share, sizeof(srl_record_head));
    *record = (srl_record){
        .row = {reader->rest.data + head_size, SRL_MIN(share - head_size, ROW_MAX_BYTES)},
        .index = (uint32_t)reader->index,
        .is_lost = true};
    reader->lost_bytes -= share;
    step_past(reader, share);
}

/*
 * Returns true if the next record is valid. Otherwise it counts the rows and bytes that are lost.
 */
static bool find_next(srl_record_reader *reader, srl_record *record)
{
    for (size_t gap = 0; gap + SRL_SMALLEST_RECORD <= reader->rest.size; gap++) {
        if (is_valid_at(reader, gap, record)) {
            reader->lost_count = record->index - reader->index;
            reader->lost_bytes = gap;
            return gap == 0;
        }
    }
    reader->lost_count = reader->count != 0 ? reader->count - reader->index : 0;
    reader->lost_bytes = reader->rest.size;
    return false;
}

bool srl_record_next(srl_record_reader *reader, srl_record *record)
{
    if (reader->lost_count == 0 && find_next(reader, record)) {
        step_past(reader, sizeof(srl_record_head) + record->row.size);
        return true;
    }
    if (reader->lost_count == 0) {
        return false;
    }
    take_lost(reader, record);
    return true;
}

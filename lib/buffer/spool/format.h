/*
 * The bytes of a spool file, as docs/spool.md describes them: a header, the state, a manifest that
 * is the description of the rows' shape, and a record for each row. Nothing here does any I/O.
 */
#ifndef SRL_SPOOL_FORMAT_H
#define SRL_SPOOL_FORMAT_H

#include "base/crc32c.h"
#include "buffer/batch.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these structs are the files' bytes");

/*
 * Version 2 has the layout of version 1, but its rows are in a format that version 1 did not have.
 * A file gets the lower number where it can, so that an earlier release can still adopt it.
 */
#define SRL_SPOOL_NEWEST_VERSION 2

#define SRL_SPOOL_STATE_OFFSET 512 /* The state is one sector, which is written whole or not. */
#define SRL_SPOOL_MANIFEST_OFFSET 1024

typedef struct srl_spool_header {
    char magic[8];
    uint32_t version;
    uint32_t version_checksum; /* It tells a later version from a damaged one. */
    uint32_t salt;             /* It keeps another file's records from passing as this one's. */
    uint32_t manifest_size;
    uint32_t manifest_checksum;
} srl_spool_header;

srl_spool_header srl_spool_header_for(uint32_t version, uint32_t salt, srl_span manifest);

/* Returns the version, or 0 where these bytes are not a header. */
uint32_t srl_spool_header_version(const srl_spool_header *header);

/* How far a batch has got. The members mean what those of srl_saved_load do. */
typedef struct srl_spool_state {
    uint32_t checksum;
    uint32_t phase;
    uint64_t row_count; /* It is 0 while the batch is filling. */
    uint64_t record_bytes;
    uint64_t first, end;
    int64_t sent_unix_ms;
    int64_t commit_until_unix_ms;
    char label[136];
    char previous_label[136];
    char cause[32];
    char reason[144];
    uint64_t first_lost;
} srl_spool_state;

_Static_assert(sizeof(srl_spool_state) == 512, "the state is one sector");

void srl_spool_state_set_checksum(srl_spool_state *state, uint32_t salt);
bool srl_spool_state_is_valid(const srl_spool_state *state, uint32_t salt);

#define SRL_RECORD_SIZE_BITS 28

/* A record is this head, followed by the row. */
typedef struct __attribute__((packed)) srl_record_head {
    uint32_t checksum;
    uint8_t outcome; /* This srl_saved_outcome is written later, so the checksum leaves it out. */
    uint32_t size_and_traits;
    uint32_t index;
    uint32_t supersedes;
} srl_record_head;

#define SRL_SMALLEST_RECORD (sizeof(srl_record_head) + 1)

typedef struct srl_record {
    srl_span row; /* It includes the row_end. */
    unsigned traits;
    uint32_t index;
    uint32_t supersedes; /* 1 + the index of a row that need no longer be sent, or 0. */
    uint8_t outcome;
    bool is_lost; /* The bytes of `row` are whatever damage left. */
} srl_record;

/* The checksum covers the members of the head from size_and_traits on, and then the row. */
static inline uint32_t srl_record_checksum(const srl_record_head *head, srl_span row, uint32_t salt)
{
    return srl_crc32c(srl_crc32c_words(salt, head->size_and_traits, head->index, head->supersedes),
                      row);
}

/*
 * Writes a record whose row is `record->row` followed by `row_end`, and returns the place after it.
 * It leaves the outcome as it is. It reads nothing back from `out`, which would have to wait for
 * the stores.
 */
static inline char *srl_record_write(char *out, const srl_record *record, srl_span row_end,
                                     uint32_t salt)
{
    uint32_t size = (uint32_t)(record->row.size + row_end.size);
    srl_record_head head = {.size_and_traits = size | record->traits << SRL_RECORD_SIZE_BITS,
                            .index = record->index,
                            .supersedes = record->supersedes};
    uint32_t checksum = srl_record_checksum(&head, record->row, salt);
    char *end =
        srl_put_row_end(mempcpy(out + sizeof head, record->row.data, record->row.size), row_end);
    srl_record_head *fields = (srl_record_head *)out;
    fields->size_and_traits = head.size_and_traits;
    fields->index = head.index;
    fields->supersedes = head.supersedes;
    fields->checksum = row_end.size > 0 ? srl_crc32c(checksum, row_end) : checksum;
    return end;
}

typedef struct srl_record_reader {
    srl_span rest;
    uint32_t salt;
    uint64_t count; /* With 0 the number of rows is unknown, and the last valid record ends them. */
    uint64_t index;
    uint64_t lost_count;
    size_t lost_bytes;
} srl_record_reader;

/* Gives every row in turn, including those that damage has made unreadable. */
bool srl_record_next(srl_record_reader *reader, srl_record *record);

#endif

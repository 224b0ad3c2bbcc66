/* The bytes of a spool file, as docs/spool.md gives them. No I/O. */
#ifndef SRL_SPOOL_FORMAT_H
#define SRL_SPOOL_FORMAT_H

#include "base/crc32c.h"
#include "buffer/batch.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these structs are the files' bytes");

#define SRL_SPOOL_VERSION 1
#define SRL_SPOOL_STATE_OFFSET 512 /* A sector of its own, which a disk writes whole or not. */
#define SRL_SPOOL_MANIFEST_OFFSET 1024

typedef struct srl_spool_header {
    char magic[8];
    uint32_t version;
    uint32_t version_checksum; /* Tells a later version from a damaged one. */
    uint32_t salt;             /* Keeps another file's records from passing as this one's. */
    uint32_t manifest_size;
    uint32_t manifest_checksum;
} srl_spool_header;

srl_spool_header srl_spool_header_for(uint32_t salt, srl_span manifest);

/* The version, or 0 where this is no header. */
uint32_t srl_spool_header_version(const srl_spool_header *header);

/* How far a batch has got. The members mean what those of srl_saved_load do. */
typedef struct srl_spool_state {
    uint32_t checksum;
    uint32_t phase;
    uint64_t row_count; /* 0 while the batch is filling. */
    uint64_t record_bytes;
    uint64_t first, end; /* The rows of the load that the phase is about. */
    int64_t sent_unix_ms;
    int64_t commit_until_unix_ms;
    char label[136];
    char previous_label[136];
    char cause[32];
    char reason[144];
    uint64_t first_lost; /* 1 + the first row that was not sent since it is damaged, or 0. */
} srl_spool_state;

_Static_assert(sizeof(srl_spool_state) == 512, "the state is one sector");

void srl_spool_state_set_checksum(srl_spool_state *state, uint32_t salt);
bool srl_spool_state_is_valid(const srl_spool_state *state, uint32_t salt);

#define SRL_RECORD_SIZE_BITS 28

/* Precedes each row. */
typedef struct __attribute__((packed)) srl_record_head {
    uint32_t checksum;
    uint8_t outcome; /* Set later, so the checksum leaves it out. */
    uint32_t size_and_traits;
    uint32_t index;
    uint32_t supersedes;
} srl_record_head;

#define SRL_SMALLEST_RECORD (sizeof(srl_record_head) + 1)

typedef struct srl_record {
    srl_span row; /* With its row_end. */
    unsigned traits;
    uint32_t index;
    uint32_t supersedes; /* 1 + the index of the delete that this row makes needless, or 0. */
    uint8_t outcome;
    bool is_lost; /* The bytes of `row` are whatever damage left. */
} srl_record;

/* Writes the head before a row that is already in its place. */
void srl_record_write_head(char *head, const srl_record *record, uint32_t salt);

typedef struct srl_record_reader {
    srl_span rest;
    uint32_t salt;
    uint64_t count; /* 0 where it is not known: then the last sound record is the end. */
    uint64_t index;
    uint64_t lost_count;
    size_t lost_bytes;
} srl_record_reader;

/* Gives every row in turn, lost ones too. Each takes up its head and its size. */
bool srl_record_next(srl_record_reader *reader, srl_record *record);

#endif

/* The records of a spool file: any bytes, and sound records that are then damaged. */
#include "buffer/spool/format.h"
#include "stress/fuzz/fuzz.h"

enum {
    ROWS_MAX = 256
};

/* The rows come in order, take up the bytes without a gap, and fit where they are unpacked. */
static uint64_t read_all(srl_span bytes, uint32_t salt, uint64_t count, srl_record *records)
{
    srl_record_reader reader = {.rest = bytes, .salt = salt, .count = count};
    uint64_t index = 0;
    for (srl_record record; srl_record_next(&reader, &record); index++) {
        require(record.index == index && record.supersedes <= index);
        require(record.row.data >= bytes.data);
        require(record.row.data + record.row.size == reader.rest.data);
        require(reader.rest.data + reader.rest.size == bytes.data + bytes.size);
        require(reader.rest.size <= bytes.size);
        if (index < ROWS_MAX) {
            records[index] = record;
        }
    }
    require(count == 0 || index == count);
    return index;
}

/* Each line is a row. The first eight bytes say where the damage is. */
static void try_damage(srl_span input)
{
    uint64_t bits = bits_of(input);
    uint32_t salt = srl_crc32c(0, input); /* With a known one, a row could hold a sound record. */
    srl_span rows[ROWS_MAX];
    size_t ends[ROWS_MAX];
    size_t count = 0;
    srl_buf file = {0};
    while (input.size > 0 && count < ROWS_MAX) {
        srl_span row = rows[count] = take_until(&input, '\n');
        if (row.size > 0) {
            size_t start = file.size;
            srl_buf_put(&file, &(srl_record_head){0}, sizeof(srl_record_head));
            srl_buf_put_span(&file, row);
            srl_record_write(file.data + start, &(srl_record){.row = row, .index = count},
                             srl_span_of(""), salt);
            ends[count++] = file.size;
        }
    }
    if (count == 0) {
        return;
    }
    size_t first = (uint16_t)bits % file.size;
    size_t end = SRL_MIN(first + (uint8_t)(bits >> 16), file.size);
    for (size_t i = first; i < end; i++) {
        file.data[i] ^= 0x55; /* No checksum covers a mark, so this must be no valid one. */
    }
    srl_record records[ROWS_MAX];
    read_all(srl_buf_span(&file), salt, count, records);
    for (size_t i = 0; i < count; i++) {
        bool is_hit = first < end && first < ends[i] && end > (i > 0 ? ends[i - 1] : 0);
        require(records[i].is_lost == is_hit);
        if (!is_hit) {
            require_same(records[i].row, rows[i]);
        }
    }
    srl_buf_free(&file);
}

void fuzz(srl_span input)
{
    srl_record records[ROWS_MAX];
    read_all(input, 0, 0, records);
    read_all(input, 0, (uint8_t)bits_of(input), records);
    try_damage(input);
}

/*
 * The digits of a row block's column, eight rows to a vector, and how they become its fields. Only
 * block_lanes.c uses this, where the processor has the lanes of base/text/lanes.h.
 *
 * Each step is a short loop over the whole column. One long chain of steps for each vector would
 * leave the processor waiting for results.
 */
#ifndef SRL_BLOCK_DIGITS_H
#define SRL_BLOCK_DIGITS_H

#include "base/text/lanes.h"
#include "format/row_block.h"

enum {
    SRL_BLOCK_GROUPS = SRL_BLOCK_ROWS_MAX / SRL_LANE_COUNT,
    SRL_BLOCK_WORDS = 3,
    SRL_BLOCK_DIGITS = 8 * SRL_BLOCK_WORDS,
};

typedef struct srl_block_digits {
    size_t row_count, group_count;

    /* A row has 24 digits, in three words that start as numbers below 10^8. */
    srl_lanes words[SRL_BLOCK_WORDS][SRL_BLOCK_GROUPS];

    /* Its bytes say how the row's digits make a text. The last is the size, with any quotes. */
    srl_lanes layouts[SRL_BLOCK_GROUPS];
} srl_block_digits;

/* It leaves the vectors as they are, since zeroing them all would cost more than filling a few. */
static inline void srl_block_digits_init(srl_block_digits *digits, size_t row_count)
{
    digits->row_count = row_count;
    digits->group_count = (row_count + SRL_LANE_COUNT - 1) / SRL_LANE_COUNT;
}

/*
 * A digit before the point moves `shift` places towards the start. `point` and `start` are the
 * places of the point and of the first digit in the text. A minus sign fills a gap before that.
 */
SRL_LANES SRL_INLINE srl_lanes srl_number_layout(srl_lanes shift, srl_lanes point, srl_lanes start,
                                                 srl_lanes size)
{
    return (shift & UINT8_MAX) | point << 8 | start << 16 | size << 56;
}

/* The words of a time are YYYYMMDD, HHMMSS and the microseconds. */
SRL_LANES SRL_INLINE srl_lanes srl_time_layout(srl_lanes size)
{
    return size << 56;
}

/* Turns the words from `first` to before `end` into a digit for each byte. */
void srl_block_digits_spell(srl_block_digits *digits, size_t first, size_t end);

void srl_block_digits_store_numbers(const srl_block_digits *digits, srl_block_column out,
                                    bool is_quoted);
void srl_block_digits_store_times(const srl_block_digits *digits, srl_block_column out,
                                  bool is_quoted);

#endif

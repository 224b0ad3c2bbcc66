#include "format/row_block.h"

#ifdef __SSE2__

#include "format/block_digits.h"

#define LANES_INLINE SRL_LANES SRL_INLINE

/* A row's words and layout together have the size of a field. These are places in them. */
enum {
    FIELD_BYTES = sizeof(srl_block_field),
    SHIFT_PLACE = SRL_BLOCK_DIGITS,
    POINT_PLACE,
    START_PLACE,
    SIZE_PLACE = FIELD_BYTES - 1,
};

/* It holds two fields, or what they are made from. */
typedef uint8_t field_pair __attribute__((vector_size(2 * FIELD_BYTES)));

#define WHERE(one, relation, other)                                                                \
    _mm512_cmp##relation##_epu8_mask((__m512i)(one), (__m512i)(other))

SRL_LANES void srl_block_digits_spell(srl_block_digits *digits, size_t first, size_t end)
{
    for (size_t word = first; word < end; word++) {
        for (size_t i = 0, count = digits->group_count; i < count; i++) {
            digits->words[word][i] = srl_lanes_eight_digits(digits->words[word][i]);
        }
    }
}

LANES_INLINE field_pair all(uint8_t byte)
{
    return (field_pair){0} + byte;
}

/* Returns the place of each byte in its pair. */
LANES_INLINE field_pair pair_places(void)
{
    const srl_lanes words = {0, 1, 2, 3, 4, 5, 6, 7};
    return (field_pair)(words * 0x0808080808080808 + 0x0706050403020100);
}

/* Gives each byte of a field the byte at the place that it names in the same field. */
LANES_INLINE field_pair pick(field_pair from, field_pair places)
{
    places += pair_places() & FIELD_BYTES;
    return (field_pair)_mm512_permutexvar_epi8((__m512i)places, (__m512i)from);
}

LANES_INLINE field_pair put(field_pair text, __mmask64 where, field_pair bytes)
{
    return (field_pair)_mm512_mask_mov_epi8((__m512i)text, where, (__m512i)bytes);
}

LANES_INLINE field_pair arrange_number(field_pair row)
{
    field_pair places = pair_places() % FIELD_BYTES;
    field_pair point = pick(row, all(POINT_PLACE));
    field_pair sources = places + pick(row, all(SHIFT_PLACE));
    field_pair text = pick(row, put(sources, WHERE(places, gt, point), sources - 1)) | '0';
    text = put(text, WHERE(places, eq, point), all('.'));
    return put(text, WHERE(places, lt, pick(row, all(START_PLACE))), all('-'));
}

/* A letter of the pattern stands for a digit: A for the first, and so on. */
LANES_INLINE field_pair arrange_time(field_pair row, bool is_quoted)
{
    static const char text[FIELD_BYTES + 1] = "\"ABCD-EF-GH KL:MN:OP.STUVWX";
    field_pair pattern =
        (field_pair)_mm512_broadcast_i64x4(_mm256_loadu_si256((const void *)(text + !is_quoted)));
    return put(pattern, WHERE(pattern, ge, all('A')), pick(row, pattern - 'A') | '0');
}

LANES_INLINE __m512i arrange(field_pair row, bool is_time, bool is_quoted)
{
    field_pair places = pair_places() % FIELD_BYTES;
    field_pair text = is_time ? arrange_time(row, is_quoted) : arrange_number(row);
    if (is_quoted) {
        text = put(text, WHERE(places, eq, all(0)), all('"'));
        text = put(text, WHERE(places + 1, eq, pick(row, all(SIZE_PLACE))), all('"'));
    }
    return (__m512i)put(text, WHERE(places, eq, all(SIZE_PLACE)), row);
}

/* Gathers the words and layouts of an even row and the next. */
LANES_INLINE field_pair gather_pair(const srl_block_digits *digits, size_t row)
{
    /* An index of 8 or more takes its lane from the second of two sources. */
    size_t group = row / SRL_LANE_COUNT;
    __m512i lanes = (__m512i)((srl_lanes){0, 8, 0, 8, 1, 9, 1, 9} + row % SRL_LANE_COUNT);
    __m512i fronts = _mm512_permutex2var_epi64((__m512i)digits->words[0][group], lanes,
                                               (__m512i)digits->words[1][group]);
    __m512i backs = _mm512_permutex2var_epi64((__m512i)digits->words[2][group], lanes,
                                              (__m512i)digits->layouts[group]);
    return (field_pair)_mm512_mask_blend_epi64(0xCC, fronts, backs);
}

LANES_INLINE void store(const srl_block_digits *digits, srl_block_column out, bool is_time,
                        bool is_quoted)
{
    for (size_t row = 0, count = digits->row_count; row < count; row += 2) {
        __m512i fields = arrange(gather_pair(digits, row), is_time, is_quoted);
        _mm256_storeu_si256((void *)srl_block_field_at(out, row), _mm512_castsi512_si256(fields));
        if (row + 1 < count) {
            _mm256_storeu_si256((void *)srl_block_field_at(out, row + 1),
                                _mm512_extracti64x4_epi64(fields, 1));
        }
    }
}

SRL_LANES void srl_block_digits_store_numbers(const srl_block_digits *digits, srl_block_column out,
                                              bool is_quoted)
{
    store(digits, out, false, is_quoted);
}

SRL_LANES void srl_block_digits_store_times(const srl_block_digits *digits, srl_block_column out,
                                            bool is_quoted)
{
    store(digits, out, true, is_quoted);
}

#endif

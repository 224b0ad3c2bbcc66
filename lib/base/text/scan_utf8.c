#include "base/text/scan_utf8.h"

size_t srl_scan_utf8_portably(srl_span text)
{
    size_t at = 0;
    uint64_t word;
    while (text.size - at >= sizeof word &&
           (memcpy(&word, text.data + at, sizeof word), (word & 0x8080808080808080U) == 0)) {
        at += sizeof word;
    }
    return at;
}

#ifdef __SSE2__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX512 __attribute__((target("avx512bw,avx512vl,bmi,bmi2")))

/* The last character may go on past what has been judged. */
static size_t before_last_character(srl_span text, size_t judged)
{
    while (judged > 0 && (text.data[judged - 1] & 0xC0) == 0x80) {
        judged--;
    }
    return judged - (judged > 0 && (text.data[judged - 1] & 0x80) != 0);
}

static __m128i each(int byte)
{
    return _mm_set1_epi8((char)byte);
}

/* The result is nonzero in each byte that is at least `bound`, compared without a sign. */
static __m128i excess(__m128i bytes, int bound)
{
    return _mm_subs_epu8(bytes, each(bound - 1));
}

/* Each byte is judged by the three before it. As signed numbers, 0x80 to 0xBF are the lowest. */
static bool continues_utf8(__m128i before, __m128i bytes)
{
    __m128i back1 = _mm_or_si128(_mm_slli_si128(bytes, 1), _mm_srli_si128(before, 15));
    __m128i back2 = _mm_or_si128(_mm_slli_si128(bytes, 2), _mm_srli_si128(before, 14));
    __m128i back3 = _mm_or_si128(_mm_slli_si128(bytes, 3), _mm_srli_si128(before, 13));
    __m128i owed =
        _mm_or_si128(_mm_or_si128(excess(back1, 0xC0), excess(back2, 0xE0)), excess(back3, 0xF0));
    __m128i is_tail = _mm_cmplt_epi8(bytes, each(0xC0));
    __m128i bad = _mm_cmpeq_epi8(_mm_cmpeq_epi8(owed, _mm_setzero_si128()), is_tail);

    /* Overlong forms, surrogates, and what lies past U+10FFFF. */
    __m128i is_below_a0 = _mm_cmplt_epi8(bytes, each(0xA0));
    __m128i is_below_90 = _mm_cmplt_epi8(bytes, each(0x90));
    bad = _mm_or_si128(bad, _mm_cmpeq_epi8(_mm_and_si128(bytes, each(0xFE)), each(0xC0)));
    bad = _mm_or_si128(bad, _mm_cmpeq_epi8(_mm_max_epu8(bytes, each(0xF5)), bytes));
    bad = _mm_or_si128(bad, _mm_and_si128(is_below_a0, _mm_cmpeq_epi8(back1, each(0xE0))));
    bad = _mm_or_si128(bad, _mm_andnot_si128(is_below_a0, _mm_cmpeq_epi8(back1, each(0xED))));
    bad = _mm_or_si128(bad, _mm_and_si128(is_below_90, _mm_cmpeq_epi8(back1, each(0xF0))));
    bad = _mm_or_si128(bad, _mm_andnot_si128(is_below_90, _mm_cmpeq_epi8(back1, each(0xF4))));
    return _mm_movemask_epi8(bad) == 0;
}

size_t srl_scan_utf8_sse2(srl_span text)
{
    size_t at = 0;
    for (__m128i before = _mm_setzero_si128(); text.size - at >= sizeof before;
         at += sizeof before) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text.data + at));
        if (_mm_movemask_epi8(_mm_or_si128(before, bytes)) != 0 && !continues_utf8(before, bytes)) {
            break;
        }
        before = bytes;
    }
    return before_last_character(text, at);
}

/*
 * These are the ways in which a lead byte and the next can be invalid. One of them applies if all
 * three nibbles allow it.
 */
enum {
    C0_C1 = 1,    /* This and the next two are overlong forms. */
    E0_LOW = 2,   /* It covers E0 80 to E0 9F. */
    F0_LOW = 4,   /* It covers F0 80 to F0 8F. */
    ED_HIGH = 8,  /* ED A0 to ED BF are surrogates. */
    F4_HIGH = 16, /* F4 90 to F4 BF, and the next, lie past U+10FFFF. */
    F5_TO_FF = 32,
    WITH_ANY_TAIL = C0_C1 | F5_TO_FF,
};

/* clang-format off */
static const char by_lead_high[16] = {
    [0xC] = C0_C1, [0xE] = E0_LOW | ED_HIGH, [0xF] = F0_LOW | F4_HIGH | F5_TO_FF};
static const char by_lead_low[16] = {
    C0_C1 | E0_LOW | F0_LOW, C0_C1, 0, 0, F4_HIGH, F5_TO_FF, F5_TO_FF, F5_TO_FF,
    F5_TO_FF, F5_TO_FF, F5_TO_FF, F5_TO_FF, F5_TO_FF, F5_TO_FF | ED_HIGH, F5_TO_FF, F5_TO_FF};
static const char by_tail_high[16] = {
    [0x8] = WITH_ANY_TAIL | E0_LOW | F0_LOW,   [0x9] = WITH_ANY_TAIL | E0_LOW | F4_HIGH,
    [0xA] = WITH_ANY_TAIL | ED_HIGH | F4_HIGH, [0xB] = WITH_ANY_TAIL | ED_HIGH | F4_HIGH};
/* clang-format on */

AVX2 static __m256i look_up(const char table[16], __m256i bytes, int shift)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)),
                               _mm256_srli_epi16(bytes, shift) & _mm256_set1_epi8(0xF));
}

AVX2 static __m256i wide_excess(__m256i bytes, int bound)
{
    return _mm256_subs_epu8(bytes, _mm256_set1_epi8((char)(bound - 1)));
}

AVX2 static bool continues_utf8_widely(__m256i before, __m256i bytes)
{
    __m256i middle = _mm256_permute2x128_si256(before, bytes, 0x21);
    __m256i back1 = _mm256_alignr_epi8(bytes, middle, 15);
    __m256i owed = wide_excess(back1, 0xC0) |
                   wide_excess(_mm256_alignr_epi8(bytes, middle, 14), 0xE0) |
                   wide_excess(_mm256_alignr_epi8(bytes, middle, 13), 0xF0);
    __m256i is_tail = _mm256_cmpgt_epi8(_mm256_set1_epi8((char)0xC0), bytes);
    __m256i bad = _mm256_cmpeq_epi8(_mm256_cmpeq_epi8(owed, _mm256_setzero_si256()), is_tail) |
                  (look_up(by_lead_high, back1, 4) & look_up(by_lead_low, back1, 0) &
                   look_up(by_tail_high, bytes, 4));
    return _mm256_testz_si256(bad, bad);
}

AVX2 size_t srl_scan_utf8_avx2(srl_span text)
{
    size_t at = 0;
    for (__m256i before = _mm256_setzero_si256(); text.size - at >= sizeof before;
         at += sizeof before) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(text.data + at));
        if (!continues_utf8_widely(before, bytes)) {
            break;
        }
        before = bytes;
    }
    return before_last_character(text, at);
}

AVX512 static __m512i look_up_64(const char table[16], __m512i bytes, unsigned shift)
{
    return _mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)table)),
                               _mm512_srli_epi16(bytes, shift) & _mm512_set1_epi8(0xF));
}

AVX512 static uint64_t at_least(__m512i bytes, int bound)
{
    return _mm512_cmpge_epu8_mask(bytes, _mm512_set1_epi8((char)bound));
}

/* Returns a bit for each invalid byte. `*owed` has a bit for each tail that earlier bytes expect.
 */
AVX512 static uint64_t find_invalid(__m512i before, __m512i bytes, uint64_t *owed)
{
    uint64_t leads = at_least(bytes, 0xC0);
    uint64_t of_three = at_least(bytes, 0xE0);
    uint64_t of_four = at_least(bytes, 0xF0);
    uint64_t expected = *owed | leads << 1 | of_three << 2 | of_four << 3;
    *owed = leads >> 63 | of_three >> 62 | of_four >> 61;
    __m512i back1 = _mm512_alignr_epi8(bytes, _mm512_alignr_epi64(bytes, before, 6), 15);
    return (expected ^ (_mm512_movepi8_mask(bytes) & ~leads)) |
           _mm512_test_epi8_mask(look_up_64(by_lead_high, back1, 4) &
                                     look_up_64(by_lead_low, back1, 0),
                                 look_up_64(by_tail_high, bytes, 4));
}

/* A masked load or store touches only the bytes of its mask, so no tail is left over. */
AVX512 SRL_FLAT size_t srl_copy_utf8_avx512(char *out, srl_span text, srl_stops stops)
{
    const __m512i least = _mm512_set1_epi8(stops.at_controls ? ' ' : 0);
    __m512i before = _mm512_setzero_si512();
    uint64_t owed = 0;
    for (size_t at = 0;; at += sizeof before) {
        size_t left = text.size - at;
        uint64_t inside = left < sizeof before ? _bzhi_u64(UINT64_MAX, (unsigned)left) : UINT64_MAX;
        __m512i bytes = _mm512_maskz_loadu_epi8(inside, text.data + at);
        uint64_t ends = ~inside | _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(stops.one)) |
                        _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(stops.other)) |
                        _mm512_cmplt_epu8_mask(bytes, least) |
                        (stops.at_non_ascii ? _mm512_movepi8_mask(bytes) : 0);

        /* The byte at the end is judged too, since the last character may lack a tail. */
        if ((find_invalid(before, bytes, &owed) & _blsmsk_u64(ends)) != 0) {
            return SRL_NOT_UTF8;
        }
        if (ends != 0) {
            if (out != NULL) {
                _mm512_mask_storeu_epi8(out + at, (ends - 1) & ~ends, bytes);
            }
            return at + _tzcnt_u64(ends);
        }
        if (out != NULL) {
            _mm512_storeu_si512(out + at, bytes);
        }
        before = bytes;
    }
}

size_t srl_scan_utf8(srl_span text)
{
    /* What no vector covers goes character by character, which outweighs the gain on short text. */
    return text.size >= 128 && __builtin_cpu_supports("avx2") ? srl_scan_utf8_avx2(text)
                                                              : srl_scan_utf8_sse2(text);
}

#else

size_t srl_scan_utf8(srl_span text)
{
    return srl_scan_utf8_portably(text);
}

#endif

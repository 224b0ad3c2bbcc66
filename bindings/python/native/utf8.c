/* Encodes a str's code points as UTF-8, into memory of the caller's. */
#include "peek.h"

#include "base/text/utf8.h"

#if defined(__x86_64__) && defined(__SSE2__)

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

enum {
    BLOCK_POINTS = 16,
    AHEAD_POINTS = 512, /* A long text is seldom in the cache, so it is fetched this far ahead. */
};

/*
 * Each shuffle closes the gaps between four characters that lie four bytes apart. Its index has two
 * bits for each character, of which one is set for every byte after the first.
 */
static uint8_t shuffles[256][16];
static bool has_shuffles;

static void make_shuffles(void)
{
    for (unsigned index = 0; index < 256; index++) {
        uint8_t *out = shuffles[index];
        for (unsigned point = 0; point < 4; point++) {
            for (int byte = 0; byte <= __builtin_popcount(index >> 2 * point & 3); byte++) {
                *out++ = (uint8_t)(4 * point + (unsigned)byte);
            }
        }
    }
    has_shuffles = true;
}

AVX2 INLINE char *write_four(char *out, __m128i spread, uint8_t index)
{
    __m128i shuffle = _mm_loadu_si128((const __m128i *)shuffles[index]);
    _mm_storeu_si128((__m128i *)out, _mm_shuffle_epi8(spread, shuffle));
    return out + 4 + __builtin_popcount(index);
}

AVX2 INLINE __m256i each(unsigned bits)
{
    return _mm256_set1_epi16((short)bits);
}

/* Text mixes sizes in no order that a processor could predict, so this has no branch on them. */
AVX2 INLINE char *write_block(char *out, __m256i points)
{
    __m256i is_one = _mm256_cmpeq_epi16(points & each(0xFF80), each(0));
    __m256i is_one_or_two = _mm256_cmpeq_epi16(points & each(0xF800), each(0));
    __m256i of_two =
        each(0x80C0) | _mm256_srli_epi16(points, 6) | (_mm256_slli_epi16(points, 8) & each(0x3F00));
    __m256i of_three = each(0x80E0) | _mm256_srli_epi16(points, 12) |
                       (_mm256_slli_epi16(points, 2) & each(0x3F00));
    __m256i heads =
        _mm256_blendv_epi8(of_three, _mm256_blendv_epi8(of_two, points, is_one), is_one_or_two);
    __m256i thirds = each(0x80) | (points & each(0x3F));
    uint32_t indexes =
        ~(uint32_t)_mm256_movemask_epi8((is_one & each(0xFF)) | (is_one_or_two & each(0xFF00)));
    __m256i low = _mm256_unpacklo_epi16(heads, thirds);
    __m256i high = _mm256_unpackhi_epi16(heads, thirds);
    out = write_four(out, _mm256_castsi256_si128(low), (uint8_t)indexes);
    out = write_four(out, _mm256_castsi256_si128(high), (uint8_t)(indexes >> 8));
    out = write_four(out, _mm256_extracti128_si256(low, 1), (uint8_t)(indexes >> 16));
    return write_four(out, _mm256_extracti128_si256(high, 1), (uint8_t)(indexes >> 24));
}

AVX2 static size_t write_blocks_avx2(char **out, const uint16_t *points, size_t count)
{
    if (!has_shuffles) {
        make_shuffles();
    }
    char *end = *out;
    size_t done = 0;
    for (; count - done >= BLOCK_POINTS; done += BLOCK_POINTS) {
        __builtin_prefetch(points + done + AHEAD_POINTS);
        __m256i block = _mm256_loadu_si256((const __m256i *)(points + done));
        if (_mm256_movemask_epi8(_mm256_cmpeq_epi16(block & each(0xF800), each(0xD800))) != 0) {
            break;
        }
        end = write_block(end, block);
    }
    *out = end;
    return done;
}

/* Writes the leading code points that vectors can, short of any surrogate. Returns how many. */
static size_t write_blocks(char **out, const uint16_t *points, size_t count)
{
    return count >= BLOCK_POINTS && __builtin_cpu_supports("avx2")
               ? write_blocks_avx2(out, points, count)
               : 0;
}

#else

#define write_blocks(out, points, count) 0

#endif

INLINE char *write_points(char *out, code_points text, size_t first, size_t width)
{
    for (size_t i = first; i < text.count; i++) {
        uint32_t point = width == sizeof(uint8_t)    ? ((const uint8_t *)text.data)[i]
                         : width == sizeof(uint16_t) ? ((const uint16_t *)text.data)[i]
                                                     : ((const uint32_t *)text.data)[i];
        if (point < 0x80) {
            *out++ = (char)point;
        } else if (point >= 0xD800 && point <= 0xDFFF) {
            return NULL;
        } else {
            out = srl_utf8_write(out, point);
        }
    }
    return out;
}

char *write_utf8(char *out, code_points text)
{
    if (text.width == sizeof(uint16_t)) {
        size_t done = write_blocks(&out, text.data, text.count);
        return write_points(out, text, done, sizeof(uint16_t));
    }
    return text.width == sizeof(uint8_t) ? write_points(out, text, 0, sizeof(uint8_t))
                                         : write_points(out, text, 0, sizeof(uint32_t));
}

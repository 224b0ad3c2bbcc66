/*
 * Examines the next SRL_WINDOW_BYTES of a text at once. The text must be followed by that many
 * NULs, which saves every test for its end.
 */
#ifndef SRL_WINDOW_H
#define SRL_WINDOW_H

#include "base/text/copy.h"

#define SRL_WINDOW_BYTES 32

#ifdef __SSE2__

SRL_INLINE uint32_t srl_window_bits(__m128i first, __m128i second)
{
    return (uint32_t)_mm_movemask_epi8(first) | (uint32_t)_mm_movemask_epi8(second) << 16;
}

#endif

/* Tells whether two windows agree in the first bytes, which are those without a bit in `ignored`.
 */
SRL_INLINE bool srl_windows_agree(const char *one, const char *other, uint32_t ignored)
{
#ifdef __SSE2__
    return (srl_window_bits(
                _mm_cmpeq_epi8(srl_load_sixteen(one), srl_load_sixteen(other)),
                _mm_cmpeq_epi8(srl_load_sixteen(one + 16), srl_load_sixteen(other + 16))) |
            ignored) == UINT32_MAX;
#else
    return memcmp(one, other, ignored != 0 ? (size_t)__builtin_ctz(ignored) : SRL_WINDOW_BYTES) ==
           0;
#endif
}

/* Counts the bytes before the first that is a quote, a backslash or not plain, or else the last. */
SRL_INLINE size_t srl_window_plain_size(const char *text)
{
#ifdef __SSE2__
    __m128i marks[2];
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        __m128i bytes = srl_load_sixteen(text + 16 * i);
        marks[i] = _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')) |
                   _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) |
                   _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
    }
    return (unsigned)__builtin_ctz(srl_window_bits(marks[0], marks[1]) | 1U << 31);
#else
    return srl_scan((srl_span){text, SRL_WINDOW_BYTES - 1}, SRL_JSON_ESCAPES_AND_NON_ASCII);
#endif
}

/* Returns a bit for each digit, at least as far as the number that starts the text goes. */
SRL_INLINE uint64_t srl_window_digits(const char *text)
{
#ifdef __SSE2__
    return srl_digits_among(srl_load_sixteen(text)) | srl_digits_among(srl_load_sixteen(text + 16))
                                                          << 16;
#else
    uint64_t found = 0;
    for (size_t i = 0; i < SRL_WINDOW_BYTES && text[i] >= '-'; i++) {
        found |= (uint64_t)srl_is_digit(text[i]) << i;
    }
    return found;
#endif
}

#endif

/* Copies text and examines it in the same pass. Nothing here reads or writes beyond the text. */
#ifndef SRL_COPY_H
#define SRL_COPY_H

#include "base/text/scan_utf8.h"
#include "base/text/text.h"

/* A short text has at most this many bytes. */
#define SRL_SHORT_TEXT_MAX 48

/*
 * Returns how many bytes come before the first stop, or SRL_NOT_UTF8 if those are not valid UTF-8.
 * It copies them to `out`, unless that is NULL. A stop beyond ASCII may give SRL_NOT_UTF8 as well.
 */
size_t srl_copy_utf8(char *out, srl_span text, srl_stops stops);

/* srl_copy_utf8() falls back on this, which takes three passes. */
size_t srl_copy_utf8_portably(char *out, srl_span text, srl_stops stops);

/* Tells whether text is valid UTF-8 without a stop. */
static inline bool srl_is_plain_utf8(srl_span text, srl_stops stops)
{
    return srl_copy_utf8(NULL, text, stops) == text.size;
}

/* Plain text is ASCII without a control character or two other bytes, each repeated here. */
typedef struct srl_special_bytes {
    char one[16];
    char other[16];
} srl_special_bytes;

static inline bool srl_is_plain_byte(char byte, const srl_special_bytes *special)
{
    return (signed char)byte >= ' ' && byte != special->one[0] && byte != special->other[0];
}

#ifdef __SSE2__

SRL_INLINE __m128i srl_load_sixteen(const char *text)
{
    return _mm_loadu_si128((const __m128i *)text);
}

/* With a sign, the bytes beyond ASCII are below the control characters. */
SRL_INLINE __m128i srl_mark_special(__m128i bytes, const srl_special_bytes *special)
{
    return _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')) |
           _mm_cmpeq_epi8(bytes, srl_load_sixteen(special->one)) |
           _mm_cmpeq_epi8(bytes, srl_load_sixteen(special->other));
}

/* Four overlapping words cover any size from 4 to 16, with no branch to mispredict. */
SRL_INLINE __m128i srl_copy_four_words(char *out, srl_span text)
{
    size_t step = text.size / 8 * 4;
    const size_t places[] = {0, step, text.size - 4 - step, text.size - 4};
    int words[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        memcpy(out + places[i], memcpy(&words[i], text.data + places[i], 4), 4);
    }
    return _mm_setr_epi32(words[0], words[1], words[2], words[3]);
}

SRL_INLINE __m128i srl_copy_sixteen(char *out, const char *text, size_t at)
{
    __m128i bytes = srl_load_sixteen(text + at);
    _mm_storeu_si128((__m128i *)(out + at), bytes);
    return bytes;
}

SRL_INLINE uint64_t srl_digits_among(__m128i bytes)
{
    __m128i shifted = _mm_add_epi8(bytes, _mm_set1_epi8(INT8_MAX - '9'));
    return (unsigned)_mm_movemask_epi8(_mm_cmpgt_epi8(shifted, _mm_set1_epi8(INT8_MAX - 10)));
}

#endif

/* Copies a text that is short and plain, or else returns false. */
SRL_INLINE bool srl_copy_if_plain(char *out, srl_span text, const srl_special_bytes *special)
{
#ifdef __SSE2__
    if (text.size - 4 <= 12) {
        return _mm_movemask_epi8(srl_mark_special(srl_copy_four_words(out, text), special)) == 0;
    }
    if (text.size > 16) {
        size_t last = text.size - 16;
        return text.size <= SRL_SHORT_TEXT_MAX &&
               _mm_movemask_epi8(
                   srl_mark_special(srl_copy_sixteen(out, text.data, 0), special) |
                   srl_mark_special(srl_copy_sixteen(out, text.data, last / 2), special) |
                   srl_mark_special(srl_copy_sixteen(out, text.data, last), special)) == 0;
    }
#endif
    bool is_plain = text.size <= SRL_SHORT_TEXT_MAX;
    for (size_t i = 0; is_plain && i < text.size; i++) {
        is_plain = srl_is_plain_byte(out[i] = text.data[i], special);
    }
    return is_plain;
}

/* Copies a short text, and returns a bit for each of its bytes that is a digit. */
SRL_INLINE uint64_t srl_copy_finding_digits(char *out, srl_span text)
{
#ifdef __SSE2__
    if (text.size - 4 <= 12) {
        size_t step = text.size / 8 * 4;
        uint64_t found = srl_digits_among(srl_copy_four_words(out, text));
        return (found & 15) | (found >> 4 & 15) << step |
               (found >> 8 & 15) << (text.size - 4 - step) | found >> 12 << (text.size - 4);
    }
    if (text.size > 16) {
        size_t last = text.size - 16;
        return srl_digits_among(srl_copy_sixteen(out, text.data, 0)) |
               srl_digits_among(srl_copy_sixteen(out, text.data, last / 2)) << last / 2 |
               srl_digits_among(srl_copy_sixteen(out, text.data, last)) << last;
    }
#endif
    uint64_t found = 0;
    for (size_t i = 0; i < text.size; i++) {
        found |= (uint64_t)srl_is_digit(out[i] = text.data[i]) << i;
    }
    return found;
}

#endif

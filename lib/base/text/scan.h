/* Searches text sixteen bytes at a time with SSE2, and eight at a time elsewhere. */
#ifndef SRL_SCAN_H
#define SRL_SCAN_H

#include <stdint.h>

#include "base/buf.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* This says at which bytes a scan stops. It always stops at the two that are named. */
typedef struct srl_stops {
    char one, other;
    bool at_controls;  /* It also stops below 0x20. */
    bool at_non_ascii; /* It also stops from 0x80 on. */
} srl_stops;

#define SRL_JSON_ESCAPES ((srl_stops){'"', '\\', .at_controls = true})
#define SRL_JSON_ESCAPES_AND_NON_ASCII ((srl_stops){'"', '\\', true, true})

/* Returns how many bytes come before the first stop. */
size_t srl_scan_portably(srl_span text, srl_stops stops);

#ifdef __SSE2__

/* Returns a bit for each byte that is a stop. */
static inline unsigned srl_stops_among(__m128i bytes, srl_stops stops)
{
    __m128i found = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(stops.one)),
                                 _mm_cmpeq_epi8(bytes, _mm_set1_epi8(stops.other)));
    if (stops.at_controls) {
        found =
            _mm_or_si128(found, _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(0x1F)), bytes));
    }
    return (unsigned)_mm_movemask_epi8(stops.at_non_ascii ? _mm_or_si128(found, bytes) : found);
}

static inline size_t srl_scan(srl_span text, srl_stops stops)
{
    if (text.size < sizeof(__m128i)) {
        return srl_scan_portably(text, stops);
    }
    /* The last load overlaps the one before it, so there is no tail. */
    size_t last = text.size - sizeof(__m128i);
    for (size_t at = 0;; at = at + sizeof(__m128i) < last ? at + sizeof(__m128i) : last) {
        unsigned found = srl_stops_among(_mm_loadu_si128((const __m128i *)(text.data + at)), stops);
        if (found != 0 || at == last) {
            return found != 0 ? at + (size_t)__builtin_ctz(found) : text.size;
        }
    }
}

#else

static inline size_t srl_scan(srl_span text, srl_stops stops)
{
    return srl_scan_portably(text, stops);
}

#endif

#endif

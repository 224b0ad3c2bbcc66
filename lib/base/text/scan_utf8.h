/* Validates UTF-8 with vector instructions. */
#ifndef SRL_SCAN_UTF8_H
#define SRL_SCAN_UTF8_H

#include "base/text/scan.h"

/* Returns the size of a prefix that is surely valid UTF-8. It may be short of the longest one. */
size_t srl_scan_utf8(srl_span text);

/* srl_scan_utf8() chooses among these. The last two exist on x86-64 only. */
size_t srl_scan_utf8_portably(srl_span text);
size_t srl_scan_utf8_sse2(srl_span text);
size_t srl_scan_utf8_avx2(srl_span text);

#define SRL_NOT_UTF8 SIZE_MAX

/* This is srl_copy_utf8() in one pass. It exists on x86-64 only, and needs srl_has_avx512(). */
size_t srl_copy_utf8_avx512(char *out, srl_span text, srl_stops stops);

static inline bool srl_has_avx512(void)
{
#ifdef __SSE2__
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

#endif

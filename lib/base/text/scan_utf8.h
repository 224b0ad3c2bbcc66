/* Validates UTF-8 with vector instructions. */
#ifndef SRL_SCAN_UTF8_H
#define SRL_SCAN_UTF8_H

#include <stdint.h>

#include "base/buf.h"

/* Returns the size of a prefix that is surely valid UTF-8. It may be short of the longest one. */
size_t srl_scan_utf8(srl_span text);

/* srl_scan_utf8() chooses among these. The last two exist on x86-64 only. */
size_t srl_scan_utf8_portably(srl_span text);
size_t srl_scan_utf8_sse2(srl_span text);
size_t srl_scan_utf8_avx2(srl_span text);

#endif

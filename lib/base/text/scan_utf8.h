/* Checking UTF-8 by the vector. */
#ifndef SRL_SCAN_UTF8_H
#define SRL_SCAN_UTF8_H

#include <stdint.h>

#include "base/buf.h"

/* The size of a start of the text that is surely valid UTF-8. It may fall short of the longest. */
size_t srl_scan_utf8(srl_span text);

/* The ways among which it chooses. The last two exist on x86-64 only. */
size_t srl_scan_utf8_portably(srl_span text);
size_t srl_scan_utf8_sse2(srl_span text);
size_t srl_scan_utf8_avx2(srl_span text);

#endif

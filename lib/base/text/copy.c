#include "base/text/copy.h"

#include "base/text/utf8.h"

size_t srl_copy_utf8_portably(char *out, srl_span text, srl_stops stops)
{
    text.size = srl_scan(text, stops);
    if (out != NULL) {
        memcpy(out, text.data, text.size);
    }
    return srl_utf8_valid_size(text) == text.size ? text.size : SRL_NOT_UTF8;
}

size_t srl_copy_utf8(char *out, srl_span text, srl_stops stops)
{
#ifdef __SSE2__
    if (srl_has_avx512()) {
        return srl_copy_utf8_avx512(out, text, stops);
    }
#endif
    return srl_copy_utf8_portably(out, text, stops);
}

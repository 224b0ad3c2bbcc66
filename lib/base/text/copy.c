#include "base/text/copy.h"

#include "base/text/utf8.h"

bool srl_is_plain_utf8(srl_span text, srl_stops stops)
{
    return srl_scan(text, stops) == text.size && srl_utf8_valid_size(text) == text.size;
}

bool srl_copy_if_utf8(char *out, srl_span text, srl_stops stops)
{
    memcpy(out, text.data, text.size);
    return srl_is_plain_utf8(text, stops);
}

#include "base/text/utf8.h"

#include "base/text/scan_utf8.h"

size_t srl_utf8_char_size(const char *at, const char *end)
{
    const unsigned char *bytes = (const unsigned char *)at;
    unsigned lead = bytes[0];
    if (lead < 0x80) {
        return 1;
    }
    size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || (size_t)(end - at) < size) {
        return 0;
    }

    /* The second byte's range is what rules out overlong forms and surrogates. */
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (bytes[1] < low || bytes[1] > high) {
        return 0;
    }
    for (size_t i = 2; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
    }
    return size;
}

size_t srl_utf8_valid_size(srl_span text)
{
    const char *at = text.data;
    const char *end = at + text.size;
    while (at < end) {
        /*
         * After a scan has stopped, some characters are read one by one, so that the scan is not
         * tried and failed at each of them.
         */
        at += srl_scan_utf8((srl_span){at, (size_t)(end - at)});
        for (const char *stop = end - at > 32 ? at + 32 : end; at < stop;) {
            size_t size = srl_utf8_char_size(at, end);
            if (size == 0) {
                return (size_t)(at - text.data);
            }
            at += size;
        }
    }
    return text.size;
}

void srl_utf8_repair(char *text, size_t size)
{
    size_t at = 0;
    while ((at += srl_utf8_valid_size((srl_span){text + at, size - at})) < size) {
        text[at] = '?';
    }
}

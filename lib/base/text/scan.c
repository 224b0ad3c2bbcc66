#include "base/text/scan.h"

static const uint64_t ones = 0x0101010101010101U;

static bool is_stop(unsigned char byte, srl_stops stops)
{
    return byte == (unsigned char)stops.one || byte == (unsigned char)stops.other ||
           (stops.at_controls && byte < 0x20) || (stops.at_non_ascii && byte >= 0x80);
}

/* A subtraction borrows where a byte is below the bound. */
static uint64_t below(uint64_t word, unsigned char bound)
{
    return (word - ones * bound) & ~word;
}

static bool has_stop(uint64_t word, srl_stops stops)
{
    uint64_t found = below(word ^ ones * (unsigned char)stops.one, 1) |
                     below(word ^ ones * (unsigned char)stops.other, 1) |
                     (stops.at_controls ? below(word, 0x20) : 0) | (stops.at_non_ascii ? word : 0);
    return (found & ones * 0x80) != 0;
}

size_t srl_scan_portably(srl_span text, srl_stops stops)
{
    size_t at = 0;
    uint64_t word;
    while (text.size - at >= sizeof word &&
           (memcpy(&word, text.data + at, sizeof word), !has_stop(word, stops))) {
        at += sizeof word;
    }
    while (at < text.size && !is_stop((unsigned char)text.data[at], stops)) {
        at++;
    }
    return at;
}

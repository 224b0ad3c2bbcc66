#include "readers/json_guess.h"

#include "readers/marks.h"

enum {
    BLOCK_BYTES = 2 * sizeof(byte_vector)
};

/*
 * Returns a bit for each byte of a block that ends a line, is a point with a quote four bytes later
 * or, if they are wanted, is a brace. One pass finds them all, so the points cost next to nothing.
 */
static inline uint64_t stops_at(const char *block, bool wants_braces)
{
    uint64_t bits = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < BLOCK_BYTES; i += sizeof(byte_vector)) {
        byte_vector bytes, later;
        memcpy(&bytes, block + i, sizeof bytes);
        memcpy(&later, block + i + strlen(".000"), sizeof later);
        byte_vector stops = (bytes == '\n') | (bytes == '\r') | ((bytes == '.') & (later == '"'));
        bits |= top_bits(wants_braces ? stops | (bytes == '{') | (bytes == '}') : stops) << i;
    }
    return bits;
}

/* The row's opening brace ends the search backwards. */
static bool is_doubtful_point(const char *at)
{
    if (memcmp(at, ".000", strlen(".000")) != 0) {
        return false;
    }
    while (is_digit(at[-1])) {
        at--;
    }
    return at[-1] == '"' || at[-1] == '-' || at[-1] == '+';
}

bool json_guess_line(input *in, json_guess *row)
{
    const char *start = skip_space(in->at, in->end);
    if (*start != '{') {
        return false;
    }
    input_advance(in, start);
    bool is_doubtful = false;
    for (const char *block = start;; block += BLOCK_BYTES) {
        for (uint64_t bits = stops_at(block, false); bits != 0; bits &= bits - 1) {
            const char *stop = block + __builtin_ctzll(bits);
            if (*stop != '.') {
                *row = (json_guess){span_between(start, stop), in->line, is_doubtful};
                in->at = stop;
                return stop < in->end;
            }
            is_doubtful |= is_doubtful_point(stop);
        }
    }
}

bool json_guess_object(input *in, json_place *place, size_t size_max, json_guess *row)
{
    if (!json_skip_to_object(in, place)) {
        return false;
    }
    const char *start = in->at;
    uint64_t line = in->line;
    const char *limit = (size_t)(in->end - start) < size_max ? in->end : start + size_max;
    bool is_doubtful = false;
    size_t depth = 0;
    for (const char *block = start; block < limit; block += BLOCK_BYTES) {
        for (uint64_t bits = stops_at(block, true); bits != 0; bits &= bits - 1) {
            const char *stop = block + __builtin_ctzll(bits);
            if (*stop == '{') {
                depth++;
            } else if (*stop == '.') {
                is_doubtful |= is_doubtful_point(stop);
            } else if (*stop != '}') {
                in->line += *stop == '\n' || stop[1] != '\n';
            } else if (--depth == 0) {
                *row = (json_guess){span_between(start, stop + 1), line, is_doubtful};
                return json_end_object(in, place, stop + 1);
            }
        }
    }
    return false;
}

#include "base/crc32c.h"

uint32_t srl_crc32c_by_table(uint32_t crc, srl_span bytes)
{
    static const uint32_t nibbles[16] = {0x00000000, 0x105EC76F, 0x20BD8EDE, 0x30E349B1,
                                         0x417B1DBC, 0x5125DAD3, 0x61C69362, 0x7198540D,
                                         0x82F63B78, 0x92A8FC17, 0xA24BB5A6, 0xB21572C9,
                                         0xC38D26C4, 0xD3D3E1AB, 0xE330A81A, 0xF36E6F75};
    crc = ~crc;
    for (size_t i = 0; i < bytes.size; i++) {
        crc ^= (uint8_t)bytes.data[i];
        crc = crc >> 4 ^ nibbles[crc & 15];
        crc = crc >> 4 ^ nibbles[crc & 15];
    }
    return ~crc;
}

#ifdef __x86_64__

#include <nmmintrin.h>
#include <wmmintrin.h>

#define LANE_BYTES ((size_t)128)

/* Multiplying a state by x^(8n - 33), modulo the polynomial, moves it past n bytes of zeros. */
#define PAST_ONE_LANE 0x0D3B6092
#define PAST_TWO_LANES 0xB9E02B86

static inline uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

__attribute__((target("sse4.2,pclmul"))) static uint64_t move_state(uint64_t state, uint32_t factor)
{
    __m128i product =
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)state), _mm_cvtsi64_si128(factor), 0);
    return _mm_crc32_u64(0, (uint64_t)_mm_cvtsi128_si64(product));
}

/* The instruction takes three cycles and can start in each, so long rows go in three lanes. */
__attribute__((target("sse4.2,pclmul"))) static uint32_t by_lanes(uint32_t crc, srl_span bytes)
{
    uint64_t first = ~crc;
    for (const char *at = bytes.data; at < bytes.data + bytes.size; at += 3 * LANE_BYTES) {
        uint64_t second = 0;
        uint64_t third = 0;
        for (size_t i = 0; i < LANE_BYTES; i += sizeof(uint64_t)) {
            first = _mm_crc32_u64(first, word_at(at + i));
            second = _mm_crc32_u64(second, word_at(at + LANE_BYTES + i));
            third = _mm_crc32_u64(third, word_at(at + 2 * LANE_BYTES + i));
        }
        first = move_state(first, PAST_TWO_LANES) ^ move_state(second, PAST_ONE_LANE) ^ third;
    }
    return ~(uint32_t)first;
}

/*
 * Adds the last `count` bytes of a word, 0 to 7, without a branch that rows of varying sizes would
 * mispredict. Zeros before the bytes leave a state of 0 as it is.
 */
__attribute__((target("sse4.2"))) static uint64_t add_tail(uint64_t state, uint64_t word,
                                                           size_t count)
{
    size_t unused_bits = 63 - 8 * count; /* One more is shifted apart, since 64 is undefined. */
    uint64_t mixed = state ^ (word >> 1 >> unused_bits);
    return _mm_crc32_u64(0, mixed << 1 << unused_bits) ^ (state >> 8 * count);
}

__attribute__((target("sse4.2"))) static uint32_t by_instruction(uint32_t crc, srl_span bytes)
{
    const size_t step = sizeof(uint64_t);
    if (bytes.size >= 3 * LANE_BYTES && __builtin_cpu_supports("pclmul")) {
        size_t size = bytes.size - bytes.size % (3 * LANE_BYTES);
        crc = by_lanes(crc, (srl_span){bytes.data, size});
        bytes = (srl_span){bytes.data + size, bytes.size - size};
    }
    if (bytes.size < step) {
        crc = ~crc;
        for (size_t at = 0; at < bytes.size; at++) {
            crc = _mm_crc32_u8(crc, (uint8_t)bytes.data[at]);
        }
        return ~crc;
    }
    uint64_t state = ~crc;
    for (size_t at = 0; bytes.size - at >= step; at += step) {
        state = _mm_crc32_u64(state, word_at(bytes.data + at));
    }
    return ~(uint32_t)add_tail(state, word_at(bytes.data + bytes.size - step), bytes.size % step);
}

__attribute__((target("sse4.2"))) static uint32_t words_by_instruction(uint32_t crc, uint64_t two,
                                                                       uint32_t third)
{
    return ~_mm_crc32_u32((uint32_t)_mm_crc32_u64(~crc, two), third);
}

#endif

uint32_t srl_crc32c_words(uint32_t crc, uint32_t first, uint32_t second, uint32_t third)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2")) {
        return words_by_instruction(crc, first | (uint64_t)second << 32, third);
    }
#endif
    uint32_t words[] = {first, second, third};
    return srl_crc32c_by_table(crc, (srl_span){(const char *)words, sizeof words});
}

uint32_t srl_crc32c(uint32_t crc, srl_span bytes)
{
#ifdef __x86_64__
    /* Some virtual machines hide the instruction. */
    if (__builtin_cpu_supports("sse4.2")) {
        return by_instruction(crc, bytes);
    }
#endif
    return srl_crc32c_by_table(crc, bytes);
}

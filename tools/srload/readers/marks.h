/*
 * Finds the bytes that give text its structure: line ends, and two more that the caller names. It
 * compares 64 bytes at a time, and then hands out their marks one by one.
 */
#ifndef READERS_MARKS_H
#define READERS_MARKS_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    /* The text must end in a mark, after which this many bytes can be read. */
    MARKS_BLOCK_BYTES = 64
};

typedef signed char byte_vector __attribute__((vector_size(16)));

typedef struct marks {
    const char *block;
    uint64_t bits; /* There is a bit for each mark of the block that has not been handed out. */
    signed char one, other;
} marks;

/* Returns the top bit of each byte. */
static inline uint64_t top_bits(byte_vector bytes)
{
#ifdef __SSE2__
    return (uint64_t)_mm_movemask_epi8((__m128i)bytes);
#else
    /* The product gathers a word's eight top bits in its highest byte. */
    const uint64_t tops = 0x8080808080808080, gather = 0x0002040810204081;
    uint64_t words[2];
    memcpy(words, &bytes, sizeof words);
    return (le64toh(words[0]) & tops) * gather >> 56 |
           (le64toh(words[1]) & tops) * gather >> 56 << 8;
#endif
}

static inline void marks_compare_block(marks *self)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < MARKS_BLOCK_BYTES; i += sizeof(byte_vector)) {
        byte_vector bytes;
        memcpy(&bytes, self->block + i, sizeof bytes);
        self->bits |= top_bits((bytes == '\n') | (bytes == '\r') | (bytes == self->one) |
                               (bytes == self->other))
                      << i;
    }
}

static inline void marks_skip_to(marks *self, const char *at)
{
    self->block = at;
    self->bits = 0;
    marks_compare_block(self);
}

static inline marks marks_from(const char *at, char one, char other)
{
    marks self = {at, 0, (signed char)one, (signed char)other};
    marks_compare_block(&self);
    return self;
}

/* Returns the offset of the first line end or `mark` in the block at `at`, or the block's size. */
static inline size_t marks_first_in_block(const char *at, char mark)
{
    uint64_t bits = marks_from(at, mark, mark).bits;
    return bits != 0 ? (size_t)__builtin_ctzll(bits) : MARKS_BLOCK_BYTES;
}

static inline const char *marks_next(marks *self)
{
    while (self->bits == 0) {
        self->block += MARKS_BLOCK_BYTES;
        marks_compare_block(self);
    }
    const char *mark = self->block + (unsigned)__builtin_ctzll(self->bits);
    self->bits &= self->bits - 1;
    return mark;
}

#endif

/*
 * A buffer is a run of bytes that grows. It remembers that memory has run out, so a writer checks
 * once, at the end.
 */
#ifndef SRL_BUF_H
#define SRL_BUF_H

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define SRL_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* SRL_FLAT inlines all that a function of the hot path calls, except what is marked SRL_RARE. */
#define SRL_FLAT __attribute__((flatten))
#define SRL_RARE __attribute__((cold, noinline))
#define SRL_OUT_OF_LINE __attribute__((noinline))
#define SRL_INLINE static inline __attribute__((always_inline))

/* A span points at bytes that belong to someone else. */
typedef struct srl_span {
    const char *data;
    size_t size;
} srl_span;

typedef struct srl_buf {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} srl_buf;

static inline srl_span srl_span_of(const char *text)
{
    return (srl_span){text, strlen(text)};
}

static inline srl_span srl_buf_span(const srl_buf *buf)
{
    return (srl_span){buf->data != NULL ? buf->data : "", buf->size};
}

char *srl_buf_grow(srl_buf *buf, size_t extra);

/*
 * This counts how often any buffer has grown. While it is unchanged, no owner need measure again.
 */
extern atomic_size_t srl_buf_growths;

static inline size_t srl_buf_growth_count(void)
{
    return atomic_load_explicit(&srl_buf_growths, memory_order_relaxed);
}

static inline void srl_buf_count_growth(void)
{
    atomic_fetch_add_explicit(&srl_buf_growths, 1, memory_order_relaxed);
}

/* Returns room for `extra` bytes, or NULL. srl_buf_end_at() then says how many were written. */
static inline char *srl_buf_room(srl_buf *buf, size_t extra)
{
    return buf->capacity - buf->size > extra ? buf->data + buf->size : srl_buf_grow(buf, extra);
}

static inline void srl_buf_end_at(srl_buf *buf, const char *end)
{
    buf->size = (size_t)(end - buf->data);
}

static inline void srl_buf_put(srl_buf *buf, const void *data, size_t size)
{
    char *room = srl_buf_room(buf, size);
    if (room != NULL) {
        memcpy(room, data, size);
        buf->size += size;
    }
}

static inline void srl_buf_put_span(srl_buf *buf, srl_span span)
{
    srl_buf_put(buf, span.data, span.size);
}

static inline void srl_buf_put_text(srl_buf *buf, const char *text)
{
    srl_buf_put(buf, text, strlen(text));
}

static inline void srl_buf_put_char(srl_buf *buf, char byte)
{
    srl_buf_put(buf, &byte, 1);
}

SRL_PRINTF(2) void srl_buf_printf(srl_buf *buf, const char *format, ...);
__attribute__((format(printf, 2, 0))) void srl_buf_vprintf(srl_buf *buf, const char *format,
                                                           va_list args);

/* Returns the contents followed by a NUL, or "" after a failure. */
const char *srl_buf_text(srl_buf *buf);

/* Gives the contents away as text and empties the buffer. Returns NULL after a failure. */
char *srl_buf_take(srl_buf *buf);

void srl_buf_free(srl_buf *buf);

/* Empties the buffer for reuse. One huge row should not pin its memory for good. */
static inline void srl_buf_reset(srl_buf *buf)
{
    if (buf->capacity > (size_t)2 << 20) {
        srl_buf_free(buf);
    }
    buf->size = 0;
    buf->failed = false;
}

#endif

#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"

atomic_size_t srl_buf_growths;

char *srl_buf_grow(srl_buf *buf, size_t extra)
{
    size_t capacity = SRL_MAX(buf->capacity * 2, buf->size + extra + 64);
    char *data = srl_realloc(buf->data, capacity);
    if (data == NULL) {
        buf->failed = true;
        return NULL;
    }
    srl_buf_count_growth();
    buf->data = data;
    buf->capacity = capacity;
    return data + buf->size;
}

void srl_buf_vprintf(srl_buf *buf, const char *format, va_list args)
{
    va_list copy;
    va_copy(copy, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    char *room = srl_buf_room(buf, size);
    if (room != NULL) {
        buf->size += (size_t)vsnprintf(room, size + 1, format, args);
    }
}

void srl_buf_printf(srl_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    srl_buf_vprintf(buf, format, args);
    va_end(args);
}

const char *srl_buf_text(srl_buf *buf)
{
    char *end = srl_buf_room(buf, 0);
    if (end == NULL || buf->failed) {
        return "";
    }
    *end = '\0';
    return buf->data;
}

char *srl_buf_take(srl_buf *buf)
{
    srl_buf_text(buf);
    if (buf->failed) {
        srl_buf_free(buf);
    }
    char *text = buf->data;
    *buf = (srl_buf){0};
    return text;
}

void srl_buf_free(srl_buf *buf)
{
    srl_free(buf->data);
    *buf = (srl_buf){0};
}

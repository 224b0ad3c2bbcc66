#include "load/origins.h"

#include <stdlib.h>

#include "cli/message.h"

enum {
    STRETCHES_MAX = 1 << 17
};

/* These rows run up to the next stretch. Each is a line after the last, or all share one line. */
typedef struct stretch {
    uint64_t first_number;
    origin start;
    bool shares_line;
} stretch;

void origins_init(origins *self)
{
    *self = (origins){.ring = check_alloc(malloc(STRETCHES_MAX * sizeof(stretch)))};
    pthread_mutex_init(&self->lock, NULL);
}

void origins_clear(origins *self)
{
    while (self->name_count > 0) {
        free(self->names[--self->name_count]);
    }
    free(self->names);
    free(self->ring);
    pthread_mutex_destroy(&self->lock);
}

/* An input's name does not outlast it, so this keeps a copy. */
static const char *keep_name(origins *self, const char *name)
{
    if (self->name_count == 0 || strcmp(self->names[self->name_count - 1], name) != 0) {
        self->names = check_alloc(reallocarray(self->names, self->name_count + 1, sizeof(char *)));
        self->names[self->name_count++] = check_alloc(strdup(name));
    }
    return self->names[self->name_count - 1];
}

static stretch *stretch_at(const origins *self, uint64_t index)
{
    return &self->ring[index % STRETCHES_MAX];
}

static uint64_t line_of(const stretch *rows, uint64_t number)
{
    return rows->start.line + (rows->shares_line ? 0 : number - rows->first_number);
}

static inline void add(origins *self, uint64_t number, const char *file, uint64_t line)
{
    const stretch *last = stretch_at(self, self->stretch_count - 1);
    bool is_same_file = self->stretch_count > 0 && last->start.file == file;
    if (is_same_file && line == line_of(last, number)) {
        return;
    }
    stretch next = {number, {file, line}, is_same_file && line == line_of(last, number - 1)};
    pthread_mutex_lock(&self->lock);
    *stretch_at(self, self->stretch_count++) = next;
    pthread_mutex_unlock(&self->lock);
}

void origins_add_row(origins *self, const reader *from)
{
    uint64_t number = self->row_count + 1;
    add(self, number, keep_name(self, from->in->name), from->line);
    atomic_store_explicit(&self->row_count, number, memory_order_release);
}

void origins_add_batch(origins *self, const reader *from, size_t count)
{
    const input *in = from->in;
    const char *file = keep_name(self, in->name);
    uint64_t first = self->row_count + 1;
    for (size_t i = 0; i < count; i++) {
        add(self, first + i, file,
            in->batch_lines != NULL ? in->batch_lines[i] : in->line - count + i);
    }
    atomic_store_explicit(&self->row_count, first + count - 1, memory_order_release);
}

origin origins_find(origins *self, uint64_t number)
{
    pthread_mutex_lock(&self->lock);
    uint64_t oldest = self->stretch_count > STRETCHES_MAX ? self->stretch_count - STRETCHES_MAX : 0;
    uint64_t low = oldest, high = self->stretch_count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (stretch_at(self, middle)->first_number <= number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    origin found = {0};
    if (low > oldest && number <= self->row_count) {
        const stretch *rows = stretch_at(self, low - 1);
        found = (origin){rows->start.file, line_of(rows, number)};
    }
    pthread_mutex_unlock(&self->lock);
    return found;
}

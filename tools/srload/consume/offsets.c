#include "consume/offsets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "cli/text.h"

/* Returns the index of the first range that ends after `offset`. */
static size_t find(const offsets *self, int64_t offset)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->ranges[middle].end > offset) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

void offsets_add(offsets *self, int64_t first, int64_t end)
{
    if (first >= end) {
        return;
    }
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 4;
        self->ranges =
            check_alloc(reallocarray(self->ranges, self->capacity, sizeof *self->ranges));
    }
    size_t at = find(self, first - 1);
    size_t past = at;
    for (; past < self->count && self->ranges[past].first <= end; past++) {
        first = MIN(first, self->ranges[past].first);
        end = MAX(end, self->ranges[past].end);
    }
    memmove(&self->ranges[at + 1], &self->ranges[past],
            (self->count - past) * sizeof *self->ranges);
    self->ranges[at] = (struct offset_range){first, end};
    self->count = self->count + 1 - (past - at);
}

void offsets_add_all(offsets *self, const offsets *more)
{
    for (size_t i = 0; i < more->count; i++) {
        offsets_add(self, more->ranges[i].first, more->ranges[i].end);
    }
}

bool offsets_has(const offsets *self, int64_t offset)
{
    size_t at = find(self, offset);
    return at < self->count && self->ranges[at].first <= offset;
}

void offsets_drop_before(offsets *self, int64_t offset)
{
    size_t dropped = find(self, offset);
    if (dropped > 0) {
        self->count -= dropped;
        memmove(self->ranges, &self->ranges[dropped], self->count * sizeof *self->ranges);
    }
}

void offsets_clear(offsets *self)
{
    free(self->ranges);
    *self = (offsets){0};
}

void offsets_write(const offsets *self, FILE *out)
{
    if (self->count == 0) {
        fputs("0+0", out);
    }
    int64_t last_end = 0;
    for (size_t i = 0; i < self->count; i++) {
        struct offset_range range = self->ranges[i];
        fprintf(out, "%s%" PRId64 "+%" PRId64, i > 0 ? "," : "", range.first - last_end,
                range.end - range.first);
        last_end = range.end;
    }
}

/* Adds the number at `*text` to `*offset`, and moves past it. */
static bool read_distance(const char **text, int64_t *offset)
{
    char *end;
    int64_t distance = strtoll(*text, &end, 10);
    bool is_good = is_digit(**text) && distance < INT64_MAX - *offset;
    *offset += is_good ? distance : 0;
    *text = end;
    return is_good;
}

bool offsets_read(offsets *self, const char *text)
{
    for (int64_t offset = 0; text != NULL && read_distance(&text, &offset) && *text++ == '+';) {
        int64_t first = offset;
        if (!read_distance(&text, &offset)) {
            break;
        }
        offsets_add(self, first, offset);
        if (*text != ',') {
            return *text == '\0';
        }
        text++;
    }
    return false;
}

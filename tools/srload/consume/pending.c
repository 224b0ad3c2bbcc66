#include "consume/pending.h"

#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"

/*
 * These messages of one partition have consecutive offsets and marks, and as many rows each.
 * A message with several rows, such as a change of key, is a run by itself.
 */
typedef struct message_run {
    struct message_run *next;
    int32_t partition;
    int64_t reach, first_offset;
    uint64_t count, first_mark, first_row, rows_each;
} message_run;

static int64_t *rows_end_of(pending *self, int32_t partition)
{
    size_t needed = (size_t)partition + 1;
    if (self->partition_count < needed) {
        self->rows_end = check_alloc(reallocarray(self->rows_end, needed, sizeof *self->rows_end));
        while (self->partition_count < needed) {
            self->rows_end[self->partition_count++] = 0;
        }
    }
    return &self->rows_end[partition];
}

uint64_t pending_add(pending *self, int32_t partition, int64_t offset, uint64_t row_count)
{
    int64_t *rows_end = rows_end_of(self, partition);
    uint64_t rows = row_count - self->row_count;
    message_run *run = self->newest;
    if (run == NULL || run->partition != partition || run->rows_each != rows || rows > 1 ||
        run->first_offset + (int64_t)run->count != offset) {
        run = check_alloc(malloc(sizeof *run));
        *run = (message_run){.partition = partition,
                             .reach = MIN(*rows_end, offset),
                             .first_offset = offset,
                             .first_mark = self->last_mark + 1,
                             .first_row = self->row_count + 1,
                             .rows_each = rows};
        *(self->newest != NULL ? &self->newest->next : &self->oldest) = run;
        self->newest = run;
    }
    run->count++;
    *rows_end = rows > 0 ? offset + 1 : *rows_end;
    self->row_count = row_count;
    return ++self->last_mark;
}

static void drop_oldest(pending *self)
{
    message_run *next = self->oldest->next;
    free(self->oldest);
    self->oldest = next;
    self->newest = next != NULL ? self->newest : NULL;
}

bool pending_settle(pending *self, uint64_t settled_mark, int32_t *partition, int64_t *offset)
{
    message_run *run = self->oldest;
    if (run == NULL || settled_mark < run->first_mark) {
        return false;
    }
    uint64_t count = MIN(run->count, settled_mark - run->first_mark + 1);
    run->first_mark += count;
    run->first_row += count * run->rows_each;
    run->reach = run->first_offset += (int64_t)count;
    run->count -= count;
    *partition = run->partition;
    *offset = run->first_offset;
    if (run->count == 0) {
        drop_oldest(self);
    }
    return true;
}

void pending_clear(pending *self)
{
    while (self->oldest != NULL) {
        drop_oldest(self);
    }
    free(self->rows_end);
    *self = (pending){0};
}

row_walk pending_walk(const pending *self, const srload_event *event)
{
    return (row_walk){.event = event, .run = self->oldest};
}

static stretch part_of(const message_run *run, uint64_t first_row, uint64_t end_row)
{
    uint64_t skipped = (first_row - run->first_row) / run->rows_each;
    int64_t first = run->first_offset + (int64_t)skipped;
    return (stretch){.partition = run->partition,
                     .first = first,
                     .end = first + (run->rows_each == 1 ? (int64_t)(end_row - first_row) : 1),
                     .reach = skipped == 0 ? run->reach : first,
                     .row_count = end_row - first_row};
}

bool pending_next(row_walk *walk, stretch *out)
{
    uint64_t first;
    uint64_t end;
    while (walk->run != NULL && srload_event_range(walk->event, walk->range, &first, &end)) {
        const message_run *run = walk->run;
        uint64_t run_end = run->first_row + run->count * run->rows_each;
        first = MAX(first, MAX(walk->row, run->first_row));
        if (first >= end) {
            walk->range++;
        } else if (first >= run_end) {
            walk->run = run->next;
        } else {
            walk->row = MIN(end, run_end);
            *out = part_of(run, first, walk->row);
            return true;
        }
    }
    return false;
}

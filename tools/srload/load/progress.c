#include "load/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"

/* Times are in seconds. */
static const double TERMINAL_DELAY = 1, TERMINAL_INTERVAL = 0.2, LOG_INTERVAL = 30;
static const double SAMPLE_INTERVAL = 2, STALL_TIME = 2, TIME_LEFT_MAX = 1000 * 3600;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double progress_elapsed_seconds(const progress *self)
{
    return now() - self->start_time;
}

static uint64_t total_size(const source_list *sources)
{
    uint64_t total = 0;
    for (size_t i = 0; i < sources->count; i++) {
        if (!S_ISREG(sources->items[i].status.st_mode)) {
            return 0;
        }
        total += source_size(&sources->items[i]);
    }
    return total;
}

void progress_init(progress *self, const load_plan *plan)
{
    *self = (progress){.plan = plan,
                       .total_bytes = total_size(&plan->sources),
                       .is_redrawn = can_show_progress(),
                       .start_time = now(),
                       .sample_count = 1};
    if (plan->progress_interval >= 0) {
        self->interval = plan->progress_interval;
        self->due_time = self->interval > 0 ? self->interval : INFINITY;
    } else if (plan->prints_rows && !plan->is_dry_run && isatty(STDOUT_FILENO)) {
        self->due_time = INFINITY; /* The line would stand in the middle of the rows. */
    } else {
        self->interval = self->is_redrawn ? TERMINAL_INTERVAL : LOG_INTERVAL;
        self->due_time = self->is_redrawn ? TERMINAL_DELAY : LOG_INTERVAL;
    }
}

/* ---- The main thread ------------------------------------------------------------------------ */

static void advance_to(progress *self, uint64_t offset, bool is_skipping)
{
    if (offset > self->offset) {
        self->read_bytes += offset - self->offset;
        self->skipped_bytes += is_skipping ? offset - self->offset : 0;
        self->offset = offset;
    }
}

void progress_begin_file(progress *self, size_t index)
{
    for (; self->begun_count <= index; self->begun_count++) {
        if (self->begun_count > 0) {
            advance_to(self, source_size(&self->plan->sources.items[self->begun_count - 1]),
                       self->offset == 0);
        }
        self->offset = 0;
    }
}

void progress_follow(progress *self, const reader *from, bool is_skipping)
{
    advance_to(self, input_stored_offset(from->in), is_skipping);
}

/* ---- The line ------------------------------------------------------------------------------- */

typedef struct word {
    char text[32];
} word;

static word size_of(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT(units); unit++) {
        bytes /= 1000;
    }
    word size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0 && bytes < 99.95, bytes, units[unit]);
    return size;
}

static word duration_of(double time)
{
    unsigned seconds = (unsigned)(time + 0.5), minutes = seconds / 60;
    word duration;
    if (minutes < 60) {
        snprintf(duration.text, sizeof duration.text, "%u:%02u", minutes, seconds % 60);
    } else {
        snprintf(duration.text, sizeof duration.text, "%u:%02u:%02u", minutes / 60, minutes % 60,
                 seconds % 60);
    }
    return duration;
}

typedef struct line {
    char text[256];
    size_t size, width;
} line;

/* Adds a part if all of it fits. The parts that matter most come first. */
PRINTF_LIKE(2) static void add_part(line *out, const char *format, ...)
{
    char part[sizeof out->text];
    va_list values;
    va_start(values, format);
    size_t size = (size_t)vsnprintf(part, sizeof part, format, values);
    va_end(values);
    if (out->size + size <= out->width) {
        memcpy(out->text + out->size, part, size + 1);
        out->size += size;
    } else {
        out->width = 0;
    }
}

static void add_pace(const progress *self, line *out, double time, double sent_bytes,
                     double left_bytes)
{
    const struct progress_sample *oldest =
        &self->samples[self->sample_count > PROGRESS_SAMPLES_MAX
                           ? self->sample_count % PROGRESS_SAMPLES_MAX
                           : 0];
    double rate = (sent_bytes - oldest->bytes) / (time - oldest->time);
    if (time - self->change_time >= STALL_TIME) {
        add_part(out, ", no progress for %s", duration_of(time - self->change_time).text);
    } else if (rate > 0) {
        add_part(out, ", %s/s", size_of(rate).text);
        if (left_bytes >= 0 && left_bytes / rate < TIME_LEFT_MAX) {
            add_part(out, ", %s left", duration_of(left_bytes / rate).text);
        }
    } else if (self->skipped_bytes > 0 && self->skipped_bytes == self->read_bytes) {
        add_part(out, ", skipping");
    }
}

static void show(const progress *self, progress_rows rows, double time, double sent_bytes)
{
    line out = {.width = sizeof out.text - 1};
    if (self->is_redrawn && progress_width() < out.width) {
        out.width = progress_width();
    }
    double total = (double)self->total_bytes, done = (double)self->skipped_bytes + sent_bytes;
    bool has_total = total > 0 && done <= total; /* A file may grow while it is read. */
    if (has_total) {
        add_part(&out, "%d%%", (int)(100 * done / total));
        add_part(&out, ", %s of %s", size_of(done).text, size_of(total).text);
    } else {
        add_part(&out, "%s", size_of(done).text);
    }
    add_part(&out, ", %" PRIu64 " rows", rows.good);
    add_pace(self, &out, time, sent_bytes, has_total ? total - done : -1);
    if (rows.bad > 0) {
        add_part(&out, ", %" PRIu64 " bad", rows.bad);
    }
    if (rows.pending > 0) {
        add_part(&out, ", %" PRIu64 " pending", rows.pending);
    }
    if (self->plan->sources.count > 1) {
        add_part(&out, ", file %zu of %zu", (size_t)self->begun_count, self->plan->sources.count);
    }
    if (self->is_redrawn) {
        show_progress(out.text);
    } else {
        print_message("%s", out.text);
    }
}

void progress_tick(progress *self, progress_rows rows)
{
    double time = progress_elapsed_seconds(self);
    uint64_t skipped_bytes = self->skipped_bytes, read_bytes = self->read_bytes;
    uint64_t activity = read_bytes + rows.good + rows.bad;
    if (activity != self->last_activity) {
        self->last_activity = activity;
        self->change_time = time;
    }

    /* Reading runs ahead of the server by a whole buffer, so pending rows do not count yet. */
    double pending_share = rows.pending > 0 ? (double)rows.pending / (double)rows.appended : 0;
    double sent_bytes = (double)(read_bytes - skipped_bytes) * (1 - pending_share);
    if (time >= self->due_time) {
        show(self, rows, time, sent_bytes);
        self->due_time = time + self->interval;
    }

    /* The time that it takes to skip rows says nothing of how fast the others load. */
    const struct progress_sample *newest =
        &self->samples[(self->sample_count - 1) % PROGRESS_SAMPLES_MAX];
    if (read_bytes == skipped_bytes) {
        self->samples[0] = (struct progress_sample){time, 0};
    } else if (time - newest->time >= SAMPLE_INTERVAL) {
        self->samples[self->sample_count++ % PROGRESS_SAMPLES_MAX] =
            (struct progress_sample){time, sent_bytes};
    }
}

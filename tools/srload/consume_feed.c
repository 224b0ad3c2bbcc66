#include "consume_feed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "message.h"

/* Messages of one partition whose offsets and marks both follow one another. */
typedef struct stretch {
    struct stretch *next;
    int32_t partition;
    int64_t first_offset, count;
    uint64_t first_mark;
} stretch;

static uint64_t counter(const feed *self, const char *name)
{
    uint64_t value = 0;
    srload_sink_stat(self->sink, name, &value, NULL);
    return value;
}

static void drop_oldest(feed *self)
{
    stretch *next = self->oldest->next;
    free(self->oldest);
    self->oldest = next;
    self->newest = next != NULL ? self->newest : NULL;
}

/* A sink follows an idle table only from its first event on, and so would miss a wider type. */
static exit_code begin_to_watch(feed *self)
{
    static const char heartbeat[] = "{\"ts_ms\":0}";
    srload_error *error = NULL;
    return outcome_of(srload_sink_append_debezium(self->sink, heartbeat, strlen(heartbeat), &error),
                      &error);
}

/* One dropped connection should not end a service. */
static exit_code open_sink(feed *self)
{
    exit_code code = EXIT_UNREACHABLE;
    for (int tries = 0; tries < 3 && code == EXIT_UNREACHABLE; tries++) {
        code = settings_open_sink(&self->route->sink, &self->sink);
    }
    return code;
}

exit_code feed_open(feed *out, const route *way, totals *sums)
{
    *out = (feed){.route = way, .totals = sums, .letters = {.route = way}};
    TRY(letters_check(&out->letters));
    TRY(open_sink(out));
    if (way->is_debezium) {
        TRY(begin_to_watch(out));
    }
    return feed_tend(out); /* After a first poll, the sink discards no failed row. */
}

void feed_close(feed *self)
{
    self->totals->rows_loaded += counter(self, "rows_loaded");
    self->totals->tombstones_skipped += counter(self, "tombstones_skipped");
    self->totals->dead_letters += self->letters.synced_count;
    srload_sink_free(self->sink);
    letters_clear(&self->letters);
    while (self->oldest != NULL) {
        drop_oldest(self);
    }
}

/* ---- Messages ------------------------------------------------------------------------------ */

static srload_status append(feed *self, const record *message, srload_error **error)
{
    bool is_tombstone = message->value_size == 0;
    if (is_tombstone && !self->route->may_delete) {
        self->totals->tombstones_skipped++;
        return SRLOAD_OK;
    }
    return is_tombstone || self->route->is_debezium
               ? srload_sink_append_debezium_record(self->sink, message->key, message->key_size,
                                                    message->value, message->value_size, error)
               : srload_sink_append_json(self->sink, message->value, message->value_size, error);
}

static exit_code set_aside(feed *self, const record *message, const srload_error *why)
{
    say("%s, partition %" PRId32 ", offset %" PRId64 ": %s", self->route->topic, message->partition,
        message->offset, srload_error_message(why));
    if (self->route->dead_letter_path == NULL) {
        return fail(EXIT_BAD_INPUT, "stopping before that message; --dead-letters would pass it");
    }
    letters_add_message(&self->letters, message, why);
    return EXIT_OK;
}

static exit_code mark(feed *self, int32_t partition, int64_t offset)
{
    stretch *newest = self->newest;
    if (newest == NULL || newest->partition != partition ||
        newest->first_offset + newest->count != offset) {
        newest = must_have(malloc(sizeof *newest));
        *newest = (stretch){NULL, partition, offset, 0, self->last_mark + 1};
        *(self->newest != NULL ? &self->newest->next : &self->oldest) = newest;
        self->newest = newest;
    }
    newest->count++;
    srload_error *error = NULL;
    return outcome_of(srload_sink_mark(self->sink, ++self->last_mark, &error), &error);
}

exit_code feed_offer(feed *self, const record *message, bool *is_taken)
{
    srload_error *error = NULL;
    srload_status status = append(self, message, &error);
    exit_code code = EXIT_OK;
    *is_taken = status == SRLOAD_OK || status == SRLOAD_ERR_ROW;
    if (status == SRLOAD_ERR_ROW) {
        code = set_aside(self, message, error);
    } else if (status != SRLOAD_ERR_FULL && status != SRLOAD_ERR_LOAD &&
               status != SRLOAD_ERR_IN_DOUBT) { /* The last two also come as events. */
        code = outcome_of(status, &error);
    }
    srload_error_free(error);
    if (code != EXIT_OK || !*is_taken) {
        return code;
    }
    self->totals->messages++;
    return mark(self, message->partition, message->offset);
}

exit_code feed_reach(feed *self, int32_t partition, int64_t end)
{
    return mark(self, partition, end - 1);
}

/* ---- Outcomes ------------------------------------------------------------------------------ */

static bool has_cause(const srload_event *event, const char *cause)
{
    return strcmp(srload_event_cause(event), cause) == 0;
}

static exit_code answer_failure(feed *self, const srload_event *event)
{
    if (has_cause(event, "table_changed") || has_cause(event, "not_sent") ||
        has_cause(event, "closed")) {
        return START_OVER; /* The messages may well suit a sink that opens now. */
    }
    /* Any other cause would fail every batch, and drain the whole topic into the dead letters. */
    bool is_rows_fault = has_cause(event, "bad_rows") || has_cause(event, "isolation_exhausted");
    bool has_rows = srload_event_row(event, srload_event_row_count(event) - 1, NULL, NULL) != NULL;
    if (is_rows_fault && has_rows && self->route->dead_letter_path != NULL) {
        letters_add_rows(&self->letters, event);
        return EXIT_OK;
    }
    return fail(EXIT_FAILED, "stopping before those rows%s",
                is_rows_fault && has_rows ? "; --dead-letters would pass the bad ones" : "");
}

static exit_code answer(feed *self, const srload_event *event)
{
    const char *topic = self->route->topic;
    uint64_t count = srload_event_row_count(event);
    switch (srload_event_kind(event)) {
    case SRLOAD_EVENT_LOADED:
        return EXIT_OK;
    case SRLOAD_EVENT_FAILED:
        say("%s: %" PRIu64 " rows failed: %s", topic, count, srload_event_message(event));
        return answer_failure(self, event);
    case SRLOAD_EVENT_IN_DOUBT:
        return fail(START_OVER, "%s: %" PRIu64 " rows are in doubt: %s", topic, count,
                    srload_event_message(event));
    default:
        say("%s: %s", topic, srload_event_message(event));
        return EXIT_OK;
    }
}

static exit_code answer_events(feed *self)
{
    for (;;) {
        srload_event *event;
        srload_error *error = NULL;
        TRY(outcome_of(srload_sink_poll(self->sink, 0, &event, &error), &error));
        if (event == NULL) {
            return EXIT_OK;
        }
        exit_code code = answer(self, event);
        srload_event_free(event);
        TRY(code);
    }
}

exit_code feed_tend(feed *self)
{
    uint64_t letter_count = self->letters.unsynced_count;
    exit_code code = answer_events(self);
    self->has_failed |= code == EXIT_FAILED;
    TRY(code);
    bool has_set_rows_aside = self->letters.unsynced_count > letter_count;
    TRY(letters_sync(&self->letters));
    if (has_set_rows_aside && !self->has_failed) {
        srload_sink_acknowledge(self->sink, NULL);
    }
    return EXIT_OK;
}

bool feed_next_settled(feed *self, int32_t *partition, int64_t *offset)
{
    stretch *oldest = self->oldest;
    uint64_t settled = oldest != NULL ? counter(self, "mark_settled") : 0;
    if (oldest == NULL || settled < oldest->first_mark) {
        return false;
    }
    int64_t count = MIN(oldest->count, (int64_t)(settled - oldest->first_mark) + 1);
    oldest->first_mark += (uint64_t)count;
    oldest->first_offset += count;
    oldest->count -= count;
    *partition = oldest->partition;
    *offset = oldest->first_offset;
    if (oldest->count == 0) {
        drop_oldest(self);
    }
    return true;
}

void feed_hurry(feed *self)
{
    srload_sink_flush(self->sink, 0, NULL); /* The outcome comes as events. */
}

bool feed_is_busy(const feed *self)
{
    return self->oldest != NULL && !self->has_failed;
}

#include "consume/topic_loader.h"

#include <inttypes.h>
#include <sys/param.h>

#include "cli/message.h"

enum {
    MIN_SMALL_LOADS = 100 /* What has filled the journal once is likely to go on. */
};

static uint64_t counter(const topic_loader *self, const char *name)
{
    uint64_t value = 0;
    srload_sink_stat(self->sink, name, &value, NULL);
    return value;
}

/*
 * A sink refreshes an idle table's schema only after its first change event, and until then would
 * miss that a column's type has become wider. A heartbeat counts as that event.
 */
static exit_code start_schema_refresh(topic_loader *self)
{
    static const char heartbeat[] = "{\"ts_ms\":0}";
    srload_error *error = NULL;
    return report_status(
        srload_sink_append_debezium(self->sink, heartbeat, strlen(heartbeat), &error), &error);
}

/* One dropped connection should not end a service. */
static exit_code open_sink(topic_loader *self)
{
    exit_code code = EXIT_UNREACHABLE;
    for (int tries = 0; tries < 3 && code == EXIT_UNREACHABLE; tries++) {
        code = settings_open_sink(&self->route->sink, &self->sink);
    }
    return code;
}

exit_code loader_open(topic_loader *out, const route *topic_route, topic_history *history)
{
    *out = (topic_loader){.route = topic_route,
                          .history = history,
                          .dead_letters = {.route = topic_route},
                          .journal = {.route = topic_route}};
    TRY(dead_letters_check(&out->dead_letters));
    TRY(open_sink(out));
    out->dead_letters.sink = out->journal.sink = out->sink;
    if (topic_route->is_debezium) {
        TRY(start_schema_refresh(out));
    }
    return loader_poll(out); /* This prints the warnings of open. */
}

void loader_close(topic_loader *self)
{
    self->history->rows_loaded += counter(self, "rows_loaded");
    self->history->tombstones_skipped += counter(self, "tombstones_skipped");
    self->history->dead_letters += self->dead_letters.synced_count;
    srload_sink_free(self->sink);
    dead_letters_clear(&self->dead_letters);
    journal_clear(&self->journal);
    pending_clear(&self->pending);
}

/* ---- Messages ------------------------------------------------------------------------------ */

static bool is_skipped(topic_loader *self, const record *message)
{
    if (message->value_size == 0 && !self->route->may_delete) {
        self->history->tombstones_skipped++;
        return true;
    }
    return journal_has_loaded(&self->journal, message->partition, message->offset);
}

static srload_status append(topic_loader *self, const record *message, srload_error **error)
{
    return message->value_size == 0 || self->route->is_debezium
               ? srload_sink_append_debezium_record(self->sink, message->key, message->key_size,
                                                    message->value, message->value_size, error)
               : srload_sink_append_json(self->sink, message->value, message->value_size, error);
}

static exit_code handle_refused_message(topic_loader *self, const record *message,
                                        const srload_error *reason)
{
    print_message("%s, partition %" PRId32 ", offset %" PRId64 ": %s", self->route->topic,
                  message->partition, message->offset, srload_error_message(reason));
    if (self->route->dead_letter_path == NULL) {
        return fail(EXIT_BAD_INPUT, "stopping before that message; --dead-letters would pass it");
    }
    dead_letters_add_message(&self->dead_letters, message, reason);
    return EXIT_OK;
}

static exit_code mark(topic_loader *self, int32_t partition, int64_t offset, bool is_appended)
{
    /* A change event may make any number of rows, and any other message makes one. */
    uint64_t row_count = self->route->may_delete ? counter(self, "rows_appended")
                                                 : self->pending.row_count + is_appended;
    uint64_t next = pending_add(&self->pending, partition, offset, row_count);
    srload_error *error = NULL;
    return report_status(srload_sink_mark(self->sink, next, &error), &error);
}

/* Sends a small load once it is full, and returns whether the next message must wait for it. */
static bool awaits_small_load(topic_loader *self)
{
    topic_history *history = self->history;
    if (history->small_loads_left == 0 ||
        self->pending.row_count - self->small_load_start < history->small_load_rows) {
        return false;
    }
    if (self->pending.oldest != NULL) {
        loader_start_flush(self);
        return true;
    }
    history->small_loads_left--;
    self->small_load_start = self->pending.row_count;
    return false;
}

exit_code loader_append(topic_loader *self, const record *message, bool *is_taken)
{
    *is_taken = is_skipped(self, message);
    if (*is_taken) {
        self->history->messages++;
        return mark(self, message->partition, message->offset, false);
    }
    if (awaits_small_load(self)) {
        return EXIT_OK;
    }
    srload_error *error = NULL;
    srload_status status = append(self, message, &error);
    exit_code code = EXIT_OK;
    *is_taken = status == SRLOAD_OK || status == SRLOAD_ERR_ROW;
    if (status == SRLOAD_ERR_ROW) {
        code = handle_refused_message(self, message, error);
    } else if (status != SRLOAD_ERR_FULL && status != SRLOAD_ERR_LOAD &&
               /* The last two statuses also come as events, and are handled there. */
               status != SRLOAD_ERR_IN_DOUBT) {
        code = report_status(status, &error);
    }
    srload_error_free(error);
    if (code != EXIT_OK || !*is_taken) {
        return code;
    }
    self->history->messages++;
    return mark(self, message->partition, message->offset, status == SRLOAD_OK);
}

exit_code loader_advance(topic_loader *self, int32_t partition, int64_t end)
{
    return mark(self, partition, end - 1, false);
}

/* ---- Outcomes ------------------------------------------------------------------------------ */

static bool has_cause(const srload_event *event, const char *cause)
{
    return strcmp(srload_event_cause(event), cause) == 0;
}

static exit_code handle_failure(topic_loader *self, const srload_event *event)
{
    if (has_cause(event, "table_changed") || has_cause(event, "not_sent") ||
        has_cause(event, "closed")) {
        return START_OVER; /* The messages may suit a sink that is opened now. */
    }
    /* Any other cause would fail every batch, and drain the whole topic into the dead letters. */
    bool is_rows_fault = has_cause(event, "bad_rows") || has_cause(event, "isolation_exhausted");
    bool has_rows = srload_event_row(event, srload_event_row_count(event) - 1, NULL, NULL) != NULL;
    if (is_rows_fault && has_rows && self->route->dead_letter_path != NULL) {
        dead_letters_add_rows(&self->dead_letters, event, &self->pending);
        return EXIT_OK;
    }
    return fail(EXIT_FAILED, "stopping before those rows%s",
                is_rows_fault && has_rows ? "; --dead-letters would pass the bad ones" : "");
}

static exit_code handle_event(topic_loader *self, const srload_event *event)
{
    const char *topic = self->route->topic;
    uint64_t count = srload_event_row_count(event);
    switch (srload_event_kind(event)) {
    case SRLOAD_EVENT_LOADED:
        return EXIT_OK;
    case SRLOAD_EVENT_SENDING:
        journal_announce(&self->journal, event, &self->pending);
        return EXIT_OK;
    case SRLOAD_EVENT_ENDED:
        journal_end(&self->journal, event, &self->pending);
        return EXIT_OK;
    case SRLOAD_EVENT_FAILED:
        print_message("%s: %" PRIu64 " rows failed: %s", topic, count, srload_event_message(event));
        return handle_failure(self, event);
    case SRLOAD_EVENT_IN_DOUBT:
        return fail(START_OVER, "%s: %" PRIu64 " rows are in doubt: %s", topic, count,
                    srload_event_message(event));
    default:
        print_message("%s: %s", topic, srload_event_message(event));
        return EXIT_OK;
    }
}

static exit_code handle_events(topic_loader *self)
{
    for (;;) {
        srload_event *event;
        srload_error *error = NULL;
        TRY(report_status(srload_sink_poll(self->sink, 0, &event, &error), &error));
        if (event == NULL) {
            return EXIT_OK;
        }
        exit_code code = handle_event(self, event);
        srload_event_free(event);
        TRY(code);
    }
}

static void enter_loads(topic_loader *self)
{
    uint64_t rows_that_fit = journal_enter_loads(&self->journal);
    if (rows_that_fit == 0) {
        return;
    }
    print_message("%s: the server has rejected more rows of a batch than Kafka can keep track of, "
                  "so the next loads will have up to %" PRIu64 " rows",
                  self->route->topic, rows_that_fit);
    self->history->small_load_rows = rows_that_fit;
    self->history->small_loads_left =
        MAX(MIN_SMALL_LOADS, counter(self, "rows_pending") / rows_that_fit + 1);
    self->must_start_over = true;
}

exit_code loader_poll(topic_loader *self)
{
    uint64_t failures = self->dead_letters.failure_count;
    exit_code code = handle_events(self);
    self->has_failed |= code == EXIT_FAILED;
    TRY(code);
    TRY(dead_letters_sync(&self->dead_letters));
    if (self->has_failed || self->must_start_over) {
        return EXIT_OK;
    }
    if (self->dead_letters.failure_count > failures) {
        srload_sink_acknowledge(self->sink, NULL);
    }
    /* A load's entry also covers the refused messages among its rows, so it follows the sync. */
    enter_loads(self);
    return EXIT_OK;
}

bool loader_next_offset(topic_loader *self, int32_t *partition, int64_t *offset)
{
    if (self->pending.oldest == NULL ||
        !pending_settle(&self->pending, counter(self, "mark_settled"), partition, offset)) {
        return false;
    }
    journal_advance(&self->journal, *partition, *offset);
    return true;
}

void loader_start_flush(topic_loader *self)
{
    srload_sink_flush(self->sink, 0, NULL); /* The outcome comes as events. */
}

bool loader_is_busy(const topic_loader *self)
{
    return self->pending.oldest != NULL && !self->has_failed && !self->must_start_over;
}

#include "consume/dead_letters.h"

#include <stdlib.h>

#include "cli/message.h"
#include "cli/signals.h"
#include "cli/text.h"
#include "consume/watchdog.h"

enum {
    LOCK_WAIT_AFTER_SIGNAL_MS = 1000
};

static srload_value bytes_or_null(const char *data, size_t size)
{
    return data != NULL ? srload_bytes(data, size) : srload_null();
}

/* Adds the dead letters of an event's rows, or of a message that the library has refused. */
static void add(dead_letters *self, const srload_event *event, const srload_error *refusal,
                const record *message)
{
    static const char *const names[] = {"topic", "partition", "offset", "key", "value"};
    srload_value values[COUNT(names)] = {srload_cstr(self->route->topic)};
    if (message != NULL) {
        values[1] = srload_int(message->partition);
        values[2] = srload_int(message->offset);
        values[3] = bytes_or_null(message->key, message->key_size);
        values[4] = bytes_or_null(message->value, message->value_size);
    }
    if (self->unsynced == NULL) {
        self->unsynced = check_alloc(open_memstream(&self->text, &self->size));
    }
    char *lines;
    srload_sink_format_dead_letters(self->sink, event, refusal, names, values,
                                    message != NULL ? COUNT(names) : 1, &lines, NULL);
    fputs(check_alloc(lines), self->unsynced);
    srload_text_free(lines);
}

void dead_letters_add_message(dead_letters *self, const record *message, const srload_error *reason)
{
    add(self, NULL, reason, message);
    self->unsynced_count++;
}

void dead_letters_add_rows(dead_letters *self, const srload_event *failure)
{
    add(self, failure, NULL, NULL);
    self->unsynced_count += srload_event_row_count(failure);
}

/* Giving up the wait loses nothing, since no offset is committed past an unwritten dead letter. */
static int should_stop_waiting(void *start_ms)
{
    return signals_caught() > 0 && now_ms() - *(int64_t *)start_ms >= LOCK_WAIT_AFTER_SIGNAL_MS;
}

static exit_code append_to(const char *path, const char *lines)
{
    int64_t start_ms = now_ms();
    srload_error *error = NULL;
    TRY(report_status(srload_thread_set_interrupt(should_stop_waiting, &start_ms, &error), &error));
    srload_status status = srload_dead_letters_append(path, lines, &error);
    srload_thread_set_interrupt(NULL, NULL, NULL);
    return report_status(status, &error);
}

exit_code dead_letters_check(const dead_letters *self)
{
    const char *path = self->route->dead_letter_path;
    return path != NULL ? append_to(path, "") : EXIT_OK;
}

exit_code dead_letters_sync(dead_letters *self)
{
    if (self->unsynced == NULL) {
        return EXIT_OK;
    }
    check_alloc(fflush(self->unsynced) == 0 && !ferror(self->unsynced) ? self->text : NULL);
    TRY(append_to(self->route->dead_letter_path, self->text));
    self->synced_count += self->unsynced_count;
    dead_letters_clear(self);
    return EXIT_OK;
}

void dead_letters_clear(dead_letters *self)
{
    if (self->unsynced != NULL) {
        fclose(self->unsynced);
    }
    free(self->text);
    *self = (dead_letters){
        .route = self->route, .sink = self->sink, .synced_count = self->synced_count};
}
